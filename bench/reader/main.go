// Command reader opens a table, and prints how many files it has.
//
//	reader TABLE
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reader TABLE")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	table, err := delta.Open(ctx, credentials.Local(path), nil)
	if err != nil {
		return err
	}
	snapshot, err := table.Snapshot(ctx)
	if err != nil {
		return err
	}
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
