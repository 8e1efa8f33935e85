package metastore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func TestNoSpellingOfAPathLeavesItsGrant(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.e", "data/in/e")
		must(l, errOf(l.admin.CreateSchema(l.ctx, "c.own", &CreateOptions{ManagedLocation: l.path("data/own")})))
		inRoot, inSchema := l.table("c.s.t", ""), l.table("c.own.t", "")
		for _, name := range []string{"data/a", "data/in/e2/b", "data/in/e/part", "data2/secret"} {
			l.write(name, name)
		}
		must(l, os.Symlink(l.path("data2"), l.path("data/out")), os.Symlink(l.path("data/in/e"), l.path("data/table")))
		l.grant(theLocation, "ann", AllPrivileges)

		for _, action := range []credentials.Action{credentials.Read, credentials.Write} {
			for _, path := range []string{"data", "data//a", "data/in/e2", "data/in/e/../e2", "data2/../data/a", "data/%2e%2e/data2"} {
				must(l, l.reach(l.ann, action, l.path(path)))
			}
			for _, path := range []string{
				l.dir, l.path("data2"), l.path("data/../data2"), l.path("data/missing/../../data2"), l.path("data/out/secret"), l.path("data/out/../data2"),
				"file://" + l.path("data/%2e%2e/data2"), "file://" + l.path("data/%2E%2E%2Fdata2"), "file://" + l.path("data/in/%65"),
				l.path("data/in/e"), l.path("data//in///e/"), l.path("data/in/./e/_delta_log"), l.path("data/table/part"),
				l.path("data/own"), inSchema.Location.String(), inRoot.Location.String(),
			} {
				if err := l.reach(l.ann, action, path); err == nil {
					l.Errorf("ann may %s %s", action, path)
				}
			}
			refused(l, l.reach(l.admin, action, inRoot.Location.String()), l.reach(l.admin, action, inSchema.Location.String()))
		}

		parent := must1(l.ann.Path(l.path("data"), nil))
		for _, name := range []string{"in/e/part", "in//e/part", "table/part", "out/secret", "../data2/secret", "own/x"} {
			refused(l, errOf(parent.ReadFile(l.ctx, name)), parent.Put(l.ctx, name, nil), parent.Delete(l.ctx, name))
		}
		refused(l, parent.DeleteAll(l.ctx, "in"), parent.DeleteAll(l.ctx, ""),
			errOf(parent.ForTable("c.s.t").At(inRoot.Location).Begin(l.ctx, credentials.Read)),
			errOf(must1(parent.Sub("table")).ReadFile(l.ctx, "part")),
			errOf(l.Authorize(l.ctx, credentials.Request{Principal: Admin, Action: credentials.Read})),
			errOf(l.Authorize(l.ctx, credentials.Request{Principal: Admin, Action: credentials.Read, Table: "c.s.t", Location: inSchema.Location})))

		must(l, os.Remove(l.path("data/out")), os.Remove(l.path("data/table")))
		if got := filesIn(l, parent); !slices.Equal(got, []string{"a", "in/e2/b"}) {
			l.Errorf("ann lists %q", got)
		}
		if got := filesIn(l, must1(l.admin.Path(l.dir, nil))); !slices.Equal(got, []string{"data2/secret"}) {
			l.Errorf("above the location and the root, admin lists %q", got)
		}
	})
}

func filesIn(t testing.TB, scope *credentials.Scope) (names []string) {
	for file, err := range scope.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		must(t, err)
		name, _ := scope.Location().Rel(file.Location)
		names = append(names, name)
	}
	return names
}

func TestTheMetastoresFolderIsOutOfReach(t *testing.T) {
	l := newLake(t, databases["sqlite"](t), Options{})
	above := filepath.Dir(l.address)
	must(t, errOf(l.admin.CreateLocation(l.ctx, "above", above, "disk", nil)))
	refused(t, l.reach(l.admin, credentials.Read, l.address), errOf(must1(l.admin.Path(above, nil)).ReadFile(l.ctx, "metastore/metastore.db")))
	fails(t, ErrInUse, errOf(l.admin.CreateLocation(l.ctx, "in", l.address+"/x", "disk", nil)),
		errOf(l.admin.CreateTable(l.ctx, "c.s.t", TableDefinition{Location: l.address + "/metastore.db", Format: "csv"})),
		errOf(l.admin.CreateTable(l.ctx, "c.s.t", TableDefinition{Location: above, Format: "csv"})))
}

