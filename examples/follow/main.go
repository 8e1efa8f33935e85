// Follow copies the large orders of one table to another as they arrive. Stop it
// at any moment and run it again: each order is copied once.
//
//	go run ./examples/follow lake/orders lake/large
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: follow SOURCE OUTPUT")
	}
	log.Fatal(run(context.Background(), os.Args[1], os.Args[2]))
}

func run(ctx context.Context, from, to string) error {
	source, errFrom := delta.Open(ctx, credentials.Local(from), nil)
	output, errTo := delta.Open(ctx, credentials.Local(to), nil)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	for step, err := range source.Follow(ctx, "large-orders", output, &delta.FollowOptions{Where: "total > 100", AddedRows: true}) {
		if err == nil {
			_, err = step.Output.Append(ctx, step.Rows, nil) // the rows and the position, in one commit
		}
		if err != nil {
			return err
		}
	}
	return nil
}
