package metastore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func TestManagedStoragePrecedence(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, errOf(l.admin.CreateCatalog(l.ctx, "d", &CreateOptions{ManagedLocation: l.path("data/catalog")})),
			errOf(l.admin.CreateSchema(l.ctx, "d.plain", nil)), errOf(l.admin.CreateSchema(l.ctx, "d.own", &CreateOptions{ManagedLocation: l.path("data/schema")})))
		for name, root := range map[string]string{"c.s.t": "root", "d.plain.t": "data/catalog", "d.own.t": "data/schema"} {
			if o := l.table(name, ""); o.Location.String() != filepath.Join(l.dir, root, l.ID(), "tables", o.ID) || !onDisk(o.Location) {
				l.Errorf("%s is at %s", name, o.Location)
			}
		}
		before := must1(ResolveTable(l.ctx, l.As(Admin), "d.own.t", credentials.Read))
		must(l, l.admin.Rename(l.ctx, before.Securable, "d.plain.u"), l.admin.Rename(l.ctx, Catalog("d"), "e"), errOf(delta.Open(l.ctx, before.Scope, nil)))
		if after := must1(l.admin.Get(l.ctx, Table("e.plain.u"))); after.ID != before.ID || after.Location != before.Location {
			l.Errorf("the renamed table is %+v", after)
		}
		fails(l, ErrExists, l.admin.Rename(l.ctx, Table("e.plain.u"), "e.plain.T"))
		fails(l, ErrInvalid, l.admin.Rename(l.ctx, Table("e.plain.u"), "c.s.u"))
	})
}

func TestUndropUntilPurged(t *testing.T) {
	eachLake(t, func(l *lake) {
		first := l.table("c.s.t", "")
		l.grant(theCatalog, "ann", UseCatalog, UseSchema)
		l.grant(theTable, "ann", Select)
		handle := must1(ResolveTable(l.ctx, l.As("ann"), "c.s.t", credentials.Read))
		must(l, l.admin.Drop(l.ctx, theTable, nil))
		refused(l, errOf(delta.Open(l.ctx, handle.Scope, nil)))
		second := l.table("c.s.t", "")
		refused(l, l.use(l.ann, credentials.Read, "c.s.t"))
		fails(l, ErrExists, errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)))
		must(l, l.admin.Drop(l.ctx, theTable, nil))
		if all := must1(l.admin.DroppedTables(l.ctx, "c.s")); len(all) != 2 || all[0].ID != second.ID || all[0].PurgeAt.Sub(all[0].DroppedAt) != defaultRecoveryPeriod {
			l.Errorf("dropped: %+v", all)
		}
		must(l, errOf(l.admin.Undrop(l.ctx, "c.s.t", &UndropOptions{ID: first.ID})), errOf(delta.Open(l.ctx, handle.Scope, nil)))

		early := must1(l.admin.Purge(l.ctx))
		l.expire()
		if late := must1(l.admin.Purge(l.ctx)); early.Tables != 0 || late.Tables != 1 || onDisk(second.Location) || !onDisk(first.Location) {
			l.Errorf("purged %v, then %v", early, late)
		}
		must(l, l.admin.SetRecoveryPeriod(l.ctx, theCatalog, 0), l.admin.Drop(l.ctx, theTable, nil))
		if fails(l, ErrNotFound, errOf(l.admin.Undrop(l.ctx, "c.s.t", nil))); onDisk(first.Location) || l.tableRows() != 0 {
			l.Error("with no recovery period, DROP left the table")
		}
	})
}

func TestCascadeAndForce(t *testing.T) {
	eachLake(t, func(l *lake) {
		inside, outside := l.table("c.s.t", ""), l.table("c.s.e", "data/e")
		fails(l, ErrInUse, l.admin.Drop(l.ctx, theCatalog, nil), l.admin.Drop(l.ctx, theSchema, nil), l.admin.Drop(l.ctx, theLocation, nil), l.admin.Drop(l.ctx, theCredential, nil))
		for _, on := range []Securable{theCredential, theLocation} {
			must(l, l.admin.Drop(l.ctx, on, &DropOptions{Force: true}))
			refused(l, l.use(l.admin, credentials.Read, "c.s.e"))
		}
		must(l, errOf(l.admin.CreateCredential(l.ctx, "disk", localDisk, nil)), errOf(l.admin.CreateLocation(l.ctx, "data", l.path("data"), "disk", nil)),
			l.use(l.admin, credentials.Write, "c.s.e"),
			l.admin.Drop(l.ctx, theCatalog, &DropOptions{Cascade: true}), l.admin.Drop(l.ctx, theCatalog, &DropOptions{IfExists: true}),
			l.admin.Drop(l.ctx, theLocation, nil))
		l.expire()
		if purged := must1(l.admin.Purge(l.ctx)); purged.Tables != 2 || onDisk(inside.Location) || !onDisk(outside.Location) {
			l.Errorf("purged %v; the managed table must go, and the external one's files stay", purged)
		}
	})
}

