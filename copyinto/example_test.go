package copyinto_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func ExampleLoad() {
	table, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(table) }()

	src, err := external.Open(credentials.Local("../examples/load/orders.csv"), "csv",
		map[string]string{"header": "true", "inferSchema": "true"})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		res, err := copyinto.Load(context.Background(), credentials.Local(table), src, nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %d rows, version %d\n", res.Files[0].Status, res.Rows, res.Version)
	}
	// Output:
	// loaded: 10 rows, version 1
	// already loaded: 0 rows, version 1
}
