// Clone keeps an archive of a table up to date. Each run copies only the files that are new.
//
//	go run ./examples/clone METASTORE main.default.orders main.default.orders_archive
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: clone METASTORE SOURCE ARCHIVE")
	}
	report, err := archive(context.Background(), os.Args[1], os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report)
}

func archive(ctx context.Context, metastore, source, target string) (string, error) {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = lake.Close() }()
	done, err := lake.As(catalog.Admin).CloneTable(ctx, target, source, levee.CloneSpec{Replace: true})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("copied %d of %d files", done.FilesCopied, done.SourceFiles), nil
}
