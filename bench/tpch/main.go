//go:build cgo

// Command tpch is Levee's side of the TPC-H benchmark.
//
//	tpch generate SCALE FOLDER
//	tpch [-profile FILE] query METASTORE SQL
//
// The first writes TPC-H's tables as Parquet files. The second prints, as JSON,
// the seconds that a statement took and its rows.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime/pprof"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/query"
)

func main() {
	profile := flag.String("profile", "", "file for a CPU profile of the query")
	flag.Parse()
	var err error
	switch args := flag.Args(); {
	case len(args) == 3 && args[0] == "generate":
		err = generate(args[1], args[2])
	case len(args) == 3 && args[0] == "query":
		err = measure(context.Background(), args[1], args[2], *profile)
	default:
		log.Fatal("usage: tpch generate SCALE FOLDER | tpch [-profile FILE] query METASTORE SQL")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, metastore, sql, profile string) error {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lake.Close() }()
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	start := time.Now()
	rows, err := fetch(ctx, query.New(lake.As("admin"), nil), sql)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode([]any{time.Since(start).Seconds(), rows})
}

func fetch(ctx context.Context, conn *query.Conn, sql string) ([][]string, error) {
	result, err := conn.Exec(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	rows := [][]string{}
	if result.Rows == nil {
		return rows, nil
	}
	for result.Rows.Next() {
		batch := result.Rows.RecordBatch()
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			rows = append(rows, cells)
		}
	}
	return rows, result.Rows.Err()
}
