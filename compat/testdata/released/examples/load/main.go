// Load copies a CSV file, or a folder of them, into a Delta table, and creates
// the table if it is missing. Run again, it loads only new files.
//
//	go run ./examples/load examples/load/orders.csv lake/orders
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: load SOURCE TABLE")
	}
	summary, err := load(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary)
}

func load(ctx context.Context, source, table string) (string, error) {
	options := map[string]string{"header": "true", "inferSchema": "true"}
	src, err := external.Open(credentials.Local(source), "csv", options)
	if err != nil {
		return "", err
	}
	res, err := copyinto.Load(ctx, credentials.Local(table), src, nil)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("loaded %d rows; the table is at version %d", res.Rows, res.Version), nil
}
