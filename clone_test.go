package levee_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const twin = "lab.work.twin"

var (
	shallow     = levee.CloneSpec{Shallow: true}
	allStarred  = []person{{1, "ann", "***"}, {2, "HIDDEN", "***"}, {3, "ann", "***"}}
	noRetention = &delta.VacuumOptions{Retention: new(time.Duration(0)), AllowShortRetention: true}
)

// lab makes the schema lab.work, where ann may make tables and bob read them. He has no right in main.
func (f *fixture) lab() (bob *levee.Session) {
	ctx := f.Context()
	must(f.admin.CreateCatalog(ctx, "lab", nil))
	must(f.admin.CreateSchema(ctx, "lab.work", nil))
	check(f.T, f.admin.CreatePrincipal(ctx, catalog.User, "bob"),
		f.admin.Grant(ctx, catalog.Catalog("lab"), "bob", catalog.UseCatalog, catalog.UseSchema, catalog.Select, catalog.Modify),
		f.admin.Grant(ctx, catalog.Catalog("lab"), "ann", catalog.UseCatalog, catalog.UseSchema, catalog.CreateTable))
	return f.lake.As("bob")
}

// maskTagged tags ssn, and has the catalog main mask it for all but the admins.
func (f *fixture) maskTagged() {
	check(f.T, f.admin.SetColumnTags(f.Context(), people, "ssn", map[string]string{"pii": ""}),
		f.admin.CreatePolicy(f.Context(), catalog.Catalog("main"), "hide", catalog.TagPolicy{
			Function: f.function("hide", "string", "string", "'***'"), OnColumn: "c",
			To: []credentials.Principal{catalog.AccountUsers}, Except: []credentials.Principal{catalog.Admins},
			Match: []catalog.ColumnMatch{{Condition: "hasTag('pii')", Alias: "c"}},
		}, nil))
}

func TestACloneKeepsPoliciesAndTags(t *testing.T) {
	for _, spec := range []levee.CloneSpec{{}, shallow, {Replace: true}, {Replace: true, Shallow: true}} {
		f, ctx := newFixture(t, nil), t.Context()
		bob := f.lab()
		f.maskTagged()
		own := f.function("own", "string", "boolean", "x <> 'HIDDEN' OR is_account_group_member('admins')")
		check(t, f.admin.SetRowFilter(ctx, people, catalog.Policy{Function: own, Columns: []string{"owner"}}),
			f.admin.SetTags(ctx, catalog.Table(people), map[string]string{"team": "hr"}))
		if spec.Replace {
			must(f.admin.CreateTable(ctx, twin, catalog.TableDefinition{Schema: must(delta.ParseSchema("other int"))}))
		}
		wantDenied(t, failure(f.ann.CloneTable(ctx, "lab.work.hers", people, spec)), "only a principal who manages it")
		wantDenied(t, failure(f.admin.CloneTable(ctx, f.files+"/bare", people, spec)), "would shed")
		must(f.admin.CloneTable(ctx, twin, people, spec))
		f.want(bob, twin, nil, allStarred[0], allStarred[2])
		f.want(f.admin, twin, nil, everyone...)
		made := must(f.admin.Get(ctx, catalog.Table(twin)))
		if len(made.Tags) != 1 || len(made.Table.ColumnTags["ssn"]) != 1 || must(f.admin.Detail(ctx, twin)).Properties["delta.enableChangeDataFeed"] != "true" {
			t.Errorf("with %+v the clone is %+v", spec, made)
		}
		if receipt := must(f.admin.Erase(ctx, people, "id = 99")); !slices.Equal(receipt.Downstream, []string{twin}) {
			t.Errorf("lineage leads to %v", receipt.Downstream)
		}
	}
}

