package delta_test

import (
	"context"
	"fmt"
	"log"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

func ExampleTable_Merge() {
	type stock struct {
		Item  string
		Count int64
	}
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	place, err := storage.Parse("memory://lake/stock")
	check(err)
	columns, err := delta.SchemaOf[stock]()
	check(err)
	table, err := delta.Create(ctx, credentials.Allow(storage.NewMemory(), place), columns, nil)
	check(err)

	for _, moves := range [][]stock{{{"bolt", 5}, {"nut", 2}}, {{"bolt", 3}, {"nut", -2}, {"washer", 9}}} {
		source, err := delta.EncodeRows(delta.RowsOf(moves), columns)
		check(err)
		result, err := table.Merge(ctx, source, "target.item = source.item", []delta.MergeClause{
			delta.WhenMatched().And("target.count + source.count = 0").Delete(),
			delta.WhenMatched().Update(delta.Set("count", "target.count + source.count")),
			delta.WhenNotMatched().InsertAll(),
		}, nil)
		check(err)
		source.Release()
		fmt.Println(result.RowsInserted, "inserted,", result.RowsUpdated, "updated,", result.RowsDeleted, "deleted")
	}
	// Output:
	// 2 inserted, 0 updated, 0 deleted
	// 1 inserted, 1 updated, 1 deleted
}
