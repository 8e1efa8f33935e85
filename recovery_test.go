package levee_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const newTable = "main.default.new"

// crashAt runs work in a second process of the fixture's, which loses its metastore after
// so many audited steps, and so can clear nothing up. It reports whether that happened.
func (f *fixture) crashAt(step int64, work func(*levee.Session) error) bool {
	var lake *levee.Lake
	var steps atomic.Int64
	lake = must(levee.Open(f.Context(), filepath.Join(filepath.Dir(f.files), "metastore"), &levee.Options{Audit: func(context.Context, catalog.AuditEvent) {
		if steps.Add(1) == step {
			_ = lake.Close()
		}
	}}))
	err := work(lake.As(catalog.Admin))
	if check(f.T, lake.Close()); steps.Load() < step {
		check(f.T, err)
	}
	return steps.Load() >= step
}

func TestARerunFinishesACrashedCreation(t *testing.T) {
	for name, def := range map[string]catalog.TableDefinition{
		"managed":     {},
		"by path":     {},
		"delta":       {Location: "x", PartitionBy: []string{"Owner"}},
		"append-only": {Location: "x", Properties: map[string]string{"delta.appendOnly": "true"}},
		"parquet":     {Location: "x", Format: "parquet"},
		"csv":         {Location: "x", Format: "csv", Options: header},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			for step, crashed := int64(1), true; crashed; step++ {
				table, def := fmt.Sprint(newTable, step), def
				folder := filepath.Join(f.files, fmt.Sprint(step))
				if def.IfNotExists = true; name == "by path" {
					table = folder
				} else if def.Location != "" {
					def.Location = folder
				}
				define := func(s *levee.Session, rows ...person) (*delta.WriteResult, error) {
					return s.DefineTable(t.Context(), table, levee.TableSpec{TableDefinition: def, Rows: batchOf(rows...)})
				}
				for range 2 { // the first rerun crashes too
					crashed = f.crashAt(step, func(s *levee.Session) error { return failure(define(s, everyone...)) }) && crashed
				}
				if must(define(f.admin, everyone[1:]...)).Committed {
					f.want(f.admin, table, nil, everyone[1:]...)
				} else {
					f.want(f.admin, table, nil, everyone...)
				}
			}
		})
	}
}

// crashBeforeName leaves a table's rows at its location, and the table without its name.
func (f *fixture) crashBeforeName(def catalog.TableDefinition, landed string) {
	for step := int64(1); ; step++ {
		f.crashAt(step, func(s *levee.Session) error {
			return failure(s.DefineTable(f.Context(), newTable, levee.TableSpec{TableDefinition: def, Rows: batchOf(everyone...)}))
		})
		if len(must(filepath.Glob(filepath.Join(def.Location, landed)))) > 0 {
			wantError(f.T, failure(f.admin.Get(f.Context(), catalog.Table(newTable))), catalog.ErrNotFound, "")
			return
		}
	}
}

func TestARerunTakesOnlyItsOwnFiles(t *testing.T) {
	rerun := func(f *fixture, def catalog.TableDefinition) error {
		return failure(f.admin.ReplaceTable(f.Context(), newTable, levee.TableSpec{TableDefinition: def, Rows: batchOf(everyone[0])}))
	}
	t.Run("a commit by another writer", func(t *testing.T) {
		f := newFixture(t, nil)
		def := catalog.TableDefinition{Location: filepath.Join(f.files, "x")}
		f.crashBeforeName(def, "_delta_log/*.json")
		wantDenied(t, failure(f.read(f.ann, def.Location, nil)), "")
		table := must(delta.Open(t.Context(), credentials.Local(def.Location), nil))
		must(table.Append(t.Context(), batchOf(everyone...), nil))
		wantError(t, rerun(f, def), delta.ErrTableExists, "")
	})
	t.Run("a finished table", func(t *testing.T) {
		f := newFixture(t, nil)
		def := catalog.TableDefinition{Location: filepath.Join(f.files, "x")}
		f.crashBeforeName(def, "_delta_log/*.json")
		check(t, rerun(f, def), f.admin.Drop(t.Context(), catalog.Table(newTable), nil))
		wantError(t, rerun(f, def), delta.ErrTableExists, "")
		must(f.admin.Undrop(t.Context(), newTable, nil))
		f.want(f.admin, newTable, nil, everyone[0])
	})
	t.Run("another file", func(t *testing.T) {
		f := newFixture(t, nil)
		def := catalog.TableDefinition{Location: filepath.Join(f.files, "x"), Format: "csv", Options: header}
		f.crashBeforeName(def, "*.csv")
		theirs := f.write("x/part-1.csv", peopleCSV)
		wantError(t, failure(f.admin.DefineTable(t.Context(), newTable, levee.TableSpec{TableDefinition: def, Rows: batchOf(everyone...)})), catalog.ErrInvalid, "empty folder")
		must(os.Stat(theirs))
	})
}

