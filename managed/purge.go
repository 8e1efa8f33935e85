package managed

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// Folder is where a table lies under a root.
func Folder(root storage.Location, metastoreID, tableID string) (storage.Location, error) {
	name, err := folderName(metastoreID, tableID)
	if err != nil {
		return storage.Location{}, err
	}
	return root.Join(name)
}

func folderName(metastoreID, tableID string) (string, error) {
	return metastoreID + "/tables/" + tableID, errors.Join(checkID("metastore", metastoreID), checkID("table", tableID))
}

// Purge deletes a table's folder for good, and follows no link out of it. It
// refuses a scope that is not the [Folder] of those ids. After a failure it can
// be run again.
func Purge(ctx context.Context, table *credentials.Scope, metastoreID, tableID string) error {
	name, err := folderName(metastoreID, tableID)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(table.Location().Path(), "/"+name) {
		return fmt.Errorf("managed: %s is not the folder of table %s", table.Location(), tableID)
	}
	return table.DeleteAll(ctx, "")
}
