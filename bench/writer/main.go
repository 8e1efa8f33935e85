// Command writer is Levee's side of the benchmarks that write from a program.
// It creates the table.
//
//	writer appends TABLE COMMITS              prints the seconds that each one-row commit took
//	writer partitions TABLE PARTITIONS ROWS   writes rows that go to each partition in turn
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

var errUsage = errors.New("usage: writer appends TABLE COMMITS | writer partitions TABLE PARTITIONS ROWS")

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	var counts []int64
	for _, arg := range args[min(2, len(args)):] {
		n, err := strconv.ParseInt(arg, 10, 64)
		if err != nil || n < 1 {
			return errUsage
		}
		counts = append(counts, n)
	}
	switch {
	case len(counts) == 1 && args[0] == "appends":
		return appends(ctx, args[1], counts[0])
	case len(counts) == 2 && args[0] == "partitions":
		return partitions(ctx, args[1], counts[0], counts[1])
	}
	return errUsage
}

func create[T any](ctx context.Context, path string, partitionBy ...string) (*delta.Table, error) {
	columns, err := delta.SchemaOf[T]()
	if err != nil {
		return nil, err
	}
	return delta.Create(ctx, credentials.Local(path), columns, &delta.CreateOptions{PartitionBy: partitionBy})
}

func appends(ctx context.Context, path string, commits int64) error {
	type row struct {
		ID int64 `delta:"id"`
	}
	table, err := create[row](ctx, path)
	if err != nil {
		return err
	}
	for id := range commits {
		start := time.Now()
		if _, err := delta.AppendRows(ctx, table, delta.RowsOf([]row{{id}}), nil); err != nil {
			return err
		}
		fmt.Println(time.Since(start).Seconds())
	}
	return nil
}

func partitions(ctx context.Context, path string, partitions, rows int64) error {
	type row struct {
		ID     int64   `delta:"id"`
		Part   int64   `delta:"part"`
		Amount float64 `delta:"amount"`
		Note   string  `delta:"note"`
	}
	table, err := create[row](ctx, path, "part")
	if err != nil {
		return err
	}
	_, err = delta.AppendRows(ctx, table, func(yield func(row, error) bool) {
		for id := range rows {
			if !yield(row{id, id % partitions, float64(id) / 100, "order number " + strconv.FormatInt(id, 10)}, nil) {
				return
			}
		}
	}, nil)
	return err
}
