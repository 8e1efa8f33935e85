package filesource

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

type settings = map[string]string

// must is for calls whose failure is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func columnsOf(ddl string) *arrow.Schema { return must(syntax.ParseSchema(ddl)) }

func ddlOf(s *arrow.Schema) string {
	var columns []string
	for _, f := range s.Fields() {
		columns = append(columns, f.Name+" "+types.TypeName(f.Type))
	}
	return strings.Join(columns, ", ")
}

// onDisk writes files, by name, into a new folder.
func onDisk(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// inMemory puts files into the folder memory://test/in of a store whose calls are recorded.
func inMemory(t testing.TB, files map[string]string) (*credentials.Scope, *storagetest.Probe) {
	t.Helper()
	probe := storagetest.NewProbe(storage.NewMemory())
	scope := credentials.Allow(probe, must(storage.Parse("memory://test/in")))
	for name, text := range files {
		if err := scope.Put(t.Context(), name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	probe.Reset()
	return scope, probe
}

func oneFile(t testing.TB, text string, options settings) *Source {
	t.Helper()
	scope, _ := inMemory(t, map[string]string{"data.csv": text})
	return must(Open(scope, "csv", options))
}

// cell prints a value exactly. Text is quoted, so that it differs from a number or a null.
func cell(column arrow.Array, row int) string {
	if column.IsNull(row) || column.DataType().ID() == arrow.NULL {
		return "null"
	}
	switch column := column.(type) {
	case *array.String:
		return strconv.Quote(column.Value(row))
	case *array.Decimal128:
		return column.Value(row).ToString(column.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Timestamp:
		return column.Value(row).ToTime(arrow.Microsecond).Format("2006-01-02T15:04:05.000000")
	}
	return column.ValueStr(row)
}

func appendRows(rows []string, batch arrow.RecordBatch) []string {
	for row := range int(batch.NumRows()) {
		cells := make([]string, batch.NumCols())
		for i, column := range batch.Columns() {
			cells[i] = cell(column, row)
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

type testSink struct {
	rows            []string
	closed, aborted bool
	onWrite         func(context.Context, *testSink) error
}

func (s *testSink) Write(ctx context.Context, batch arrow.RecordBatch) error {
	s.rows = appendRows(s.rows, batch)
	if s.onWrite != nil {
		return s.onWrite(ctx, s)
	}
	return nil
}

func (s *testSink) Close(context.Context) error { s.closed = true; return nil }

func (s *testSink) Abort(ctx context.Context) { s.aborted = ctx.Err() == nil }

// A loader calls Read and checks what Read promises of its sinks.
type loader struct {
	ReadOptions
	onWrite func(context.Context, *testSink) error

	sinks  []*testSink
	schema *arrow.Schema
	result *ReadResult
}

// load reads src under ddl or, if that is empty, its own schema.
func (l *loader) load(ctx context.Context, t testing.TB, src *Source, ddl string) (rows []string, err error) {
	t.Helper()
	files, err := src.Files(ctx)
	if err != nil {
		return nil, err
	}
	if ddl != "" {
		l.schema = columnsOf(ddl)
	} else if l.schema, err = src.Schema(ctx, files); err != nil {
		return nil, err
	}
	l.result, err = src.Read(ctx, files, l.schema, l.newSink, &l.ReadOptions)
	for _, s := range l.sinks {
		switch {
		case s.aborted:
		case err != nil || !s.closed:
			t.Fatalf("a sink was left with closed = %v after the error %v", s.closed, err)
		default:
			rows = append(rows, s.rows...)
		}
	}
	if err == nil {
		counted := 0
		for _, f := range l.result.Files {
			counted += int(f.Rows)
		}
		if counted != len(rows) {
			t.Fatalf("the result counts %d rows, and the sinks hold %d", counted, len(rows))
		}
	}
	return rows, err
}

func (l *loader) newSink() Sink {
	l.sinks = append(l.sinks, &testSink{onWrite: l.onWrite})
	return l.sinks[len(l.sinks)-1]
}

func (l *loader) aborted() (n int) {
	for _, s := range l.sinks {
		if s.aborted {
			n++
		}
	}
	return n
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error = %v, want one with %q", err, part)
		}
	}
}

// numbered returns n rows of an id and a name, under a header.
func numbered(n int) string {
	var b strings.Builder
	b.WriteString("id,name\n")
	for i := range n {
		fmt.Fprintf(&b, "%d,name %d\n", i, i)
	}
	return b.String()
}

var withHeader = settings{"header": "true"}
