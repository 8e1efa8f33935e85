package managed_test

import (
	"context"
	"fmt"
	"log"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

func Example() {
	// A program makes its ids with managed.NewID and keeps them in its catalog.
	const (
		metastoreID = "0b9d6c52-41f7-4c0e-8d3a-5e7f2a9c1b64"
		tableID     = "3f2b8c1e-7a4d-4e9b-b6a1-0c5d9e8f7a21"
	)
	root, err := storage.Parse("memory://lake/managed")
	if err != nil {
		log.Fatal(err)
	}
	tables, err := managed.NewStorage(credentials.Allow(storage.NewMemory(), root), metastoreID)
	if err != nil {
		log.Fatal(err)
	}
	schema, err := delta.ParseSchema("id bigint, name string")
	if err != nil {
		log.Fatal(err)
	}
	tbl, err := tables.Create(context.Background(), tableID, schema, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tbl.Scope().Location())
	// Output: memory://lake/managed/0b9d6c52-41f7-4c0e-8d3a-5e7f2a9c1b64/tables/3f2b8c1e-7a4d-4e9b-b6a1-0c5d9e8f7a21
}
