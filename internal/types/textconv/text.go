package textconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

// copyText fills the offsets and values of a string or binary column.
func (c *Column) copyText(data []byte, spans []Span) {
	c.offsets = resize(c.offsets, (len(spans)+1)*arrow.Int32SizeBytes)
	offsets := arrow.GetData[int32](c.offsets)
	total, longest := c.placeText(spans, offsets)
	values := resize(c.values, total+Padding)
	c.values = values[:total]

	// Short values are copied in whole blocks. What a block writes past the end
	// of its value is overwritten by the next value or falls in the padding.
	offsets = offsets[:len(spans)+1]
	for i, s := range spans {
		from, to, n := int(s.Start), int(offsets[i]), int(offsets[i+1]-offsets[i])
		switch {
		case n == 0:
		case longest <= 16:
			*block(values, to) = *block(data, from)
		case n <= 64:
			target, source := values[to:to+64:to+64], data[from:from+64:from+64]
			*block(target, 0), *block(target, 16) = *block(source, 0), *block(source, 16)
			if longest > 32 {
				*block(target, 32), *block(target, 48) = *block(source, 32), *block(source, 48)
			}
		default:
			copy(values[to:], data[from:from+n])
		}
	}
}

func block(b []byte, at int) *[16]byte { return (*[16]byte)(b[at : at+16 : at+16]) }

// placeText computes the offsets and marks the nulls.
func (c *Column) placeText(spans []Span, offsets []int32) (total, longest int) {
	offsets[0] = 0
	ends := offsets[1:][:len(spans)]
	for i, s := range spans {
		n := s.size()
		if uint(n) > uint(math.MaxInt32-total) {
			if n > 0 {
				c.bad = append(c.bad, Bad{Row: i, Reason: "more than 2 GB of text in one batch"})
			}
			c.setNull(i, len(spans))
			n = 0
		}
		total += n
		longest = max(longest, n)
		ends[i] = int32(total)
	}
	return total, longest
}
