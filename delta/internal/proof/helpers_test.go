// Package proof_test checks package delta as a whole, through its public API:
// against a model, under storage failures, and with many writers at once.
package proof_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// The heap is tiny and turns over fast, so the collector would run all the time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	m.Run()
}

// A row holds a table's columns by position. No value is negative but null.
type row [4]int64

const null = -1

// The positions in a row. The last is null while a table has only three columns.
const (
	id = iota
	part
	value
	extra
)

var baseColumns = []string{"id", "part", "n"}

// A setup is a way to configure a table. None may change what its rows are.
type setup struct {
	name                                   string
	partitioned, vectors, mapping, tracked bool
	feed                                   bool
	properties                             map[string]string
}

func (s setup) create(t *testing.T, scope *credentials.Scope) *delta.Table {
	t.Helper()
	opts := &delta.CreateOptions{Properties: map[string]string{}}
	maps.Copy(opts.Properties, s.properties)
	for key, on := range map[string]bool{
		"delta.enableDeletionVectors": s.vectors, "delta.enableRowTracking": s.tracked, "delta.enableChangeDataFeed": s.feed,
	} {
		if on {
			opts.Properties[key] = "true"
		}
	}
	if s.mapping {
		opts.Properties["delta.columnMapping.mode"] = "name"
	}
	if s.partitioned {
		opts.PartitionBy = []string{"part"}
	}
	columns := must(delta.ParseSchema("id bigint, part bigint, n int"))(t)
	return must(delta.Create(t.Context(), scope, columns, opts))(t)
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func scopeOn(t *testing.T, store storage.Store) *credentials.Scope {
	return credentials.Allow(store, must(storage.Parse("memory://lake/table"))(t))
}

func open(t *testing.T, scope *credentials.Scope) *delta.Table {
	t.Helper()
	return must(delta.Open(t.Context(), scope, nil))(t)
}

// readerOf streams rows under the given names, in batches of a few.
func readerOf(names []string, rows ...row) array.RecordReader {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	var batches []arrow.RecordBatch
	for chunk := range slices.Chunk(rows, 7) {
		for _, r := range chunk {
			for i := range names {
				builder.Field(i).(*array.Int64Builder).AppendValues(r[i:i+1], []bool{r[i] != null})
			}
		}
		batches = append(batches, builder.NewRecordBatch())
	}
	reader, _ := array.NewRecordReader(builder.Schema(), batches) // fails only if the schemas differ
	return reader
}

func rowAt(columns []arrow.Array, at int) row {
	r := row{null, null, null, null}
	for i, column := range columns {
		if narrow, ok := column.(*array.Int32); ok && column.IsValid(at) {
			r[i] = int64(narrow.Value(at))
		} else if column.IsValid(at) {
			r[i] = column.(*array.Int64).Value(at)
		}
	}
	return r
}

func sorted(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int { return slices.Compare(a[:], b[:]) })
}

func scanRows(t *testing.T, s *delta.Snapshot, where string) ([]row, error) {
	scan, err := s.Scan(t.Context(), &delta.ScanOptions{Where: where})
	if err != nil {
		return nil, err
	}
	defer scan.Release()
	var rows []row
	for scan.Next() {
		for at := range int(scan.RecordBatch().NumRows()) {
			rows = append(rows, rowAt(scan.RecordBatch().Columns(), at))
		}
	}
	return sorted(rows), scan.Err()
}

func wantRows(t *testing.T, s *delta.Snapshot, where string, want []row) {
	t.Helper()
	if got, err := scanRows(t, s, where); err != nil || !slices.Equal(got, sorted(want)) {
		t.Fatalf("version %d where %q has\n%v, %v; want\n%v", s.Version(), where, got, err, sorted(want))
	}
}

func latest(t *testing.T, table *delta.Table) *delta.Snapshot {
	t.Helper()
	return must(table.Snapshot(t.Context()))(t)
}

// checkChecksum holds a version's .crc file against its files, if it has one.
func checkChecksum(t *testing.T, scope *credentials.Scope, s *delta.Snapshot) (found bool) {
	t.Helper()
	data, err := scope.ReadFile(t.Context(), fmt.Sprintf("_delta_log/%020d.crc", s.Version()))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	var got, want struct{ NumFiles, TableSizeBytes int64 }
	if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil {
		t.Fatal(err)
	}
	for file, err := range s.Files(t.Context()) {
		want.NumFiles++
		want.TableSizeBytes += must(file, err)(t).Size()
	}
	if got != want {
		t.Fatalf("the checksum of version %d says %+v, and its files are %+v", s.Version(), got, want)
	}
	return true
}
