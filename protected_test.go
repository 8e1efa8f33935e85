package levee_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
)

var hidden = regexp.MustCompile("SECRET|HIDDEN")

func wantDiscreet(t *testing.T, err error) {
	t.Helper()
	if err == nil {
		t.Error("no error")
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if hidden.MatchString(err.Error()) {
			t.Errorf("the error tells: %v", err)
		}
	}
}

func TestPoliciesComeBeforeThePredicate(t *testing.T) {
	f := newFixture(t, nil)
	f.create("main.default.csv", catalog.TableDefinition{Location: f.write("a.csv", peopleCSV), Format: "csv", Options: header})
	one, two, three := person{1, "ann", "***"}, person{2, "HIDDEN", "***"}, person{3, "ann", "***"}
	for _, table := range []string{people, "main.default.csv"} {
		where := func(text string, want ...person) {
			t.Helper()
			f.want(f.ann, table, &levee.ScanOptions{Where: text}, want...)
		}
		f.mask(table)
		f.want(f.admin, table, nil, everyone...)
		where("", one, two, three)
		where("id = 2", two)
		where("ssn = 'SECRET-1' OR ssn LIKE 'S%' OR ssn > 'A'")
		where("ssn = '***' AND id < 3", one, two)
		where("1 / (length(ssn) - 8) < 0", one, two, three)
		wantError(t, drain(f.ann.Scan(t.Context(), table, &levee.ScanOptions{Where: "cast(ssn AS int) = 1"})), nil, "***")
		wantError(t, drain(f.ann.Scan(t.Context(), table, &levee.ScanOptions{Where: "cast(owner AS int) = 1"})), nil, "ann")

		f.filter(table)
		f.want(f.admin, table, nil)
		where("", one, three)
		where("id = 2")
		where("1 / (id - 2) <> 0", one, three)
		where("owner = 'ann' OR cast(owner AS int) = 1", one, three)
		f.want(f.ann, table, &levee.ScanOptions{Limit: 2}, one, three)
		f.want(f.ann, table, &levee.ScanOptions{Limit: 1, Where: "id > 1"}, three)

		for _, columns := range [][]string{nil, {}, {"ssn"}, {"owner"}} {
			rows, count := must(f.ann.Scan(t.Context(), table, &levee.ScanOptions{Columns: columns})), int64(0)
			for rows.Next() {
				count += rows.RecordBatch().NumRows()
				for _, column := range rows.RecordBatch().Columns() {
					wantCleanBuffers(t, column.Data())
				}
			}
			if scan, reports := rows.(*delta.Scan); reports && scan.Report() != (delta.ScanReport{RowsReturned: 2}) || count != 2 || rows.Err() != nil {
				t.Errorf("%s %q: %d rows from a %T: %v", table, columns, count, rows, rows.Err())
			}
			rows.Release()
		}
	}
}

func wantCleanBuffers(t *testing.T, data arrow.ArrayData) {
	t.Helper()
	for _, buffer := range data.Buffers() {
		if buffer != nil && hidden.Match(buffer.Buf()[:cap(buffer.Buf())]) {
			t.Errorf("a buffer holds %q", buffer.Buf())
		}
	}
}

func TestAProtectedTableRefusesAllThatReachesItsStoredRows(t *testing.T) {
	for _, protect := range []func(*fixture, string){(*fixture).mask, (*fixture).filter} {
		f, ctx := newFixture(t, nil), t.Context()
		path := filepath.Join(f.files, "outer")
		f.create("main.default.outer", catalog.TableDefinition{Location: path})
		protect(f, people)
		protect(f, "main.default.outer")
		f.function("stars", "string", "string", "'***'") // which binds the owner too
		for _, op := range f.operations() {
			for _, s := range []*levee.Session{f.ann, f.admin} {
				if err := op.run(s, people); op.ofProtected {
					check(t, err)
				} else {
					wantDenied(t, err, "has a row filter or a column mask")
					if last := must(s.AuditLog(ctx, nil)).Items[0]; last.Allowed || last.Object.Name != people {
						t.Errorf("%s: the audit log ends with %+v", op.name, last)
					}
				}
				wantDenied(t, op.run(s, path), "has a row filter or a column mask")
			}
		}
		for c, err := range f.ann.History(ctx, people) {
			if err != nil || c.Operation == "" || c.Parameters != nil || c.Metrics != nil {
				t.Errorf("got %+v, %v", c, err)
			}
		}
	}
}

