package delta_test

import (
	"testing"

	"github.com/levee/levee/delta"
)

func TestMergeWithMergeSchema(t *testing.T) {
	opts := &delta.MergeOptions{WriteOptions: delta.WriteOptions{MergeSchema: true}}
	eachWayToChange(t, "id int, old string", func(t *testing.T, table *delta.Table, _ bool) {
		appendRows(t, table, `{"id":1,"old":"a"},{"id":2,"old":"b"}`)
		ok(table.Merge(t.Context(), mergeSource(t, "id int, n int not null", `{"id":1,"n":10},{"id":3,"n":30}`), mergeByID, mergeUpsert, opts))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"old":"a","n":10},{"id":2,"old":"b"},{"id":3,"n":30}`)
		wantFeed(t, table, 2, "n", "insert 30", "update_postimage 10", "update_preimage (null)")

		named := []delta.MergeClause{delta.WhenMatched().And("op = 'U'").Update(delta.Set("target.m", "source.m"))}
		ok(table.Merge(t.Context(), mergeSource(t, "id int, op string, m int", `{"id":2,"op":"U","m":5}`), mergeByID, named, opts))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"old":"a","n":10},{"id":2,"old":"b","m":5},{"id":3,"n":30}`)
		if schema := latest(t, table).Schema(); schema.NumFields() != 4 {
			t.Errorf("got %s", schema)
		}
	})
}

func TestMergeWidensKeysAndStructs(t *testing.T) {
	opts := &delta.MergeOptions{WriteOptions: delta.WriteOptions{MergeSchema: true}}
	table := mergeTarget(t, "id int, s struct<a:int>", enabled("enableTypeWidening"), `{"id":1,"s":{"a":1}},{"id":2,"s":{"a":2}}`)
	const rows = `{"id":1,"s":{"a":3,"b":4}},{"id":5000000000}`
	ok(table.Merge(t.Context(), mergeSource(t, "id bigint, s struct<b:int, a:int>", rows), mergeByID+" AND target.s.b IS NULL", mergeUpsert, opts))(t)
	wantRows(t, latest(t, table), nil, rows+`,{"id":2,"s":{"a":2}}`)
	wantMessage(t, errorOf(table.Merge(t.Context(), mergeSource(t, "id int, s struct<a:int>", ""), mergeByID, mergeUpsert, opts)), `no field "s.b"`)
}

func TestMergeKeepsTheRulesOfColumns(t *testing.T) {
	const columns = `id int, v int, twice int GENERATED ALWAYS AS (v * 2), serial bigint GENERATED ALWAYS AS IDENTITY, note string DEFAULT 'none'`
	eachWayToChange(t, columns, func(t *testing.T, table *delta.Table, _ bool) {
		merge := func(rows string, clauses ...delta.MergeClause) error {
			return errorOf(table.Merge(t.Context(), mergeSource(t, "id int, v int, note string", rows), mergeByID, clauses, nil))
		}
		ok(table.Merge(t.Context(), mergeSource(t, "id int, v int", `{"id":1,"v":1}`), mergeByID, mergeUpsert[1:], nil))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"v":1,"twice":2,"serial":1,"note":"none"}`)

		must(t, merge(`{"id":1,"v":5,"note":"x"},{"id":2,"v":7}`, mergeUpsert...))
		wantRows(t, latest(t, table), nil, `{"id":1,"v":5,"twice":10,"serial":1,"note":"x"},{"id":2,"v":7,"twice":14,"serial":2}`)

		must(t, merge(`{"id":1},{"id":3,"note":"unused"}`,
			delta.WhenMatched().Update(delta.Set("note", "DEFAULT")), delta.WhenNotMatched().Insert(delta.Set("id", "id"))))
		wantRows(t, latest(t, table), &delta.ScanOptions{Where: "id != 2"}, `{"id":1,"v":5,"twice":10,"serial":1,"note":"none"},{"id":3,"serial":3,"note":"none"}`)

		ok(table.AddConstraint(t.Context(), "small", "coalesce(v, 0) < 10"))(t)
		wantMessage(t, merge(`{"id":1,"v":10}`, mergeUpsert...), "small")
		wantMessage(t, merge(`{"id":4,"v":10}`, mergeUpsert...), "small")
	})
}
