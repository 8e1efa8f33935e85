package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
)

func TestImportsTwice(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	type order struct {
		ID     int32
		Total  delta.Decimal `delta:",decimal(9,2)"`
		Placed time.Time     `delta:",date"`
	}
	ctx, table := t.Context(), "main.default.orders"
	lake, err := levee.Open(ctx, t.TempDir(), nil)
	check(nil, err)
	defer func() { check(nil, lake.Close()) }()
	columns, err := delta.SchemaOf[order]()
	check(nil, err)
	var spec levee.TableSpec
	spec.Schema = columns
	check(lake.As("admin").DefineTable(ctx, table, spec))
	db, err := sql.Open("sqlite3", filepath.Join(t.TempDir(), "shop.db"))
	check(nil, err)
	defer func() { check(nil, db.Close()) }()

	for _, change := range []string{"CREATE TABLE orders (id, total, placed); INSERT INTO orders VALUES (1, 5, '2024-02-29')", "UPDATE orders SET total = 19.99"} {
		check(db.Exec(change))
		check(importOrders(ctx, db, lake.As("admin"), table))
	}
	var got string
	for o, err := range levee.ScanRows[order](ctx, lake.As("admin"), table, nil) {
		check(nil, err)
		got += fmt.Sprint(o.ID, o.Total, o.Placed.Day())
	}
	if got != "1 19.99 29" {
		t.Errorf("the table has %s", got)
	}
}
