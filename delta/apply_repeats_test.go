package delta_test

import (
	"testing"

	"github.com/levee/levee/delta"
)

func TestRepeatedChangesAreComparedAcrossBatches(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "id bigint, seq bigint, v string", nil)
	const rows = `{"id":1,"seq":1,"v":"a"},{"id":2,"seq":1,"v":"b"}`
	columns, opts := latest(t, table).Schema(), delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"seq"}}
	batch := batchOf(t, columns, rows)
	ok(table.ApplyChanges(t.Context(), readerOf(t, batch, batch, batch), opts))(t)
	wantRows(t, latest(t, table), nil, rows)
	other := batchOf(t, columns, `{"id":2,"seq":1,"v":"c"}`)
	wantMessage(t, errorOf(table.ApplyChanges(t.Context(), readerOf(t, batch, batch, other), opts)), "row 5: it differs from row 2")
}
