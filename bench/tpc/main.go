//go:build cgo

// Command tpc is Levee's side of the TPC benchmark.
//
//	tpc queries FILE
//	tpc [-warm] [-profile FILE] query METASTORE SQL
//
// The first writes the queries of TPC-H and TPC-DS as JSON. The second prints, as
// JSON, the seconds that a statement took and its rows.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/query"
)

func main() {
	profile := flag.String("profile", "", "file for a CPU profile of the query")
	warm := flag.Bool("warm", false, "start DuckDB before the clock")
	flag.Parse()
	var err error
	switch args := flag.Args(); {
	case len(args) == 2 && args[0] == "queries":
		err = exportQueries(args[1])
	case len(args) == 3 && args[0] == "query":
		err = measure(context.Background(), args[1], args[2], *profile, *warm)
	default:
		log.Fatal("usage: tpc queries FILE | tpc [-warm] [-profile FILE] query METASTORE SQL")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, metastore, sql, profile string, warm bool) error {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lake.Close() }()
	conn := query.New(lake.As("admin"), nil)
	if warm {
		if _, err := fetch(ctx, conn, "SELECT count(*) FROM range(1)"); err != nil {
			return err
		}
	}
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
	rows, err := fetch(ctx, conn, sql)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode([]any{time.Since(start).Seconds(), rows})
}

func fetch(ctx context.Context, conn *query.Conn, sql string) ([][]*string, error) {
	result, err := conn.Exec(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	rows := [][]*string{}
	if result.Rows == nil {
		return rows, nil
	}
	for result.Rows.Next() {
		batch := result.Rows.RecordBatch()
		for row := range int(batch.NumRows()) {
			cells := make([]*string, batch.NumCols())
			for i, column := range batch.Columns() {
				if column.IsValid(row) {
					cells[i] = new(strings.Clone(column.ValueStr(row)))
				}
			}
			rows = append(rows, cells)
		}
	}
	return rows, result.Rows.Err()
}
