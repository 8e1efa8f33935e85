package delta_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
)

func TestCreateAsMakesOneVersion(t *testing.T) {
	scope, _ := memoryScope(t)
	given := ok(delta.ParseSchema("n int"))(t)
	columns := ok(delta.ParseSchema("id bigint generated always as identity, n int not null"))(t)
	opts := &delta.CreateOptions{ClusterBy: []string{"n"}, Properties: map[string]string{
		"delta.enableRowTracking": "true", "delta.enableInCommitTimestamps": "true", "delta.columnMapping.mode": "name",
	}}
	createAs := func(rows string) (*delta.WriteResult, error) {
		return delta.CreateAs(t.Context(), scope, columns, readerOf(t, batchOf(t, given, `{"n":7}`), batchOf(t, given, rows)), opts)
	}
	if _, err := createAs(`{"n":null}`); !errors.Is(err, delta.ErrConstraint) || len(filesIn(t, scope, "")) > 0 {
		t.Fatalf("got %v, and the files %q", err, filesIn(t, scope, ""))
	}
	if done := ok(createAs(`{"n":8}`))(t); done.Version != 0 || !done.Committed || done.Rows != 2 {
		t.Errorf("got %+v", done)
	}
	if _, err := createAs(`{"n":9}`); !errors.Is(err, delta.ErrTableExists) {
		t.Errorf("got %v", err)
	}
	if opts.IfNotExists = true; ok(createAs(`{"n":9}`))(t).Committed {
		t.Error("a table that exists was written")
	}
	table := ok(delta.Open(t.Context(), scope, nil))(t)
	ok(table.Append(t.Context(), readerOf(t, batchOf(t, given, `{"n":1}`)), nil))(t)
	wantRows(t, latest(t, table), nil, `{"id":1,"n":7},{"id":2,"n":8},{"id":3,"n":1}`)
	if got := latest(t, table).ClusteringColumns(); !slices.Equal(got, []string{"n"}) {
		t.Errorf("the table is clustered by %q", got)
	}
}

// The rival commits before the write begins, where no other check would see it.
func TestReadVersion(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "n int", nil)
	columns := latest(t, table).Schema()
	read := delta.WriteOptions{ReadVersion: new(appendRows(t, table, `{"n":1}`).Version)}
	appendRows(t, table, `{"n":2}`)
	rows := func() array.RecordReader { return readerOf(t, batchOf(t, columns, `{"n":3}`)) }
	insert := []delta.MergeClause{delta.WhenNotMatched().InsertAll()}
	wantConflict(t, errorOf(table.Append(t.Context(), rows(), &read)), delta.ConflictAppend)
	wantConflict(t, errorOf(table.Overwrite(t.Context(), rows(), &delta.OverwriteOptions{WriteOptions: read})), delta.ConflictAppend)
	wantConflict(t, errorOf(table.Merge(t.Context(), rows(), "false", insert, &delta.MergeOptions{WriteOptions: read})), delta.ConflictAppend)
	wantConflict(t, errorOf(table.Replace(t.Context(), columns, rows(), &delta.ReplaceOptions{ReadVersion: read.ReadVersion})), delta.ConflictAppend)

	// A compaction changes no row, and a deletion does.
	*read.ReadVersion++
	if !ok(table.Optimize(t.Context(), nil))(t).Committed {
		t.Fatal("nothing was compacted")
	}
	*read.ReadVersion = ok(table.Append(t.Context(), rows(), &read))(t).Version
	if *readCommit(t, table, *read.ReadVersion).Info.IsBlindAppend {
		t.Error("the append is marked as blind")
	}
	ok(table.Delete(t.Context(), "n = 3"))(t)
	wantConflict(t, errorOf(table.Append(t.Context(), rows(), &read)), delta.ConflictDeleteRead)
	wantRows(t, latest(t, table), nil, `{"n":1},{"n":2}`)
}
