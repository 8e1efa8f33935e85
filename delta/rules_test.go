package delta_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
)

func ruledTable(t *testing.T, columns string, opts *delta.CreateOptions) *delta.Table {
	t.Helper()
	scope, _ := memoryScope(t)
	return create(t, scope, columns, opts)
}

// ruledRows makes rows that have only the given columns.
func ruledRows(t *testing.T, columns, rows string) array.RecordReader {
	t.Helper()
	return readerOf(t, batchOf(t, ok(delta.ParseSchema(columns))(t), rows))
}

func appendSome(t *testing.T, table *delta.Table, columns, rows string) error {
	t.Helper()
	return errorOf(table.Append(t.Context(), ruledRows(t, columns, rows), nil))
}

func wantBroken(t *testing.T, err error, rule, subject string) (values map[string]string) {
	t.Helper()
	broken, is := errors.AsType[*delta.ConstraintError](err)
	if !is || !errors.Is(err, delta.ErrConstraint) || broken.Rule != rule || broken.Name+broken.Column != subject {
		t.Fatalf("got error %v, want %s of %s broken", err, rule, subject)
	}
	return broken.Values
}

func assigning(column, value string) []delta.Assignment {
	return []delta.Assignment{{Column: column, Value: value}}
}

func TestCheckHoldsOnEveryPath(t *testing.T) {
	const columns = "x int, note string"
	ctx, table := t.Context(), ruledTable(t, columns, &delta.CreateOptions{Constraints: map[string]string{"Positive": "x > 0 and note <> 'no'"}})
	appendRows(t, table, `{"x":1,"note":""}`)
	for row, values := range map[string]map[string]string{
		`{"x":-1,"note":"a\u001b"}`: {"x": "-1", "note": `"a\x1b"`},
		`{"note":"b"}`:              {"x": "NULL", "note": `"b"`},
	} {
		rows := `{"x":5,"note":""},` + row
		if got := wantBroken(t, appendSome(t, table, columns, rows), "CHECK", "positive"); !maps.Equal(got, values) {
			t.Errorf("values %q, want %q", got, values)
		}
		wantBroken(t, errorOf(table.Overwrite(ctx, ruledRows(t, columns, rows), nil)), "CHECK", "positive")
	}
	wantMessage(t, errorOf(table.Update(ctx, assigning("x", "x - 1"), "true")), `positive (x > 0 and note <> 'no') is not true for a row with note = "", x = 0`)
	wantRows(t, latest(t, table), nil, `{"x":1,"note":""}`)
	if files := filesIn(t, table.Scope(), ".parquet"); len(files) != 1 {
		t.Errorf("refused writes left %q", files)
	}
}

func TestCheckSeesAnEmptyPartitionValueAsNull(t *testing.T) {
	table := ruledTable(t, "x int, p string", &delta.CreateOptions{PartitionBy: []string{"p"}, Constraints: map[string]string{"c": "p is not null"}})
	wantBroken(t, appendSome(t, table, "p string", `{"p":"a"},{"p":""}`), "CHECK", "c")
}

func TestNotNullAtAnyDepth(t *testing.T) {
	const shape = "id int%[1]s, s struct<a int%[1]s>, l array<struct<b int%[1]s>>, m map<string, struct<c int%[1]s>>"
	table, loose := ruledTable(t, fmt.Sprintf(shape, " not null"), nil), fmt.Sprintf(shape, "")
	for column, row := range map[string]string{
		"id": `{}`, "s.a": `{"id":1,"s":{}}`, "l.element.b": `{"id":1,"s":{"a":1},"l":[{"b":1},{}]}`, "m.value.c": `{"id":1,"s":{"a":1},"m":[{"key":"k","value":{}}]}`,
	} {
		wantBroken(t, appendSome(t, table, loose, row), "NOT NULL", column)
	}
	const below = `{"id":1,"s":{"a":1}},{"id":2,"s":{"a":1},"l":[null,{"b":1}],"m":[{"key":"k","value":null}]}`
	must(t, appendSome(t, table, loose, below))
	wantRows(t, latest(t, table), nil, below)
	wantBroken(t, errorOf(table.Update(t.Context(), assigning("s.a", "null"), "id = 2")), "NOT NULL", "s.a")
}

