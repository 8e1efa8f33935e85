package pqwrite

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t testing.TB, opts *Options, batches ...arrow.RecordBatch) ([]byte, *Summary) {
	t.Helper()
	var buf bytes.Buffer
	w := must(NewWriter(&buf, batches[0].Schema(), opts))
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			t.Fatal(err)
		}
	}
	summary := must(w.Close())
	if summary.Bytes != int64(buf.Len()) {
		t.Fatalf("the summary has %d bytes, the file %d", summary.Bytes, buf.Len())
	}
	return buf.Bytes(), summary
}

func open(data []byte) *file.Reader { return must(file.NewParquetReader(bytes.NewReader(data))) }

func readTable(t *testing.T, data []byte) arrow.Table {
	r := must(pqarrow.NewFileReader(open(data), pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	return must(r.ReadTable(t.Context()))
}

// valueAt returns a value in the form of ColumnStats, and a nested one as a slice.
func valueAt(a arrow.Array, i int) any {
	if a.IsNull(i) {
		return nil
	}
	switch a := a.(type) {
	case *array.Struct:
		fields := make([]any, a.NumField())
		for f := range fields {
			fields[f] = valueAt(a.Field(f), i)
		}
		return fields
	case array.ListLike:
		items := []any{}
		offsets := valuesOf[int32](a.Data())
		for item := offsets[i]; item < offsets[i+1]; item++ {
			items = append(items, valueAt(a.ListValues(), int(item)))
		}
		return items
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Date32:
		return int64(a.Value(i))
	case *array.Timestamp:
		return int64(a.Value(i))
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case *array.Decimal128:
		return a.Value(i)
	}
	return a.GetOneForMarshal(i)
}

func sameValue(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameValue)
	case float64:
		b, ok := b.(float64)
		return ok && math.Float64bits(a) == math.Float64bits(b)
	}
	return reflect.DeepEqual(a, b)
}

func valuesIn(arrays ...arrow.Array) (values []any) {
	for _, a := range arrays {
		for i := range a.Len() {
			values = append(values, valueAt(a, i))
		}
	}
	return values
}

// roundTrip checks the rows that arrow-go reads, and the summary, against the batches.
func roundTrip(t *testing.T, opts *Options, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	data, summary := writeFile(t, opts, batches...)
	checkPageIndex(t, data)
	table := readTable(t, data)
	stats := summary.Columns
	for c, f := range batches[0].Schema().Fields() {
		var want []any
		for _, b := range batches {
			want = append(want, valuesIn(b.Column(c))...)
		}
		if got := table.Schema().Field(c); !types.SameValues(got.Type, f.Type) || got.Nullable != f.Nullable {
			t.Fatalf("read the field %v, want %v", got, f)
		}
		got := valuesIn(table.Column(c).Data().Chunks()...)
		if len(got) != len(want) || summary.Rows != int64(len(want)) {
			t.Fatalf("%v: read %d rows and the summary has %d, want %d", f, len(got), summary.Rows, len(want))
		}
		for i := range want {
			if !sameValue(got[i], want[i]) {
				t.Fatalf("%v, row %d: read %#v, want %#v", f, i, got[i], want[i])
			}
		}
		stats = checkSummary(t, stats, []string{f.Name}, f.Type, want)
	}
	if len(stats) > 0 {
		t.Errorf("the summary has extra columns: %v", stats)
	}
	return data
}

// checkSummary checks the first of stats against the values of a field and returns the others.
func checkSummary(t *testing.T, stats []ColumnStats, path []string, typ arrow.DataType, values []any) []ColumnStats {
	t.Helper()
	switch typ := typ.(type) {
	case arrow.ListLikeType:
		return stats
	case *arrow.StructType:
		for i, f := range typ.Fields() {
			inner := make([]any, len(values))
			for row, v := range values {
				if v != nil {
					inner[row] = v.([]any)[i]
				}
			}
			stats = checkSummary(t, stats, append(slices.Clip(path), f.Name), f.Type, inner)
		}
		return stats
	}
	got, want := stats[0], exactStats(path, typ, values)
	if s, ok := want.Min.(string); ok && len(s) > maxBoundBytes && strings.HasPrefix(s, got.Min.(string)) {
		want.Min = got.Min
	}
	if s, ok := want.Max.(string); ok && len(s) > maxBoundBytes && (got.Max == nil || got.Max.(string) > s) {
		want.Max = got.Max
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got the statistics %+v, want %+v", got, want)
	}
	return stats[1:]
}

func exactStats(path []string, typ arrow.DataType, values []any) ColumnStats {
	s := ColumnStats{Path: path, Type: typ}
	for _, v := range values {
		switch f, _ := v.(float64); {
		case v == nil:
			s.Nulls++
		case math.IsNaN(f):
			s.HasNaN = true
		case typ.ID() == arrow.BINARY:
		case s.Min == nil:
			s.Min, s.Max = v, v
		case arrays.Compare(v, s.Min) < 0:
			s.Min = v
		case arrays.Compare(s.Max, v) < 0:
			s.Max = v
		}
	}
	return s
}

func TestEveryTypeOverManyPages(t *testing.T) {
	for i, typ := range leafTypes {
		t.Run(typ.String(), func(t *testing.T) {
			g := newGenerator(i)
			s := arrow.NewSchema([]arrow.Field{{Name: "optional", Type: typ, Nullable: true}, {Name: "required", Type: typ}}, nil)
			roundTrip(t, &Options{RowGroupBytes: 384 << 10}, g.batch(s, 20_000), g.batch(s, 7), g.batch(s, 9000), g.batch(s, 9000))
		})
	}
}

func randomFile(seed int) (*Options, []arrow.RecordBatch) {
	g := newGenerator(seed)
	s := arrow.NewSchema(g.fields(1+g.IntN(3), g.IntN(5)), nil)
	var batches []arrow.RecordBatch
	for range 1 + g.IntN(4) {
		batches = append(batches, g.batch(s, pick(g, 0, 1, 2, 9, 64, 100, 333, 333, 3000)))
	}
	return &Options{Codec: pick(g, "", "", "zstd", "gzip", "uncompressed"), RowGroupBytes: pick[int64](g, 0, 0, 20_000)}, batches
}

func TestRandomSchemas(t *testing.T) {
	for seed := range 200 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			opts, batches := randomFile(seed)
			roundTrip(t, opts, batches...)
		})
	}
}
