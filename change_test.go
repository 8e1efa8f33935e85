package levee_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
)

const byID = "target.id = source.id"

var upsert = []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}

func set(pairs ...string) (list []delta.Assignment) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, delta.Set(pair[0], pair[1]))
	}
	return list
}

// policyOf makes a function of text parameters, which is given the columns of their names.
func (f *fixture) policyOf(name, returns, body string, parameters ...string) string {
	def := catalog.FunctionDefinition{Returns: returns, Body: body}
	for _, parameter := range parameters {
		def.Parameters = append(def.Parameters, catalog.Column{Name: parameter, Type: "string"})
	}
	return must(f.admin.CreateFunction(f.Context(), "main.default."+name, def, nil)).Name
}

// maskWith masks a text column, which the body calls x, for all but admins.
func (f *fixture) maskWith(table, column, body string, using ...string) {
	function := f.policyOf("mask_"+column, "string", "if(is_account_group_member('admins'), x, "+body+")", append([]string{"x"}, using...)...)
	check(f.T, f.admin.SetColumnMask(f.Context(), table, column, catalog.Policy{Function: function, Columns: using}))
}

// filterWith filters the rows for all but admins.
func (f *fixture) filterWith(table, body string, columns ...string) {
	function := f.policyOf("filter", "boolean", "is_account_group_member('admins') OR "+body, columns...)
	check(f.T, f.admin.SetRowFilter(f.Context(), table, catalog.Policy{Function: function, Columns: columns}))
}

func (f *fixture) unprotect(table string) {
	check(f.T, f.admin.DropRowFilter(f.Context(), table), f.admin.DropColumnMask(f.Context(), table, "ssn"))
}

