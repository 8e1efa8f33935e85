package delta_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
)

const mergeByID = "target.id = source.id"

var mergeUpsert = []delta.MergeClause{delta.WhenMatched().UpdateAll(), delta.WhenNotMatched().InsertAll()}

func mergeSource(t testing.TB, columns, rows string) array.RecordReader {
	t.Helper()
	return readerOf(t, batchOf(t, ok(delta.ParseSchema(columns))(t), rows))
}

// mergeTarget makes a table with a file, or one for each partition, for each group of rows.
func mergeTarget(t testing.TB, columns string, opts *delta.CreateOptions, files ...string) *delta.Table {
	t.Helper()
	scope, _ := memoryScope(t)
	table := create(t, scope, columns, opts)
	for _, rows := range files {
		appendRows(t, table, rows)
	}
	return table
}

func eachMergeBudget(t *testing.T, test func(t *testing.T, opts *delta.MergeOptions)) {
	t.Run("in memory", func(t *testing.T) { test(t, &delta.MergeOptions{}) })
	t.Run("spilled", func(t *testing.T) { test(t, &delta.MergeOptions{MemoryBudget: 1}) })
}

// A mergeReader calls before ahead of each batch, and fails with err at the end.
type mergeReader struct {
	array.RecordReader
	before func()
	err    error
}

func (r mergeReader) Next() bool {
	r.before()
	return r.RecordReader.Next()
}

func (r mergeReader) Err() error { return r.err }

