// Command reader is Levee's side of the benchmarks that read. It prints how
// many files or rows it found.
//
//	reader open TABLE
//	reader scan TABLE [PREDICATE]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func main() {
	if len(os.Args) < 3 || os.Args[1] != "open" && os.Args[1] != "scan" {
		log.Fatal("usage: reader open TABLE | reader scan TABLE [PREDICATE]")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], strings.Join(os.Args[3:], " ")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, command, path, where string) error {
	table, err := delta.Open(ctx, credentials.Local(path), nil)
	if err != nil {
		return err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return err
	}
	if command == "open" {
		return countFiles(ctx, snapshot)
	}
	return countRows(ctx, snapshot, where)
}

func countFiles(ctx context.Context, snapshot *delta.Snapshot) error {
	files := 0
	for _, err := range snapshot.Files(ctx) {
		if err != nil {
			return err
		}
		files++
	}
	fmt.Println(files)
	return nil
}

// countRows decodes every column.
func countRows(ctx context.Context, snapshot *delta.Snapshot, where string) error {
	scan, err := snapshot.Scan(ctx, &delta.ScanOptions{Where: where})
	if err != nil {
		return err
	}
	defer scan.Release()
	var rows int64
	for scan.Next() {
		rows += scan.RecordBatch().NumRows()
	}
	fmt.Println(rows)
	return scan.Err()
}
