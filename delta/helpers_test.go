package delta_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// ok unwraps a call that must succeed: ok(call())(t).
func ok[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantMessage(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// memoryScope returns an empty place for a table, and the store behind it.
func memoryScope(t testing.TB) (*credentials.Scope, *storagetest.Probe) {
	probe := storagetest.NewProbe(storage.NewMemory())
	return credentials.Allow(probe, ok(storage.Parse("memory://lake/t"))(t)), probe
}

func create(t testing.TB, scope *credentials.Scope, columns string, opts *delta.CreateOptions) *delta.Table {
	t.Helper()
	return ok(delta.Create(t.Context(), scope, ok(delta.ParseSchema(columns))(t), opts))(t)
}

// batchOf takes rows as JSON objects with commas between them.
func batchOf(t testing.TB, schema *arrow.Schema, rows string) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+rows+"]"))
	must(t, err)
	return batch
}

func readerOf(t testing.TB, batches ...arrow.RecordBatch) array.RecordReader {
	t.Helper()
	return ok(array.NewRecordReader(batches[0].Schema(), batches))(t)
}

func latest(t testing.TB, table *delta.Table) *delta.Snapshot {
	t.Helper()
	return ok(table.Snapshot(t.Context()))(t)
}

func appendRows(t testing.TB, table *delta.Table, rows string) *delta.WriteResult {
	t.Helper()
	return ok(table.Append(t.Context(), readerOf(t, batchOf(t, latest(t, table).Schema(), rows)), nil))(t)
}

// linesOf spells each row as JSON.
func linesOf(t testing.TB, batch arrow.RecordBatch) []string {
	t.Helper()
	lines := make([]string, batch.NumRows())
	for row := range lines {
		values := map[string]any{}
		for i, column := range batch.Columns() {
			values[batch.ColumnName(i)] = column.GetOneForMarshal(row)
		}
		lines[row] = string(ok(json.Marshal(values))(t))
	}
	return lines
}

func scanLines(t testing.TB, snapshot *delta.Snapshot, opts *delta.ScanOptions) (lines []string, schema *arrow.Schema) {
	t.Helper()
	scan := ok(snapshot.Scan(t.Context(), opts))(t)
	defer scan.Release()
	for scan.Next() {
		lines = append(lines, linesOf(t, scan.RecordBatch())...)
	}
	must(t, scan.Err())
	return lines, scan.Schema()
}

// wantRows compares a scan with rows as batchOf takes them, in any order.
func wantRows(t testing.TB, snapshot *delta.Snapshot, opts *delta.ScanOptions, rows string) {
	t.Helper()
	got, schema := scanLines(t, snapshot, opts)
	want := linesOf(t, batchOf(t, schema, rows))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("version %d has %d rows:\n%.2000s\nwant %d:\n%.2000s", snapshot.Version(), len(got), strings.Join(got, "\n"), len(want), strings.Join(want, "\n"))
	}
}

func readCommit(t testing.TB, table *delta.Table, version int64) *action.Commit {
	t.Helper()
	return ok(txlog.Read(t.Context(), table.Scope(), version))(t)
}

// filesIn lists the names below a scope that end in suffix.
func filesIn(t testing.TB, scope *credentials.Scope, suffix string) (names []string) {
	t.Helper()
	for obj, err := range scope.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		must(t, err)
		if name, _ := scope.Location().Rel(obj.Location); strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
	}
	return names
}
