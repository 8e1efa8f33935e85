package metastore

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/db"
)

func TestACopyFromBeforeHomesWereRecordedPurgesNothing(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	succeed := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	m, err := Open(ctx, root+"/first", &Options{StorageRoot: root + "/tables"})
	succeed(err)
	home, err := m.db.Home(ctx)
	if succeed(err); home.Made.IsZero() {
		succeed(m.Close())
		t.Skip("the file system does not say when a file was made")
	}
	columns, _ := delta.ParseSchema("id int")
	_, err = m.As(Admin).CreateTable(ctx, "main.default.t", TableDefinition{Schema: columns})
	succeed(err, m.As(Admin).SetRecoveryPeriod(ctx, TheMetastore(), 0))
	succeed(m.db.Write(ctx, func(tx *db.Tx) error {
		return tx.Exec(`UPDATE levee_objects SET detail = json_remove(detail, '$.home')`)
	}), m.Close())
	time.Sleep(20 * time.Millisecond) // a file's times go by a coarse clock
	succeed(os.CopyFS(root+"/copy", os.DirFS(root+"/first")), os.Rename(root+"/first", root+"/moved"))
	for _, folder := range []string{"copy", "moved"} {
		m, err := Open(ctx, root+"/"+folder, nil)
		succeed(err)
		if err := m.As(Admin).Drop(ctx, Table("main.default.t"), nil); (err == nil) != (folder == "moved") {
			t.Errorf("the purge by the %s one gives %v", folder, err)
		}
		succeed(m.Close())
	}
}
