package levee_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

const duplicate = "main.default.duplicate"

func (f *fixture) wantTagged(table string, want ...string) {
	f.Helper()
	if got := slices.Sorted(maps.Keys(must(f.admin.Get(f.Context(), catalog.Table(table))).Table.ColumnTags)); !slices.Equal(got, want) {
		f.Errorf("%s has tags on %v, want %v", table, got, want)
	}
}

func (f *fixture) scanOf(s *levee.Session, table string) array.RecordReader {
	rows := must(s.Scan(f.Context(), table, nil))
	f.Cleanup(rows.Release)
	return rows
}

func TestACopyOfAScanIsMaskedAsItsSourceIs(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	opened := must(f.admin.Table(ctx, people)) // before it has tags
	f.maskPII(people)
	insertAll := []delta.MergeClause{delta.WhenNotMatched().InsertAll()}
	appendTo := func(def catalog.TableDefinition) func(string, array.RecordReader) error {
		return func(table string, rows array.RecordReader) error {
			f.create(table, def)
			return failure(f.admin.Append(ctx, table, rows, nil))
		}
	}
	for name, write := range map[string]func(table string, rows array.RecordReader) error{
		"appended": appendTo(catalog.TableDefinition{}),
		"folder":   appendTo(catalog.TableDefinition{Format: "parquet", Location: f.files + "/folder"}),
		"defined": func(table string, rows array.RecordReader) error {
			return failure(f.admin.DefineTable(ctx, table, levee.TableSpec{Rows: rows}))
		},
		"replaced": func(table string, rows array.RecordReader) error {
			must(f.admin.CreateTable(ctx, table, catalog.TableDefinition{Schema: must(delta.ParseSchema("other int"))}))
			return failure(f.admin.ReplaceTable(ctx, table, levee.TableSpec{Rows: rows}))
		},
		"overwritten": func(table string, rows array.RecordReader) error {
			return failure(f.admin.Overwrite(ctx, f.create(table, catalog.TableDefinition{}).Name, rows, nil))
		},
		"merged": func(table string, rows array.RecordReader) error {
			return failure(f.admin.Merge(ctx, f.create(table, catalog.TableDefinition{}).Name, rows, "target.id = source.id", insertAll, nil))
		},
		"applied": func(table string, rows array.RecordReader) error {
			handle := must(f.admin.Table(ctx, f.create(table, catalog.TableDefinition{}).Name))
			return failure(handle.ApplyChanges(ctx, rows, delta.ApplyOptions{Keys: []string{"id"}, SequenceBy: []string{"owner"}}))
		},
		"evolved": func(table string, rows array.RecordReader) error {
			must(f.admin.CreateTable(ctx, table, catalog.TableDefinition{Schema: must(delta.ParseSchema("id bigint"))}))
			return failure(f.admin.Append(ctx, table, rows, &delta.WriteOptions{MergeSchema: true}))
		},
		"by_path": func(table string, rows array.RecordReader) error {
			return failure(f.admin.Append(ctx, f.create(table, catalog.TableDefinition{Location: f.files + "/by_path"}).Location.String(), rows, nil))
		},
		"of_a_handle": func(table string, _ array.RecordReader) error {
			rows := must(must(opened.Snapshot(ctx)).Scan(ctx, nil))
			defer rows.Release()
			return appendTo(catalog.TableDefinition{})(table, rows)
		},
		"of_changes": func(table string, _ array.RecordReader) error {
			rows := must(opened.Changes(ctx, 0, -1, &levee.ScanOptions{Columns: []string{"id", "owner", "ssn"}}))
			defer rows.Release()
			return appendTo(catalog.TableDefinition{})(table, rows)
		},
	} {
		table := "main.default." + name
		if err := write(table, f.scanOf(f.admin, people)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		f.wantTagged(table, "ssn")
		f.want(f.ann, table, nil, starred...)
		f.want(f.admin, table, nil, everyone...)
	}
	must(f.admin.DefineTable(ctx, duplicate, levee.TableSpec{Rows: f.scanOf(f.admin, "main.default.folder")}))
	f.wantTagged(duplicate, "ssn")

	// A path that is no table has nowhere to keep a tag.
	must(f.admin.DefineTable(ctx, f.files+"/export", levee.TableSpec{Rows: f.scanOf(f.admin, people)}))
	f.want(f.ann, f.files+"/export", nil, everyone...)
}

func TestAssignmentsInGoPassTagsOn(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	opened := must(f.admin.Table(ctx, people))
	f.maskPII(people)
	f.create(duplicate, catalog.TableDefinition{})
	clause := delta.WhenNotMatched().And("source.ssn <> ''").Insert(delta.Set("id", "source.id"), delta.Set("owner", "lower(source.ssn)"))
	must(f.admin.Merge(ctx, duplicate, f.scanOf(f.admin, people), "target.ssn = source.ssn", []delta.MergeClause{clause}, nil))
	f.wantTagged(duplicate, "owner")
	must(f.admin.Merge(ctx, duplicate, batchOf(everyone...), "target.id = source.id", []delta.MergeClause{delta.WhenMatched().Update(delta.Set("ssn", "target.owner"))}, nil))
	f.wantTagged(duplicate, "owner", "ssn")

	must(opened.Update(ctx, []delta.Assignment{delta.Set("owner", "ssn")}, "id < 0"))
	must(opened.Update(ctx, []delta.Assignment{delta.Set("id", "id + 1")}, "ssn <> ''"))
	f.wantTagged(people, "ssn")
	must(opened.Update(ctx, []delta.Assignment{delta.Set("owner", "ssn")}, "true"))
	f.wantTagged(people, "owner", "ssn")
}

func TestOnlyAMaskThatHidesEveryValueKeepsATagBack(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	check(t, f.admin.SetColumnTags(ctx, people, "ssn", pii), f.admin.Grant(ctx, mainCatalog, "ann", catalog.CreateTable))
	for i, c := range []struct {
		mask string
		raw  bool
	}{
		{"'***'", false},
		{"sha2(x, 256)", false},
		{"concat('***', right(x, 2))", false},
		{"CASE WHEN x IS NULL THEN NULL WHEN x LIKE 'S%' THEN left(x, 1) ELSE '*' END", false},
		{"if(is_account_group_member('admins'), x, '***')", false},
		{"if(current_user() = 'ann', x, '***')", true},
		{"if(x LIKE '%1', x, '***')", true},
		{"if(x LIKE '%1', upper(x), '***')", true},
		{"if(current_date() > date'2000-01-01', '***', x)", true},
		{"nullif(x, 'SECRET-1')", true},
		{"left(x, if(x LIKE '%1', 99, 0))", true},
		{"regexp_replace(x, '1', '*')", true},
		{"if(EXISTS (SELECT 1 FROM main.default.listed WHERE owner = current_user()), x, '***')", true},
	} {
		if i == 0 {
			must(f.admin.DefineTable(ctx, "main.default.listed", levee.TableSpec{Rows: batchOf(everyone...)}))
		}
		f.maskWhere("hide", "hasTag('pii')", f.function(fmt.Sprint("mask", i), "string", "string", c.mask))
		table := fmt.Sprint(duplicate, i)
		must(f.ann.DefineTable(ctx, table, levee.TableSpec{Rows: f.scanOf(f.ann, people)}))
		if tags := must(f.admin.Get(ctx, catalog.Table(table))).Table.ColumnTags; (tags != nil) != c.raw {
			t.Errorf("a copy through %s has the tags %v", c.mask, tags)
		}
	}
}

func TestADeclaredFlowPassesTagsOn(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const view, byName, ofView, masked = "main.default.v", "main.default.by_name", "main.default.of_view", "main.default.masked"
	must(f.admin.CreateView(ctx, view, catalog.ViewDefinition{SQL: "SELECT ssn AS s FROM main.default.people", Columns: []catalog.Column{{Name: "s", Type: "string"}}}, nil))
	f.create(duplicate, catalog.TableDefinition{})
	f.create(masked, catalog.TableDefinition{})
	job := must(f.admin.Job(ctx, "copy",
		levee.Flow{Target: duplicate, Columns: map[string][]levee.SourceColumn{"owner": {{Table: people, Column: "ssn"}}, "ssn": {{Table: people, Column: "id"}}}},
		levee.Flow{Target: byName, Sources: []string{people}},
		levee.Flow{Target: ofView, Columns: map[string][]levee.SourceColumn{"owner": {{Table: view, Column: "s"}}}}))
	f.maskPII(people) // once the job has begun

	must(levee.AppendRows(ctx, job, duplicate, delta.RowsOf(everyone), nil))
	f.wantTagged(duplicate, "owner")
	must(job.DefineTable(ctx, ofView, levee.TableSpec{Rows: batchOf(everyone...)}))
	f.wantTagged(ofView, "owner")

	job = must(f.admin.Job(ctx, "copy", levee.Flow{Target: byName, Sources: []string{people}}))
	anns := must(f.ann.Job(ctx, "copy", levee.Flow{Target: masked, Sources: []string{people}}))
	must(levee.AppendRows(ctx, anns, masked, delta.RowsOf(starred), nil))
	f.wantTagged(masked)
	check(t, f.admin.Drop(ctx, catalog.Table(people), nil)) // as a job may do with a staging table
	must(job.DefineTable(ctx, byName, levee.TableSpec{Rows: batchOf(everyone...)}))
	f.want(f.ann, byName, nil, starred...)
}

func TestTheTagIsThereBeforeTheCommit(t *testing.T) {
	var beforeCommit func() error
	f, ctx := newFixture(t, &levee.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if beforeCommit == nil {
			return nil
		}
		return beforeCommit()
	}}), t.Context()
	f.maskPII(people)
	f.create(duplicate, catalog.TableDefinition{})
	early := must(f.ann.Table(ctx, duplicate))
	crash := errors.New("killed")
	beforeCommit = func() error { return crash }
	wantError(t, failure(f.admin.Append(ctx, duplicate, f.scanOf(f.admin, people), nil)), crash, "")
	f.wantTagged(duplicate, "ssn")
	f.want(f.admin, duplicate, nil)

	beforeCommit = nil
	must(f.admin.Append(ctx, duplicate, f.scanOf(f.admin, people), nil))
	wantDenied(t, failure(early.Snapshot(ctx)), "must be opened again")

	// A column that can take no more tags takes no rows.
	const full = "main.default.full"
	many := map[string]string{}
	for i := range 50 {
		many[fmt.Sprint("key", i)] = ""
	}
	check(t, f.admin.SetColumnTags(ctx, f.create(full, catalog.TableDefinition{}).Name, "ssn", many))
	wantError(t, failure(f.admin.Append(ctx, full, f.scanOf(f.admin, people), nil)), catalog.ErrInvalid, "nothing was written")
	f.want(f.admin, full, nil)
}