// Each change meets hidden rows beside visible ones, and a file of hidden rows alone.
func TestAChangeActsOnVisibleRowsAndKeepsTheRest(t *testing.T) {
	type T = *delta.Table
	ctx, one, three := t.Context(), everyone[0], everyone[2]
	var merging delta.MergeOptions
	merge := func(on string, source []person, clauses ...delta.MergeClause) func(T) (any, error) {
		return func(t T) (any, error) { return t.Merge(ctx, batchOf(source...), on, clauses, &merging) }
	}
	changes := []struct {
		run    func(T) (any, error)
		result string
		anns   []person
	}{
		{func(t T) (any, error) { return t.Delete(ctx, "id < 3") }, "RowsDeleted:1 RowsCopied:0", []person{three}},
		{func(t T) (any, error) { return t.Delete(ctx, "owner <> current_user() OR ssn LIKE 'SECRET%'") }, "Committed:false", []person{one, three}},
		{func(t T) (any, error) { return t.Delete(ctx, "ssn = '***' AND 1 / (id - 2) > 0") }, "RowsDeleted:1", []person{one}},
		{func(t T) (any, error) { return t.Delete(ctx, "true") }, "RowsDeleted:2", nil},
		{func(t T) (any, error) { return t.Truncate(ctx) }, "RowsDeleted:2", nil},
		{func(t T) (any, error) {
			return t.Update(ctx, set("id", "id + 10 DIV (id - 2)"), "ssn = '***' AND id > 1")
		}, "RowsUpdated:1 RowsCopied:0",
			[]person{one, {13, "ann", "SECRET-3"}}},
		{func(t T) (any, error) { return t.Update(ctx, set("ssn", "current_user()"), "id < 3") }, "RowsUpdated:1", []person{{1, "ann", "ann"}, three}},
		{func(t T) (any, error) { return t.Overwrite(ctx, batchOf(person{7, "ann", "new"}), nil) }, "RowsWritten:1 RowsDeleted:2", []person{{7, "ann", "new"}}},
		{func(t T) (any, error) {
			return t.Overwrite(ctx, batchOf(person{4, "ann", "new"}), &delta.OverwriteOptions{Where: "id > 1"})
		}, "RowsWritten:1 RowsDeleted:1 RowsCopied:0", []person{one, {4, "ann", "new"}}},
		{merge(byID, []person{{1, "ann", "a"}, {2, "ann", "b"}, {2, "ann", "b"}}, upsert...), "RowsInserted:2 RowsUpdated:1",
			[]person{{1, "ann", "a"}, {2, "ann", "b"}, {2, "ann", "b"}, three}},
		{merge("target.ssn = source.ssn", everyone, delta.WhenMatched().Delete()), "Committed:false", []person{one, three}},
		{merge("target.ssn = source.ssn AND 1 / (target.id - 2) > 0", []person{{8, "", "***"}}, delta.WhenMatched().Update(set("id", "source.id")...)),
			"RowsUpdated:1", []person{one, {8, "ann", "SECRET-3"}}},
		{merge(byID, everyone, delta.WhenMatched().And("target.ssn = source.ssn").Delete(), delta.WhenMatched().Update(set("id", "-source.id")...)),
			"RowsUpdated:2 RowsDeleted:0", []person{{-3, "ann", "SECRET-3"}, {-1, "ann", "SECRET-1"}}},
		{merge(byID, everyone[:1], delta.WhenNotMatchedBySource().Delete()), "RowsDeletedNotMatchedBySource:1 RowsCopied:0 FilesScanned:0", []person{one}},
		{merge(byID, nil, delta.WhenNotMatchedBySource().And("id = 1").Delete(), delta.WhenNotMatchedBySource().And("ssn = '***'").Update(set("id", "9")...)),
			"RowsUpdated:1 RowsDeleted:1", []person{{9, "ann", "SECRET-3"}}},
	}
	var metrics map[string]string
	f := newFixture(t, &levee.Options{AfterCommit: func(_ context.Context, c delta.CommitEvent) { metrics = c.Metrics }})
	hiddenRows := []person{everyone[1], {5, "HIDDEN", "SECRET-5"}}
	feed := map[string]string{"delta.enableChangeDataFeed": "true"}
	vectors := map[string]string{"delta.enableDeletionVectors": "true", "delta.enableRowTracking": "true", "delta.enableChangeDataFeed": "true"}
	for kind, k := range []struct {
		def    catalog.TableDefinition
		filter string
		budget int64
	}{
		{filter: "o = current_user() OR 1 / length(o) > 1", budget: 1}, // it can fail, and the source spills
		{def: catalog.TableDefinition{PartitionBy: []string{"owner"}, Properties: feed}, filter: "o = current_user()"},
		{def: catalog.TableDefinition{Properties: vectors}, filter: "o IN (SELECT owner FROM people WHERE id = 1)"},
	} {
		def, filter := k.def, catalog.Policy{Function: f.policyOf(fmt.Sprint("filter", kind), "boolean", k.filter, "o"), Columns: []string{"owner"}}
		merging.MemoryBudget = k.budget
		for i, c := range changes {
			table := f.create(fmt.Sprintf("main.default.t%d_%d", kind, i), def).Name
			must(f.admin.Append(ctx, table, batchOf(everyone...), nil))
			before := must(f.admin.Append(ctx, table, batchOf(hiddenRows[1]), nil)).Version
			f.mask(table)
			check(t, f.admin.SetRowFilter(ctx, table, filter))
			metrics = nil
			result, err := c.run(must(f.ann.Table(ctx, table)))
			if text := fmt.Sprintf("%+v", result); err != nil || !strings.Contains(text, c.result) || !strings.Contains(text, fmt.Sprintf("%+v", delta.FileCounts{})) {
				t.Errorf("%s: got %s, %v; want %s", table, text, err, c.result)
			}
			if text := fmt.Sprint(metrics); strings.Contains(text, "Copied") || strings.Contains(text, "Files") || strings.Contains(text, "Output") {
				t.Errorf("%s: the hook got %s", table, text)
			}
			f.unprotect(table)
			f.want(f.admin, table, &levee.ScanOptions{Where: "owner = 'ann'"}, c.anns...)
			f.want(f.admin, table, &levee.ScanOptions{Where: "owner <> 'ann'"}, hiddenRows...)
			if def.Properties == nil || metrics == nil {
				continue
			}
			recorded := must(f.admin.Changes(ctx, table, before+1, -1, nil))
			for row, err := range delta.DecodeRows[person](recorded) {
				if err != nil || row.Owner != "ann" || row.SSN == "***" {
					t.Errorf("%s: the feed has %v, %v", table, row, err)
				}
			}
			recorded.Release()
		}
	}
}

