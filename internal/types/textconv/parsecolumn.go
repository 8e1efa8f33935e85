package textconv

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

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