func TestMergeWithEveryKindOfClause(t *testing.T) {
	eachWayToChange(t, "id int, v string", func(t *testing.T, table *delta.Table, vectors bool) {
		appendRows(t, table, `{"id":1,"v":"a"},{"id":2,"v":"b"},{"id":3,"v":"c"},{"id":4,"v":"d"},{"id":5,"v":"e"},{"id":6,"v":"f"}`)
		source := mergeSource(t, "op string, id bigint, v string", `{"id":1,"v":"A"},{"id":2,"op":"gone"},{"id":7,"v":"G"},{"id":8,"op":"gone"}`)
		result := ok(table.Merge(t.Context(), source, "t.id = s.id", []delta.MergeClause{
			delta.WhenMatched().And("op = :gone").Delete(),
			delta.WhenMatched().Update(delta.Set("t.v", "concat(t.v, s.v)")),
			delta.WhenNotMatched().And("op IS NULL").Insert(delta.Set("id", "id"), delta.Set("v", "v")),
			delta.WhenNotMatchedBySource().And("id = ?").Delete(),
			delta.WhenNotMatchedBySource().And("id > 2").And("id < ?").Update(delta.Set("v", "upper(v)")),
		}, &delta.MergeOptions{TargetAlias: "t", SourceAlias: "s", Args: []any{3, 5, sql.Named("gone", "gone")}}))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"v":"aA"},{"id":4,"v":"D"},{"id":5,"v":"e"},{"id":6,"v":"f"},{"id":7,"v":"G"}`)
		wantFeed(t, table, result.Version, "v", "delete b", "delete c", "insert G",
			"update_postimage D", "update_postimage aA", "update_preimage a", "update_preimage d")
		if (result.VectorsAdded == 1) != vectors || (result.RowsCopied == 2) == vectors {
			t.Errorf("got %+v", result)
		}
		info := readCommit(t, table, result.Version).Info
		for name, want := range map[string]string{
			"numSourceRows": "4", "numTargetRowsInserted": "1", "numTargetRowsUpdated": "2", "numTargetRowsDeleted": "2",
			"numTargetRowsMatchedUpdated": "1", "numTargetRowsNotMatchedBySourceDeleted": "1",
		} {
			if got := info.OperationMetrics[name]; got != want {
				t.Errorf("%s is %q, want %s", name, got, want)
			}
		}
		want := `[{"actionType":"delete","predicate":"op = :gone"},{"actionType":"update"}]`
		if got := info.OperationParameters["matchedPredicates"]; info.Operation != "MERGE" || got != want {
			t.Errorf("the history has %s with %s", info.Operation, got)
		}
	})
}

func TestMergeOfDuplicateSourceKeys(t *testing.T) {
	const columns, twice = "id int, k string, v string", `{"id":1,"k":"it's","v":"a"},{"id":1,"k":"it's","v":"b"}`
	const on, stays = mergeByID + " AND target.k = source.k", `{"id":2}`
	eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
		merge := func(clauses ...delta.MergeClause) (*delta.Table, *delta.MergeResult, error) {
			table := mergeTarget(t, columns, enabled("enableChangeDataFeed"), `{"id":1,"k":"it's"},`+stays)
			result, err := table.Merge(t.Context(), mergeSource(t, columns, twice), on, clauses, opts)
			return table, result, err
		}
		for _, clauses := range [][]delta.MergeClause{
			mergeUpsert,
			{delta.WhenMatched().And("source.v > ''").Delete()},
			{delta.WhenMatched().And("source.v = 'a'").UpdateAll(), delta.WhenMatched().Delete()},
		} {
			table, _, err := merge(clauses...)
			if many, is := errors.AsType[*delta.MultipleMatchesError](err); !is || !errors.Is(err, delta.ErrMultipleMatches) || many.Key != `id = 1, k = 'it\'s'` {
				t.Errorf("got %v", err)
			}
			if files := filesIn(t, table.Scope(), ".parquet"); len(files) != 1 || latest(t, table).Version() != 1 {
				t.Errorf("a failed merge left %q", files)
			}
		}

		table, result, err := merge(delta.WhenMatched().Delete())
		if must(t, err); result.RowsDeleted != 1 {
			t.Errorf("got %+v", result)
		}
		wantFeed(t, table, 2, "id", "delete 1")

		table, _, err = merge(delta.WhenMatched().And("source.v = 'b'").UpdateAll())
		must(t, err)
		wantRows(t, latest(t, table), nil, `{"id":1,"k":"it's","v":"b"},`+stays)

		empty := mergeTarget(t, columns, nil)
		ok(empty.Merge(t.Context(), mergeSource(t, columns, twice), on, mergeUpsert, opts))(t)
		wantRows(t, latest(t, empty), nil, twice)
	})
}

func TestMergeByKeysOfEveryType(t *testing.T) {
	for keyType, values := range map[string][3]string{
		"boolean": {`true`, `false`, `null`}, "tinyint": {`-1`, `1`, `2`}, "smallint": {`-1`, `1`, `2`}, "float": {`1.5`, `1`, `2`},
		"string": {`""`, `"a"`, `"b"`}, "binary": {`"AA=="`, `""`, `"AQ=="`}, "decimal(30,2)": {`"-1.25"`, `"1.25"`, `"0"`},
		"date": {`"2020-01-01"`, `"2020-01-02"`, `"1900-01-01"`}, "array<int>": {`[1,null]`, `[1]`, `[]`},
		"timestamp":               {`"2020-01-01T00:00:00.000999Z"`, `"2020-01-01T00:00:00Z"`, `"2021-01-01T00:00:00Z"`},
		"struct<a:int, b:string>": {`{"a":1}`, `{"a":1,"b":""}`, `{"b":"x"}`},
	} {
		t.Run(keyType, func(t *testing.T) {
			eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
				row := func(i, v int) string { return fmt.Sprintf(`{"id":%s,"v":%d}`, values[i], v) }
				columns := "id " + keyType + ", v int"
				table := mergeTarget(t, columns, nil, row(1, 0)+","+row(0, 0))
				ok(table.Merge(t.Context(), mergeSource(t, columns, row(0, 1)+","+row(2, 1)), mergeByID, mergeUpsert, opts))(t)
				wantRows(t, latest(t, table), nil, row(0, 1)+","+row(1, 0)+","+row(2, 1))
			})
		})
	}
}

func TestMergeByNullZeroAndNaN(t *testing.T) {
	schema := ok(delta.ParseSchema("id double, v int"))(t)
	rows := func(v int32, id float64, valid bool) arrow.RecordBatch {
		b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		b.Field(0).(*array.Float64Builder).AppendValues([]float64{id}, []bool{valid})
		b.Field(1).(*array.Int32Builder).Append(v)
		return b.NewRecordBatch()
	}
	eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
		for on, want := range map[string]int64{mergeByID: 2, "source.id <=> target.id": 3} {
			table := mergeTarget(t, "id double, v int", nil)
			ok(table.Append(t.Context(), readerOf(t, rows(0, 0, true)), nil))(t)
			ok(table.Append(t.Context(), readerOf(t, rows(0, math.NaN(), true), rows(0, -5, true)), nil))(t)
			ok(table.Append(t.Context(), readerOf(t, rows(0, 7, false)), nil))(t)
			source := readerOf(t, rows(1, math.Copysign(0, -1), true), rows(1, math.Float64frombits(0xfff8000000000123), true), rows(1, 8, false))
			if result := ok(table.Merge(t.Context(), source, on, mergeUpsert, opts))(t); result.RowsUpdated != want || result.RowsInserted != 3-want {
				t.Errorf("%s: got %+v", on, result)
			}
		}
	})
}

func TestMergeIntoAppendOnlyTable(t *testing.T) {
	table := mergeTarget(t, "id int", enabled("appendOnly", "enableChangeDataFeed"), `{"id":1}`)
	result := ok(table.Merge(t.Context(), mergeSource(t, "id int", `{"id":1},{"id":1},{"id":2}`), mergeByID, mergeUpsert[1:], nil))(t)
	wantRows(t, latest(t, table), nil, `{"id":1},{"id":2}`)
	wantFeed(t, table, result.Version, "id", "insert 2")
	if commit := readCommit(t, table, result.Version); len(commit.Removes)+len(commit.CDCs) > 0 || *commit.Info.IsBlindAppend {
		t.Errorf("got %+v", commit)
	}
	for _, clause := range []delta.MergeClause{mergeUpsert[0], delta.WhenMatched().Delete(), delta.WhenNotMatchedBySource().And("false").Delete()} {
		source := mergeReader{RecordReader: mergeSource(t, "id int", `{"id":9}`), before: func() { t.Error("the source was read") }}
		if _, err := table.Merge(t.Context(), source, mergeByID, []delta.MergeClause{mergeUpsert[1], clause}, nil); !errors.Is(err, delta.ErrAppendOnly) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMergeDependsOnlyOnWhatItCanReach(t *testing.T) {
	const columns, byDay = "day int, id int", mergeByID + " AND target.day = source.day"
	sweep := delta.WhenNotMatchedBySource()
	for _, c := range []struct {
		on, racer string
		clauses   []delta.MergeClause
		scanned   int64
		conflict  delta.ConflictKind
	}{
		{byDay, `{"day":2,"id":1},{"day":2,"id":5}`, mergeUpsert, 2, 0},
		{mergeByID + " AND target.day = 1", `{"day":2,"id":5}`, mergeUpsert, 1, 0},
		{byDay, `{"day":1,"id":77}`, mergeUpsert, 2, 0},
		{byDay, `{"day":2,"id":1}`, []delta.MergeClause{mergeUpsert[0], sweep.And("day = 4").Delete()}, 3, 0},
		{byDay, `{"day":3,"id":5}`, mergeUpsert, 0, delta.ConflictAppend},
		{byDay, `{"day":1,"id":1}`, mergeUpsert, 0, delta.ConflictDeleteDelete},
		{byDay, `{"day":1,"id":1}`, mergeUpsert[1:], 0, delta.ConflictDeleteRead},
		{byDay, `{"day":9,"id":1}`, []delta.MergeClause{sweep.Delete()}, 0, delta.ConflictAppend},
	} {
		table := mergeTarget(t, columns, &delta.CreateOptions{PartitionBy: []string{"day"}},
			`{"day":1,"id":1},{"day":2,"id":1},{"day":3,"id":1},{"day":4,"id":1}`, `{"day":1,"id":3}`)
		source := mergeReader{RecordReader: mergeSource(t, columns, `{"day":1,"id":1},{"day":3,"id":5}`), before: func() {
			ok(table.Once("racer", 1).Merge(t.Context(), mergeSource(t, columns, c.racer), byDay, mergeUpsert, nil))(t)
		}}
		result, err := table.Merge(t.Context(), source, c.on, c.clauses, nil)
		if c.conflict != 0 {
			wantConflict(t, err, c.conflict)
		} else if err != nil || result.FilesScanned != c.scanned {
			t.Errorf("%s beside %s: got %+v, %v", c.on, c.racer, result, err)
		}
	}
}

func TestMergeRefusals(t *testing.T) {
	table := mergeTarget(t, "id int not null, v tinyint", nil, `{"id":1,"v":1}`)
	matched, insert := delta.WhenMatched(), delta.WhenNotMatched().Insert
	for message, clauses := range map[string][]delta.MergeClause{
		"there is no clause":              nil,
		"clause 1 is empty":               {{}},
		"clause 1 has no column to set":   {matched.Update()},
		"clause 2 can never apply":        {matched.Delete(), matched.And("true").Delete()},
		`the source has no column "v"`:    {matched.UpdateAll()},
		"name the columns to insert":      mergeUpsert[1:],
		"sees only the columns of source": {insert(delta.Set("id", "target.id"))},
		"sees only the columns of target": {delta.WhenNotMatchedBySource().And("source.id > 0").Delete()},
		"ambiguous":                       {matched.And("id > 0").Delete()},
		`in ""`:                           {matched.And("").Delete()},
		"boolean":                         {matched.And("w").Delete()},
		"there is no column w":            {matched.Update(delta.Set("w", "1"))},
		"NOT NULL":                        {insert(delta.Set("v", "1"))},
		"column v":                        {matched.Update(delta.Set("v", "w"))},
	} {
		source := mergeSource(t, "id int, w int", `{"id":1,"w":300},{"id":2}`)
		wantMessage(t, errorOf(table.Merge(t.Context(), source, mergeByID, clauses, nil)), message)
	}
	source := func() array.RecordReader { return mergeSource(t, "id int, v tinyint", `{"id":1},{"id":2}`) }
	wantMessage(t, errorOf(table.Merge(t.Context(), source(), " ", mergeUpsert, nil)), "ON condition is empty")
	wantMessage(t, errorOf(table.Merge(t.Context(), source(), mergeByID, mergeUpsert, &delta.MergeOptions{SourceAlias: "Target"})), "both called")
	wantMessage(t, errorOf(table.Merge(t.Context(), source(), mergeByID, mergeUpsert, &delta.MergeOptions{Args: []any{1}})), "1 arguments for 0")
	wantMessage(t, errorOf(table.Merge(t.Context(), mergeReader{source(), func() {}, os.ErrClosed}, mergeByID, mergeUpsert, nil)), os.ErrClosed.Error())
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	wantMessage(t, errorOf(table.Merge(t.Context(), source(), mergeByID, mergeUpsert, &delta.MergeOptions{MemoryBudget: 1})), "scratch file")
	if files := filesIn(t, table.Scope(), ".parquet"); len(files) != 1 || latest(t, table).Version() != 1 {
		t.Errorf("failed merges left %q", files)
	}
}

func TestMergeOfNestedColumns(t *testing.T) {
	const from, rows = "ID int, s struct<b:string, a:int>, m map<string,int>", `{"ID":1,"s":{"a":7,"b":"x"},"m":[{"key":"k","value":1}]},{"ID":2,"s":{"a":8}},{"ID":3},{"ID":4}`
	eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
		table := mergeTarget(t, "id int, s struct<a:bigint, b:string>, m map<string,int>", nil, `{"id":1},{"id":2,"s":{"a":2,"b":"kept"}}`)
		ok(table.Merge(t.Context(), mergeSource(t, from, rows), mergeByID, []delta.MergeClause{
			delta.WhenMatched().And("source.id = 1").UpdateAll(),
			delta.WhenMatched().Update(delta.Set("target.s.a", "source.s.a")),
			delta.WhenNotMatched().And("id = 3").Insert(delta.Set("s.b", "'new'")),
			delta.WhenNotMatched().InsertAll(),
		}, opts))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"s":{"a":7,"b":"x"},"m":[{"key":"k","value":1}]},{"id":2,"s":{"a":8,"b":"kept"}},{"s":{"b":"new"}},{"id":4}`)
	})
}