func TestAManagerCannotCloneOutOfACatalogsPolicy(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.lab()
	f.maskTagged()
	check(t, f.admin.Grant(ctx, catalog.Table(people), "ann", catalog.Manage), f.admin.Grant(ctx, catalog.Schema("main.default"), "ann", catalog.CreateTable),
		f.admin.Grant(ctx, catalog.Location("files"), "ann", catalog.CreateExternalTable))
	wantDenied(t, failure(f.ann.CloneTable(ctx, twin, people, levee.CloneSpec{})), "out from under a policy")
	wantDenied(t, failure(f.ann.CloneTable(ctx, "main.default.out", people, levee.CloneSpec{Location: f.files + "/out"})), "out from under a policy")
	if _, err := os.Stat(f.files + "/out"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the refused clone left files: %v", err)
	}
	if done := must(f.ann.CloneTable(ctx, "main.default.near", people, levee.CloneSpec{})); done.SourceFiles != 0 {
		t.Errorf("she learns %+v", done)
	}
	f.want(f.ann, "main.default.near", nil, allStarred...)
}

func TestACloneOfAnEarlierVersionIsMaskedByItsOwnNames(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	bob, handle := f.lab(), must(f.admin.Table(ctx, people))
	before := must(handle.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"})).Version
	f.mask(people)
	must(must(f.admin.Table(ctx, people)).RenameColumn(ctx, "ssn", "tax_id"))
	must(f.admin.CloneTable(ctx, twin, people, levee.CloneSpec{Version: &before, Shallow: true}))
	must(must(f.admin.Table(ctx, people)).RenameColumn(ctx, "tax_id", "number"))
	f.want(bob, twin, nil, allStarred...)
	wantError(t, failure(f.admin.CloneTable(ctx, people, people, levee.CloneSpec{Replace: true})), catalog.ErrInvalid, "use RESTORE")
}

func TestAShallowCloneLendsOnlyItsFiles(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	bob := f.lab()
	must(f.ann.CloneTable(ctx, twin, people, shallow))
	must(f.ann.CloneTable(ctx, "lab.work.third", twin, shallow))
	folder := must(f.admin.Get(ctx, catalog.Table(people))).Location
	lent := must(filepath.Glob(folder.String() + "/*.parquet"))
	must(f.admin.Append(ctx, people, batchOf(person{4, "x", "LATER"}), nil))
	f.want(bob, twin, nil, everyone...)
	f.want(bob, "lab.work.third", nil, everyone...)

	source := must(bob.Table(ctx, twin)).Scope().At(folder)
	for _, file := range must(filepath.Glob(folder.String() + "/*.parquet")) {
		if _, err := source.ReadFile(ctx, filepath.Base(file)); errors.Is(err, fs.ErrPermission) == slices.Contains(lent, file) {
			t.Errorf("reading %s gives %v", file, err)
		}
	}
	wantDenied(t, failure(source.ReadFile(ctx, "_delta_log/00000000000000000001.json")), "only reads the files")
	wantDenied(t, source.Delete(ctx, filepath.Base(lent[0])), "outside the folder")
	for _, err := range source.List(ctx, "", nil) {
		wantDenied(t, err, "only reads the files")
	}

	// Nothing that the clones do deletes a file of the source.
	must(must(bob.Table(ctx, twin)).Delete(ctx, "id = 1"))
	must(bob.Vacuum(ctx, twin, noRetention))
	if receipt := must(f.ann.Erase(ctx, "lab.work.third", "id = 2")); receipt.FilesOutside != 1 {
		t.Errorf("the receipt is %+v", receipt)
	}
	check(t, f.admin.SetRecoveryPeriod(ctx, catalog.Catalog("lab"), 0), f.admin.Drop(ctx, catalog.Catalog("lab"), &catalog.DropOptions{Cascade: true}))
	f.want(f.admin, people, &levee.ScanOptions{Version: new(int64(1))}, everyone...)
}

func TestAShallowCloneClosesWhenItsSourceGetsAPolicy(t *testing.T) {
	for name, protect := range map[string]func(*fixture){"mask": func(f *fixture) { f.mask(people) }, "tag": (*fixture).maskTagged} {
		t.Run(name, func(t *testing.T) {
			f, ctx := newFixture(t, nil), t.Context()
			bob := f.lab()
			must(f.admin.CloneTable(ctx, twin, people, shallow))
			must(f.admin.CloneTable(ctx, "lab.work.third", twin, shallow))
			handle := must(bob.Table(ctx, twin))
			protect(f)
			wantDenied(t, failure(handle.Snapshot(ctx)), "is a shallow clone")
			wantDenied(t, failure(f.read(bob, twin, nil)), "is a shallow clone")
			wantDenied(t, failure(f.read(bob, "lab.work.third", nil)), "is a shallow clone")
			f.want(f.admin, twin, nil, everyone...)
			wantDenied(t, failure(f.admin.CloneTable(ctx, "lab.work.fourth", twin, levee.CloneSpec{})), "a clone of it would shed")
			f.mask(twin) // its manager could undo that with another mask, which takes ssn as an argument
			wantDenied(t, failure(f.read(bob, twin, nil)), "is a shallow clone")
			check(t, f.admin.DropColumnMask(ctx, twin, "ssn"))

			must(f.admin.CloneTable(ctx, twin, people, levee.CloneSpec{Shallow: true, Replace: true}))
			f.want(bob, twin, nil, allStarred...)
		})
	}
}

func TestAShallowCloneFailsClearlyWithoutItsSource(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	bob := f.lab()
	f.mask(people)
	must(f.admin.CloneTable(ctx, twin, people, shallow))
	wantError(t, f.admin.Drop(ctx, catalog.Table(people), nil), catalog.ErrInUse, "the shallow clone "+twin)
	check(t, f.admin.Drop(ctx, catalog.Table(people), &catalog.DropOptions{Force: true}))
	wantError(t, failure(f.read(f.admin, twin, nil)), nil, "has been dropped")
	must(f.admin.Undrop(ctx, people, nil))
	f.want(bob, twin, nil, allStarred...)
	must(f.admin.Erase(ctx, people, "id = 2"))
	for _, reader := range []*levee.Session{f.admin, bob} {
		wantError(t, failure(f.read(reader, twin, nil)), nil, "VACUUM, ERASE or DROP of its source")
	}
}

func TestADeepCloneGoesOnWithItsSourcesLoads(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.lab()
	landing := filepath.Dir(f.write("landing/a.csv", "id,owner,ssn\n4,ann,x\n"))
	load := func(table string) int64 {
		return must(f.admin.CopyInto(ctx, table, levee.Source{Path: landing, Format: "csv", Options: header}, nil)).Rows
	}
	load(people)
	for _, table := range []string{twin, f.files + "/bare"} {
		must(f.admin.CloneTable(ctx, table, people, levee.CloneSpec{}))
		deep := load(table)
		must(f.admin.CloneTable(ctx, table, people, levee.CloneSpec{Replace: true, Shallow: table == twin}))
		if again := load(table); deep != 0 || (again == 1) != (table == twin) {
			t.Errorf("%s loads %d rows, and %d once replaced", table, deep, again)
		}
	}
}

func TestACloneOfAQuarantineTableHidesItsRows(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const rejected = "main.default.rejected"
	bob, bad := f.lab(), f.write("bad.csv", "id,owner,ssn\nx,ann,SECRET-4\n")
	must(f.admin.CopyInto(ctx, people, levee.Source{Path: bad, Format: "csv", Options: header, Quarantine: rejected}, nil))
	must(f.admin.CloneTable(ctx, twin, rejected, levee.CloneSpec{}))
	for reader, shown := range map[*levee.Session]bool{f.admin: true, bob: false} {
		rows, err := reader.Scan(ctx, twin, nil)
		if err != nil {
			t.Fatal(err)
		} else if rows.Next() != shown || rows.Err() != nil {
			t.Errorf("%s is shown rows: %v, %v", reader.Principal(), !shown, rows.Err())
		}
		rows.Release()
	}
	wantError(t, failure(f.admin.CloneTable(ctx, people, rejected, levee.CloneSpec{Replace: true})), catalog.ErrInvalid, "its own bad rows")
}
