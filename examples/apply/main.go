// Apply keeps a table of users up to date from changes that come late and twice.
//
//	go run ./examples/apply lake/users
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

type user struct {
	ID   int64
	Name string
}

type change struct {
	user
	Op  string
	Seq int64
}

var batches = [][]change{
	{{user{1, "Anne"}, "upsert", 4}, {user{1, "Ann"}, "upsert", 1}, {user{ID: 2}, "delete", 5}},
	{{user{2, "Bob"}, "upsert", 2}, {user{1, "Anne"}, "upsert", 4}, {user{3, "Cy"}, "upsert", 6}},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: apply TABLE")
	}
	if err := apply(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func apply(ctx context.Context, path string) error {
	columns, err := delta.SchemaOf[user]()
	if err != nil {
		return err
	}
	users, err := delta.Prepare(ctx, credentials.Local(path), columns, nil)
	if err != nil {
		return err
	}
	opts := delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"seq"}, DeleteWhen: "op = 'delete'"}
	for _, batch := range batches {
		done, err := delta.ApplyRows(ctx, users, delta.RowsOf(batch), opts)
		if err != nil {
			return err
		}
		fmt.Printf("%d inserted, %d updated, %d deleted\n", done.RowsInserted, done.RowsUpdated, done.RowsDeleted)
	}
	return nil
}