// The write lands after each of the metastore's answers to the reader in turn.
func TestAReadThatAWriteOvertakesGetsNoRawRows(t *testing.T) {
	var onAnswer func()
	f, ctx := newFixture(t, &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		if e.Principal == "ann" && onAnswer != nil {
			onAnswer()
		}
	}}), t.Context()
	f.maskPII(people)
	for _, way := range []string{"scan", "changes", "folder"} {
		for due, left := 0, -1; left < 0; due++ {
			table := fmt.Sprint("main.default.", way, due)
			def := catalog.TableDefinition{Properties: map[string]string{"delta.enableChangeDataFeed": "true"}}
			if way == "folder" {
				def = catalog.TableDefinition{Format: "parquet", Location: f.files + "/" + table}
			}
			f.create(table, def)
			left, onAnswer = due, func() {
				if left--; left == -1 {
					must(f.admin.Append(ctx, table, f.scanOf(f.admin, people), nil))
				}
			}
			var rows array.RecordReader
			var err error
			if way == "changes" {
				rows, err = f.ann.Changes(ctx, table, 0, -1, nil)
			} else {
				rows, err = f.ann.Scan(ctx, table, nil)
			}
			if err != nil {
				wantDenied(t, err, "mask")
				continue
			}
			for rows.Next() {
				if text := fmt.Sprint(rows.RecordBatch().Columns()); strings.Contains(text, "SECRET") {
					t.Errorf("%s gives %s", table, text)
				}
			}
			if rows.Release(); due == 0 && left >= 0 {
				t.Errorf("no write overtook the read of %s", table)
			}
		}
	}
}

