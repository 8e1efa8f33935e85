package levee_test

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
)

const loaded = "main.default.loaded"

func typed() *copyinto.LoadOptions {
	return &copyinto.LoadOptions{Schema: must(delta.ParseSchema(peopleColumns))}
}

func TestCopyIntoCreatesATableOnlyIfItLoads(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	good := levee.Source{Path: f.write("good.csv", peopleCSV), Options: header}
	wantDenied(t, failure(f.ann.CopyInto(ctx, loaded, good, typed())), "CREATE TABLE")
	check(t, f.admin.Grant(ctx, catalog.Schema("main.default"), "ann", catalog.CreateTable),
		f.admin.Revoke(ctx, catalog.Location("files"), "ann", catalog.ReadFiles))
	wantDenied(t, failure(f.ann.CopyInto(ctx, loaded, good, typed())), "READ FILES")
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, good, nil)), "READ FILES")
	check(t, f.admin.Grant(ctx, catalog.Location("files"), "ann", catalog.ReadFiles))
	bad := levee.Source{Path: f.write("bad.csv", peopleCSV+"four,ann,x\n"), Options: header}
	wantError(t, failure(f.ann.CopyInto(ctx, loaded, bad, typed())), nil, "four")
	wantError(t, failure(f.ann.CopyInto(ctx, loaded, bad, typed())), nil, "copy into "+loaded+":")
	wantError(t, failure(f.ann.CopyInto(ctx, people, bad, nil)), nil, "copy into "+people+":")
	wantError(t, failure(f.ann.CopyInto(ctx, loaded, levee.Source{}, nil)), nil, "no Path")
	wantError(t, failure(f.admin.Get(ctx, catalog.Table(loaded))), catalog.ErrNotFound, "")

	// With no SELECT on the schema, she cannot tell a missing table from a hidden one.
	check(t, f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", catalog.Select, catalog.Modify))
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, good, nil)), "")
	if result := must(f.ann.CopyInto(ctx, loaded, good, typed())); !result.Created || result.Rows != 3 {
		t.Errorf("got %+v", result)
	}
	f.want(f.ann, loaded, nil, everyone...)
}

func TestRacingCreatorsLoadOnce(t *testing.T) {
	const racers = 4
	var atTheLine, done sync.WaitGroup
	var heard, rows atomic.Int64
	atTheLine.Add(racers)
	f := newFixture(t, &levee.Options{
		BeforeCommit: func(_ context.Context, c delta.CommitEvent) error {
			if c.Version == 0 { // so that each has a table of its own
				atTheLine.Done()
				atTheLine.Wait()
			}
			return nil
		},
		AfterCommit: func(context.Context, delta.CommitEvent) { heard.Add(1) },
	})
	heard.Store(0)
	source := levee.Source{Path: f.write("a.csv", peopleCSV), Options: header}
	for range racers {
		done.Go(func() {
			if result, err := f.admin.CopyInto(t.Context(), loaded, source, typed()); err != nil {
				t.Error(err)
			} else {
				rows.Add(result.Rows)
			}
		})
	}
	done.Wait()
	f.want(f.admin, loaded, nil, everyone...)
	folder := must(f.admin.Get(t.Context(), catalog.Table(loaded))).Location.String()
	if left := must(filepath.Glob(filepath.Dir(folder) + "/*/_delta_log")); rows.Load() != 3 || heard.Load() != 2 || len(left) != 2 {
		t.Errorf("%d rows, %d commits, and the logs %q", rows.Load(), heard.Load(), left)
	}
}

func TestALoadFromAParentPassesOverTables(t *testing.T) {
	f := newFixture(t, nil)
	f.write("open/a.csv", "id,owner,ssn\n9,ann,x\n")
	f.create("main.default.csv", catalog.TableDefinition{Location: filepath.Dir(f.write("closed/a.csv", peopleCSV)), Format: "csv", Options: header})
	f.mask("main.default.csv")
	f.create(loaded, catalog.TableDefinition{Location: filepath.Join(f.files, "loaded")})
	recursive := map[string]string{"header": "true", "recursiveFileLookup": "true"}
	must(f.ann.CopyInto(t.Context(), loaded, levee.Source{Path: f.files, Options: recursive}, nil))
	wantDenied(t, failure(f.ann.CopyInto(t.Context(), loaded, levee.Source{Path: f.files + "/closed/a.csv", Options: header}, nil)), "mask")
	f.want(f.ann, loaded, nil, person{9, "ann", "x"})
}

func TestATrialLoadMakesNoTable(t *testing.T) {
	f, opts := newFixture(t, nil), typed()
	opts.Validate = &copyinto.ValidateOptions{}
	result := must(f.admin.CopyInto(t.Context(), loaded, levee.Source{Path: f.write("a.csv", peopleCSV), Options: header}, opts))
	if result.Committed || result.Validation.Rows != 3 {
		t.Errorf("got %+v", result)
	}
	wantError(t, failure(f.admin.Get(t.Context(), catalog.Table(loaded))), catalog.ErrNotFound, "")
}

func TestBadRecordsTakeWriteFiles(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	bad := filepath.Join(f.files, "bad")
	source := levee.Source{
		Path:    f.write("in/a.csv", "id,owner,ssn\n9,ann,x\nten,ann,x\n"),
		Options: map[string]string{"header": "true", "mode": "DROPMALFORMED", "badRecordsPath": bad},
	}
	wantDenied(t, failure(f.ann.CopyInto(ctx, people, source, nil)), "WRITE FILES")
	check(t, f.admin.Grant(ctx, catalog.Location("files"), "ann", catalog.WriteFiles))
	if result := must(f.ann.CopyInto(ctx, people, source, nil)); result.RowsDropped != 1 || len(must(filepath.Glob(bad+"/*"))) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestCopyIntoAPathWithACredential(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx, table := t.Context(), t.TempDir()+"/table"
	from := levee.Source{Path: f.write("in.csv", peopleCSV), Options: header, TableCredential: "disk"}
	wantDenied(t, failure(f.ann.CopyInto(ctx, table, from, nil)), "storage credential disk")
	check(t, f.admin.Grant(ctx, catalog.Credential("disk"), "ann", catalog.ReadFiles, catalog.WriteFiles))
	wantError(t, failure(f.ann.CopyInto(ctx, people, from, nil)), catalog.ErrInvalid, "takes no credential")
	if rows := must(f.ann.CopyInto(ctx, table, from, nil)).Rows; rows != 3 {
		t.Errorf("got %d rows", rows)
	}
	f.wantLinks(table, "id", "in.csv.id>table.id")
}
