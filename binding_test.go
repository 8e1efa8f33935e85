package levee_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

const shared = "main.default.shared"

// An engine changes a table's log behind the metastore's back.
type engine struct {
	*fixture
	*delta.Table
	path string
}

func directly(path string) *credentials.Scope {
	loc := must(storage.Parse(path))
	return credentials.Allow(storage.NewLocal(loc), loc)
}

// newShared makes an external table of one row, and masks its ssn.
func newShared(t *testing.T, mapping string) engine {
	f := newFixture(t, nil)
	path := filepath.Join(f.files, "shared")
	f.create(shared, catalog.TableDefinition{Location: path, Properties: map[string]string{"delta.columnMapping.mode": mapping}})
	must(f.admin.Append(t.Context(), shared, batchOf(everyone[0]), nil))
	f.mask(shared)
	return engine{f, must(delta.Open(t.Context(), directly(path), nil)), path}
}

func (e engine) rename(names ...string) {
	for pair := range slices.Chunk(names, 2) {
		must(e.RenameColumn(e.Context(), pair[0], pair[1]))
	}
}

func (e engine) add(column string) {
	must(e.AddColumns(e.Context(), must(delta.ParseSchema(column+" string")), nil))
}

func (e engine) drop(column string) { must(e.DropColumns(e.Context(), []string{column})) }

func (e engine) rewrite(opts *delta.ReplaceOptions) {
	must(e.Replace(e.Context(), must(delta.ParseSchema(peopleColumns)), batchOf(everyone[0]), opts))
}

// shown spells what a session gets of a table, or the error.
func (f *fixture) shown(s *levee.Session, table string) string {
	rows, err := s.Scan(f.Context(), table, nil)
	if err != nil {
		return err.Error()
	}
	defer rows.Release()
	var cells []string
	for rows.Next() {
		for i, column := range rows.RecordBatch().Columns() {
			cells = append(cells, rows.Schema().Field(i).Name+"="+column.ValueStr(0))
		}
	}
	check(f.T, rows.Err())
	return strings.Join(cells, " ")
}

func (f *fixture) wantShown(s *levee.Session, table, want string) {
	f.Helper()
	if got := f.shown(s, table); !strings.Contains(got, want) {
		f.Errorf("got %s, want %s", got, want)
	}
}

const closed = "the table is closed"

func TestAMaskStaysWithItsColumn(t *testing.T) {
	type moved struct {
		ID              int64
		Owner, SSN, Old string
	}
	rewriteMoved := func(e engine) {
		rows := must(delta.EncodeRows(delta.RowsOf([]moved{{1, "ann", "", "SECRET-1"}}), nil))
		must(e.Replace(e.Context(), rows.Schema(), rows, nil))
	}
	for name, c := range map[string]struct {
		mapping, want string
		change        func(engine)
	}{
		"renamed and added again": {"name", "owner=ann old=*** ssn=(null)", func(e engine) { e.rename("ssn", "old"); e.add("ssn") }},
		"swapped":                 {"name", "ssn=ann owner=***", func(e engine) { e.rename("ssn", "x", "owner", "ssn", "x", "owner") }},
		"dropped and added again": {"name", closed, func(e engine) { e.drop("ssn"); e.add("ssn") }},
		"another takes its name":  {"name", closed, func(e engine) { e.drop("ssn"); e.rename("owner", "ssn") }},
		"another is dropped":      {"name", "id=1 ssn=***", func(e engine) { e.drop("owner") }},
		"mapped later": {"none", "old=*** ssn=(null)", func(e engine) {
			must(e.SetProperties(e.Context(), map[string]string{"delta.columnMapping.mode": "name"}))
			e.rename("ssn", "old")
			e.add("ssn")
		}},
		"rewritten alike":         {"name", "owner=ann ssn=***", func(e engine) { e.rewrite(nil) }},
		"rewritten, then renamed": {"name", "owner=ann old=***", func(e engine) { e.rewrite(nil); e.rename("ssn", "old") }},
		"rewritten, then wider":   {"none", "ssn=*** note=(null)", func(e engine) { e.rewrite(nil); e.add("note") }},
		"rewritten otherwise":     {"none", closed, rewriteMoved},
		"mapped and rewritten":    {"name", closed, rewriteMoved},
		"made anew": {"none", closed, func(e engine) {
			check(e.T, os.RemoveAll(e.path))
			must(delta.Create(e.Context(), directly(e.path), must(delta.ParseSchema(peopleColumns+", old string")), nil))
		}},
		"sorted by it":      {"none", `it is sorted by "ssn"`, func(e engine) { must(e.Optimize(e.Context(), &delta.OptimizeOptions{ZOrderBy: []string{"ssn"}})) }},
		"partitioned by it": {"none", `it is partitioned by "ssn"`, func(e engine) { e.rewrite(&delta.ReplaceOptions{PartitionBy: []string{"ssn"}}) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newShared(t, c.mapping)
			c.change(e)
			for range 2 { // the first read stores what it has traced
				e.wantShown(e.ann, shared, c.want)
			}
		})
	}
}

func TestALayoutThatComesLaterLeavesTheTableToThoseWhoSeeAll(t *testing.T) {
	e := newShared(t, "none")
	e.rewrite(&delta.ReplaceOptions{ClusterBy: []string{"ssn"}})
	e.wantShown(e.admin, shared, "ssn=SECRET-1")
	wantDenied(t, failure(e.ann.Optimize(t.Context(), shared, nil)), `clustered by "ssn"`)
	must(e.admin.ReplaceTable(t.Context(), shared, levee.TableSpec{Rows: must(e.admin.Scan(t.Context(), shared, nil))}))
	e.wantShown(e.ann, shared, "ssn=***")
}

func TestTheArgumentsOfPoliciesStayWithTheirColumns(t *testing.T) {
	e, ctx := newShared(t, "name"), t.Context()
	e.filter(shared)
	e.rename("owner", "login", "ssn", "owner")
	e.wantShown(e.ann, shared, "id=1 login=ann owner=***")
	info := must(e.admin.Get(ctx, catalog.Table(shared))).Table
	if got := fmt.Sprint(info.RowFilter.Columns, slices.Collect(maps.Keys(info.Masks))); got != "[login] [owner]" {
		t.Errorf("the policies name %s", got)
	}

	// Each policy that has lost a column keeps the table closed until it is set again.
	e.drop("login")
	e.drop("owner")
	e.add("login")
	e.add("owner")
	e.wantShown(e.ann, shared, "SET ROW FILTER")
	check(t, e.admin.DropRowFilter(ctx, shared))
	e.wantShown(e.ann, shared, "SET MASK")
	check(t, e.admin.SetColumnMask(ctx, shared, "owner", catalog.Policy{Function: "main.default.stars"}))
	e.wantShown(e.ann, shared, "id=1 login=(null) owner=***")
}

func TestAReplacementKeepsItsPoliciesByName(t *testing.T) {
	type other struct{ SSN, Note string }
	for _, mapping := range []string{"none", "name"} {
		e := newShared(t, mapping)
		must(e.admin.ReplaceTable(t.Context(), shared, levee.TableSpec{Rows: must(delta.EncodeRows(delta.RowsOf([]other{{"SECRET", "x"}}), nil))}))
		e.add("later")
		if got := strings.ToLower(e.shown(e.ann, shared)); got != "ssn=*** note=x later=(null)" {
			t.Errorf("%s: got %s", mapping, got)
		}
	}
}