func TestATagThatBindsItsWriterDoesNotStopTheWrite(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(f.admin.CreateSchema(ctx, "main.strict", nil))
	check(t, f.admin.SetColumnTags(ctx, people, "ssn", pii), f.admin.CreatePolicy(ctx, catalog.Schema("main.strict"), "hide", catalog.TagPolicy{
		Function: f.function("redact", "string", "string", "'***'"), To: []credentials.Principal{"ann"},
		Match: []catalog.ColumnMatch{{Condition: "hasTag('pii')", Alias: "col"}}, OnColumn: "col",
	}, nil))
	for table, def := range map[string]catalog.TableDefinition{
		"main.strict.log":    {Properties: map[string]string{"delta.checkpointInterval": "1"}},
		"main.strict.folder": {Format: "parquet", Location: f.files + "/folder"},
	} {
		must(f.ann.Append(ctx, f.create(table, def).Name, f.scanOf(f.ann, people), nil))
		f.want(f.ann, table, nil, starred...)
	}
	source := f.create(duplicate, catalog.TableDefinition{Location: f.write("a.csv", peopleCSV), Format: "csv", Options: header})
	check(t, f.admin.SetColumnTags(ctx, duplicate, "ssn", pii))
	must(f.ann.CopyInto(ctx, f.create("main.strict.loaded", catalog.TableDefinition{}).Name, levee.Source{Path: source.Location.String(), Options: header}, nil))
	f.want(f.ann, "main.strict.loaded", nil, starred...)
}

