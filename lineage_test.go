package levee_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

const staff = "main.default.staff"

var (
	mapped    = map[string]string{"delta.columnMapping.mode": "name"}
	intoStaff = levee.Flow{Target: staff, Columns: map[string][]levee.SourceColumn{"ssn": {{Table: people, Column: "SSN"}}}}
)

// wantLinks compares a node's links, spelled as "source>target" with the last parts of their names.
func (f *fixture) wantLinks(table, column string, want ...string) {
	f.Helper()
	spell := func(n catalog.LineageNode) string {
		name := n.Name[strings.LastIndex(n.Name, ".")+1:]
		if n.Kind == catalog.LineagePath {
			name = n.Location.Base()
		}
		return strings.TrimSuffix(name+"."+n.Column, ".")
	}
	found := must(f.admin.Lineage(f.Context(), table, column))
	var got []string
	for _, link := range slices.Concat(found.Upstreams, found.Downstreams) {
		got = append(got, spell(link.Source)+">"+spell(link.Target))
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s %s has the links %q, want %q", table, column, got, want)
	}
}

func TestALoadRecordsItsPathAndColumns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	for name, c := range map[string]struct {
		text, format string
		options      map[string]string
		load         copyinto.Options
		want         map[string][]string
	}{
		"byname":   {text: "SSN,id\nx,1\n", options: header, want: map[string][]string{"id": {"id"}, "ssn": {"SSN"}}},
		"bare":     {text: "1,a,x\n", want: map[string][]string{"id": {"_c0"}, "owner": {"_c1"}, "ssn": {"_c2"}}},
		"listed":   {text: "x,1\n", load: copyinto.Options{Columns: []string{"ssn", "id"}}, want: map[string][]string{"id": {"_c1"}, "ssn": {"_c0"}}},
		"enforced": {text: "a,b,c\n1,a,x\n", options: map[string]string{"header": "true", "enforceSchema": "true"}, want: map[string][]string{"id": {"a"}, "owner": {"b"}, "ssn": {"c"}}},
		"json":     {text: `{"owner": "a"}`, format: "json", want: map[string][]string{"owner": {"owner"}}},
		"selected": {
			text: "a,b,n\nx,y,1\n", options: header, load: copyinto.Options{Select: "n AS id, a || b AS ssn, _metadata.file_name AS owner"},
			want: map[string][]string{"id": {"n"}, "ssn": {"a", "b"}},
		},
	} {
		table := f.create("main.default."+name, catalog.TableDefinition{}).Name
		must(f.ann.CopyInto(t.Context(), table, levee.Source{Path: f.write(name+"_in", c.text), Format: c.format, Options: c.options}, &copyinto.LoadOptions{Options: c.load}))
		f.wantLinks(table, "", name+"_in>"+name)
		for _, column := range []string{"id", "owner", "ssn"} {
			var want []string
			for _, from := range c.want[column] {
				want = append(want, fmt.Sprintf("%s_in.%s>%[1]s.%[3]s", name, from, column))
			}
			f.wantLinks(table, column, want...)
		}
	}
}

func TestOnlyALoadThatCommitsIsRecorded(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx, good := t.Context(), levee.Source{Path: f.write("good", peopleCSV), Options: header}
	wantError(t, failure(f.ann.CopyInto(ctx, people, levee.Source{Path: f.write("bad", peopleCSV+"x,y,z\n"), Options: header}, nil)), nil, "bad")
	must(f.ann.CopyInto(ctx, people, good, &copyinto.LoadOptions{Options: copyinto.Options{Validate: &copyinto.ValidateOptions{}}}))
	f.wantLinks(people, "")

	must(f.admin.CopyInto(ctx, staff, good, nil))
	must(f.ann.CopyInto(ctx, staff, good, nil)) // finds nothing new
	f.wantLinks(good.Path, "ssn", "good.ssn>staff.ssn")
	if runs := must(f.ann.Lineage(ctx, staff, "")).Upstreams[0].Runs; len(runs) != 1 || runs[0].Principal != "admin" {
		t.Errorf("got %+v", runs)
	}
}

