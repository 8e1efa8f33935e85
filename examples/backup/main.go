// Backup backs a metastore up, and proves the backup by restoring it.
//
//	go run ./examples/backup METASTORE BACKUP RESTORED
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
		log.Fatal("usage: backup METASTORE BACKUP RESTORED")
	}
	done, err := drill(context.Background(), os.Args[1], os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("restored %d tables; the files of %v are not in the backup\n", done.Tables, done.External)
}

func drill(ctx context.Context, metastore, backup, restored string) (*levee.BackupResult, error) {
	lake, err := levee.Open(ctx, metastore, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lake.Close() }()
	if _, err := lake.As(catalog.Admin).Backup(ctx, backup); err != nil {
		return nil, err
	}
	return levee.Restore(ctx, backup, restored, nil)
}
