package run

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

func TestOnlyBeatenRowsAreLeftOut(t *testing.T) {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, stmt.Columns("k int, s string, n bigint"), strings.NewReader(`[
		{"k": 1, "s": "a", "n": -5}, {"k": 1, "s": "a", "n": 7}, {"k": 1, "s": "b", "n": 7}, {"k": 1, "s": "b"},
		{"k": 2, "s": "a", "n": 0}, {"n": 1}, {"n": 2}]`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		leaders plan.Leaders
		want    []int32
	}{
		{plan.Leaders{Keys: []int{0}, Order: 2, Descending: true}, []int32{1, 2, 4, 5, 6}},
		{plan.Leaders{Keys: []int{0}, Order: 2, NullsFirst: true}, []int32{3, 4, 5, 6}},
		{plan.Leaders{Keys: []int{1}, Order: 2}, []int32{0, 2, 5, 6}},
		{plan.Leaders{Keys: []int{0, 1}, Order: 2}, []int32{0, 2, 4, 5, 6}},
	} {
		best, columns := newBestValues(&c.leaders, 100), []int{0, 1, 2}
		if err := best.note(batch, columns); err != nil {
			t.Fatal(err)
		}
		if got := best.unbeaten(batch, columns); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.leaders, got, c.want)
		}
	}
}
