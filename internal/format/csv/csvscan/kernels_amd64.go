//go:build !purego

package csvscan

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// keepShuffles holds, for each set of 8 bits, the shuffle that moves the bytes
// they mark to the front.
var keepShuffles = func() (shuffles [256][8]byte) {
	for marks := range shuffles {
		kept := 0
		for i := range byte(8) {
			if marks>>i&1 != 0 {
				shuffles[marks][kept] = i
				kept++
			}
		}
	}
	return shuffles
}()

func classify(dst []masks, text []byte, separator, quote byte) (ascii, quotes bool) {
	if useAVX2 {
		return classifyAVX2(dst, text[:len(dst)*wordBytes], separator, quote)
	}
	return classifyPortable(dst, text, separator, quote)
}

// flatten is fastest when few words have more than usual bits set.
// usual is at most wordBytes.
func flatten(dst []uint32, words []uint64, base uint32, usual int) int {
	if useAVX2 {
		return flattenBMI(dst[:len(words)*wordBytes], words, base, usual)
	}
	return flattenPortable(dst, words, base)
}

func undouble(dst, text []byte, quote byte) int {
	if useAVX2 {
		return undoubleAVX2(dst, text, quote, &keepShuffles)
	}
	return undoublePortable(dst, text, quote)
}

//go:noescape
func classifyAVX2(dst []masks, text []byte, separator, quote byte) (ascii, quotes bool)

//go:noescape
func flattenBMI(dst []uint32, words []uint64, base uint32, usual int) int

//go:noescape
func undoubleAVX2(dst, text []byte, quote byte, shuffles *[256][8]byte) int
