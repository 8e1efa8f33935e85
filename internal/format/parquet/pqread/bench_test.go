package pqread

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

// orders is shaped like TPC-H lineitem: columns with few and with many distinct values.
func orders(rows int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator,
		ddl("key bigint, part bigint, quantity decimal(15,2), price decimal(15,2), shipped date, mode string, comment string"))
	rng := rand.New(rand.NewPCG(1, 2))
	words := []string{"AIR", "RAIL", "TRUCK", "furiously", "pending requests", "deposits", "blithely"}
	for i := range rows {
		b.Field(0).(*array.Int64Builder).Append(int64(i / 4))
		b.Field(1).(*array.Int64Builder).Append(rng.Int64N(200_000))
		b.Field(2).(*array.Decimal128Builder).Append(decimal128.FromI64(100 * rng.Int64N(50)))
		b.Field(3).(*array.Decimal128Builder).Append(decimal128.FromI64(rng.Int64N(10_000_000)))
		b.Field(4).(*array.Date32Builder).Append(arrow.Date32(8000 + rng.IntN(2500)))
		b.Field(5).(*array.StringBuilder).Append(words[rng.IntN(3)])
		b.Field(6).(*array.StringBuilder).Append(fmt.Sprint(words[rng.IntN(7)], rng.IntN(9999), words[rng.IntN(7)]))
	}
	return b.NewRecordBatch()
}

func benchmarkRead(b *testing.B, batch arrow.RecordBatch) {
	data := writeArrow(b, batch, parquet.WithCompression(compress.Codecs.Snappy))
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range open(b, data).Read(b.Context(), batch.Schema(), nil) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(batch.NumRows())*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkReadFlat(b *testing.B) { benchmarkRead(b, orders(500_000)) }

func BenchmarkReadNested(b *testing.B) {
	s := ddl("add struct<path: string, size: bigint, parts: map<string, string>>, ids array<bigint>")
	benchmarkRead(b, randomBatch(rand.New(rand.NewPCG(1, 2)), s, 200_000))
}
