//go:build !amd64 || purego

package textconv

func readVectors(_ []byte, _ []Span, _ byte, _ []plainNumber, missed []uint32) int {
	return missAll(missed)
}

func newLanes(converter) laneFunc { return nil }
