package delta_test

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// BenchmarkCommitWithUpkeep includes checksum files, checkpoints and log cleanup.
func BenchmarkCommitWithUpkeep(b *testing.B) {
	table := create(b, credentials.Local(b.TempDir()), "id bigint", nil)
	batch := batchOf(b, latest(b, table).Schema(), `{"id":1}`)
	for b.Loop() {
		ok(table.Append(b.Context(), readerOf(b, batch), nil))(b)
	}
}

// BenchmarkOptimize rewrites four million rows in 200 files.
func BenchmarkOptimize(b *testing.B) {
	for name, opts := range map[string]*delta.OptimizeOptions{"compact": nil, "zorder": {ZOrderBy: []string{"x", "y"}}} {
		b.Run(name, func(b *testing.B) {
			table := create(b, credentials.Local(b.TempDir()), "x bigint, y bigint, z bigint", nil)
			rows, random := array.NewRecordBuilder(memory.DefaultAllocator, latest(b, table).Schema()), rand.New(rand.NewPCG(1, 2))
			for range 200 {
				for i := range 3 * 20000 {
					rows.Field(i % 3).(*array.Int64Builder).Append(random.Int64())
				}
				ok(table.Append(b.Context(), readerOf(b, rows.NewRecordBatch()), nil))(b)
			}
			for b.Loop() {
				ok(table.Optimize(b.Context(), opts))(b)
				ok(table.Restore(b.Context(), 200))(b)
			}
		})
	}
}

// BenchmarkErase takes one row out of ten million in 100 files, which as many commits added.
func BenchmarkErase(b *testing.B) {
	const files, rows = 100, 100_000
	for name, remove := range map[string]func(*delta.Table, string) error{
		"delete": func(t *delta.Table, where string) error { return errorOf(t.Delete(b.Context(), where)) },
		"erase":  func(t *delta.Table, where string) error { return errorOf(t.Erase(b.Context(), where)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				table := create(b, credentials.Local(b.TempDir()), "id bigint, x bigint, y bigint", nil)
				batch, random := array.NewRecordBuilder(memory.DefaultAllocator, latest(b, table).Schema()), rand.New(rand.NewPCG(1, 2))
				for file := range int64(files) {
					for row := range int64(rows) { // so that statistics skip no file
						for i, value := range []int64{row*files + file, random.Int64(), random.Int64()} {
							batch.Field(i).(*array.Int64Builder).Append(value)
						}
					}
					ok(table.Append(b.Context(), readerOf(b, batch.NewRecordBatch()), nil))(b)
				}
				b.StartTimer()
				must(b, remove(table, "id = 5000050"))
			}
		})
	}
}
