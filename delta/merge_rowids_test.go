package delta_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

func TestMergeKeepsRowIDs(t *testing.T) {
	eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
		table := mergeTarget(t, "id int", enabled("enableRowTracking"), `{"id":10},{"id":11},{"id":12}`)
		clauses := append(mergeUpsert[:2:2], delta.WhenNotMatchedBySource().And("id = 12").Update(delta.Set("id", "22")))
		ok(table.Merge(t.Context(), mergeSource(t, "id int", `{"id":11},{"id":13}`), mergeByID, clauses, opts))(t)

		first, got := readCommit(t, table, 0), map[any]string{}
		l := ok(tabledef.New(first.Protocol, first.Metadata))(t)
		for _, add := range readCommit(t, table, 2).Adds {
			file := ok(datafile.Open(t.Context(), table.Scope(), add))(t)
			for batch, err := range file.Batches(t.Context(), datafile.Project(l, []int{0}, l.TrackingColumns()...), file.RowGroups()) {
				must(t, err)
				for row := range int(batch.NumRows()) {
					got[arrays.Value(batch.Column(0), row)] = fmt.Sprint(arrays.Value(batch.Column(1), row), arrays.Value(batch.Column(2), row))
				}
			}
		}
		// A stored id or version that is null is the new file's.
		want := map[any]string{int64(10): "0 1", int64(11): "1 <nil>", int64(22): "2 <nil>", int64(13): "<nil> <nil>"}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