func TestPurgeFollowsNoLink(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, l.admin.SetRecoveryPeriod(l.ctx, TheMetastore(), 0))
		holding, replaced, below := l.table("c.s.a", ""), l.table("c.s.b", ""), l.table("c.s.c", "")
		precious := "precious/" + below.ID + "/file"
		l.write(precious, "keep")
		must(l, os.Symlink(l.path("precious"), holding.Location.String()+"/link"), l.admin.Drop(l.ctx, holding.Securable, nil),
			os.RemoveAll(replaced.Location.String()), os.Symlink(l.path("precious"), replaced.Location.String()), l.admin.Drop(l.ctx, replaced.Securable, nil))
		if onDisk(holding.Location) || onDisk(replaced.Location) {
			l.Error("a purged folder is left")
		}
		tables := below.Location.Parent().String()
		must(l, os.RemoveAll(tables), os.Symlink(l.path("precious"), tables))
		says(l, l.admin.Drop(l.ctx, below.Securable, nil), "files are left")
		must(l, errOf(os.Stat(l.path(precious))))
	})
}

func TestExternalTablesAgreeWithTheirFiles(t *testing.T) {
	eachLake(t, func(l *lake) {
		register := func(name, path string, def TableDefinition) error {
			def.Location = l.path(path)
			return errOf(l.admin.CreateTable(l.ctx, name, def))
		}
		given := TableDefinition{Schema: idColumn, Properties: map[string]string{"delta.appendOnly": "true"}}
		must(l, register("c.s.e", "data/e", given), l.admin.Drop(l.ctx, theFiles, nil))
		l.write("data/csv/a.csv", "id\n1\n")
		l.write("data/one.csv", "id\n1\n")
		csv := TableDefinition{Format: "CSV", Options: map[string]string{"header": "true"}}
		fails(l, ErrInvalid,
			register("c.s.n", "data/e", TableDefinition{Schema: must1(delta.ParseSchema("id string"))}),
			register("c.s.n", "data/e", TableDefinition{PartitionBy: []string{"id"}}),
			register("c.s.n", "data/e", TableDefinition{Properties: map[string]string{"delta.appendOnly": "false"}}),
			register("c.s.n", "data/nothing", TableDefinition{}),
			register("c.s.n", "data/csv", TableDefinition{Format: "csv", PartitionBy: []string{"id"}}),
			errOf(l.admin.CreateTable(l.ctx, "c.s.n", csv)))
		says(l, register("c.s.n", "data/csv", given), "a folder of its own")
		must(l, register("c.s.again", "data/e", given), register("c.s.folder", "data/csv", csv), register("c.s.file", "data/one.csv", csv),
			l.use(l.admin, credentials.Write, "c.s.folder"), l.use(l.admin, credentials.Read, "c.s.file"))
		refused(l, l.use(l.admin, credentials.Write, "c.s.file"), l.reach(l.admin, credentials.Write, l.path("data/csv/a.csv")))
		if info := must1(l.admin.Get(l.ctx, Table("c.s.file"))).Table; !info.SingleFile || info.Schema.Field(0).Name != "id" {
			l.Errorf("the file is described as %+v", info)
		}
		fails(l, ErrInUse, errOf(l.admin.Undrop(l.ctx, "c.s.e", nil)))
		must(l, l.admin.Drop(l.ctx, Table("c.s.again"), nil), errOf(l.admin.Undrop(l.ctx, "c.s.e", nil)))
	})
}

// oneStore is a Provider that serves s3:// locations from a store.
type oneStore struct {
	storage.Provider
	store storage.Store
}

func (oneStore) Canonical(loc storage.Location) (storage.Location, error)      { return loc, nil }
func (p oneStore) Open(context.Context, storage.Access) (storage.Store, error) { return p.store, nil }