func TestLengths(t *testing.T) {
	const loose = "v string, c string, n struct<l array<string>, i int>"
	table := ruledTable(t, "v varchar(2), c char(3), n struct<l array<char(2)>, i int>", nil)
	must(t, appendSome(t, table, loose, `{"v":"éé  ","c":"é","n":{"l":["a",null]}},{"v":"a "}`))
	wantRows(t, latest(t, table), nil, `{"v":"éé","c":"é  ","n":{"l":["a ",null]}},{"v":"a "}`)
	wantBroken(t, appendSome(t, table, loose, `{"v":"a b"}`), "LENGTH", "v")

	ctx := t.Context()
	ok(table.WidenColumn(ctx, "v", "varchar(3)"))(t)
	ok(table.SetProperties(ctx, map[string]string{"delta.columnMapping.mode": "name"}))(t)
	ok(table.RenameColumn(ctx, "n.l", "k k"))(t)
	must(t, appendSome(t, table, "v string", `{"v":"a b"}`))
	wantBroken(t, appendSome(t, table, "n struct<`k k` array<string>>", `{"n":{"k k":["abc"]}}`), "LENGTH", "n.k k.element")
	wantMessage(t, errorOf(table.WidenColumn(ctx, "v", "varchar(1)")), "cannot be widened")
}

func TestGeneratedColumns(t *testing.T) {
	ctx := t.Context()
	table := ruledTable(t, "at timestamp, day date generated always as (cast(at as date)), n int, twice bigint generated always as (n * 2)",
		&delta.CreateOptions{PartitionBy: []string{"day"}})
	must(t, appendSome(t, table, "at timestamp, n int", `{"at":"2024-02-29T23:00:00Z","n":2}`))
	must(t, appendSome(t, table, "n int, twice int", `{"n":3,"twice":6},{}`))
	wantBroken(t, appendSome(t, table, "n int, twice int", `{"n":3,"twice":7}`), "GENERATED", "twice")
	wantBroken(t, appendSome(t, table, "n int, twice int", `{"n":3}`), "GENERATED", "twice")
	wantBroken(t, errorOf(table.Update(ctx, assigning("twice", "0"), "n = 2")), "GENERATED", "twice")
	ok(table.Update(ctx, append(assigning("at", "at + interval 1 hour"), assigning("n", "5")...), "n = 2"))(t)
	wantRows(t, latest(t, table), &delta.ScanOptions{Columns: []string{"day", "twice"}}, `{"day":"2024-03-01","twice":10},{"twice":6},{}`)
}

func TestDefaults(t *testing.T) {
	ctx, table := t.Context(), ruledTable(t, "id int, state string default 'a,' || 'b' not null, n bigint default -1", nil)
	must(t, appendSome(t, table, "id int", `{"id":1}`))
	must(t, appendSome(t, table, "id int, N int", `{"id":2}`))
	ok(table.SetDefault(ctx, "n", "7"))(t)
	must(t, appendSome(t, table, "id int", `{"id":3}`))
	ok(table.Update(ctx, assigning("n", "DEFAULT"), "id = 1"))(t)
	ok(table.DropDefault(ctx, "state"))(t)
	wantBroken(t, appendSome(t, table, "id int", `{"id":4}`), "NOT NULL", "state")
	wantRows(t, latest(t, table), nil, `{"id":1,"state":"a,b","n":7},{"id":2,"state":"a,b"},{"id":3,"state":"a,b","n":7}`)
	wantMessage(t, errorOf(table.SetDefault(ctx, "n", "id")), "the default of column n")
}

