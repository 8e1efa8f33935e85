package levee_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
)

const outer = "main.default.outer"

func (f *fixture) register(name, path, format string, options map[string]string) {
	f.Helper()
	check(f.T, failure(f.admin.CreateTable(f.Context(), name, catalog.TableDefinition{Location: path, Format: format, Options: options})))
}

func TestOneParquetFileIsReadOnlyAndOutlivesItsTable(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.create(outer, catalog.TableDefinition{Location: filepath.Join(f.files, "folder"), Format: "parquet"})
	must(f.ann.Append(ctx, outer, batchOf(everyone...), nil))
	file := must(filepath.Glob(f.files + "/folder/*.parquet"))[0]
	wantError(t, failure(f.admin.CreateTable(ctx, loaded, catalog.TableDefinition{Location: file, Format: "parquet"})), catalog.ErrInUse, "overlaps")
	check(t, f.admin.Drop(ctx, catalog.Table(outer), nil))

	f.register(loaded, file, "parquet", nil)
	f.want(f.ann, loaded, nil, everyone...)
	wantDenied(t, failure(f.ann.Append(ctx, loaded, batchOf(everyone...), nil)), "read-only")
	wantDenied(t, must(f.admin.Path(file, nil)).Delete(ctx, ""), "never changed")
	wantError(t, failure(f.admin.Undrop(ctx, outer, nil)), catalog.ErrInUse, "overlaps")
	check(t, os.Remove(file))
	wantError(t, failure(f.read(f.ann, loaded, nil)), nil, filepath.Base(file))
}

func TestKeyValueFoldersAreColumnsThatAPolicyHides(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.write("parts/owner=ann/a.csv", "id,ssn\n1,SECRET-1\n3,SECRET-3\n")
	f.write("parts/owner=HIDDEN/a.csv", "id,ssn\n2,SECRET-2\n")
	f.register(outer, f.files+"/parts", "csv", map[string]string{"header": "true", "inferSchema": "true"})
	f.create(loaded, catalog.TableDefinition{PartitionBy: []string{"owner"}})
	must(f.admin.Append(ctx, loaded, batchOf(everyone...), nil))
	f.want(f.ann, outer, nil, everyone...)
	wantError(t, failure(f.ann.Append(ctx, outer, batchOf(everyone[0]), nil)), errors.ErrUnsupported, "partitioned")

	for _, table := range []string{outer, loaded} {
		f.filter(table)
		f.want(f.ann, table, nil, everyone[0], everyone[2])
	}
	told := fmt.Sprint(failure(f.ann.Append(ctx, outer, batchOf(everyone[0]), nil)), must(f.ann.AuditLog(ctx, nil)).Items)
	if strings.Contains(told, "HIDDEN") {
		t.Errorf("the reader is told %s", told)
	}
}

func TestAnORCTableIsGovernedButNotRead(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	file := f.write("orc/a.orc", "ORC")
	def := catalog.TableDefinition{Location: filepath.Dir(file), Format: "orc"}
	wantError(t, failure(f.admin.CreateTable(ctx, outer, def)), errors.ErrUnsupported, "columns are stated")
	f.create(outer, def)
	wantError(t, failure(f.read(f.ann, outer, nil)), errors.ErrUnsupported, "cannot read ORC")
	wantError(t, failure(f.ann.Append(ctx, outer, batchOf(everyone...), nil)), errors.ErrUnsupported, "orc")
	must(must(f.ann.Path(file, nil)).ReadFile(ctx, ""))
	check(t, f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", catalog.Select))
	wantDenied(t, failure(must(f.ann.Path(file, nil)).ReadFile(ctx, "")), "SELECT")
}

func TestAnInsertDoesNotFinishAfterARevoke(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	f.create(outer, catalog.TableDefinition{Location: f.files + "/folder", Format: "csv"})
	rows := func(yield func(person, error) bool) {
		yield(everyone[0], f.admin.Revoke(ctx, catalog.Catalog("main"), "ann", catalog.Modify))
	}
	wantDenied(t, failure(levee.AppendRows(ctx, f.ann, outer, rows, nil)), "MODIFY")
	f.want(f.ann, outer, nil)
}

func TestANamedCredentialReachesOnlyWhatNothingElseGoverns(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	path := filepath.Join(t.TempDir(), "a.csv")
	check(t, os.WriteFile(path, []byte(peopleCSV), 0o666))
	f.create(loaded, catalog.TableDefinition{})
	load := func(path, credential string) error {
		return failure(f.ann.CopyInto(ctx, loaded, levee.Source{Path: path, Credential: credential, Options: header}, nil))
	}
	wantDenied(t, load(path, ""), "READ FILES")
	wantDenied(t, load(path, "disk"), "READ FILES")
	check(t, f.admin.Grant(ctx, catalog.Credential("disk"), "ann", catalog.ReadFiles),
		f.admin.Revoke(ctx, catalog.Location("files"), "ann", catalog.ReadFiles),
		load(path, "disk"))
	wantDenied(t, load(f.write("b.csv", peopleCSV), "disk"), "READ FILES")
	wantDenied(t, load(must(f.admin.Get(ctx, catalog.Table(people))).Location.String(), "disk"), "managed storage")
	f.want(f.ann, loaded, nil, everyone...)
}

func TestAnInsertKeepsNotNull(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	def := catalog.TableDefinition{Location: f.files + "/folder", Format: "csv", Schema: must(delta.ParseSchema(peopleColumns + ", age int not null"))}
	must(f.admin.CreateTable(ctx, outer, def))
	wantError(t, failure(f.ann.Append(ctx, outer, batchOf(everyone...), nil)), nil, "age")
	f.want(f.ann, outer, nil)
}

func TestRawTextDoesNotUndoAMask(t *testing.T) {
	const record = `{"id": "one", "owner": "ann", "ssn": "SECRET-1"}`
	for column, c := range map[string]struct {
		format, text string
		options      map[string]string
	}{
		"_corrupt_record": {"json", record, map[string]string{"mode": "PERMISSIVE"}},
		"bad":             {"json", record, map[string]string{"mode": "PERMISSIVE", "columnNameOfCorruptRecord": "bad"}},
		"rest":            {"csv", "id,owner,ssn,old\n1,ann,SECRET-1,SECRET-1\n", map[string]string{"header": "true", "RESCUEDDATACOLUMN": "Rest"}},
	} {
		t.Run(column, func(t *testing.T) {
			f, ctx := newFixture(t, nil), t.Context()
			columns := must(delta.ParseSchema(peopleColumns + ", " + column + " string"))
			must(f.admin.CreateTable(ctx, outer, catalog.TableDefinition{Location: f.write("a", c.text), Format: c.format, Options: c.options, Schema: columns}))
			probe := &levee.ScanOptions{Where: column + " LIKE '%SECRET-1%'"}
			type visible struct{ Owner string }
			count := func() (n int, err error) {
				for _, err = range levee.ScanRows[visible](ctx, f.ann, outer, probe) {
					n++
				}
				return n, err
			}
			if n := must(count()); n != 1 {
				t.Fatalf("%d rows hold the value", n)
			}
			f.mask(outer)
			if n := must(count()); n != 0 {
				t.Errorf("%d rows show the value", n)
			}
		})
	}
}
