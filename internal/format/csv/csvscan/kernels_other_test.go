//go:build !amd64 || purego

package csvscan

func eachKernel(f func(name string)) { f("portable") }
