// Append opens a table on S3 and then commits one row at a time, so that the
// requests of each step can be counted. The table has one column, "id bigint".
//
//	append TABLE COMMITS
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"strconv"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/s3store"
)

type row struct{ ID int64 }

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: append TABLE COMMITS")
	}
	commits, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	scope, err := credentials.Ambient("", args[0], s3store.NewProvider(nil))
	if err != nil {
		return err
	}
	table, err := delta.Open(ctx, scope, nil)
	if err != nil {
		return err
	}
	for id := range commits {
		if err := appendRow(ctx, table, row{id}); err != nil {
			return err
		}
	}
	return nil
}

func appendRow(ctx context.Context, table *delta.Table, r row) error {
	columns, err := delta.SchemaOf[row]()
	if err != nil {
		return err
	}
	rows, err := delta.EncodeRows(delta.RowsOf([]row{r}), columns)
	if err != nil {
		return err
	}
	defer rows.Release()
	_, err = table.Append(ctx, rows, nil)
	return err
}
