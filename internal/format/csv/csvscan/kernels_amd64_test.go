//go:build !purego

package csvscan

// eachKernel calls f once with each set of kernels that this processor can run.
func eachKernel(f func(name string)) {
	if useAVX2 {
		f("avx2")
		useAVX2 = false
		defer func() { useAVX2 = true }()
	}
	f("portable")
}
