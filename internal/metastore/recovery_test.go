package metastore

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/metastore/lineage"
)

func (l *lake) texts(query string) (texts []string) {
	l.Helper()
	must(l, l.db.Read(l.ctx, func(tx *db.Tx) (err error) {
		texts, err = db.All(tx, func(text *string) []any { return []any{text} }, query)
		return err
	}))
	return texts
}

func (l *lake) wantNothingRetained() {
	l.Helper()
	if left := l.texts(`SELECT name FROM levee_objects WHERE state = 'retained'`); len(left) > 0 {
		l.Errorf("%q are still retained", left)
	}
}

func TestATableOutlivesItsSchema(t *testing.T) {
	cascade := &DropOptions{Cascade: true}
	for name, drop := range map[string]func(l *lake) error{
		"one by one": func(l *lake) error {
			for _, s := range []Securable{theTable, theFiles, theFilter, theSchema, theCatalog} {
				must(l, l.admin.Drop(l.ctx, s, nil))
			}
			return errOf(l.admin.CreateCatalog(l.ctx, "c", nil))
		},
		"schema": func(l *lake) error { return l.admin.Drop(l.ctx, theSchema, cascade) },
		"catalog": func(l *lake) error {
			must(l, l.admin.Drop(l.ctx, theCatalog, cascade))
			return errOf(l.admin.CreateCatalog(l.ctx, "c", nil))
		},
		"twice": func(l *lake) error {
			must(l, l.admin.Drop(l.ctx, theSchema, cascade), errOf(l.admin.CreateSchema(l.ctx, "c.s", nil)))
			return l.admin.Drop(l.ctx, theSchema, nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachLake(t, func(l *lake) {
				managed, external := l.table("c.s.t", ""), l.table("c.s.e", "data/e")
				filter := Policy{"c.s.f", []string{"id"}}
				must(l, errOf(l.admin.CreateFunction(l.ctx, "c.s.f", isOne, nil)), l.admin.SetRowFilter(l.ctx, "c.s.t", filter), l.admin.SetRowFilter(l.ctx, "c.s.e", filter),
					drop(l), errOf(l.admin.Purge(l.ctx)))
				if listed := must1(l.admin.DroppedTables(l.ctx, "c.s")); len(listed) != 2 {
					l.Errorf("dropped: %+v", listed)
				}
				says(l, errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)), "create it again")
				fails(l, ErrNotFound, errOf(l.ann.Undrop(l.ctx, "", &UndropOptions{ID: managed.ID})))
				must(l, errOf(l.admin.CreateSchema(l.ctx, "c.s", nil)), errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)), errOf(l.admin.Undrop(l.ctx, "", &UndropOptions{ID: external.ID})))
				for _, name := range []string{"c.s.t", "c.s.e"} {
					if r := must1(ResolveTable(l.ctx, l.admin, name, credentials.Read)); r.Rules.Filter.Function.Body != isOne.Body || r.Table.RowFilter.Function != "c.s.f" {
						l.Errorf("%s came back with %+v", name, r.Table.RowFilter)
					}
				}
				l.wantNothingRetained()
			})
		})
	}
}

func TestAFreedNameGainsNoDroppedTable(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		l.grant(theCatalog, "ann", UseCatalog, CreateSchema)
		must(l, errOf(l.admin.CreateFunction(l.ctx, "c.s.f", isOne, nil)), l.admin.SetRowFilter(l.ctx, "c.s.t", Policy{"c.s.f", []string{"id"}}),
			l.admin.Drop(l.ctx, theSchema, &DropOptions{Cascade: true}), errOf(l.ann.CreateSchema(l.ctx, "c.s", nil)),
			errOf(l.ann.CreateFunction(l.ctx, "c.s.f", FunctionDefinition{Parameters: isOne.Parameters, Returns: "boolean", Body: "true"}, nil)),
			l.ann.Grant(l.ctx, theSchema, Admin, UseSchema, CreateTable))
		fails(l, ErrNotFound, errOf(l.ann.Undrop(l.ctx, "c.s.t", nil)))
		says(l, errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)), `belongs to "ann"`)
		must(l, l.admin.SetOwner(l.ctx, theSchema, Admin), errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)))
		if r := must1(ResolveTable(l.ctx, l.admin, "c.s.t", credentials.Read)); r.Rules.Filter.Function.Body != isOne.Body {
			l.Errorf("the filter is %+v", r.Rules.Filter)
		}
		must(l, l.admin.Drop(l.ctx, theCatalog, &DropOptions{Cascade: true}))
		l.expire()
		must(l, errOf(l.admin.Purge(l.ctx)))
		l.wantNothingRetained()
	})
}

func TestATableThatFormat1LeftWithoutASchemaComesBack(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.t", "")
		must(l, l.admin.Drop(l.ctx, theTable, nil))
		l.exec(`DELETE FROM levee_objects WHERE name = 's'`)
		must(l, errOf(l.admin.CreateSchema(l.ctx, "c.s", nil)), errOf(l.admin.Undrop(l.ctx, "c.s.t", nil)), l.use(l.admin, credentials.Read, "c.s.t"))
	})
}