func TestAChangeShowsTheErrorsOfWhatItsCallerSees(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(must(f.admin.Table(ctx, people)).AddConstraint(ctx, "known", "length(ssn) = 8 AND id > 0"))
	f.mask(people)
	f.filter(people)
	merge := func(on string, source ...person) error {
		return failure(f.ann.Merge(ctx, people, batchOf(source...), on, upsert, nil))
	}
	for text, err := range map[string]error{
		`"***" to int`:          failure(f.ann.Delete(ctx, people, "cast(ssn AS int) = 1")),
		`"ann" to int`:          failure(f.ann.Update(ctx, people, set("id", "cast(owner AS int)"), "id > 1")),
		"nowhere":               failure(f.ann.Delete(ctx, people, "nowhere = 1")),
		"no column to set":      failure(f.ann.Update(ctx, people, nil, "true")),
		"a row with id = -1":    failure(f.ann.Update(ctx, people, set("id", "-id"), "id = 1")),
		"where ssn = '***'":     merge("target.ssn = source.owner", person{1, "***", "12345678"}, person{1, "***", "12345678"}),
		"row 2":                 merge(byID, person{1, "ann", "12345678"}, person{3, "ann", "short"}),
		"outside what is repla": failure(f.ann.Overwrite(ctx, people, batchOf(person{1, "ann", "12345678"}), &delta.OverwriteOptions{Where: "id = 2"})),
	} {
		wantError(t, err, nil, text)
		wantDiscreet(t, err)
	}
	must(f.ann.Update(ctx, people, set("id", "7"), "id = 1"))

	const parts = "main.default.parts"
	must(f.admin.CreateTable(ctx, parts, catalog.TableDefinition{Schema: must(delta.ParseSchema("id bigint, owner string NOT NULL, ssn string")), PartitionBy: []string{"owner"}}))
	must(f.admin.Append(ctx, parts, batchOf(everyone...), nil))
	f.mask(parts)
	wantError(t, failure(f.ann.Update(ctx, parts, set("owner", "''"), "id = 1")), nil, "empty partition value")
}