func TestMergeFromReusedBatchesOfOtherTypes(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "n", Type: arrow.PrimitiveTypes.Uint16},
		{Name: "v", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
	}, nil)
	eachMergeBudget(t, func(t *testing.T, opts *delta.MergeOptions) {
		batch := batchOf(t, schema, `{"id":0,"n":65535,"v":"x"}`)
		source := mergeReader{RecordReader: readerOf(t, batch, batch), before: func() { batch.Column(0).(*array.Int64).Values()[0]++ }}
		table := mergeTarget(t, "id bigint, n int, v string", nil, `{"id":1}`)
		ok(table.Merge(t.Context(), source, mergeByID, mergeUpsert, opts))(t)
		wantRows(t, latest(t, table), nil, `{"id":1,"n":65535,"v":"x"},{"id":2,"n":65535,"v":"x"}`)
	})
}

// The source has more keys than pruning lists, and a third of its rows share one.
func TestMergeOfLargeSkewedSource(t *testing.T) {
	type row struct{ id, v int64 }
	const n = 20_000
	batch := func(rows int64, at func(i int64) row) array.RecordReader {
		b := array.NewRecordBuilder(memory.DefaultAllocator, ok(delta.ParseSchema("id bigint, v bigint"))(t))
		for i := range rows {
			b.Field(0).(*array.Int64Builder).Append(at(i).id)
			b.Field(1).(*array.Int64Builder).Append(at(i).v)
		}
		return readerOf(t, b.NewRecordBatch())
	}
	for _, budget := range []int64{0, 40_000} {
		table := mergeTarget(t, "id bigint, v bigint", enabled("enableDeletionVectors"), `{"id":-1,"v":0}`)
		ok(table.Append(t.Context(), batch(2*n, func(i int64) row { return row{i, -1} }), nil))(t)
		source := batch(3*n, func(i int64) row { return row{min(i+n, 3*n) % (3 * n), i} })
		result := ok(table.Merge(t.Context(), source, mergeByID+" AND (source.id > 0 OR source.v = 50000)", mergeUpsert, &delta.MergeOptions{MemoryBudget: budget}))(t)
		if result.RowsUpdated != n+1 || result.RowsInserted != 2*n-1 || result.FilesScanned != 1 || result.Spilled != (budget > 0) {
			t.Errorf("got %+v", result)
		}
		wrong := fmt.Sprintf("id >= %d AND v != id - %[1]d OR id = 0 AND v = -1", n)
		wantRows(t, latest(t, table), &delta.ScanOptions{Where: wrong}, "")
	}
}

