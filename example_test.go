package levee_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func Example() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "metastore"))
	defer func() { _ = os.RemoveAll(folder) }()
	lake := must(levee.Open(ctx, folder, nil))
	defer func() { _ = lake.Close() }()

	type order struct {
		ID   int64
		Item string
	}
	const orders = "main.default.orders"
	admin := lake.As(catalog.Admin)
	must(admin.CreateTable(ctx, orders, catalog.TableDefinition{Schema: must(delta.SchemaOf[order]())}))
	must(levee.AppendRows(ctx, admin, orders, delta.RowsOf([]order{{1, "rope"}, {2, "sandbag"}}), nil))
	if err := admin.CreatePrincipal(ctx, catalog.User, "ann"); err != nil {
		log.Panic(err)
	}
	if err := admin.Grant(ctx, catalog.Catalog("main"), "ann", catalog.UseCatalog, catalog.UseSchema, catalog.Select); err != nil {
		log.Panic(err)
	}

	ann := lake.As("ann")
	for row, err := range levee.ScanRows[order](ctx, ann, orders, &levee.ScanOptions{Where: "id > ?", Args: []any{1}}) {
		fmt.Println(row, err)
	}
	_, err := ann.Truncate(ctx, orders)
	fmt.Println(err)
	// Output:
	// {2 sandbag} <nil>
	// catalog: permission denied: "ann" lacks MODIFY on table main.default.orders
}
