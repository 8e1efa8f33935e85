//go:build cgo

package query_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
)

func temporaryLake(ctx context.Context) (lake *levee.Lake, remove func()) {
	folder, err := os.MkdirTemp("", "lake")
	if err == nil {
		lake, err = levee.Open(ctx, folder, nil)
	}
	if err != nil {
		log.Panic(err)
	}
	return lake, func() {
		if err := errors.Join(lake.Close(), os.RemoveAll(folder)); err != nil {
			log.Panic(err)
		}
	}
}

func Example() {
	ctx := context.Background()
	lake, remove := temporaryLake(ctx)
	defer remove()

	for _, err := range query.New(lake.As(catalog.Admin), nil).Script(ctx, `
		CREATE TABLE orders (seller string, item string, price int);
		INSERT INTO orders VALUES ('north', 'rope', 12), ('north', 'rope', 9), ('south', 'sail', 400);
		CREATE VIEW my_orders AS SELECT item, price FROM orders WHERE seller = current_user();
		CREATE USER north;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO north;
		GRANT SELECT ON VIEW my_orders TO north;`) {
		if err != nil {
			log.Panic(err)
		}
	}

	conn := query.New(lake.As("north"), nil)
	result, err := conn.Exec(ctx, "SELECT item, sum(price) AS total FROM my_orders WHERE price > ? GROUP BY item", 5)
	if err != nil {
		log.Panic(err)
	}
	defer result.Close()
	type sale struct {
		Item  string
		Total int64
	}
	for row, err := range delta.DecodeRows[sale](result.Rows) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(row.Item, row.Total)
	}
	// Output: rope 21
}

func ExampleError() {
	ctx := context.Background()
	lake, remove := temporaryLake(ctx)
	defer remove()
	if err := lake.As(catalog.Admin).CreatePrincipal(ctx, catalog.User, "guest"); err != nil {
		log.Panic(err)
	}

	_, err := query.New(lake.As("guest"), nil).Exec(ctx, "SELECT *\nFROM orders")
	if failure, ok := errors.AsType[*query.Error](err); ok {
		fmt.Println(failure.Line, failure.Column, errors.Is(err, fs.ErrPermission))
	}
	// Output: 2 6 true
}
