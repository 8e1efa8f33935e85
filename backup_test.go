package levee_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
)

// at is the fixture for another metastore.
func (f *fixture) at(address string, opts *levee.Options) *fixture {
	lake := must(levee.Open(f.Context(), address, opts))
	f.Cleanup(func() { check(f.T, lake.Close()) })
	return &fixture{f.T, lake, lake.As(catalog.Admin), lake.As("ann"), f.files}
}

// restored backs the fixture up, and restores that.
func (f *fixture) restored(address string, opts *levee.Options) *fixture {
	folder := filepath.Join(f.TempDir(), "backup")
	must(f.admin.Backup(f.Context(), folder))
	must(levee.Restore(f.Context(), folder, address, opts))
	return f.at(address, nil)
}

func (f *fixture) purge(table string) error {
	check(f.T, f.admin.SetRecoveryPeriod(f.Context(), catalog.TheMetastore(), 0))
	return f.admin.Drop(f.Context(), catalog.Table(table), &catalog.DropOptions{Force: true})
}

func TestARestoredMetastoreIsWholeAndApart(t *testing.T) {
	for name, restore := range map[string]func(*fixture) *fixture{
		"SQLite": func(f *fixture) *fixture { return f.restored(f.TempDir(), nil) },
		"by way of PostgreSQL": func(f *fixture) *fixture {
			root := must(f.admin.Get(f.Context(), catalog.TheMetastore())).Location.String()
			return f.restored(testenv.Postgres(f.T), &levee.Options{StorageRoot: root}).restored(f.TempDir(), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newFixture(t, nil), t.Context()
			f.lab()
			landing := levee.Source{Path: filepath.Dir(f.write("landing/a.csv", "id,owner,ssn\n4,ann,x\n")), Format: "csv", Options: header}
			must(f.admin.CreateSchema(ctx, "main.apart", &catalog.CreateOptions{ManagedLocation: f.files + "/managed"}))
			f.create("main.apart.loaded", catalog.TableDefinition{})
			must(f.admin.CopyInto(ctx, "main.apart.loaded", landing, nil))
			f.mask(people)
			must(f.admin.CloneTable(ctx, twin, people, shallow))
			must(f.admin.CloneTable(ctx, "main.default.gone", people, levee.CloneSpec{}))
			check(t, f.admin.Drop(ctx, catalog.Table("main.default.gone"), nil))
			must(f.admin.Erase(ctx, "main.apart.loaded", "id = 99"))

			r := restore(f)
			r.want(r.ann, people, nil, allStarred...)
			must(r.admin.Undrop(ctx, "main.default.gone", nil))
			r.want(r.ann, "main.default.gone", nil, allStarred...)
			if again := must(r.admin.CopyInto(ctx, "main.apart.loaded", landing, nil)); again.Rows != 0 {
				t.Errorf("the file is loaded again: %+v", again)
			}
			if was, is := must(f.admin.Detail(ctx, people)), must(r.admin.Detail(ctx, people)); was.ID != is.ID || was.Version != is.Version {
				t.Errorf("%+v came back as %+v", was, is)
			}
			original := must(r.admin.Path(must(f.admin.Detail(ctx, people)).Location.String(), nil))
			wantDenied(t, failure(delta.Open(ctx, original, nil)), "managed storage")
			check(t, r.purge(people), r.purge("main.apart.loaded"))
			r.want(r.lake.As("bob"), twin, nil, allStarred...)
			f.want(f.admin, people, nil, everyone...)
			f.want(f.admin, "main.apart.loaded", nil, person{4, "ann", "x"})
		})
	}
}

func TestBackupAndRestoreRefuse(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.lab()
	f.create("main.default.outside", catalog.TableDefinition{Location: f.files + "/outside"})
	must(f.admin.CloneTable(ctx, "lab.work.lender", people, levee.CloneSpec{}))
	must(f.admin.CloneTable(ctx, twin, "lab.work.lender", shallow))
	check(t, f.purge("lab.work.lender"))
	folder, address := t.TempDir(), filepath.Join(t.TempDir(), "new")
	wantDenied(t, failure(f.ann.Backup(ctx, folder)), "only the metastore's owner")
	wantError(t, failure(f.admin.Backup(ctx, f.files+"/backup")), catalog.ErrInvalid, "where no grant reaches it")
	done := must(f.admin.Backup(ctx, folder))
	if mode := must(os.Stat(folder)).Mode().Perm(); mode != 0o700 || done.Tables != 2 || !slices.Equal(done.External, []string{"main.default.outside"}) || !slices.Equal(done.Incomplete, []string{twin}) {
		t.Errorf("the backup has the mode %v, and %+v", mode, done)
	}
	wantError(t, failure(f.admin.Backup(ctx, folder)), catalog.ErrExists, "not empty")

	data := must(filepath.Glob(folder + "/tables/*/*.parquet"))[0]
	for _, path := range []string{data, folder + "/metastore.jsonl", folder + "/manifest"} {
		whole := must(os.ReadFile(path))
		flipped := slices.Clone(whole)
		flipped[len(whole)/2] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:len(whole)-1]} {
			check(t, os.WriteFile(path, damaged, 0o600))
			wantError(t, failure(levee.Restore(ctx, folder, address, nil)), nil, "fails its checksum")
		}
		check(t, os.Remove(path))
		wantError(t, failure(levee.Restore(ctx, folder, address, nil)), nil, map[bool]string{true: "cut off", false: "is missing"}[filepath.Base(path) == "manifest"])
		check(t, os.WriteFile(path, whole, 0o600))
	}
	if left := must(os.ReadDir(address)); len(left) > 0 {
		t.Errorf("the refused restores left %v", left)
	}
	must(levee.Restore(ctx, folder, address, nil))
	wantError(t, failure(levee.Restore(ctx, folder, address, nil)), catalog.ErrExists, "only into a new one")
}

