// Sqlimport merges the orders of a SQLite database into a governed table.
// With another driver it does the same for PostgreSQL or MySQL.
//
//	go run ./examples/sqlimport shop.db metastore main.default.orders
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: sqlimport DATABASE METASTORE TABLE")
	}
	ctx := context.Background()
	db, err := sql.Open("sqlite3", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	lake, err := levee.Open(ctx, os.Args[2], nil)
	if err != nil {
		log.Fatal(err)
	}
	merged, err := importOrders(ctx, db, lake.As("admin"), os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("updated %d rows and inserted %d\n", merged.RowsUpdated, merged.RowsInserted)
}

func importOrders(ctx context.Context, db *sql.DB, session *levee.Session, table string) (*delta.MergeResult, error) {
	rows, err := db.QueryContext(ctx, "SELECT id, total, placed FROM orders")
	if err != nil {
		return nil, err
	}
	source, err := delta.SQLRows(rows, nil) // its columns take the table's types
	if err != nil {
		return nil, err
	}
	defer source.Release()
	upsert := []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}
	return session.Merge(ctx, table, source, "target.id = source.id", upsert, nil)
}
