//go:build !amd64 || purego

package csvscan

func classify(dst []masks, text []byte, separator, quote byte) (ascii, quotes bool) {
	return classifyPortable(dst, text, separator, quote)
}

func flatten(dst []uint32, words []uint64, base uint32, _ int) int {
	return flattenPortable(dst, words, base)
}

func undouble(dst, text []byte, quote byte) int {
	return undoublePortable(dst, text, quote)
}
