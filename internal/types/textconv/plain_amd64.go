//go:build !purego

package textconv

import "golang.org/x/sys/cpu"

// Every processor with BMI2 also has LZCNT, which package cpu does not report.
var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// readVectors reads what numbers it can, and lists the indexes of the other
// spans in missed. The three slices have the same length.
func readVectors(data []byte, spans []Span, point byte, numbers []plainNumber, missed []uint32) int {
	if !hasVectors || len(data) < Padding {
		return missAll(missed)
	}
	return readAVX2(data, spans, point, numbers, missed)
}

//go:noescape
func readAVX2(data []byte, spans []Span, point byte, numbers []plainNumber, missed []uint32) int