func TestIdentitiesAreUniqueAcrossWritersAndCommits(t *testing.T) {
	ctx, table := t.Context(), ruledTable(t, "id bigint generated always as identity (start with 10 increment by -3), x int", nil)
	batch := batchOf(t, ok(delta.ParseSchema("x int"))(t), `{},{},{}`)
	tx, loser := ok(table.Begin(ctx))(t), ok(table.Begin(ctx))(t)
	var group sync.WaitGroup
	for _, w := range []*delta.Writer{tx.NewWriter(), tx.NewWriter(), tx.NewWriter(), loser.NewWriter()} {
		group.Go(func() {
			if err := errors.Join(w.Write(ctx, batch), w.Write(ctx, batch), w.Close(ctx)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	ok(tx.Commit(ctx, nil))(t)
	wantConflict(t, errorOf(loser.Commit(ctx, nil)), delta.ConflictMetadata)
	wantConflict(t, loser.Rebase(ctx), delta.ConflictMetadata)
	if got := readCommit(t, table, 1).Metadata.SchemaString; !strings.Contains(got, `"delta.identity.highWaterMark":-41`) {
		t.Errorf("schema %s", got)
	}
	ok(table.Append(ctx, ruledRows(t, "x int, y int", `{}`), &delta.WriteOptions{MergeSchema: true}))(t)
	ok(table.Update(ctx, assigning("x", "null"), "true"))(t)
	must(t, appendSome(t, table, "x int", `{}`))
	var want []string
	for k := range 20 {
		want = append(want, fmt.Sprintf(`{"id":%d}`, 10-3*k))
	}
	wantRows(t, latest(t, table), nil, strings.Join(want, ","))
	wantMessage(t, appendSome(t, table, "id bigint", `{"id":100}`), "GENERATED ALWAYS")
	wantMessage(t, errorOf(table.Update(ctx, assigning("id", "1"), "true")), "cannot be updated")
}

func TestIdentityByDefaultPassesGivenValues(t *testing.T) {
	table := ruledTable(t, "id bigint generated by default as identity (increment by 10), x int", nil)
	must(t, appendSome(t, table, "id int", `{"id":-50},{"id":25},{"id":3}`))
	must(t, appendSome(t, table, "x int", `{}`))
	wantRows(t, latest(t, table), nil, `{"id":-50},{"id":25},{"id":3},{"id":31}`)
}

func TestIdentityOverflow(t *testing.T) {
	table := ruledTable(t, "id bigint generated always as identity (start with 9223372036854775806), x int", nil)
	wantMessage(t, appendSome(t, table, "x int", `{},{},{}`), "overflows")
	must(t, appendSome(t, table, "x int", `{},{}`))
	wantMessage(t, appendSome(t, table, "x int", `{}`), "overflows")
	wantRows(t, latest(t, table), &delta.ScanOptions{Columns: []string{"x"}, Where: "id >= 9223372036854775806"}, `{},{}`)
}

func TestIdentityDoesNotTakeOverARacersTable(t *testing.T) {
	const columns = "id bigint generated always as identity, x int"
	ctx := t.Context()
	scope, _ := memoryScope(t)
	tx := ok(ok(delta.Prepare(ctx, scope, ok(delta.ParseSchema(columns))(t), nil))(t).Begin(ctx))(t)
	w := tx.NewWriter()
	must(t, errors.Join(w.Write(ctx, batchOf(t, ok(delta.ParseSchema("x int"))(t), `{}`)), w.Close(ctx)))
	create(t, scope, columns, nil)
	wantConflict(t, errorOf(tx.Commit(ctx, nil)), delta.ConflictMetadata)
}

func TestBadRulesAreRefusedAtCreation(t *testing.T) {
	for columns, message := range map[string]string{
		"a int generated always as identity":                                  "must be a bigint",
		"a bigint generated always as identity (increment by 0)":              "not 0",
		"a int, b int generated always as (c)":                                "generated column b",
		"a int, b int generated always as (a / 2)":                            "needs a CAST to int",
		"a int, b int generated always as (a), c int generated always as (b)": "generated too",
		"a int, b timestamp generated always as (current_timestamp())":        "same value",
		"a tinyint default 300":                                               "default of column a",
		"a varchar(1) default 'ab'":                                           "too short",
	} {
		scope, _ := memoryScope(t)
		wantMessage(t, errorOf(delta.Create(t.Context(), scope, ok(delta.ParseSchema(columns))(t), nil)), message)
	}
}

func TestCopyingASchema(t *testing.T) {
	ctx := t.Context()
	table := ruledTable(t, "id bigint generated always as identity, x int, c char(2) default 'a'", &delta.CreateOptions{
		Properties: map[string]string{"delta.columnMapping.mode": "name"},
	})
	must(t, appendSome(t, table, "x int", `{},{}`))
	scope, _ := memoryScope(t)
	alike := ok(delta.Create(ctx, scope, latest(t, table).Schema(), nil))(t)
	must(t, appendSome(t, alike, "x int", `{}`))
	wantRows(t, latest(t, alike), nil, `{"id":1,"c":"a "}`)

	scan := ok(latest(t, table).Scan(ctx, nil))(t)
	defer scan.Release()
	scope, _ = memoryScope(t)
	plain := ok(delta.Create(ctx, scope, scan.Schema(), nil))(t)
	ok(plain.Append(ctx, scan, nil))(t)
	wantRows(t, latest(t, plain), nil, `{"id":1,"c":"a "},{"id":2,"c":"a "}`)
}

func TestStoredRulesOfOtherEngines(t *testing.T) {
	ctx, h := t.Context(), newHandLog(t, "x int", nil)
	h.add(h.file(`{"x":4},{"x":5}`))
	m := h.changed("delta.constraints.odd", "is_odd(x)")
	m.SchemaString = strings.Replace(m.SchemaString, `"metadata":{}`, `"metadata":{"delta.invariants":"{\"expression\":{\"expression\":\"x > 3\"}}"}`, 1)
	h.commit(action.Commit{Metadata: m, Protocol: &action.Protocol{MinReaderVersion: 1, MinWriterVersion: 3}})
	table := h.open()
	err := appendSome(t, table, "x int", `{"x":7}`)
	if wantMessage(t, err, "constraint odd (is_odd(x))"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
	ok(table.Delete(ctx, "x = 4"))(t)
	ok(table.DropConstraint(ctx, "ODD"))(t)
	wantBroken(t, appendSome(t, table, "x int", `{"x":3}`), "CHECK", "x")
	must(t, appendSome(t, table, "x int", `{"x":8}`))
	wantRows(t, latest(t, table), nil, `{"x":5},{"x":8}`)
}

func TestNewRulesHoldForExistingRows(t *testing.T) {
	eachWayToChange(t, "x int, s struct<a int>", func(t *testing.T, table *delta.Table, _ bool) {
		ctx := t.Context()
		appendRows(t, table, `{"x":1,"s":{"a":1}},{},{"x":2,"s":{"a":1}}`)
		changes := []func() error{
			func() error { return errorOf(table.AddConstraint(ctx, "c", "x > 0")) },
			func() error { return errorOf(table.SetNotNull(ctx, "x")) },
			func() error { return errorOf(table.SetNotNull(ctx, "s.a")) },
		}
		wantBroken(t, changes[0](), "CHECK", "c")
		wantBroken(t, changes[1](), "NOT NULL", "x")
		wantBroken(t, changes[2](), "NOT NULL", "s.a")
		ok(table.Delete(ctx, "x is null"))(t)
		for _, change := range changes {
			must(t, change())
		}
		wantRows(t, latest(t, table), nil, `{"x":1,"s":{"a":1}},{"x":2,"s":{"a":1}}`)
		wantMessage(t, errorOf(table.AddConstraint(ctx, "C", "true")), "already")
		wantBroken(t, errorOf(table.AddConstraint(ctx, "never", "false")), "CHECK", "never")
		ok(table.DropConstraint(ctx, "c"))(t)
		wantBroken(t, appendSome(t, table, "x int", `{}`), "NOT NULL", "x")
		ok(table.DropNotNull(ctx, "x"))(t)
		must(t, appendSome(t, table, "s struct<a int>", `{"s":{"a":1}}`))
	})
}

func TestANewRuleConflictsWithAConcurrentAppend(t *testing.T) {
	ctx := t.Context()
	table := ruledTable(t, "x int", &delta.CreateOptions{Properties: map[string]string{"delta.isolationLevel": "WriteSerializable"}})
	racer := []*delta.Tx{stage(t, table, `{}`)}
	late := stage(t, table, `{}`)
	altering := ok(delta.Open(ctx, table.Scope(), &delta.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if len(racer) > 0 {
			ok(racer[0].Commit(ctx, nil))(t)
			racer = slices.Delete(racer, 0, 1)
		}
		return nil
	}}))(t)
	wantConflict(t, errorOf(altering.SetNotNull(ctx, "x")), delta.ConflictAppend)
	ok(table.Truncate(ctx))(t)
	ok(table.AddConstraint(ctx, "c", "x > 0"))(t)
	wantConflict(t, errorOf(late.Commit(ctx, nil)), delta.ConflictMetadata)
	wantConflict(t, late.Rebase(ctx), delta.ConflictMetadata)
}

func TestMergeKeepsTheRules(t *testing.T) {
	const columns = "id bigint generated by default as identity, k int, n int default 5, twice int generated always as (n * 2)"
	table := ruledTable(t, columns, &delta.CreateOptions{Constraints: map[string]string{"c": "n < 10"}})
	must(t, appendSome(t, table, "k int", `{"k":1}`))
	merge := func(columns, rows string, clauses ...delta.MergeClause) error {
		return errorOf(table.Merge(t.Context(), ruledRows(t, columns, rows), "target.k = source.k", clauses, nil))
	}
	update, insert := delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()
	must(t, merge("k int, n int", `{"k":1,"n":1},{"k":2,"n":2}`, update, insert))
	must(t, merge("k int", `{"k":2},{"k":3}`, delta.WhenMatched().Update(delta.Set("n", "default")), insert))
	wantBroken(t, merge("k int, n int", `{"k":1,"n":10}`, update), "CHECK", "c")
	wantBroken(t, merge("k int, n int", `{"k":9,"n":10}`, insert), "CHECK", "c")
	wantMessage(t, merge("id int, k int, n int, twice int", `{"id":7,"k":1,"n":1,"twice":2}`, update), "cannot be updated")
	wantRows(t, latest(t, table), nil, `{"id":1,"k":1,"n":1,"twice":2},{"id":2,"k":2,"n":5,"twice":10},{"id":3,"k":3,"n":5,"twice":10}`)
}