func TestWorkersShareOneLargeTargetFile(t *testing.T) {
	const n = 1_200_000 // two row groups
	rows := func(first, step int64) array.RecordReader {
		b := array.NewRecordBuilder(memory.DefaultAllocator, ok(delta.ParseSchema("id bigint, v bigint"))(t))
		noise := rand.New(rand.NewPCG(1, 1))
		for id := first; id < first+n; id += step {
			b.Field(0).(*array.Int64Builder).Append(id)
			b.Field(1).(*array.Int64Builder).Append(noise.Int64())
		}
		return readerOf(t, b.NewRecordBatch())
	}
	table := mergeTarget(t, "id bigint, v bigint", enabled("enableDeletionVectors"), `{"id":-1,"v":0}`)
	ok(table.Append(t.Context(), rows(0, 1), nil))(t)
	clauses := append(slices.Clip(mergeUpsert), delta.WhenNotMatchedBySource().And("id % 1000 = 1").Delete())
	result := ok(table.Merge(t.Context(), rows(500, 100), mergeByID, clauses, nil))(t)
	if result.RowsUpdated != n/100-5 || result.RowsInserted != 5 || result.RowsDeleted != n/1000 {
		t.Errorf("got %+v", result)
	}
	wantRows(t, latest(t, table), &delta.ScanOptions{Where: "id % 1000 = 1"}, "")
}

