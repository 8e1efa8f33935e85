package textconv

import (
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// copyText fills the offsets and values of a string or binary column.
func (c *Column) copyText(data []byte, spans []Span) {
	c.offsets = resize(c.offsets, (len(spans)+1)*arrow.Int32SizeBytes)
	offsets := arrow.GetData[int32](c.offsets)
	offsets[0], c.values = 0, c.values[:0]
	for row, blocks := 0, 1; row < len(spans); row++ {
		values := c.values[:min(cap(c.values), math.MaxInt32)]
		row += copyShort(values, data, spans[row:], offsets[row:], blocks)
		if c.values = values[:offsets[row]]; row == len(spans) {
			break
		}
		switch s := spans[row]; {
		case s.size() < 0:
			c.setNull(row, len(spans))
		case s.size() > math.MaxInt32-len(c.values):
			c.bad = append(c.bad, Bad{Row: row, Reason: "more than 2 GB of text in one batch"})
			c.setNull(row, len(spans))
		default:
			c.values = append(slices.Grow(c.values, s.size()+Padding), data[s.Start:s.End]...)
			if s.size() <= Padding {
				blocks = max(blocks, (s.size()+15)/16)
			}
		}
		offsets[row+1] = int32(len(c.values))
	}
	c.values = slices.Grow(c.values, Padding) // which lets a consumer read whole words
}

// copyShort copies values to their offsets, of which it is given the first. It stops at one that is null,
// is longer than so many blocks of 16 bytes or finds no room, and returns how many it has copied.
// What a block writes past the end of its value is overwritten by the next.
func copyShort(values, data []byte, spans []Span, offsets []int32, blocks int) int {
	to, ends := int(offsets[0]), offsets[1:][:len(spans)]
	source, target := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(unsafe.SliceData(values))
	longest, lastFrom, lastTo := uint(16*blocks), len(data)-Padding, len(values)-Padding
	for i, s := range spans {
		if uint(s.size()) > longest || int(s.Start) > lastFrom || to > lastTo {
			return i
		}
		in, out := (*[Padding / 16][16]byte)(unsafe.Add(source, s.Start)), (*[Padding / 16][16]byte)(unsafe.Add(target, to))
		if out[0] = in[0]; longest > 16 {
			if out[1] = in[1]; longest > 32 {
				out[2] = in[2]
				out[3] = in[3]
			}
		}
		to += s.size()
		ends[i] = int32(to)
	}
	return len(spans)
}
