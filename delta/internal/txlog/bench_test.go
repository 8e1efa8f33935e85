package txlog

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/levee/levee/delta/internal/action"
)

func benchCommit(r *rand.Rand, files int) *action.Commit {
	c := adding()
	for range files {
		day, id := fmt.Sprintf("2024-01-%02d", 1+r.IntN(28)), r.Int64N(1e12)
		c.Adds = append(c.Adds, &action.Add{
			Path:            fmt.Sprintf("day=%s/part-%016x%016x.snappy.parquet", day, r.Uint64(), r.Uint64()),
			PartitionValues: action.PartitionValues{"day": day}, Size: r.Int64N(1e8), ModificationTime: 17e11 + id/1e3, DataChange: true,
			Stats: fmt.Sprintf(`{"numRecords":%d,"minValues":{"id":%d,"name":"%x"},"maxValues":{"id":%d,"name":"%x"},"nullCount":{"id":0,"name":0}}`,
				r.IntN(1e6), id, r.Uint64(), id+1e6, r.Uint64()),
		})
	}
	return c
}

// benchTable has a checkpoint, then 100 commits of 10 files.
func benchTable(b *testing.B, files int) *table {
	r, tbl, c := rand.New(rand.NewPCG(1, 2)), newLocalTable(b), creation()
	c.Metadata.SchemaString = `{"type":"struct","fields":[{"name":"id","type":"long","nullable":true,"metadata":{}},` +
		`{"name":"name","type":"string","nullable":true,"metadata":{}},{"name":"day","type":"date","nullable":true,"metadata":{}}]}`
	c.Metadata.PartitionColumns = []string{"day"}
	tbl.commit(c)
	for left := files - 1000; left > 0; left -= 50_000 {
		tbl.commit(benchCommit(r, min(left, 50_000)))
	}
	tbl.checkpoint()
	for range 100 {
		tbl.commit(benchCommit(r, 10))
	}
	return tbl
}

func BenchmarkLog(b *testing.B) {
	for _, files := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			tbl := benchTable(b, files)
			run := func(name string, do func()) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						tbl.store.Reset()
						do()
					}
				})
			}
			run("open", func() { tbl.latest() })
			run("open and list", func() {
				n := 0
				for _, err := range tbl.latest().Files(b.Context(), tbl.scope) {
					check(b, err)
					n++
				}
				same(b, n, files)
			})
			s := tbl.latest()
			run("refresh", func() { s = tbl.refresh(s) })
			run("checkpoint", func() {
				must(s.WriteCheckpoint(b.Context(), tbl.scope, CheckpointOptions{}))
				tbl.remove(classicName(s.Version()))
			})
		})
	}
}
