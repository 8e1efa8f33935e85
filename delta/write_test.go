package delta_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/test/testenv"
)

const (
	primitiveColumns = "b boolean, i8 tinyint, i16 smallint, i32 int, i64 bigint, f float, d double, s string, bin binary, " +
		"day date, ts timestamp, ntz timestamp_ntz, money decimal(5,2), wide decimal(38,10)"
	everyColumn = primitiveColumns + ", list array<string>, dict map<string,array<int>>, nested struct<x:int,y:struct<z:date>>"
	everyRow    = `{"b":true,"i8":-128,"i16":32767,"i32":-1,"i64":9007199254740993,"f":0.1,"d":1e300,"s":"a b:c%+/é","bin":"AQI=",` +
		`"day":"0001-01-01","ts":"9999-12-31T23:59:59.999999Z","ntz":"1969-12-31T23:59:59.000001","money":"-0.05",` +
		`"wide":"1234567890123456789012345678.0123456789","list":["x",null],"dict":[{"key":"k","value":[1]}],"nested":{"x":1,"y":{"z":"2024-02-29"}}},` +
		`{"b":false,"i8":0,"i16":0,"i32":0,"i64":0,"f":0,"d":0,"s":"..","bin":"AA==","day":"1970-01-01","ts":"1970-01-01T00:00:00Z",` +
		`"ntz":"1970-01-01T00:00:00","money":"0","wide":"0","list":[],"dict":[],"nested":{}}, {}`
)

func TestEveryTypeRoundTrips(t *testing.T) {
	var primitives []string
	for _, f := range ok(delta.ParseSchema(primitiveColumns))(t).Fields() {
		primitives = append(primitives, f.Name)
	}
	for _, mapping := range []string{"none", "name", "id"} {
		for _, partitionBy := range [][]string{nil, primitives} {
			scope, _ := memoryScope(t)
			table := create(t, scope, everyColumn, &delta.CreateOptions{PartitionBy: partitionBy, Properties: map[string]string{"delta.columnMapping.mode": mapping}})
			appendRows(t, table, everyRow)
			wantRows(t, latest(t, ok(delta.Open(t.Context(), scope, nil))(t)), nil, everyRow)
		}
	}
}

func TestStatistics(t *testing.T) {
	a32 := strings.Repeat("a", 32)
	for _, c := range []struct{ column, values, min, max string }{
		{"bigint", `9007199254740993,-1`, `-1`, `9007199254740993`},
		{"decimal(5,2)", `"1.5","-0.05"`, `-0.05`, `1.50`},
		{"double", `1,"NaN"`, `1`, ``},
		{"double", `"-Inf",2.5`, ``, `2.5`},
		{"string", `"` + a32 + `aaaaaaaa"`, `"` + a32 + `"`, `"` + a32 + "\x7f\""},
		{"string", `"` + a32 + `é"`, `"` + a32 + `"`, `"` + a32 + "\U0010ffff\""},
		{"date", `"2024-02-29"`, `"2024-02-29"`, `"2024-02-29"`},
		{"timestamp", `"1969-12-31T23:59:59.123456Z"`, `"1969-12-31T23:59:59.123Z"`, `"1969-12-31T23:59:59.124Z"`},
		{"timestamp_ntz", `"2024-01-01T00:00:00.5"`, `"2024-01-01T00:00:00.500"`, `"2024-01-01T00:00:00.500"`},
		{"binary", `"AQI="`, ``, ``},
	} {
		scope, _ := memoryScope(t)
		table := create(t, scope, "x "+c.column+", unindexed int", &delta.CreateOptions{Properties: map[string]string{"delta.dataSkippingNumIndexedCols": "1"}})
		result := appendRows(t, table, `{"x":`+strings.ReplaceAll(c.values, `,`, `},{"x":`)+`},{"unindexed":1}`)
		want := fmt.Sprintf(`{"numRecords":%d,"minValues":{"x":%s},"maxValues":{"x":%s},"nullCount":{"x":1}}`, result.Rows, c.min, c.max)
		if got, want := readCommit(t, table, 1).Adds[0].Stats, strings.ReplaceAll(want, `{"x":}`, `{}`); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.column, got, want)
		}
	}
}

func TestPartitionPaths(t *testing.T) {
	table := create(t, credentials.Local(t.TempDir()), "a int, p string", &delta.CreateOptions{PartitionBy: []string{"P"}})
	long := strings.Repeat("é", 300)
	appendRows(t, table, `{"a":1,"p":"a b:c%+"},{"a":2,"p":""},{"a":3},{"a":4,"p":"`+long+`"}`)
	adds := readCommit(t, table, 1).Adds
	if len(adds) != 3 || !strings.HasPrefix(adds[0].Path, "p=a%20b%253Ac%2525") || adds[0].PartitionValues["p"] != "a b:c%+" ||
		!strings.HasPrefix(adds[1].Path, "p=__HIVE_DEFAULT_PARTITION__/") {
		t.Errorf("%d files, the first two %+v and %+v", len(adds), adds[0], adds[1])
	}
	wantRows(t, latest(t, table), nil, `{"a":1,"p":"a b:c%+"},{"a":2},{"a":3},{"a":4,"p":"`+long+`"}`)
}

