package interop

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// ok unwraps a call that must succeed: ok(call())(t).
func ok[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fixture is one test's table. Rows are written as "1 a 10, 2 null 20".
type fixture struct {
	*testing.T
	dir   string
	table *delta.Table
	// rustCannotRead and rustCannotWrite name a feature of the table that delta-rs
	// lacks. It must then refuse, so that the tests tell when it has caught up.
	rustCannotRead, rustCannotWrite string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	needEngines(t)
	return &fixture{T: t, dir: filepath.Join(t.TempDir(), "table")}
}

func (f *fixture) create(columns string, opts *delta.CreateOptions) {
	f.Helper()
	f.table = ok(delta.Create(f.Context(), credentials.Local(f.dir), ok(delta.ParseSchema(columns))(f.T), opts))(f.T)
}

func (f *fixture) open() {
	f.Helper()
	f.table = ok(delta.Open(f.Context(), credentials.Local(f.dir), nil))(f.T)
}

func (f *fixture) snapshot() *delta.Snapshot {
	f.Helper()
	return ok(f.table.Snapshot(f.Context()))(f.T)
}

// did takes what one of Levee's operations returned, which must not be an error.
func (f *fixture) did(_ any, err error) {
	f.Helper()
	must(f.T, err)
}

func (f *fixture) rows(columns, rows string) array.RecordReader {
	f.Helper()
	builder := array.NewRecordBuilder(memory.DefaultAllocator, ok(delta.ParseSchema(columns))(f.T))
	for row := range strings.SplitSeq(rows, ", ") {
		for i, value := range strings.Fields(row) {
			if value == "null" {
				value = array.NullValueStr
			}
			must(f.T, builder.Field(i).AppendValueFromString(value))
		}
	}
	return ok(array.NewRecordReader(builder.Schema(), []arrow.RecordBatch{builder.NewRecordBatch()}))(f.T)
}

func (f *fixture) append(columns, rows string) {
	f.Helper()
	f.did(f.table.Append(f.Context(), f.rows(columns, rows), nil))
}

// A result is rows from any engine, with each value as text under its column's name.
type result struct {
	columns []string
	rows    []map[string]string
}

func (f *fixture) collect(reader array.RecordReader) (r result) {
	f.Helper()
	defer reader.Release()
	for _, field := range reader.Schema().Fields() {
		r.columns = append(r.columns, field.Name)
	}
	for reader.Next() {
		for i := range int(reader.RecordBatch().NumRows()) {
			row := map[string]string{}
			for c, column := range reader.RecordBatch().Columns() {
				row[r.columns[c]] = strings.ReplaceAll(column.ValueStr(i), array.NullValueStr, "null")
			}
			r.rows = append(r.rows, row)
		}
	}
	must(f.T, reader.Err())
	return r
}

// text spells the rows in sorted order, with the given columns or else all.
func (r result) text(columns ...string) string {
	if columns == nil {
		columns = r.columns
	}
	var lines []string
	for _, row := range r.rows {
		var values []string
		for _, column := range columns {
			values = append(values, row[column])
		}
		lines = append(lines, strings.Join(values, " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func (f *fixture) equal(what, got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("%s at version %d:\n got %s\nwant %s", what, f.snapshot().Version(), got, want)
	}
}

func (f *fixture) scan() result {
	f.Helper()
	return f.collect(ok(f.snapshot().Scan(f.Context(), nil))(f.T))
}

func (f *fixture) leveeReads(want string) {
	f.Helper()
	f.equal("Levee's rows", f.scan().text(), want)
}

// allRead checks that the three engines find these rows, under the same column names.
func (f *fixture) allRead(want string) {
	f.Helper()
	levee := f.scan()
	f.equal("Levee's rows", levee.text(), want)
	for _, e := range []engine{deltaRS, spark} {
		got, err := f.try(e, "sql", "SELECT * FROM $table")
		if e == deltaRS && f.rustCannotRead != "" {
			f.refused(err, f.rustCannotRead)
		} else if err != nil {
			f.Error(err)
		} else {
			f.equal(string(e)+"'s columns", fmt.Sprint(got.columns), fmt.Sprint(levee.columns))
			f.equal(string(e)+"'s rows", got.text(), want)
		}
	}
}

func (f *fixture) refused(err error, reason string) {
	f.Helper()
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(reason)) {
		f.Errorf("got error %v, want a refusal that names %s", err, reason)
	}
}

// sparkVerifies has Spark replay the log from the last checkpoint, and check the .crc file against it.
func (f *fixture) sparkVerifies() {
	f.Helper()
	if _, err := f.try(spark, "verify", ""); err != nil {
		f.Error(err)
	}
}

func (f *fixture) rustAppend(rows array.RecordReader) error {
	f.Helper()
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(rows.Schema()))
	for rows.Next() {
		must(f.T, writer.Write(rows.RecordBatch()))
	}
	must(f.T, errors.Join(rows.Err(), writer.Close()))
	_, err := f.try(deltaRS, "append", base64.StdEncoding.EncodeToString(stream.Bytes()))
	return err
}

// othersWrite has Spark insert a copy of the row with one id under id+100, and
// delta-rs delete the original. Levee must read the outcome of each.
func (f *fixture) othersWrite(id int) {
	f.Helper()
	want := f.scan()
	original := slices.IndexFunc(want.rows, func(row map[string]string) bool { return row["id"] == fmt.Sprint(id) })
	if original < 0 {
		f.Fatalf("no row has id %d", id)
	}
	want.rows = append(want.rows, maps.Clone(want.rows[original]))
	want.rows[len(want.rows)-1]["id"] = fmt.Sprint(id + 100)
	f.sparkRuns(fmt.Sprintf("INSERT INTO $table BY NAME SELECT id + 100 AS id, * EXCEPT (id) FROM $table WHERE id = %d", id))
	f.leveeReads(want.text())

	if _, err := f.try(deltaRS, "delete", fmt.Sprint("id = ", id)); f.rustCannotWrite != "" {
		f.refused(err, f.rustCannotWrite)
	} else {
		must(f.T, err)
		want.rows = slices.Delete(want.rows, original, original+1)
	}
	f.leveeReads(want.text())
}
