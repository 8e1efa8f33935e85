package pqwrite

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

// series is a column with a value, or nil, for each row.
type series struct {
	typ   arrow.DataType
	value func(row int) any
}

func buildBatches(rows, batchRows int, columns ...series) (batches []arrow.RecordBatch) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: c.typ, Nullable: true}
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for from := 0; from < rows; from += batchRows {
		for i, c := range columns {
			for row := from; row < min(from+batchRows, rows); row++ {
				appendAny(b.Field(i), c.value(row))
			}
		}
		batches = append(batches, b.NewRecordBatch())
	}
	return batches
}

func appendAny(b array.Builder, v any) {
	if v == nil {
		b.AppendNull()
		return
	}
	switch b := b.(type) {
	case *array.StringBuilder:
		b.Append(fmt.Sprint(v))
	case *array.BooleanBuilder:
		b.Append(v.(bool))
	case *array.Float64Builder:
		b.Append(v.(float64))
	case *array.Decimal128Builder:
		b.Append(decimal128.FromI64(int64(v.(int))))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(v.(time.Time).UnixMicro()))
	default:
		appendValue(b, uint64(v.(int)))
	}
}

// shape is a kind of table that people load, in batches as a CSV reader cuts them.
type shape struct {
	name            string
	rows, batchRows int
	columns         func(generator) []series
}

var shapes = []shape{
	{"typed", 1 << 20, 4096, eventColumns},
	{"strings", 1 << 20, 4096, func(g generator) []series {
		columns := eventColumns(g)
		for i := range columns {
			columns[i].typ = stringType
		}
		return columns
	}},
	{"lineitem", 1 << 19, 2048, lineitemColumns},
	{"text", 1 << 18, 1024, func(g generator) []series {
		return []series{{int64Type, func(row int) any { return row }}, g.sentences(2, 5), g.sentences(10, 40)}
	}},
	{"doubles", 1 << 17, 512, func(g generator) (columns []series) {
		for range 50 {
			columns = append(columns, series{arrow.PrimitiveTypes.Float64, func(int) any {
				if g.IntN(10) == 0 {
					return nil
				}
				return math.Round(g.NormFloat64()*1e6) / 1e4
			}})
		}
		return columns
	}},
}

func (s shape) batches() []arrow.RecordBatch {
	return buildBatches(s.rows, s.batchRows, s.columns(newGenerator(0))...)
}

func (g generator) integers(t arrow.DataType, from, to int) series {
	return series{t, func(int) any { return from + g.IntN(to-from) }}
}

func (g generator) labels(labels ...string) series {
	return series{stringType, func(int) any { return pick(g, labels...) }}
}

func (g generator) sentences(shortest, longest int) series {
	words := strings.Fields(`the quick, final "ironic" deposits sleep furiously among pending accounts and regular packages
		haggle slyly above express requests while bold foxes wake carefully to even theodolites of silent pinto beans`)
	return series{stringType, func(int) any {
		sentence := make([]string, shortest+g.IntN(longest-shortest))
		for i := range sentence {
			sentence[i] = pick(g, words...)
		}
		return strings.Join(sentence, " ")
	}}
}

func eventColumns(g generator) []series {
	return []series{
		{int64Type, func(row int) any { return row }},
		{arrow.FixedWidthTypes.Timestamp_us, func(int) any { return time.Unix(1.7e9+g.Int64N(3e7), 0).UTC() }},
		{stringType, func(int) any { return fmt.Sprint("user_", g.IntN(1e6)) }},
		g.labels("France", "Germany", "Japan", "Brazil", "United States", "India", "Kenya"),
		{arrow.PrimitiveTypes.Float64, func(int) any { return float64(g.IntN(100_000)) / 100 }},
		{arrow.FixedWidthTypes.Boolean, func(int) any { return g.IntN(2) == 0 }},
	}
}

func lineitemColumns(g generator) []series {
	money, date := decimal(15, 2), arrow.FixedWidthTypes.Date32
	return []series{
		{int64Type, func(row int) any { return row / 4 }}, g.integers(int64Type, 1, 200_000), g.integers(int64Type, 1, 10_000),
		g.integers(arrow.PrimitiveTypes.Int32, 1, 8), g.integers(money, 1, 51), g.integers(money, 90_000, 10_000_000),
		g.integers(money, 0, 11), g.integers(money, 0, 9), g.labels("A", "N", "R"), g.labels("F", "O"),
		g.integers(date, 8000, 10_500), g.integers(date, 8000, 10_500), g.integers(date, 8000, 10_500),
		g.labels("DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"),
		g.labels("AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"), g.sentences(2, 7),
	}
}

func writeAll(tb testing.TB, batches []arrow.RecordBatch, codec string) *Summary {
	const passes = 3 // for several row groups
	w := must(NewWriter(io.Discard, batches[0].Schema(), &Options{Codec: codec}))
	for i := range passes * len(batches) {
		if err := w.Write(batches[i%len(batches)]); err != nil {
			tb.Fatal(err)
		}
	}
	return must(w.Close())
}

// librarySnappy is the fastest Snappy encoder of klauspost/compress, for every page.
type librarySnappy struct{ compress.Codec }

func (librarySnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// BenchmarkWrite also shows what the package's own Snappy encoder gains over the library's.
func BenchmarkWrite(b *testing.B) {
	codecs["library"] = codec{id: format.Brotli, library: librarySnappy{}} // any id but Snappy's; nothing reads the file
	defer delete(codecs, "library")
	for _, shape := range shapes {
		for _, codec := range []string{"snappy", "library"} {
			b.Run(shape.name+"/"+codec, func(b *testing.B) {
				batches := shape.batches()
				var summary *Summary
				b.ReportAllocs()
				for b.Loop() {
					summary = writeAll(b, batches, codec)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(summary.Rows), "ns/row")
				b.ReportMetric(float64(summary.Bytes)/float64(summary.Rows), "bytes/row")
			})
		}
	}
}