func TestAJobRecordsItsFlowsAsItCommits(t *testing.T) {
	t.Parallel()
	vetoed := false
	f := newFixture(t, &levee.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if vetoed {
			return errors.New("vetoed")
		}
		return nil
	}})
	ctx := t.Context()
	f.create(staff, catalog.TableDefinition{})
	f.create("main.default.other", catalog.TableDefinition{})
	check(t, f.admin.Grant(ctx, catalog.Location("files"), "ann", catalog.WriteFiles))
	f.create("main.default.export", catalog.TableDefinition{Location: filepath.Join(f.files, "export"), Format: "csv"})
	job := must(f.ann.Job(ctx, "nightly", intoStaff, levee.Flow{
		Target: "main.default.export", Sources: []string{staff},
		Columns: map[string][]levee.SourceColumn{"id": {{Table: f.write("ids.txt", "1\n"), Column: "n"}}},
	}))
	vetoed = true
	wantError(t, failure(job.Append(ctx, staff, batchOf(everyone...), nil)), nil, "vetoed")
	vetoed = false
	must(f.ann.Append(ctx, staff, batchOf(everyone...), nil))
	must(job.Delete(ctx, staff, "id = 1"))
	f.wantLinks(staff, "")

	must(must(job.Table(ctx, staff)).Append(ctx, batchOf(everyone...), nil))
	must(job.Append(ctx, "main.default.export", batchOf(everyone...), nil))
	must(job.Append(ctx, "main.default.other", batchOf(everyone...), nil))
	check(t, drain(job.Scan(ctx, staff, &levee.ScanOptions{Columns: []string{"id"}})))
	f.wantLinks(staff, "", "people>staff", "staff>export", "staff>")
	f.wantLinks(staff, "ssn", "people.ssn>staff.ssn")
	f.wantLinks(staff, "id", "staff.id>")
	f.wantLinks("main.default.export", "id", "ids.txt.n>export.id")
	f.wantLinks("main.default.other", "", ">other")
	found := must(f.admin.Lineage(ctx, staff, ""))
	if wrote, read := found.Upstreams[0].Runs[0], found.Downstreams[1].Runs[0]; wrote.Job != "nightly" || wrote.Principal != "ann" || wrote.ID != read.ID {
		t.Errorf("the job wrote as %+v and read as %+v", wrote, read)
	}
}

func TestAJobRecordsTheFlowIntoATableThatItCreates(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx := t.Context()
	for _, c := range []struct {
		table, name string
		def         catalog.TableDefinition
	}{
		{"Main.Default.Staff", "staff", catalog.TableDefinition{}},
		{"main.default.export", "export", catalog.TableDefinition{Location: filepath.Join(f.files, "export"), Format: "parquet"}},
		{filepath.Join(f.files, "loose"), "loose", catalog.TableDefinition{}},
	} {
		define := func(column string) error {
			flow := levee.Flow{Target: c.table, Columns: map[string][]levee.SourceColumn{column: {{Table: people, Column: "ssn"}}}}
			return failure(must(f.admin.Job(ctx, "first", flow)).DefineTable(ctx, c.table, levee.TableSpec{TableDefinition: c.def, Rows: batchOf(everyone...)}))
		}
		wantError(t, define("snn"), nil, `declares lineage for a column "snn"`)
		check(t, define("ssn"))
		f.wantLinks(c.table, "", "people>"+c.name)
		if links := must(f.admin.Lineage(ctx, c.table, "ssn")).Upstreams; len(links) != 1 || links[0].Source.Column != "ssn" || links[0].Runs[0].Job != "first" {
			t.Errorf("the column of %s comes from %+v", c.table, links)
		}
	}
	wantError(t, failure(f.ann.Job(ctx, "j", levee.Flow{Target: "main.default.new"})), catalog.ErrNotFound, "main.default.new")
}

func TestAJobDeclaresOnlyWhatItMayDo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx, guest := t.Context(), f.user("guest")
	f.create(staff, catalog.TableDefinition{})
	check(t, f.admin.Grant(ctx, catalog.Table(staff), "guest", catalog.Select))
	wantDenied(t, failure(guest.Job(ctx, "j", levee.Flow{Target: staff})), "lacks MODIFY")
	wantDenied(t, failure(f.ann.Job(ctx, "j", levee.Flow{Target: filepath.Join(f.files, "t")})), "WRITE FILES")
	check(t, f.admin.Grant(ctx, catalog.Table(staff), "guest", catalog.Modify))
	for _, source := range []string{people, "main.default.nothing"} {
		wantDenied(t, failure(guest.Job(ctx, "j", levee.Flow{Target: staff, Sources: []string{source}})), source+", or that does not exist")
	}
	wantDenied(t, failure(guest.Job(ctx, "j", levee.Flow{Target: staff, Sources: []string{f.files}})), "READ FILES")

	wantError(t, failure(f.ann.Job(ctx, "two\nlines")), nil, "name of a job")
	wantError(t, failure(f.ann.Job(ctx, "j", intoStaff, intoStaff)), nil, "same target")
	flow := levee.Flow{Target: staff, Columns: map[string][]levee.SourceColumn{"snn": {{Table: people, Column: "snn"}}}}
	wantError(t, failure(f.ann.Job(ctx, "j", flow)), nil, `people has no column "snn"`)
	flow.Columns["snn"][0].Column = "ssn"
	wantError(t, failure(must(f.ann.Job(ctx, "j", flow)).Append(ctx, staff, batchOf(everyone...), nil)), nil, `a column "snn", which main.default.staff lacks`)
	f.want(f.ann, staff, nil)
}

