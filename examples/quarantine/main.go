// Quarantine loads new CSV files into a table whose inferred columns may widen,
// and puts the rows that still do not fit into a second table.
//
//	go run ./examples/quarantine landing lake/orders lake/rejected
package main

import (
	"context"
	"log"
	"os"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: quarantine FOLDER TABLE QUARANTINE")
	}
	res, err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("loaded %d rows and quarantined %d; notices: %q", res.Rows, res.RowsQuarantined, res.Notices)
}

func run(ctx context.Context, folder, table, quarantine string) (*copyinto.Result, error) {
	src, err := external.Open(credentials.Local(folder), "csv", map[string]string{"header": "true", "inferSchema": "true"})
	if err != nil {
		return nil, err
	}
	return copyinto.Load(ctx, credentials.Local(table), src, &copyinto.LoadOptions{
		Options: copyinto.Options{Quarantine: credentials.Local(quarantine), Widen: true},
	})
}
