package arrowv15_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/csv"

	"github.com/levee/levee/arrowv15"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func Example() {
	ctx := context.Background()
	place, _ := storage.Parse("memory://lake/events")
	scope := credentials.Allow(storage.NewMemory(), place)

	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)
	source := csv.NewReader(strings.NewReader("1\n2\n"), schema)
	defer source.Release()
	rows, err := arrowv15.ToV18(source)
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()
	table, err := delta.Create(ctx, scope, rows.Schema(), nil)
	if err != nil {
		log.Fatal(err)
	}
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
	records, err := arrowv15.FromV18(scan)
	if err != nil {
		log.Fatal(err)
	}
	defer records.Release()
	for records.Next() {
		fmt.Println(records.Record().Column(0))
	}
	fmt.Println(records.Err())
	// Output:
	// [1 2]
	// <nil>
}
