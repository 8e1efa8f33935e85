package delta_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func Example() {
	ctx := context.Background()
	place, _ := storage.Parse("memory://lake/events")
	scope := credentials.Allow(storage.NewMemory(), place) // on disk: credentials.Local("lake/events")

	columns, _ := delta.ParseSchema("id bigint not null, kind string")
	table, err := delta.Create(ctx, scope, columns, &delta.CreateOptions{PartitionBy: []string{"kind"}})
	if err != nil {
		log.Fatal(err)
	}
	rows := array.NewJSONReader(strings.NewReader(`{"id":1,"kind":"click"} {"id":2,"kind":"click"}`), columns)
	if _, err := table.Append(ctx, rows, nil); err != nil {
		log.Fatal(err)
	}

	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	scan, err := snapshot.Scan(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer scan.Release()
	for scan.Next() {
		fmt.Println(scan.RecordBatch().Columns())
	}
	fmt.Println(scan.Err())
	// Output:
	// [[1 2] ["click" "click"]]
	// <nil>
}