func TestARerunFinishesACrashedFirstLoad(t *testing.T) {
	f := newFixture(t, nil)
	source := levee.Source{Path: f.write("people.csv", peopleCSV), Options: map[string]string{"header": "true", "inferSchema": "true"}}
	for step, crashed := int64(1), true; crashed; step++ {
		crashed = false
		for _, table := range []string{fmt.Sprint(newTable, step), filepath.Join(f.files, fmt.Sprint(step))} {
			load := func(s *levee.Session) error { return failure(s.CopyInto(t.Context(), table, source, nil)) }
			crashed = f.crashAt(step, load) || crashed
			check(t, load(f.admin))
			f.want(f.admin, table, nil, everyone...)
		}
	}
}

func TestRacingReplacementsOfANewNameAllSucceed(t *testing.T) {
	f := newFixture(t, nil)
	for table, location := range map[string]string{newTable: "", newTable + "2": filepath.Join(f.files, "x"), filepath.Join(f.files, "y"): ""} {
		var racers sync.WaitGroup
		errs := make([]error, 5)
		for i := range errs {
			racers.Go(func() {
				rows := batchOf(person{ID: int64(i)}, person{ID: int64(i)})
				_, errs[i] = f.admin.ReplaceTable(t.Context(), table, levee.TableSpec{TableDefinition: catalog.TableDefinition{Location: location}, Rows: rows})
			})
		}
		racers.Wait()
		check(t, errs...)
		if rows := must(f.read(f.admin, table, nil)); len(rows) != 2 || rows[0] != rows[1] {
			t.Errorf("%s has %v", table, rows)
		}
		if latest := must(f.admin.Detail(t.Context(), table)).Version; latest < int64(len(errs)-1) {
			t.Errorf("%s is at version %d, so a racer made none", table, latest)
		}
	}
}

func TestAReplacementFitsStructsToItsColumns(t *testing.T) {
	f := newFixture(t, nil)
	def := catalog.TableDefinition{Schema: must(delta.ParseSchema("i_d bigint, owner string, s_s_n string"))}
	must(f.admin.ReplaceTable(t.Context(), people, levee.TableSpec{TableDefinition: def, Rows: batchOf(everyone[0])}))
	f.want(f.admin, people, nil, everyone[0])
}

func TestTheAuditLogQuotesNoFirstRows(t *testing.T) {
	f := newFixture(t, nil)
	spec := levee.TableSpec{TableDefinition: catalog.TableDefinition{Constraints: map[string]string{"c": "ssn = ''"}}, Rows: batchOf(everyone...)}
	wantError(t, failure(f.admin.DefineTable(t.Context(), newTable, spec)), delta.ErrConstraint, "SECRET")
	def := catalog.FunctionDefinition{Returns: "int", Body: "CAST('SECRET' AS int) + SECRET"}
	wantError(t, failure(f.admin.CreateFunction(t.Context(), "main.default.f", def, nil)), catalog.ErrInvalid, "SECRET")
	events := must(f.admin.AuditLog(t.Context(), nil)).Items
	if slices.ContainsFunc(events, func(e catalog.AuditEvent) bool { return strings.Contains(fmt.Sprint(e), "SECRET") }) {
		t.Errorf("the audit log has %v", events)
	}
}
