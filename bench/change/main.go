// Change makes one change to a local table, and prints how many rows it touched.
//
//	change merge TABLE SOURCE    # an upsert by id from an Arrow stream in a file
//	change delete TABLE WHERE
//	change enable TABLE PROPERTY
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

var changes = map[string]func(context.Context, *delta.Table, string) (int64, error){
	"merge": merge, "delete": deleteWhere, "enable": enable,
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 || changes[args[0]] == nil {
		return errors.New("usage: change merge|delete|enable TABLE ARGUMENT")
	}
	table, err := delta.Open(ctx, credentials.Local(args[1]), nil)
	if err != nil {
		return err
	}
	rows, err := changes[args[0]](ctx, table, args[2])
	if err == nil {
		_, err = fmt.Println(rows)
	}
	return err
}

func merge(ctx context.Context, table *delta.Table, path string) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	source, err := ipc.NewReader(bufio.NewReader(file))
	if err != nil {
		return 0, err
	}
	defer source.Release()
	upsert := []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}
	result, err := table.Merge(ctx, source, "target.id = source.id", upsert, nil)
	if err != nil {
		return 0, err
	}
	return result.RowsUpdated + result.RowsInserted, nil
}

func deleteWhere(ctx context.Context, table *delta.Table, where string) (int64, error) {
	result, err := table.Delete(ctx, where)
	if err != nil {
		return 0, err
	}
	return result.RowsDeleted, nil
}

func enable(ctx context.Context, table *delta.Table, property string) (int64, error) {
	_, err := table.SetProperties(ctx, map[string]string{property: "true"})
	return 0, err
}
