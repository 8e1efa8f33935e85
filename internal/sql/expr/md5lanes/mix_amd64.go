//go:build !purego

package md5lanes

import (
	"math"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX2

// sines has the constant of each step.
//
//nolint:unused // the assembly reads it
var sines = func() (table [64]uint32) {
	for i := range table {
		table[i] = uint32(math.Abs(math.Sin(float64(i+1))) * (1 << 32))
	}
	return table
}()

// mix adds a block to the state of each lane.
//
//go:noescape
func mix(state *[4]vector, words *[16]vector)