func TestABackupIsConsistentBesideOtherWork(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	running, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	repeat := func(step func(i int64)) {
		work.Go(func() {
			for i := int64(4); running.Err() == nil; i++ {
				step(i)
			}
		})
	}
	repeat(func(i int64) { // one writer, as a VACUUM with no retention deletes the files of others
		must(f.admin.Append(ctx, people, batchOf(person{i, "ann", "x"}), nil))
		if i%4 == 0 {
			must(f.admin.Optimize(ctx, people, nil))
			must(f.admin.Vacuum(ctx, people, noRetention))
		}
	})
	const brief = "main.default.brief"
	stars := catalog.Policy{Function: f.function("blank", "string", "string", "'***'")}
	repeat(func(int64) { // its rows are never there without their mask
		f.create(brief, catalog.TableDefinition{})
		check(t, f.admin.SetColumnMask(ctx, brief, "ssn", stars))
		must(f.admin.Append(ctx, brief, batchOf(everyone...), nil))
		check(t, f.purge(brief))
	})
	defer work.Wait()
	defer stop()
	for range 4 {
		r := f.restored(t.TempDir(), nil)
		for i, row := range must(r.read(r.ann, people, nil)) {
			if row.ID != int64(i+1) {
				t.Fatalf("row %d is %v", i, row)
			}
		}
		if _, err := r.admin.Get(ctx, catalog.Table(brief)); err == nil {
			if rows := must(r.read(r.ann, brief, nil)); len(rows) > 0 && !slices.Equal(rows, allStarred) {
				t.Errorf("%s has %v", brief, rows)
			}
		}
	}
}

func TestACopiedMetastorePurgesOnlyItsOwn(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	first, moved, copied := root+"/first", root+"/moved", root+"/copied"
	f := (&fixture{T: t}).at(first, &levee.Options{StorageRoot: root + "/tables"})
	var folders []string
	for i := range 3 {
		folders = append(folders, f.create(fmt.Sprint("main.default.t", i), catalog.TableDefinition{}).Location.String())
	}
	check(t, f.lake.Close(), os.CopyFS(copied, os.DirFS(first)), os.Rename(first, moved))
	wantKept := func(folder string, want bool) {
		t.Helper()
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Errorf("%s: %v", folder, err)
		}
	}
	c := f.at(copied, nil)
	wantError(t, c.purge("main.default.t0"), catalog.ErrInUse, "this metastore is a copy")
	wantError(t, failure(c.admin.Purge(ctx)), catalog.ErrInUse, "--take-over")
	own := c.create("main.default.own", catalog.TableDefinition{}).Location.String()
	check(t, c.purge("main.default.own"), f.at(moved, nil).purge("main.default.t1"))
	wantKept(folders[0], true)
	wantKept(own, false)
	wantKept(folders[1], false)
	must(f.at(copied, &levee.Options{TakeOver: true}).admin.Purge(ctx))
	wantKept(folders[0], false)
	wantKept(folders[2], true)
}

func TestAShallowCloneMovesWithItsMetastore(t *testing.T) {
	f := newFixture(t, nil)
	f.lab()
	must(f.admin.CloneTable(f.Context(), twin, people, shallow))
	folder := filepath.Join(filepath.Dir(f.files), "metastore")
	check(t, f.lake.Close(), os.Rename(folder, folder+"2"))
	moved := f.at(folder+"2", nil)
	moved.want(moved.lake.As("bob"), twin, nil, everyone...)
}

func TestADumpOfPostgreSQLPurgesNothing(t *testing.T) {
	ctx, first, second := t.Context(), testenv.Postgres(t), testenv.Postgres(t)
	f := (&fixture{T: t}).at(first, &levee.Options{StorageRoot: t.TempDir()})
	f.create(people, catalog.TableDefinition{})
	server := must(pgx.Connect(ctx, second))
	defer func() { check(t, server.Close(ctx)) }()
	schema := must(pgx.ParseConfig(first)).RuntimeParams["search_path"]
	for _, table := range must(pgx.CollectRows(must(server.Query(ctx, "SELECT tablename FROM pg_tables WHERE schemaname = $1", schema)), pgx.RowTo[string])) {
		must(server.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (LIKE %s.%[1]s INCLUDING ALL); INSERT INTO %[1]s OVERRIDING SYSTEM VALUE SELECT * FROM %[2]s.%[1]s", table, schema)))
	}
	must(server.Exec(ctx, "SELECT setval(pg_get_serial_sequence('levee_audit', 'id'), max(id)) FROM levee_audit"))
	wantError(t, f.at(second, nil).purge(people), catalog.ErrInUse, "this metastore is a copy")
	f.want(f.admin, people, nil)
	check(t, f.purge(people))
}