func TestADroppedTableKeepsItsPath(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.e", "data/in/e")
		l.table("c.s.plain", "data/plain")
		for _, who := range []credentials.Principal{"ann", "bob"} {
			l.grant(Catalog("main"), who, UseCatalog, UseSchema, CreateTable)
			l.grant(theLocation, who, ReadFiles, WriteFiles, CreateExternalTable)
		}
		l.grant(theCatalog, "bob", UseCatalog, UseSchema)
		l.grant(theSchema, "bob", Manage)
		must(l, errOf(l.admin.CreateFunction(l.ctx, "c.s.m", zero, nil)), l.admin.SetColumnMask(l.ctx, "c.s.e", "id", Policy{Function: "c.s.m"}),
			l.admin.Drop(l.ctx, theCatalog, &DropOptions{Cascade: true}))

		refused(l, l.reach(l.ann, credentials.Read, l.path("data/in/e/_delta_log")), l.reach(l.ann, credentials.Write, l.path("data/plain")),
			l.reach(l.admin, credentials.Read, l.path("data/in/e")))
		if files := filesIn(l.TB.(*testing.T), must1(l.ann.Path(l.path("data"), nil))); len(files) > 0 {
			l.Errorf("a folder above shows %q", files)
		}
		for _, path := range []string{"data/in", "data/in/e", "data/in/e/below", "data/plain"} {
			fails(l, ErrInUse, errOf(l.create(l.ann, "main.default.mine", path)))
		}
		must(l, l.reach(l.bob, credentials.Write, l.path("data/plain")), errOf(l.create(l.bob, "main.default.again", "data/in/e")),
			l.reach(l.bob, credentials.Read, l.path("data/in/e")),
			// The path is the latest table's to give.
			l.bob.SetOwner(l.ctx, Table("main.default.again"), "ann"), l.ann.Drop(l.ctx, Table("main.default.again"), nil),
			errOf(l.create(l.ann, "main.default.again", "data/in/e")))
		l.expire()
		must(l, l.reach(l.ann, credentials.Read, l.path("data/plain")), errOf(l.create(l.ann, "main.default.mine", "data/plain")))
	})
}

func TestFormat2DropsTheLiteralsOfLineage(t *testing.T) {
	eachLake(t, func(l *lake) {
		table := &lineage.Dataset{ID: l.table("c.s.t", "").ID, Name: "c.s.t"}
		view := &lineage.Dataset{ID: must1(l.admin.CreateView(l.ctx, "c.s.v", ViewDefinition{SQL: "SELECT 1"}, nil)).ID, SQL: "SELECT 1"}
		for i, target := range []*lineage.Dataset{table, table, view} {
			run := lineage.Run{ID: fmt.Sprint(i), Principal: "admin", Statement: fmt.Sprintf("SELECT 'SECRET', %d /* SECRET */, 'SECRET and cut sh", i)}
			must(l, RecordLineage(l.ctx, l.Metastore, &lineage.Event{Run: run, Target: target, Sources: []*lineage.Dataset{table}}))
		}
		must(l, l.log(l.ctx, AuditEvent{Action: "CREATE", Object: Table("c.s.failed"), Allowed: true, Error: `cannot cast "SECRET"`}))
		l.backToFormat1()
		open(l, l.address, nil)
		stored := strings.Join(l.texts(`SELECT error FROM levee_audit UNION ALL SELECT statement FROM levee_lineage_runs UNION ALL SELECT detail FROM levee_lineage_nodes`), "\n")
		if strings.Contains(stored, "SECRET") || strings.Count(stored, "SELECT ?, ? ,") != 4 {
			l.Errorf("lineage holds %s", stored)
		}
		for _, file := range must1(filepath.Glob(filepath.Join(l.address, "*"))) {
			if strings.Contains(string(must1(os.ReadFile(file))), "SECRET") {
				l.Errorf("%s holds a literal", file)
			}
		}
	})
}

func TestStorageIsPrivateUnlessItsFolderIsAGroups(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such modes")
	}
	for folderMode, want := range map[fs.FileMode]fs.FileMode{0o755: 0o700, 0o777: 0o700, 0o775: 0o770, fs.ModeSetgid | 0o750: 0o750} {
		folder := t.TempDir()
		must(t, os.Chmod(folder, folderMode))
		l := newLake(t, folder, Options{StorageRoot: folder})
		must(t, os.Mkdir(l.path("data"), 0o700), os.Mkdir(l.path("data/own"), 0o700), os.Chmod(l.path("data/own"), folderMode),
			errOf(l.admin.CreateSchema(l.ctx, "c.own", &CreateOptions{ManagedLocation: l.path("data/own")})))
		paths := must1(filepath.Glob(filepath.Join(folder, "metastore.db*")))
		for _, name := range []string{"c.s.t", "c.own.t"} {
			paths = append(paths, l.table(name, "").Location.Parent().Parent().String())
		}
		for _, path := range paths {
			if mode := must1(os.Stat(path)).Mode().Perm(); mode&^want != 0 {
				t.Errorf("in a folder of mode %v, %s is made with %v", folderMode, path, mode)
			}
			must(t, os.Chmod(path, 0o777)) // as an earlier release may have left it
		}
		open(t, folder, nil)
		must(t, l.use(l.admin, credentials.Read, "c.own.t"))
		for _, path := range paths {
			if mode := must1(os.Stat(path)).Mode().Perm(); mode != want {
				t.Errorf("in a folder of mode %v, %s is left with %v", folderMode, path, mode)
			}
		}
	}
}
