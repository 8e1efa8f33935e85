package levee_test

import (
	"fmt"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

// BenchmarkMapping scans 4 million orders of a million customers, under filters that all keep the same half.
func BenchmarkMapping(b *testing.B) {
	const customers, orders = 1_000_000, "main.default.orders"
	type order struct {
		Customer, Amount int64
		Region           string
	}
	type grant struct {
		Reader, Region string
		Customer       int64
	}
	ctx, lake := b.Context(), must(levee.Open(b.Context(), b.TempDir(), nil))
	defer func() { _ = lake.Close() }()
	admin := lake.As(catalog.Admin)
	grants := func(name string, count int, row func(i int64) grant) {
		must(admin.CreateTable(ctx, "main.default."+name, catalog.TableDefinition{Schema: must(delta.ParseSchema("reader string, region string, customer bigint"))}))
		must(levee.AppendRows(ctx, admin, "main.default."+name, generate(count, row), nil))
	}
	region := func(i int64) string { return fmt.Sprint("r", i%10) }
	must(admin.CreateTable(ctx, orders, catalog.TableDefinition{Schema: must(delta.ParseSchema("customer bigint, amount bigint, region string"))}))
	must(levee.AppendRows(ctx, admin, orders, generate(4*customers, func(i int64) order { return order{i * 7919 % customers, i, region(i * 7919)} }), nil))
	byUser := func(i int64) grant {
		if i < 5 {
			return grant{"admin", region(2 * i), i}
		}
		return grant{fmt.Sprint("user", i*7919%customers), region(i), i}
	}
	grants("ten", 10, byUser)
	grants("million", customers, byUser)
	grants("all_mine", customers, func(i int64) grant { return grant{"admin", region(2 * i), 2 * i} })

	for _, c := range [][2]string{
		{"plain", "r IN ('r0', 'r2', 'r4', 'r6', 'r8')"},
		{"ten rows", "r IN (SELECT region FROM ten WHERE reader = current_user())"},
		{"ten rows by LIKE", "EXISTS (SELECT 1 FROM ten WHERE reader = current_user() AND r LIKE region)"},
		{"five of a million", "EXISTS (SELECT 1 FROM million WHERE reader = current_user() AND region = r)"},
		{"a million keys", "c IN (SELECT customer FROM all_mine WHERE reader = current_user())"},
		{"a million pairs", "EXISTS (SELECT 1 FROM all_mine WHERE customer = c AND region = r)"},
	} {
		def := catalog.FunctionDefinition{Parameters: []catalog.Column{{Name: "c", Type: "bigint"}, {Name: "r", Type: "string"}}, Body: c[1]}
		filter := must(admin.CreateFunction(ctx, "main.default.f", def, &catalog.CreateOptions{OrReplace: true}))
		must(0, admin.SetRowFilter(ctx, orders, catalog.Policy{Function: filter.Name, Columns: []string{"customer", "region"}}))
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				rows, count := must(admin.Scan(ctx, orders, nil)), int64(0)
				for rows.Next() {
					count += rows.RecordBatch().NumRows()
				}
				if rows.Release(); count != 2*customers {
					b.Fatal(count, rows.Err())
				}
			}
		})
	}
}

func generate[T any](count int, row func(i int64) T) func(func(T, error) bool) {
	return func(yield func(T, error) bool) {
		for i := int64(0); i < int64(count) && yield(row(i), nil); i++ {
		}
	}
}