func TestDeltaRsReadsAndMergesAfterMerge(t *testing.T) {
	dir, opts := t.TempDir(), enabled("enableChangeDataFeed")
	opts.PartitionBy = []string{"p"}
	const columns = "id bigint, p string"
	table := create(t, credentials.Local(dir), columns, opts)
	appendRows(t, table, `{"id":1,"p":"a"},{"id":2,"p":"a"}`)
	ok(table.Merge(t.Context(), mergeSource(t, columns, `{"id":2,"p":"b"},{"id":3}`), mergeByID, mergeUpsert, nil))(t)
	got := testenv.Python(t, `
import sys, pyarrow as pa
from deltalake import DeltaTable
table = DeltaTable(sys.argv[1])
feed = pa.table(table.load_cdf(starting_version=2).read_all()).to_pylist()
print(sorted((r["_change_type"], r["id"], r["p"]) for r in feed))
source = pa.table({"id": [3, 4], "p": ["c", "d"]})
table.merge(source, "t.id = s.id", "s", "t").when_matched_update_all().when_not_matched_insert_all().execute()
`, dir)
	if want := "[('insert', 3, None), ('update_postimage', 2, 'b'), ('update_preimage', 2, 'a')]"; strings.TrimSpace(got) != want {
		t.Errorf("delta-rs read %s", got)
	}
	wantRows(t, latest(t, table), nil, `{"id":1,"p":"a"},{"id":2,"p":"b"},{"id":3,"p":"c"},{"id":4,"p":"d"}`)
}
