package levee_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// BenchmarkProtectedChange changes the same rows of 2 million, in 8 files, with and without
// a mask and a filter that hides one row in 8.
func BenchmarkProtectedChange(b *testing.B) {
	const files, perFile, changed = 8, 250_000, 20_000
	type account struct {
		ID, Amount   int64
		Region, Card string
	}
	accountOf := func(id int64) account {
		return account{id, id * 7919 % 100_000, fmt.Sprint("r", (id+1)%8), fmt.Sprint(4_000_000_000_000_000 + id*1_000_003)}
	}
	ctx, lake := b.Context(), must(levee.Open(b.Context(), b.TempDir(), nil))
	defer func() { _ = lake.Close() }()
	admin := lake.As(catalog.Admin)
	function := func(name, body string) string {
		return must(admin.CreateFunction(ctx, "main.default."+name, catalog.FunctionDefinition{Parameters: []catalog.Column{{Name: "x", Type: "string"}}, Body: body}, nil)).Name
	}
	filter := catalog.Policy{Function: function("in_region", "x <> 'r0'"), Columns: []string{"region"}}
	mask := catalog.Policy{Function: function("last_four", "concat('****', right(x, 4))")}
	tables := []string{"main.default.rewritten", "main.default.with_vectors"}
	for vectors, table := range tables {
		must(admin.CreateTable(ctx, table, catalog.TableDefinition{
			Schema:     must(delta.ParseSchema("id bigint, amount bigint, region string, card string")),
			Properties: map[string]string{"delta.enableDeletionVectors": fmt.Sprint(vectors == 1)},
		}))
		for file := range int64(files) {
			must(levee.AppendRows(ctx, admin, table, generate(perFile, func(i int64) account { return accountOf(file*perFile + i) }), nil))
		}
	}
	merge := func(step int64) func(string) int64 {
		return func(table string) int64 {
			source := must(delta.EncodeRows(generate(changed, func(i int64) account { return accountOf(i * step) }), nil))
			defer source.Release()
			return must(admin.Merge(ctx, table, source, byID, upsert, nil)).RowsUpdated
		}
	}
	remove := func(where string) func(string) int64 {
		return func(table string) int64 { return must(admin.Delete(ctx, table, where)).RowsDeleted }
	}
	for _, c := range []struct {
		name string
		run  func(table string) int64
	}{
		{"merge into one file", merge(8)},
		{"merge into all files", merge(96)},
		{"delete from one file", remove("id < 160000 AND id % 8 = 0")},
		{"delete from all files", remove("id % 96 = 0 AND id < 1920000")},
	} {
		for vectors, table := range tables {
			for _, protected := range []bool{false, true} {
				b.Run(fmt.Sprintf("%s/vectors=%t/protected=%t", c.name, vectors == 1, protected), func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						if protected {
							must(0, errors.Join(admin.SetRowFilter(ctx, table, filter), admin.SetColumnMask(ctx, table, "card", mask)))
						}
						b.StartTimer()
						if rows := c.run(table); rows != changed {
							b.Fatal(rows)
						}
						b.StopTimer()
						if protected {
							must(0, errors.Join(admin.DropRowFilter(ctx, table), admin.DropColumnMask(ctx, table, "card")))
						}
						must(must(admin.Table(ctx, table)).Restore(ctx, files))
						b.StartTimer()
					}
				})
			}
		}
	}
}