func TestClaimsDoNotOverlap(t *testing.T) {
	eachLake(t, func(l *lake) {
		location := func(name, path string) error {
			return errOf(l.admin.CreateLocation(l.ctx, name, l.path(path), "disk", nil))
		}
		schema := func(name, path string) error {
			return errOf(l.admin.CreateSchema(l.ctx, name, &CreateOptions{ManagedLocation: l.path(path)}))
		}
		l.table("c.s.e", "data/a/e")
		must(l, schema("c.m", "data/b/m"))
		for _, path := range []string{"data/a/e", "data/a/e/x", "data/a", "data/b/m", "data/b/m/x", "data/b", "data"} {
			fails(l, ErrInUse, errOf(l.create(l.admin, "c.s.n", path)), schema("c.n", path), location("n", path))
		}
		fails(l, ErrInUse, location("n", ""), location("n", "root/x"), errOf(l.create(l.admin, "c.s.n", "root/x")))
		refused(l, schema("c.n", "uncovered"))
		fails(l, ErrInvalid, location("n", strings.Repeat("long/", 500)))
		must(l, errOf(l.create(l.admin, "c.s.n", "data/a/e2")), schema("c.n", "data/b/m0"), location("n", "data0"))
	})
}

// race runs calls at once, each through its own connections, and counts those that succeed.
func (l *lake) race(racers int, loss error, call func(c *Client, i int) error) (winners int) {
	errs := make([]error, racers)
	var wg sync.WaitGroup
	start := make(chan struct{})
	for i := range racers {
		c := open(l, l.address, nil).As(Admin)
		wg.Go(func() {
			<-start
			errs[i] = call(c, i)
		})
	}
	close(start)
	wg.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	fails(l, loss, errs...)
	return racers - len(errs)
}

func TestOneOfRacingCreationsWins(t *testing.T) {
	eachLake(t, func(l *lake) {
		tables := l.race(4, ErrInUse, func(c *Client, i int) error {
			return errOf(l.create(c, fmt.Sprint("c.s.e", i), "data"+strings.Repeat("/x", i+1)))
		})
		locations := l.race(4, ErrInUse, func(c *Client, i int) error {
			return errOf(c.CreateLocation(l.ctx, fmt.Sprint("l", i), l.path("other"+strings.Repeat("/x", i)), "disk", nil))
		})
		names := l.race(4, ErrExists, func(c *Client, _ int) error { return errOf(l.create(c, "c.s.t", "")) })
		content := l.race(4, nil, func(c *Client, _ int) error {
			return errOf(c.CreateTable(l.ctx, "c.s.u", TableDefinition{Schema: idColumn, IfNotExists: true}))
		})
		folders := must1(os.ReadDir(l.path("root/" + l.ID() + "/tables")))
		if got := []int{tables, locations, names, content, len(folders), l.tableRows()}; !slices.Equal(got, []int{1, 1, 1, 4, 2, 3}) {
			l.Errorf("winners, folders and rows: %v", got)
		}
	})
}

func TestReadOnlyBindsEveryone(t *testing.T) {
	eachLake(t, func(l *lake) {
		must(l, errOf(l.admin.CreateSchema(l.ctx, "c.m", &CreateOptions{ManagedLocation: l.path("data/m")})))
		l.table("c.m.t", "")
		l.table("c.s.e", "data/e")
		all := func(action credentials.Action) []error {
			return []error{l.use(l.admin, action, "c.m.t"), l.use(l.admin, action, "c.s.e"), l.reach(l.admin, action, l.path("data/e")), l.reach(l.admin, action, l.path("data/x"))}
		}
		for _, on := range []Securable{theLocation, theCredential} {
			must(l, l.admin.SetReadOnly(l.ctx, on, true))
			must(l, all(credentials.Read)...)
			refused(l, all(credentials.Write)...)
			refused(l, errOf(l.create(l.admin, "c.m.n", "")), errOf(l.create(l.admin, "c.s.n", "data/n")),
				errOf(l.admin.CreateSchema(l.ctx, "c.n", &CreateOptions{ManagedLocation: l.path("data/n")})))
			must(l, l.admin.SetReadOnly(l.ctx, on, false))
			must(l, all(credentials.Write)...)
		}
		fails(l, ErrInvalid, l.admin.SetReadOnly(l.ctx, theSchema, true))
		if rows := l.tableRows(); rows != 2 {
			l.Errorf("refused creations left rows: %d in all", rows)
		}
	})
}

func TestALinkPutInATablesPlaceStopsThatTableAlone(t *testing.T) {
	eachLake(t, func(l *lake) {
		l.table("c.s.e", "data/e")
		l.table("c.s.secret", "data/secret")
		must(l, os.RemoveAll(l.path("data/e")), os.Symlink(l.path("data/secret"), l.path("data/e")))
		says(l, l.use(l.admin, credentials.Read, "c.s.e"), "symbolic link")
		if names := must1(l.names(l.admin, KindTable, "c.s")); len(names) != 2 {
			l.Errorf("the schema holds %q", names)
		}
		must(l, l.admin.Drop(l.ctx, theFiles, nil))
	})
}
