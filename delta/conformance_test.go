package delta_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
	"github.com/levee/levee/internal/types/textconv"
)

// A conformanceRead is one version of another engine's table, with its rows or
// the reason to refuse it.
type conformanceRead struct {
	Version         *int64
	Error, Expected string
	Columns, Types  []string
}

func TestConformance(t *testing.T) {
	manifests := ok(filepath.Glob(filepath.Join(testenv.Data(t, "conformance"), "tables", "*", "case.json")))(t)
	reads := 0
	for _, path := range manifests {
		var manifest struct{ Reads []conformanceRead }
		must(t, json.Unmarshal(ok(os.ReadFile(path))(t), &manifest))
		for _, read := range manifest.Reads {
			reads++
			dir := filepath.Dir(path)
			t.Run(filepath.Base(dir), func(t *testing.T) { read.check(t, dir) })
		}
	}
	if reads < 255 {
		t.Errorf("found %d reads, want 255 or more", reads)
	}
}

func (r conformanceRead) scan(t *testing.T, dir string) (*arrow.Schema, []arrow.RecordBatch, error) {
	table, err := delta.Open(t.Context(), credentials.Local(filepath.Join(dir, "table")), nil)
	if err != nil {
		return nil, nil, err
	}
	snapshot := latest(t, table)
	if r.Version != nil {
		if snapshot, err = table.SnapshotAt(t.Context(), *r.Version); err != nil {
			return nil, nil, err
		}
	}
	scan, err := snapshot.Scan(t.Context(), nil)
	if err != nil {
		return nil, nil, err
	}
	batches, err := drainScan(scan, nil)
	return scan.Schema(), batches, err
}

func (r conformanceRead) check(t *testing.T, dir string) {
	schema, batches, err := r.scan(t, dir)
	if r.Error != "" {
		if err == nil {
			t.Errorf("read it, though %s", r.Error)
		}
		return
	}
	must(t, err)
	var names, types []string
	for _, f := range schema.Fields() {
		names, types = append(names, f.Name), append(types, protocolTypeName(f.Type))
	}
	if !slices.Equal(names, r.Columns) || !slices.Equal(types, r.Types) {
		t.Fatalf("columns %q of %q, want %q of %q", names, types, r.Columns, r.Types)
	}
	var got, want []string
	for _, batch := range batches {
		if !batch.Schema().Equal(schema) {
			t.Fatalf("a batch has the schema %s, want %s", batch.Schema(), schema)
		}
		got = append(got, canonicalLines(t, batch, schema.NumFields())...)
	}
	unzipped := ok(gzip.NewReader(bytes.NewReader(ok(os.ReadFile(filepath.Join(dir, r.Expected)))(t))))(t)
	for line := range bytes.Lines(ok(io.ReadAll(unzipped))(t)) {
		want = append(want, normalJSON(t, line, schema))
	}
	wantSameLines(t, got, want)
}

func wantSameLines(t *testing.T, got, want []string) {
	t.Helper()
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("%d rows:\n%.1500s\nwant %d:\n%.1500s", len(got), strings.Join(got, "\n"), len(want), strings.Join(want, "\n"))
	}
}

func protocolTypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return map[bool]string{true: "timestamp_ntz", false: "timestamp"}[t.TimeZone == ""]
	case *arrow.Decimal128Type:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case *arrow.MapType:
		return "map<" + protocolTypeName(t.KeyType()) + "," + protocolTypeName(t.ItemType()) + ">"
	case *arrow.ListType:
		return "array<" + protocolTypeName(t.Elem()) + ">"
	case *arrow.StructType:
		var fields []string
		for _, f := range t.Fields() {
			fields = append(fields, f.Name+":"+protocolTypeName(f.Type))
		}
		if slices.Equal(fields, []string{"metadata:binary", "value:binary"}) {
			return "variant"
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return cmp.Or(map[string]string{
		"bool": "boolean", "int8": "byte", "int16": "short", "int32": "integer", "int64": "long",
		"float32": "float", "float64": "double", "utf8": "string", "date32": "date", "null": "void",
	}[t.Name()], t.Name())
}

// canonicalLines spells the leading columns of each row.
func canonicalLines(t *testing.T, batch arrow.RecordBatch, columns int) (lines []string) {
	for row := range int(batch.NumRows()) {
		values := make([]any, columns)
		for i := range values {
			values[i] = canonicalValue(batch.Column(i), row)
		}
		lines = append(lines, normalJSON(t, ok(json.Marshal(values))(t), batch.Schema()))
	}
	return lines
}

// canonicalValue gives a value as the files of expected rows have it.
func canonicalValue(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	switch a := column.(type) {
	case *array.Timestamp:
		return int64(a.Value(row))
	case *array.Date32:
		return a.Value(row).ToTime().Format(time.DateOnly)
	case *array.Decimal128:
		return textconv.DecimalText(a.Value(row), a.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Binary:
		return hex.EncodeToString(a.Value(row))
	case *array.Float32:
		return canonicalFloat(float64(a.Value(row)))
	case *array.Float64:
		return canonicalFloat(a.Value(row))
	case *array.Struct:
		fields := map[string]any{}
		for i, f := range a.DataType().(*arrow.StructType).Fields() {
			fields[f.Name] = canonicalValue(a.Field(i), row)
		}
		return fields
	case array.ListLike:
		items := []any{}
		for i, end := a.ValueOffsets(row); i < end; i++ {
			if m, isMap := a.(*array.Map); isMap {
				items = append(items, []any{canonicalValue(m.Keys(), int(i)), canonicalValue(m.Items(), int(i))})
			} else {
				items = append(items, canonicalValue(a.ListValues(), int(i)))
			}
		}
		return items
	}
	return column.GetOneForMarshal(row)
}

func canonicalFloat(f float64) any {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return f
}

// normalJSON takes from a row what JSON writers are free in: escapes, the
// spelling of floats, and the order of map entries.
func normalJSON(t *testing.T, line []byte, schema *arrow.Schema) string {
	var values []any
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	must(t, decoder.Decode(&values))
	for i := range values {
		values[i] = normalValue(values[i], schema.Field(i).Type)
	}
	return string(ok(json.Marshal(values))(t))
}

func normalValue(value any, t arrow.DataType) any {
	switch v := value.(type) {
	case json.Number:
		if f, err := strconv.ParseFloat(string(v), 64); err == nil && arrow.IsFloating(t.ID()) {
			return f
		}
	case map[string]any:
		for _, f := range t.(*arrow.StructType).Fields() {
			v[f.Name] = normalValue(v[f.Name], f.Type)
		}
	case []any:
		for i := range v {
			if entry, isEntry := t.(*arrow.StructType); isEntry {
				v[i] = normalValue(v[i], entry.Field(i).Type)
			} else {
				v[i] = normalValue(v[i], t.(arrow.ListLikeType).Elem())
			}
		}
		if t.ID() == arrow.MAP {
			slices.SortFunc(v, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	}
	return value
}