func TestManyPartitionsGetOneFileEach(t *testing.T) {
	for name, c := range map[string]struct {
		partitions, rowsEach int
		partitionOf          func(row int) int
	}{
		"interleaved": {2500, 4, func(row int) int { return row % 2500 }},
		"sorted":      {100, 300, func(row int) int { return row / 300 }},
	} {
		scope, _ := memoryScope(t)
		table := create(t, scope, "a int, p int", &delta.CreateOptions{PartitionBy: []string{"p"}})
		rows := make([]string, c.partitions*c.rowsEach)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"a":%d,"p":%d}`, i, c.partitionOf(i))
		}
		all := batchOf(t, latest(t, table).Schema(), strings.Join(rows, ","))
		var batches []arrow.RecordBatch
		for start := int64(0); start < all.NumRows(); start += 50 {
			batches = append(batches, all.NewSlice(start, start+50))
		}
		if got := ok(table.Append(t.Context(), readerOf(t, batches...), nil))(t); got.Files != int64(c.partitions) {
			t.Errorf("%s: %d files, want %d", name, got.Files, c.partitions)
		}
		wantRows(t, latest(t, table), nil, strings.Join(rows, ","))
	}
}

func TestRefusedRowsLeaveNothing(t *testing.T) {
	for want, c := range map[string]struct{ columns, rows string }{
		`column "a" is NOT NULL`:                 {"a int, p string", `{"p":"x"}`},
		`column "z" is not in the table`:         {"z int", `{"z":1}`},
		`"a": 3000000000 does not fit int`:       {"a bigint, p string", `{"a":3000000000,"p":"x"}`},
		"reads an empty partition value as null": {"a int, p string", `{"a":1,"p":""}`},
	} {
		scope, _ := memoryScope(t)
		opts := &delta.CreateOptions{PartitionBy: []string{"p"}, Properties: map[string]string{"delta.targetFileSize": "1"}}
		table := ok(delta.Prepare(t.Context(), scope, ok(delta.ParseSchema("a int not null, p string not null"))(t), opts))(t)
		tx := ok(table.Begin(t.Context()))(t)
		w := tx.NewWriter()
		must(t, w.Write(t.Context(), batchOf(t, tx.Snapshot().Schema(), `{"a":1,"p":"fine"}`)))
		wantMessage(t, w.Write(t.Context(), batchOf(t, ok(delta.ParseSchema(c.columns))(t), c.rows)), want)
		wantMessage(t, w.Close(t.Context()), want)
		wantMessage(t, errorOf(tx.Commit(t.Context(), nil)), "neither closed nor aborted")
		tx.Rollback(t.Context())
		if left := filesIn(t, scope, ""); len(left) > 0 {
			t.Errorf("%s: left %q", want, left)
		}
	}
}

func TestDeltaRsReadsAndExtends(t *testing.T) {
	dir := t.TempDir()
	opts := &delta.CreateOptions{PartitionBy: []string{"s", "ts"}, Properties: map[string]string{"delta.checkpointInterval": "2", "delta.appendOnly": "true"}}
	table := create(t, credentials.Local(dir), everyColumn, opts)
	appendRows(t, table, everyRow)
	appendRows(t, table, `{"i32":5}`)
	must(t, table.Scope().Delete(t.Context(), "_delta_log/00000000000000000000.json", "_delta_log/00000000000000000001.json"))
	out := testenv.Python(t, `
import sys, deltalake
table = deltalake.DeltaTable(sys.argv[1])
print(table.to_pyarrow_table(filters=[("i32", ">", 0)]).num_rows)
deltalake.write_deltalake(table, table.to_pyarrow_table(), mode="append")
try:
    table.delete("i32 = 5")
except Exception as error:
    print("append-only" in str(error).lower())
table.create_checkpoint()
`, dir)
	if out != "1\nTrue\n" {
		t.Errorf("delta-rs printed %q", out)
	}
	wantRows(t, latest(t, ok(delta.Open(t.Context(), table.Scope(), nil))(t)), nil, everyRow+`,{"i32":5},`+everyRow+`,{"i32":5}`)
}

func TestPartitionFolderNeverEndsInADot(t *testing.T) {
	scope, _ := memoryScope(t)
	table := create(t, scope, "a int, p string", &delta.CreateOptions{PartitionBy: []string{"p"}})
	appendRows(t, table, `{"a":1,"p":"Inc."}`)
	if files := filesIn(t, scope, ".snappy.parquet"); !strings.HasPrefix(files[0], "p=Inc%2E/") {
		t.Errorf("wrote %q", files)
	}
	wantRows(t, latest(t, table), nil, `{"a":1,"p":"Inc."}`)
}
