package arrays

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/syntax"
)

func TestLongRunsAreTakenLikeSingleRows(t *testing.T) {
	const size, offset = 1000, 5
	rng := rand.New(rand.NewPCG(1, 2))
	columns, err := syntax.ParseSchema("a tinyint, b int, c double, d decimal(20,0), e string, f string not null, g boolean, h void")
	if err != nil {
		t.Fatal(err)
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, columns)
	for i, f := range columns.Fields() {
		for range offset + size {
			if f.Type.ID() == arrow.NULL || f.Nullable && rng.IntN(5) == 0 {
				b.Field(i).AppendNull()
			} else if f.Type.ID() == arrow.BOOL {
				Append(b.Field(i), rng.IntN(2) == 0)
			} else if err := b.Field(i).AppendValueFromString(fmt.Sprint(rng.IntN(128))); err != nil {
				t.Fatal(err)
			}
		}
	}
	batch := b.NewRecordBatch().NewSlice(offset, offset+size)
	for round := range 50 {
		rows := slices.DeleteFunc(Sequence(size), func(int32) bool { return rng.IntN(1000) < round/2 })
		rows = append(rows, rows[:round]...)
		if longRuns(rows) == nil {
			t.Fatalf("round %d has no long runs", round)
		}
		if round%5 == 0 {
			rows = slices.Insert(rows, 0, -1)
		}
		for i, got := range TakeBatch(batch, rows).Columns() {
			if want := Take(batch.Column(i), rows); !array.Equal(got, want) {
				t.Fatalf("round %d: got %v, want %v", round, got, want)
			}
		}
	}
}