func TestLineageFollowsColumns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx, folder := t.Context(), filepath.Join(f.files, "staff")
	f.create(staff, catalog.TableDefinition{Location: folder})
	must(must(f.ann.Job(ctx, "j", intoStaff)).Append(ctx, staff, batchOf(everyone...), nil))
	table := must(f.admin.Table(ctx, staff))
	must(table.SetProperties(ctx, mapped))
	renamed := must(table.RenameColumn(ctx, "ssn", "code")).Version
	must(table.RenameColumn(ctx, "owner", "ssn"))
	check(t, drain(f.ann.Scan(ctx, staff, &levee.ScanOptions{Version: new(renamed - 1), Columns: []string{"ssn"}})))
	f.wantLinks(people, "ssn", "people.ssn>staff.code")
	f.wantLinks(staff, "code", "people.ssn>staff.code", "staff.code>")
	f.wantLinks(staff, "ssn")

	must(table.Replace(ctx, must(delta.ParseSchema("id bigint, code string")), nil, nil))
	f.wantLinks(people, "ssn", "people.ssn>staff.code")

	otherEngine := must(delta.Open(ctx, credentials.Local(folder), nil))
	must(otherEngine.RenameColumn(ctx, "code", "key"))
	f.wantLinks(folder, "", "people>staff", "staff>")
	f.wantLinks(staff, "key", "people.ssn>staff.key", "staff.key>")
	must(otherEngine.DropColumns(ctx, []string{"key"}))
	must(table.AddColumns(ctx, must(delta.ParseSchema("key string")), nil))
	f.wantLinks(staff, "key")
	f.wantLinks(people, "ssn")
	wantError(t, failure(f.ann.Lineage(ctx, staff, "code")), catalog.ErrNotFound, `the column "code"`)
}

func flowOf(to string, from *session.Relation, column string) session.Flow {
	return session.Flow{Columns: map[string][]session.Column{to: {{Relation: from, Name: column}}}}
}

func TestAViewHasTheLineageOfItsDefinition(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	ctx := t.Context()
	define := func(table, column string) {
		st := begin(f.admin, "CREATE VIEW")
		f.view(innerView, "admin", table)
		st.Defined(ctx, innerView, "SELECT id FROM "+table, flowOf("id", must(open(ctx, st, table)), column))
	}
	read := func(table string) (finish func()) {
		st := begin(f.ann, "SELECT")
		must(open(ctx, st, innerView, table))
		flow := flowOf("n", must(open(ctx, st, innerView)), "id")
		return func() { st.Read(ctx, flow) }
	}
	f.create(staff, catalog.TableDefinition{})
	define(people, "id")
	f.wantLinks(innerView, "id", "people.id>inner.id")
	late := read(people)
	define(staff, "owner")
	late()
	f.wantLinks(people, "")
	f.wantLinks(innerView, "id", "staff.owner>inner.id", "inner.id>")

	check(t, f.admin.Drop(ctx, catalog.Table(staff), nil))
	f.create(staff, catalog.TableDefinition{})
	read(staff)()
	f.wantLinks(staff, "owner", "staff.owner>inner.id")
	f.wantLinks(innerView, "", "staff>inner", "inner>")
}

func TestOpenLineageEvents(t *testing.T) {
	t.Parallel()
	var events []any
	f := newFixture(t, &levee.Options{OpenLineage: func(_ context.Context, text []byte) {
		var event any
		check(t, json.Unmarshal(text, &event))
		events = append(events, event)
	}})
	ctx, st := t.Context(), begin(f.ann, "INSERT INTO people SELECT 'SECRET' -- SECRET")
	path := f.write("new staff.csv", peopleCSV)
	st.Wrote(ctx, people, flowOf("ssn", must(st.Open(ctx, session.Ref{Table: path, Format: "csv", Options: header}, nil)), "owner"))
	if len(events) != 2 {
		t.Fatalf("got %v", events)
	}
	at := func(event any, path string) any {
		for key := range strings.SplitSeq(path, "/") {
			if list, ok := event.([]any); ok {
				event = list[0]
			}
			event = event.(map[string]any)[key]
		}
		return event
	}
	path = filepath.ToSlash(must(filepath.EvalSymlinks(path)))
	namespace := "levee://" + must(f.admin.Get(ctx, catalog.TheMetastore())).ID
	for i, event := range events {
		for key, want := range map[string]any{
			"eventType": []string{"START", "COMPLETE"}[i], "run/runId": cmp.Or(at(events[0], "run/runId"), "an id"),
			"schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
			"run/facets/externalQuery/externalQueryId": must(f.ann.Lineage(ctx, people, "")).Upstreams[0].Runs[0].ID,
			"job/name": "write " + people, "job/facets/sql/query": "INSERT INTO people SELECT ?",
			"inputs/namespace": "file", "inputs/name": path, "outputs/namespace": namespace, "outputs/name": people,
			"outputs/facets/version/datasetVersion":               "1",
			"outputs/facets/columnLineage/fields/ssn/inputFields": []any{map[string]any{"namespace": "file", "name": path, "field": "owner"}},
		} {
			if got := at(event, key); !reflect.DeepEqual(got, want) {
				t.Errorf("%s is %v, want %v", key, got, want)
			}
		}
	}
}
