// Command job does one everyday job through the Go API, and prints as JSON the seconds
// that it took and the rows that it read. Input that a program would hold is read first.
//
//	job sql METASTORE STATEMENT
//	job scan TABLE PREDICATE
//	job scan-structs TABLE SHAPE
//	job append TABLE TARGET
//	job append-structs TABLE SHAPE TARGET
//	job load SOURCE FORMAT TARGET [KEY=VALUE]...
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/query"
)

// A job is the part that is timed.
type job func() (rows int64, err error)

func main() {
	timed, err := prepare(context.Background(), os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	runtime.GC()
	start := time.Now()
	rows, err := timed()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("[%f, %d]\n", time.Since(start).Seconds(), rows)
}

func prepare(ctx context.Context, args []string) (job, error) {
	if len(args) < 3 {
		return nil, errors.New("too few arguments; see go doc ./bench/job")
	}
	switch name, shape := args[0], shapes[args[2]]; {
	case name == "sql":
		return statement(ctx, args[1], args[2])
	case name == "scan":
		return func() (int64, error) { return scan(ctx, args[1], args[2], func(arrow.RecordBatch) {}) }, nil
	case name == "append":
		return appendBatches(ctx, args[1], args[2])
	case name == "scan-structs" && shape != nil:
		return func() (int64, error) { return shape.scan(ctx, args[1]) }, nil
	case name == "append-structs" && shape != nil && len(args) == 4:
		return shape.append(ctx, args[1], args[3])
	case name == "load" && len(args) >= 4:
		return func() (int64, error) { return load(ctx, args[1], args[2], args[3], args[4:]) }, nil
	}
	return nil, errors.New("no such job; see go doc ./bench/job")
}

func statement(ctx context.Context, metastore, sql string) (job, error) {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return nil, err
	}
	return func() (int64, error) {
		result, err := query.New(lake.As("admin"), nil).Exec(ctx, sql)
		if err == nil {
			result.Close()
		}
		return 0, errors.Join(err, lake.Close())
	}, nil
}

func open(ctx context.Context, path string) (*delta.Snapshot, error) {
	table, err := delta.Open(ctx, credentials.Local(path), nil)
	if err != nil {
		return nil, err
	}
	return table.Snapshot(ctx)
}

func scan(ctx context.Context, path, where string, use func(arrow.RecordBatch)) (rows int64, err error) {
	snapshot, err := open(ctx, path)
	if err != nil {
		return 0, err
	}
	batches, err := snapshot.Scan(ctx, &delta.ScanOptions{Where: where})
	if err != nil {
		return 0, err
	}
	defer batches.Release()
	for batches.Next() {
		rows += batches.RecordBatch().NumRows()
		use(batches.RecordBatch())
	}
	return rows, batches.Err()
}

func appendBatches(ctx context.Context, path, target string) (job, error) {
	var batches []arrow.RecordBatch
	count, err := scan(ctx, path, "", func(batch arrow.RecordBatch) { batches = append(batches, batch) })
	if err != nil {
		return nil, err
	}
	rows, err := array.NewRecordReader(batches[0].Schema(), batches)
	if err != nil {
		return nil, err
	}
	table, err := delta.Create(ctx, credentials.Local(target), rows.Schema(), nil)
	return func() (int64, error) {
		_, err := table.Append(ctx, rows, nil)
		return count, err
	}, err
}

func load(ctx context.Context, source, format, target string, pairs []string) (int64, error) {
	options := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		options[key] = value
	}
	files, err := external.Open(credentials.Local(source), format, options)
	if err != nil {
		return 0, err
	}
	result, err := copyinto.Load(ctx, credentials.Local(target), files, nil)
	if err != nil {
		return 0, err
	}
	return result.Rows, nil
}
