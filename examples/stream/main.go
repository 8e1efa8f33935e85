// Stream writes the clicks of a source to a table, each once, however often it is killed and run again.
//
//	go run ./examples/stream TABLE
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

type click struct {
	ID   int64
	Page string
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: stream TABLE")
	}
	if err := run(context.Background(), os.Args[1], 5_000_000); err != nil {
		log.Fatal(err)
	}
}

// run stands in for a consumer of a topic whose last offset is end.
func run(ctx context.Context, path string, end int64) error {
	columns, err := delta.SchemaOf[click]()
	if err != nil {
		return err
	}
	table, err := delta.Prepare(ctx, credentials.Local(path), columns, nil)
	if err != nil {
		return err
	}
	stream, err := table.OpenStream(ctx, "clicks", &delta.StreamOptions{
		OnCommit: func(_ delta.WriteResult, durable map[string]int64) { log.Println("durable up to", durable) },
	})
	if err != nil {
		return err
	}
	for offset := stream.Positions()["topic-0"] + 1; offset <= end && err == nil; offset++ {
		row := click{ID: offset, Page: fmt.Sprint("/page/", offset%100)}
		err = delta.StreamRows(ctx, stream, []click{row}, delta.SourcePosition{Partition: "topic-0", Offset: offset})
	}
	return stream.Close(ctx) // which repeats the error of a write
}