func TestErrorsQuoteNothingStored(t *testing.T) {
	var log bytes.Buffer
	f, ctx := newFixture(t, &levee.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}), t.Context()

	folder := filepath.Dir(f.write("csv/a.csv", peopleCSV+"SECRET-4,HIDDEN,x\n"))
	f.create("main.default.csv", catalog.TableDefinition{Location: folder, Format: "csv", Options: header})
	wantError(t, drain(f.ann.Scan(ctx, "main.default.csv", nil)), nil, "SECRET-4")
	f.filter("main.default.csv")
	err := drain(f.ann.Scan(ctx, "main.default.csv", nil))
	if wantDiscreet(t, err); errors.As(err, new(*external.RowError)) || strings.Contains(log.String(), "SECRET") || !strings.Contains(log.String(), "main.default.csv") {
		t.Errorf("got %v, and the log %s", err, &log)
	}

	// A file's name holds its partition's values.
	parts := f.create("main.default.parts", catalog.TableDefinition{Location: filepath.Join(f.files, "parts"), PartitionBy: []string{"ssn"}})
	must(f.admin.Append(ctx, parts.Name, batchOf(everyone...), nil))
	f.filter(parts.Name)
	check(t, os.RemoveAll(filepath.Join(f.files, "parts", "ssn=SECRET-1")))
	wantDiscreet(t, drain(f.ann.Scan(ctx, parts.Name, nil)))

	f.write("parts/_delta_log/00000000000000000002.json", `{"add":{"path":"ssn=SECRET-9/%zz","size":"HIDDEN"}}`)
	for _, op := range f.operations() {
		if op.name != "Columns" || failure(f.ann.Columns(ctx, parts.Name)) != nil {
			wantDiscreet(t, op.run(f.ann, parts.Name))
		}
	}
}

// Were files skipped, the predicates that meet the failure would spell the row out.
func TestAFailingFilterFailsWhateverThePredicate(t *testing.T) {
	f := newFixture(t, nil)
	function := f.function("brittle", "string", "boolean", "x = 'ann' OR cast(x AS int) > 0")
	check(t, f.admin.SetRowFilter(t.Context(), people, catalog.Policy{Function: function, Columns: []string{"owner"}}))
	for _, where := range []string{"id = 2", "id = 1", "id > 100"} {
		wantDiscreet(t, drain(f.ann.Scan(t.Context(), people, &levee.ScanOptions{Where: where})))
	}
}

func TestColumnsDoNotCountRowsByTheirIdentity(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const table = "main.default.numbered"
	must(f.admin.CreateTable(ctx, table, catalog.TableDefinition{Schema: must(delta.ParseSchema("id bigint GENERATED ALWAYS AS IDENTITY, owner string"))}))
	f.filter(table)
	before := must(f.ann.Columns(ctx, table))
	must(levee.AppendRows(ctx, f.admin, table, delta.RowsOf([]struct{ Owner string }{{"HIDDEN"}, {"ann"}}), nil))
	if after := must(f.ann.Columns(ctx, table)); !after.Equal(before) {
		t.Errorf("the columns went from %v to %v", before, after)
	}
}

func TestABrokenPolicyDoesNotQuoteItsFunction(t *testing.T) {
	f := newFixture(t, nil)
	f.mask(people)
	f.function("stars", "string", "string", "regexp_replace(x, if(current_user() = 'ann', 'SECRET(', '.'), '*')")
	wantDiscreet(t, drain(f.ann.Scan(t.Context(), people, nil)))
}

func TestOptimizeTestsNoGuessAtAHiddenValue(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	define := func(name string, partitionBy, clusterBy []string) string {
		spec := levee.TableSpec{TableDefinition: catalog.TableDefinition{PartitionBy: partitionBy, ClusterBy: clusterBy}, Rows: batchOf(everyone...)}
		must(f.admin.DefineTable(ctx, "main.default."+name, spec))
		return "main.default." + name
	}
	clustered, partitioned := define("c", nil, []string{"id"}), define("d", []string{"owner"}, nil)
	f.mask(clustered)
	f.mask(partitioned)
	check(t, failure(f.ann.Optimize(ctx, clustered, nil)), failure(f.ann.Optimize(ctx, partitioned, nil)))
	if again := must(f.ann.Optimize(ctx, partitioned, nil)); !again.Committed {
		t.Error("it tells that there was nothing to do")
	}
	f.filter(partitioned)
	wantDenied(t, failure(f.ann.Optimize(ctx, partitioned, nil)), "lacks MANAGE")
	must(f.admin.Optimize(ctx, partitioned, nil))
}
