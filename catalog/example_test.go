package catalog_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

func check(errs ...error) {
	for _, err := range errs {
		if err != nil {
			log.Fatal(err)
		}
	}
}

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "metastore")
	defer func() { _ = os.RemoveAll(folder) }()
	metastore, err := catalog.Open(ctx, folder, nil)
	check(err)
	defer func() { _ = metastore.Close() }()

	admin, orders := metastore.As(catalog.Admin), catalog.Table("main.default.orders")
	columns, _ := delta.ParseSchema("id bigint, total decimal(9,2)")
	_, err = admin.CreateTable(ctx, orders.Name, catalog.TableDefinition{Schema: columns})
	check(err,
		admin.CreatePrincipal(ctx, catalog.ServicePrincipal, "reports"),
		admin.CreatePrincipal(ctx, catalog.Group, "readers"),
		admin.AddMember(ctx, "readers", "reports"),
		admin.Grant(ctx, catalog.Catalog("main"), "readers", catalog.UseCatalog, catalog.Select))

	reports := metastore.As("reports")
	fmt.Println(reports.Check(ctx, catalog.Select, orders))
	check(admin.Grant(ctx, catalog.Schema("main.default"), "readers", catalog.UseSchema))
	why, err := reports.Explain(ctx, "reports", catalog.Select, orders)
	check(err)
	for _, r := range why.Requirements {
		fmt.Println(r.Privilege, "through", r.Groups, "on", r.Source)
	}
	check(admin.SetRecoveryPeriod(ctx, catalog.TheMetastore(), 0), admin.Drop(ctx, orders, nil))
	// Output:
	// catalog: permission denied: "reports" lacks USE SCHEMA on schema main.default
	// USE CATALOG through [readers] on catalog main
	// USE SCHEMA through [readers] on schema main.default
	// SELECT through [readers] on catalog main
}
