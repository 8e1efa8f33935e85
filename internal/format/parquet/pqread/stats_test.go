package pqread

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestWhichBoundsAreTrusted(t *testing.T) {
	const i32, i64, text = format.Int32, format.Int64, format.ByteArray
	const none = "<nil> <nil>"
	// Each of these alters a footer that has min_value, max_value and a column order.
	deprecatedOnly := func(f *footer, s *statistics) { *s = statistics{SignedMin: s.Min, SignedMax: s.Max} }
	noOrders := func(f *footer, _ *statistics) { f.ColumnOrders = nil }
	unknownOrder := func(f *footer, _ *statistics) { f.ColumnOrders[0] = columnOrder{} }
	noNaNs := func(_ *footer, s *statistics) { s.NaNs.Set(0) }
	oldArrow := func(f *footer, _ *statistics) { f.CreatedBy = "parquet-cpp version 1.5.1-SNAPSHOT" }
	spark2 := func(f *footer, _ *statistics) {
		f.KeyValues = []format.KeyValue{{Key: "org.apache.spark.version", Value: "2.4.0"}}
	}
	decimals := stored(text, "\xff", "\x01\x00").logical(decimalOf(5, 2))
	for i, c := range []struct {
		field        rawField // its two values are the stored bounds
		edit         func(*footer, *statistics)
		want, bounds string
	}{
		{stored(i32, -5, 7), nil, "tinyint", "-5 7"},
		{stored(i32, -5, 7), deprecatedOnly, "bigint", "-5 7"},
		{stored(i32, -5, 7), noOrders, "double", "-5 7"},
		{stored(i32, -5, 7), nil, "decimal(12,1)", "{18446744073709551566 -1} {70 0}"},
		{stored(i32, -5, 7), unknownOrder, "int", none},
		{stored(i32, 7, -5), nil, "int", none},
		{stored(i32, -5, 700), nil, "tinyint", none},
		{stored(i32, -5, 7), nil, "string", none},
		{stored(i32, 1, -1).as(deprecated.Uint32), nil, "bigint", "1 4294967295"},
		{stored(i32, 1, 2).as(deprecated.Uint32), deprecatedOnly, "bigint", none},
		{stored(text, "a", "é"), nil, "string", "a é"},
		{stored(text, "a", "b"), deprecatedOnly, "string", none},
		{stored(text, "a", "b"), noOrders, "string", none},
		{stored(format.Boolean, false, true), nil, "boolean", "false true"},
		{stored(format.Double, 1.0, 2.0), nil, "double", "1 <nil>"},
		{stored(format.Float, float32(0), float32(2)), noNaNs, "float", "-0 2"},
		{stored(format.Double, -1.0, math.Copysign(0, -1)), noNaNs, "double", "-1 0"},
		{stored(format.Double, 1.0, math.NaN()), nil, "double", none},
		{decimals, nil, "decimal(6,3)", "{18446744073709551606 -1} {2560 0}"},
		{decimals, oldArrow, "decimal(5,2)", none},
		{stored(i32, -1, 1).as(deprecated.Date), nil, "timestamp_ntz", "-86400000000 86400000000"},
		{stored(i32, -719164, 1).as(deprecated.Date), spark2, "date", "-719162 1"},
		{stored(i64, -1, 1).as(deprecated.TimestampMillis), nil, "timestamp", "-1000 1000"},
		{stored(i64, -1<<55, 1).as(deprecated.TimestampMicros), spark2, "timestamp", none},
		{stored(format.Int96, int96(2440588, 0), int96(2440589, 0)), nil, "timestamp", none},
	} {
		f := open(t, build(c.field))
		raw := func(i int) thrift.Null[string] {
			if s, ok := c.field.values[i].(string); ok {
				return thrift.New(s)
			}
			return thrift.New(string(plainBytes(c.field.Type.V, c.field.values[i])))
		}
		s := &f.chunk(0, f.leaves[0]).Meta.Stats
		s.Min, s.Max, f.footer.ColumnOrders = raw(0), raw(1), []columnOrder{{TypeDefined: thrift.New(struct{}{})}}
		if c.edit != nil {
			c.edit(&f.footer, s)
		}
		stats := f.Stats(0, ddl("c "+c.want), []string{"c"}, false)
		if got := fmt.Sprintf("%v %v", stats.Min, stats.Max); got != c.bounds {
			t.Errorf("case %d (%s): got %s, want %s", i, c.want, got, c.bounds)
		}
	}
}

