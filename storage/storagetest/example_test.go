package storagetest_test

import (
	"context"
	"fmt"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

// A write whose reply is lost has happened all the same.
func ExampleProbe() {
	ctx := context.Background()
	loc, err := storage.Parse("memory://lake/note")
	if err != nil {
		panic(err)
	}
	store := storagetest.NewProbe(storage.NewMemory())
	store.FailAt(0, storagetest.FailAfter)
	fmt.Println(store.Put(ctx, loc, []byte("hello")))

	stored, err := store.Stat(ctx, loc)
	fmt.Println(stored.Size, err)
	// Output:
	// injected storage failure
	// 5 <nil>
}