func TestAnUpdateNeitherCopiesNorTestsAMaskedValue(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	const table = "main.default.wide"
	columns := must(delta.ParseSchema(`id bigint, ssn string, note string, country string, guess string, pin string, salt string, size int,
		home struct<zip: string, city: string>, initial string GENERATED ALWAYS AS (left(ssn, 1)), salted string GENERATED ALWAYS AS (concat(salt, ssn)),
		ratio double GENERATED ALWAYS AS (1 / (size - length(ssn))), tagged string GENERATED ALWAYS AS (concat(id, ssn))`))
	must(f.admin.CreateTable(ctx, table, catalog.TableDefinition{Schema: columns}))
	type row struct {
		ID                             int64
		SSN, Country, Guess, Pin, Salt string
	}
	must(levee.AppendRows(ctx, f.admin, table, delta.RowsOf([]row{{1, "SECRET", "fr", "a", "b", "c"}}), nil))
	must(must(f.admin.Table(ctx, table)).AddConstraint(ctx, "unlike", "pin <> ssn"))
	f.maskWith(table, "tagged", "md5(x)")
	f.maskWith(table, "ssn", "if(country = 'us', x, '***')", "country")
	f.filterWith(table, "guess <> ssn", "guess", "ssn")
	const address = "struct<zip: string, city: string>"
	check(t, f.admin.SetColumnMask(ctx, table, "home", catalog.Policy{Function: f.function("nowhere", address, address, "NULL")}))
	for cause, list := range map[string][]delta.Assignment{
		`making "ssn" from the masked column "ssn"`:                       set("ssn", "ssn"),
		`making "note" from the masked column "ssn"`:                      set("note", "upper(ssn)"),
		`making "note" from the masked column "home"`:                     set("note", "home.zip"),
		`making "note" from the masked column "initial"`:                  set("note", "initial"),
		`setting "home.zip", as the other fields`:                         set("home.zip", "'1'"),
		`"country" without the masked column "ssn", as the mask of`:       set("country", "'us'"),
		`"guess" without the masked column "ssn", as the row filter`:      set("guess", "'x'"),
		`"pin" without the masked column "ssn", as the CHECK constraint`:  set("pin", "'x'"),
		`"size" without the masked column "ssn", as the generated column`: set("size", "6"),
		`what "tagged" is generated from without its masked sources`:      set("id", "6"),
		`"initial" without the masked column "ssn"`:                       set("initial", "'S'"),
	} {
		wantDenied(t, failure(f.ann.Update(ctx, table, list, "false")), cause)
		wantDenied(t, failure(f.ann.Merge(ctx, table, batchOf(), "false", []delta.MergeClause{delta.WhenNotMatchedBySource().Update(list...)}, nil)), cause)
	}
	type derived struct{ SSN, Initial, Salted string }
	for want, list := range [][]delta.Assignment{set("note", "'n'", "home", "NULL", "salt", "'d'"), set("ssn", "'new'", "country", "'us'", "pin", "'x'", "guess", "'x'", "salt", "'s'")} {
		must(f.ann.Update(ctx, table, list, "true"))
		for got, err := range levee.ScanRows[derived](ctx, f.admin, table, nil) {
			if want := []derived{{"SECRET", "S", "dSECRET"}, {"new", "n", "snew"}}[want]; err != nil || got != want {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		}
	}
}

func TestHiddenRowsDoNotChooseAMergesError(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(f.admin.Append(ctx, people, batchOf(person{4, "ann", "second"}, person{9, "HIDDEN", "x"}), nil))
	f.filter(people)
	clauses := []delta.MergeClause{delta.WhenNotMatchedBySource().Update(set("id", "cast(ssn AS int)")...)}
	for _, guess := range []int64{9, 10} {
		wantError(t, failure(f.ann.Merge(ctx, people, batchOf(person{ID: guess}), byID, clauses, nil)), nil, "SECRET-1")
	}
}

// during runs something once a merge has begun.
func during(other func(), rows ...person) array.RecordReader {
	source := func(yield func(person, error) bool) {
		other()
		delta.RowsOf(rows)(yield)
	}
	return must(delta.EncodeRows(source, must(delta.ParseSchema(peopleColumns))))
}

// The statistics of hidden rows must not decide, or a guess at them could be tested.
func TestOnlyVisibleRowsMakeAConflict(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(f.admin.Append(ctx, people, batchOf(person{4, "ann", "x"}, person{9, "HIDDEN", "x"}), nil))
	f.filterWith(people, "owner = current_user()", "owner")
	race := func(id int64, other func()) error {
		return failure(f.ann.Merge(ctx, people, during(other, person{id, "ann", "y"}), byID, upsert, nil))
	}
	check(t, race(9, func() { must(f.ann.Delete(ctx, people, "id = 4")) }),
		race(20, func() { must(f.admin.Append(ctx, people, batchOf(person{20, "HIDDEN", "x"}), nil)) }))
	err := race(30, func() { must(f.admin.Append(ctx, people, batchOf(person{30, "ann", "x"}), nil)) })
	if conflict, ok := errors.AsType[*delta.ConflictError](err); !ok || conflict.Kind != delta.ConflictAppend || conflict.Subject != "" {
		t.Errorf("got %v", err)
	}
}

func TestAJobKeepsRunningUnderPolicies(t *testing.T) {
	f, ctx := newFixture(t, nil), t.Context()
	must(must(f.admin.Table(ctx, people)).SetProperties(ctx, map[string]string{"delta.enableTypeWidening": "true"}))
	f.mask(people)
	f.filter(people)
	handle := must(f.ann.Table(ctx, people))
	for _, replayed := range []bool{false, true} {
		if done := must(handle.Once("job", 5).Update(ctx, set("id", "id + 10"), "id >= 3")); done.Replayed != replayed {
			t.Errorf("got %+v", done)
		}
	}
	if version, _ := must(handle.Snapshot(ctx)).AppVersion("job"); version != 5 {
		t.Errorf("the job is at version %d", version)
	}
	wantError(t, failure(handle.Once("job", 5).Once("other", 1).Truncate(ctx)), delta.ErrPartlyReplayed, "job")

	evolve := delta.WriteOptions{MergeSchema: true}
	type older struct {
		person
		Age int32
	}
	type taller struct {
		person
		Height int32
	}
	type paid struct{ ID, Pay int64 }
	must(delta.AppendRows(ctx, handle, delta.RowsOf([]older{{person{4, "ann", "a"}, 30}}), &evolve))
	must(handle.Overwrite(ctx, must(delta.EncodeRows(delta.RowsOf([]taller{{person{4, "ann", "b"}, 2}}), nil)), &delta.OverwriteOptions{WriteOptions: evolve, Where: "id = 4"}))
	must(handle.Merge(ctx, must(delta.EncodeRows(delta.RowsOf([]paid{{1, 9}}), nil)), byID+" AND ssn = '***'", upsert, &delta.MergeOptions{WriteOptions: evolve}))
	source := levee.Source{Path: f.write("in/a.csv", "id,owner,ssn,home town\n5,ann,c,Bern\n"), Options: header}
	must(f.ann.CopyInto(ctx, people, source, &copyinto.LoadOptions{Options: copyinto.Options{MergeSchema: true}}))
	wider := must(delta.EncodeRows(delta.RowsOf([]struct{ Age int64 }{{1}}), must(delta.ParseSchema("age bigint"))))
	wantDenied(t, failure(handle.Append(ctx, wider, &evolve)), "a change of its columns' types")

	f.want(f.ann, people, nil, person{1, "ann", "***"}, person{4, "ann", "***"}, person{5, "ann", "***"}, person{13, "ann", "***"})
	f.unprotect(people)
	f.want(f.admin, people, nil, everyone[0], everyone[1], person{4, "ann", "b"}, person{5, "ann", "c"}, person{13, "ann", "SECRET-3"})
}
