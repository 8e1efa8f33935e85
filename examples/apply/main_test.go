package main

import (
	"context"
	"log"
	"os"
)

func Example() {
	table, err := os.MkdirTemp("", "users")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(table) }()
	for range 2 {
		if err := apply(context.Background(), table); err != nil {
			log.Print(err)
		}
	}
	// Output:
	// 1 inserted, 0 updated, 0 deleted
	// 1 inserted, 0 updated, 0 deleted
	// 0 inserted, 0 updated, 0 deleted
	// 0 inserted, 0 updated, 0 deleted
}