func TestALoadFromATablesFilesPassesTagsOn(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	path := f.create(duplicate, catalog.TableDefinition{Location: f.write("a.csv", peopleCSV), Format: "csv", Options: header}).Location.String()
	f.maskPII(duplicate)
	for i, c := range []struct{ list, options, want string }{
		{"", "header", "ssn"},
		{"id, upper(ssn) AS loud", "header", "loud"},
		{"", "", "_c0 _c1 _c2"},
	} {
		table, from := fmt.Sprint(duplicate, i), levee.Source{Path: path, Options: map[string]string{"header": fmt.Sprint(c.options != "")}}
		must(f.admin.CopyInto(ctx, table, from, &copyinto.LoadOptions{Options: copyinto.Options{Select: c.list}}))
		f.wantTagged(table, strings.Fields(c.want)...)
	}
}

func TestALoadKnowsTheNamesThatColumnsAreStoredUnder(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const mapped = "main.default.mapped"
	path := f.create(mapped, catalog.TableDefinition{Location: f.files + "/mapped"}).Location.String()
	must(f.admin.Append(ctx, mapped, batchOf(everyone...), nil))
	f.maskPII(mapped)
	handle := must(f.admin.Table(ctx, mapped))
	must(handle.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))
	must(handle.RenameColumn(ctx, "ssn", "renamed"))
	must(f.admin.CopyInto(ctx, duplicate, levee.Source{Path: must(filepath.Glob(path + "/*.parquet"))[0], Format: "parquet"}, nil))
	f.wantTagged(duplicate, "ssn")

	// The log's statistics hold values too.
	must(f.admin.CopyInto(ctx, "main.default.log", levee.Source{Path: path + "/_delta_log/00000000000000000001.json", Format: "json"}, nil))
	f.wantTagged("main.default.log", "add", "commitinfo")
}