func TestNullCounts(t *testing.T) {
	f := open(t, build(
		group(optional, "s", leaf(optional, "a", format.Int32, 1).levels("", "012"), leaf(optional, "b", format.Int32).levels("", "011")),
		group(optional, "never", leaf(optional, "a", format.Int32).levels("", "000")),
		leaf(repeated, "l", format.Int32, 1).levels("000", "001"),
	))
	want := ddl("s struct<A: int, b: int, added: int>, l array<int>, gone struct<a: int>")
	for _, c := range []struct {
		path  []string
		nulls int64
	}{
		{[]string{"s", "A"}, 2}, {[]string{"s", "b"}, 3}, {[]string{"s", "added"}, 3}, {[]string{"gone", "a"}, 3},
		{[]string{"s"}, -1}, {[]string{"l"}, -1}, {[]string{"l", "element"}, -1}, {[]string{"unwanted"}, -1}, {nil, -1},
	} {
		if got := f.Stats(0, want, c.path, false).Nulls; got != c.nulls {
			t.Errorf("%v has %d nulls, want %d", c.path, got, c.nulls)
		}
	}
	for column, empty := range map[string]bool{"s": false, "never": true, "l": false, "gone": true} {
		if f.Empty(0, column) != empty {
			t.Errorf("Empty(%q) is not %t", column, empty)
		}
	}
	if got := f.Stats(0, want, []string{"s", "A"}, true).Nulls; got != -1 {
		t.Errorf("by id, a file without ids has %d nulls", got)
	}
}

func TestAbsentNullCountIsNotZero(t *testing.T) {
	batch := randomBatch(rand.New(rand.NewPCG(1, 1)), ddl("c int"), 100)
	f := open(t, writeArrow(t, batch, parquet.WithStats(false)))
	if got := f.Stats(0, batch.Schema(), []string{"c"}, false); got != (Stats{Nulls: -1}) || f.Empty(0, "c") {
		t.Errorf("got %+v", got)
	}
}

func TestBoundsHoldEveryRow(t *testing.T) {
	batch := randomBatch(rand.New(rand.NewPCG(3, 4)), ddl("a smallint, b bigint, c string, d decimal(22,3), e int"), 2000)
	f := open(t, writeArrow(t, batch, parquet.WithMaxRowGroupLength(100)))
	want := ddl("a bigint, b decimal(25,2), c binary, d decimal(30,5), e double")
	for b, err := range f.Read(t.Context(), want, nil) {
		if err != nil {
			t.Fatal(err)
		}
		for i, column := range b.Columns() {
			stats := f.Stats(int(b.FirstRow/100), want, []string{b.ColumnName(i)}, false)
			compare := func(row int, bound any) int {
				switch column := column.(type) {
				case *array.Int64:
					return cmp.Compare(column.Value(row), bound.(int64))
				case *array.Float64:
					return cmp.Compare(column.Value(row), bound.(float64))
				case *array.Binary:
					return bytes.Compare(column.Value(row), []byte(bound.(string)))
				}
				return column.(*array.Decimal128).Value(row).Cmp(bound.(decimal128.Num))
			}
			for row := range column.Len() {
				if stats.Nulls != int64(column.NullN()) || column.IsValid(row) && (compare(row, stats.Min) < 0 || compare(row, stats.Max) > 0) {
					t.Fatalf("%s = %s, but the statistics are %+v", b.ColumnName(i), cell(column, row), stats)
				}
			}
		}
	}
}