func TestStorageFailuresLeaveNoHalfTable(t *testing.T) {
	eachDatabase(t, func(t *testing.T, address string) {
		memory := storage.NewMemory()
		probe := storagetest.NewProbe(memory)
		l := newLake(t, address, Options{StorageRoot: "s3://lake", Providers: []storage.Provider{oneStore{store: probe}}})
		must(t, l.admin.SetRecoveryPeriod(l.ctx, theSchema, 0))
		createAndDrop := func() {
			_, err := CreateFilled(l.ctx, l.admin, "c.s.t", TableDefinition{}, Fill{Write: func(ctx context.Context, scope *credentials.Scope, _ *Creation) error {
				return errors.Join(errOf(delta.Create(ctx, scope, idColumn, nil)), scope.Put(ctx, "part", nil))
			}})
			if o, getErr := l.admin.Get(l.ctx, theTable); err == nil {
				must(t, getErr, errOf(delta.Open(l.ctx, credentials.Allow(memory, o.Location), nil)))
				err = l.admin.Drop(l.ctx, theTable, nil)
			}
			if fails(t, ErrNotFound, errOf(l.admin.Get(l.ctx, theTable))); err != nil {
				fails(t, storagetest.ErrInjected, err)
			}
		}
		createAndDrop()
		for _, call := range probe.Calls() {
			for _, fault := range []storagetest.Fault{storagetest.FailBefore, storagetest.FailAfter} {
				for _, lasting := range []bool{false, true} { // then the clearing up fails too, as after a crash
					probe.Reset()
					probe.Inject(func(c storagetest.Call) storagetest.Fault {
						if c.Index == call.Index || lasting && c.Index > call.Index {
							return fault
						}
						return storagetest.Pass
					})
					createAndDrop()
					probe.Reset()
					must(t, errOf(l.admin.Purge(l.ctx)))
					if files := filesIn(t, credentials.Allow(memory, l.root)); len(files) > 0 || l.tableRows() > 0 {
						t.Fatalf("fault %d at %+v left %d rows and %q", fault, call, l.tableRows(), files)
					}
				}
			}
		}
	})
}

func TestACreationThatStallsIsPurgedAndNeverAppears(t *testing.T) {
	eachLake(t, func(l *lake) {
		var folder storage.Location
		_, err := CreateFilled(l.ctx, l.admin, "c.s.t", TableDefinition{}, Fill{Write: func(ctx context.Context, scope *credentials.Scope, _ *Creation) error {
			must(l, errOf(delta.Create(ctx, scope, idColumn, nil)), errOf(l.admin.Purge(ctx)))
			if folder = scope.Location(); !onDisk(folder) || len(must1(l.names(l.admin, KindTable, "c.s"))) > 0 {
				l.Error("a table that is being filled must be neither listed nor purged")
			}
			l.expire()
			return errOf(l.admin.Purge(ctx))
		}})
		if fails(l, ErrInUse, err); onDisk(folder) || l.tableRows() > 0 {
			l.Error("the stalled table is left")
		}
	})
}

func TestPoliciesCloseEveryRawWay(t *testing.T) {
	eachLake(t, func(l *lake) {
		o := l.table("c.s.e", "data/e")
		early := must1(ResolveTable(l.ctx, l.As(Admin), "c.s.e", credentials.Read))
		must(l, errOf(l.admin.CreateFunction(l.ctx, "c.s.f", isOne, nil)), errOf(l.admin.CreateFunction(l.ctx, "c.s.m", zero, nil)))
		fails(l, ErrInvalid, l.admin.SetRowFilter(l.ctx, "c.s.e", Policy{"c.s.f", []string{"typo"}}), l.admin.SetColumnMask(l.ctx, "c.s.e", "typo", Policy{Function: "c.s.m"}))
		must(l, l.admin.SetRowFilter(l.ctx, "c.s.e", Policy{"c.s.f", []string{"id"}}))
		filtered := must1(ResolveTable(l.ctx, l.As(Admin), "c.s.e", credentials.Read))
		if must(l, errOf(delta.Open(l.ctx, filtered.Scope, nil))); !slices.Contains(filtered.Rules.Groups, string(Admins)) {
			l.Errorf("the rules are %+v", filtered.Rules)
		}
		refused(l, errOf(delta.Open(l.ctx, early.Scope, nil)), l.reach(l.admin, credentials.Read, l.path("data/e")),
			errOf(l.Authorize(l.ctx, credentials.Request{Principal: Admin, Action: credentials.Read, Table: "c.s.e", Location: o.Location})))
		must(l, l.admin.SetColumnMask(l.ctx, "c.s.e", "id", Policy{Function: "c.s.m"}), l.admin.Drop(l.ctx, theFilter, nil))
		refused(l, errOf(delta.Open(l.ctx, filtered.Scope, nil)), l.use(l.admin, credentials.Read, "c.s.e"))
		must(l, l.admin.DropRowFilter(l.ctx, "c.s.e"), l.admin.DropColumnMask(l.ctx, "c.s.e", "ID"), l.reach(l.admin, credentials.Read, l.path("data/e")))
	})
}
