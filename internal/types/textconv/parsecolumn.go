package textconv

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/levee/levee/internal/types"
)

// ParseColumn converts texts for a column, and fails at the first bad one.
func ParseColumn(texts *array.String, column arrow.Field, f Format) (arrow.Array, error) {
	converter, err := NewColumn(column.Type, f.For(column))
	if err != nil {
		return nil, err
	}
	converted, bad := converter.ConvertStrings(texts)
	if len(bad) > 0 {
		return nil, fmt.Errorf("cannot read %.80q as %s", texts.Value(bad[0].Row), strings.TrimSuffix(types.TypeName(column.Type)+": "+bad[0].Reason, ": "))
	}
	return converted, nil
}

// ConvertStrings is [Column.Convert] for the values of an array.
func (c *Column) ConvertStrings(texts *array.String) (arrow.Array, []Bad) {
	spans := make([]Span, texts.Len())
	var data []byte
	for row := range spans {
		if spans[row] = Null; texts.IsValid(row) {
			start := len(data)
			data = append(data, texts.Value(row)...)
			spans[row] = Span{Start: uint32(start), End: uint32(len(data))}
		}
	}
	return c.Convert(append(data, make([]byte, Padding)...), spans)
}

// ConvertUsual is the first pass alone, for a caller who has a general parser of its own. It fills
// values, the buffer of an array of the column's type, which must be of fixed width. In the bitmap
// missed it sets the rows that are left. It does not look at which are null.
func (c *Column) ConvertUsual(texts *array.String, values, missed []byte) {
	const chunk = 512
	offsets, all := texts.ValueOffsets(), texts.ValueBytes()
	c.decodedSpans = resize(c.decodedSpans, chunk)
	for first := 0; first < texts.Len(); first += chunk {
		spans := c.decodedSpans[:min(chunk, texts.Len()-first)]
		base, start := offsets[first], uint32(0)
		for i, end := range offsets[first+1:][:len(spans)] {
			spans[i], start = Span{start, uint32(end - base)}, uint32(end-base)
		}
		data := all[base-offsets[0]:]
		if len(data) < int(start)+Padding {
			c.decoded = resize(c.decoded, int(start)+Padding)
			copy(c.decoded, data)
			data = c.decoded
		}
		left, _ := c.firstPass(data, spans, values[first*c.bits/8:((first+len(spans))*c.bits+7)/8])
		for _, i := range left {
			bitutil.SetBit(missed, first+int(i))
		}
	}
}
