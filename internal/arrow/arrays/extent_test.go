package arrays

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestRowsWithinJudgesASliceByItsOwnRows(t *testing.T) {
	for _, typ := range []arrow.DataType{arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView} {
		b := array.NewBuilder(memory.DefaultAllocator, typ).(array.StringLikeBuilder)
		for range 1000 {
			b.Append(strings.Repeat("x", 96))
		}
		whole := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "s", Type: typ}}, nil), []arrow.Array{b.NewArray()}, 1000)
		for _, batch := range []arrow.RecordBatch{whole, whole.NewSlice(500, 510)} {
			if got := RowsWithin(batch, 550); got != 5 {
				t.Errorf("%s, %d rows: got %d", typ, batch.NumRows(), got)
			}
		}
	}
}
