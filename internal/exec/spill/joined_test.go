package spill_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec/spill"
)

func TestJoinedKeepsTheOrderInFewerBatches(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}, {Name: "void", Type: arrow.Null, Nullable: true}}, nil)
	var file spill.File
	defer file.Discard()
	var want, got []int64
	for n := range int64(100) {
		columns := []arrow.Array{arrays.Repeat(arrow.PrimitiveTypes.Int64, n, 2), arrays.Nulls(arrow.Null, 2)}
		if err := file.Write(array.NewRecordBatch(schema, columns, 2)); err != nil {
			t.Fatal(err)
		}
		want = append(want, n, n)
	}
	batches := 0
	for batch, err := range file.Joined(8 << 10) {
		if err != nil {
			t.Fatal(err)
		}
		got, batches = append(got, batch.Column(0).(*array.Int64).Values()...), batches+1
	}
	if !slices.Equal(got, want) || batches < 2 || batches > 10 {
		t.Errorf("%d batches held %v", batches, got)
	}
}
