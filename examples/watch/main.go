// Watch loads the CSV files of a landing folder as they arrive, until it is
// interrupted. A corrected file's rows take the place of its earlier ones.
//
//	go run ./examples/watch landing lake/orders
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/external"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: watch FOLDER TABLE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := watch(ctx, os.Args[1], os.Args[2], log.Default())
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func watch(ctx context.Context, folder, table string, out *log.Logger) error {
	src, err := external.Open(credentials.Local(folder), "csv", map[string]string{"header": "true", "inferSchema": "true"})
	if err != nil {
		return err
	}
	opts := &copyinto.WatchOptions{OnLoad: func(res *copyinto.Result) error {
		out.Printf("version %d: %d rows in, %d out", res.Version, res.Rows, res.RowsRemoved)
		return nil
	}}
	opts.OnChanged = copyinto.ReplaceChanged
	return copyinto.Watch(ctx, credentials.Local(table), src, opts)
}
