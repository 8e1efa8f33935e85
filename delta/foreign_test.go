package delta_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/test/testenv"
)

func TestStatisticsOfOtherWriters(t *testing.T) {
	a32 := strings.Repeat("a", 32)
	for name, c := range map[string]struct{ column, value, min, max, finds, skips string }{
		"a timestamp cut to the millisecond": {
			"timestamp", `"2024-01-01T00:00:00.123456Z"`, `"2024-01-01T00:00:00.123Z"`, `"2024-01-01T00:00:00.123Z"`,
			"x > TIMESTAMP '2024-01-01 00:00:00.1234'", "x > TIMESTAMP '2024-01-01 00:00:00.125'",
		},
		"the last timestamp": {
			"timestamp", `"9999-12-31T23:59:59.999999Z"`, `"9999-12-31T23:59:59.999Z"`, `"9999-12-31T23:59:59.999Z"`,
			"x > TIMESTAMP '9999-12-31 23:59:59.9995'", "x < TIMESTAMP '9999-01-01 00:00:00'",
		},
		"a timestamp with an offset": {
			"timestamp", `"2024-01-01T08:00:00Z"`, `"2024-01-01T00:00:00.000-08:00"`, `"2024-01-01T00:00:00.000-08:00"`,
			"x = TIMESTAMP '2024-01-01 08:00:00'", "x = TIMESTAMP '2024-01-01 00:00:00'",
		},
		"a maximum with a tie-breaker":   {"string", `"` + a32 + `aaaaaaaa"`, `"` + a32 + `"`, `"` + a32 + `\u007f"`, "x = '" + a32 + "aaaaaaaa'", "x = 'b'"},
		"a maximum that is a prefix":     {"string", `"` + a32 + `z"`, `"` + a32 + `"`, `"` + a32 + `"`, "x = '" + a32 + "z'", "x LIKE 'b%'"},
		"a tie-breaker that is too low":  {"string", `"` + a32 + `😀"`, `"` + a32 + `"`, `"` + a32 + `\ufffd"`, "x = '" + a32 + "😀'", "x = 'b'"},
		"a maximum that leaves NaN out":  {"double", `"NaN"`, `1.0`, `1.0`, "x > 5", "x < 0"},
		"NaN as a bound":                 {"double", `1`, `"NaN"`, `"NaN"`, "x = 1", "x IS NULL"},
		"an odd long":                    {"bigint", `9007199254740993`, `9007199254740993`, `9007199254740993`, "x = 9007199254740993", "x = 9007199254740992"},
		"a scaled decimal":               {"decimal(5,2)", `"1.50"`, `1.5`, `1.50`, "x = 1.5", "x = 150"},
		"a decimal with an exponent":     {"decimal(20,16)", `"0"`, `0E-16`, `0E-16`, "x = 0", "x > 0"},
		"a decimal through a double":     {"decimal(20,0)", `"12345678901234567891"`, `1.2345678901234567e19`, `1.2345678901234567e19`, "x = 12345678901234567891", "x = 1"},
		"a decimal clamped to 64 bits":   {"decimal(20,0)", `"18000000000000000000"`, `5`, `9223372036854775807`, "x = 18000000000000000000", "x = 1"},
		"a clamped minimum":              {"decimal(38,0)", `"-18000000000000000000"`, `-9.223372036854776e18`, `5`, "x < -10000000000000000000", "x = 6"},
		"a clamped unscaled value":       {"decimal(25,2)", `"100000000000000000.00"`, `5`, `92233720368547758.07`, "x >= 100000000000000000", "x = 1"},
		"a long through a double":        {"bigint", `1234567890123456789`, `1234567890123456800`, `1234567890123456800`, "x = 1234567890123456789", "x = 1"},
		"a minimum cut in a character":   {"string", `"aé"`, `"a\ufffd"`, `"a\ufffd"`, "x = 'aé'", "x = 'b'"},
		"a maximum in Java's order":      {"string", `"a😀"`, `"a😀"`, `"a\uff21"`, "x = 'a😀'", "x = 'b'"},
		"a double with a float's digits": {"double", `0.123456789012`, `0.12345679`, `0.12345679`, "x < 0.1234567891", "x < 0.1"},
		"a minimum rounded up": {
			"timestamp", `"2024-01-01T00:00:00.1239Z"`, `"2024-01-01T00:00:00.124Z"`, `"2024-01-01T00:00:00.124Z"`,
			"x < TIMESTAMP '2024-01-01 00:00:00.124'", "x < TIMESTAMP '2024-01-01 00:00:00.12'",
		},
		"a timestamp cut to the second": {
			"timestamp", `"2024-01-01T00:00:00.9Z"`, `"2024-01-01T00:00:00Z"`, `"2024-01-01T00:00:00Z"`,
			"x > TIMESTAMP '2024-01-01 00:00:00.5'", "x > TIMESTAMP '2024-01-01 00:00:02'",
		},
		"a timestamp in an unknown zone": {
			"timestamp", `"2024-01-01T08:00:00Z"`, `"2024-01-01 00:00:00"`, `"2024-01-01 00:00:00"`,
			"x = TIMESTAMP '2024-01-01 08:00:00'", "x > TIMESTAMP '2024-01-03 00:00:00'",
		},
		"an offset without its seconds": {
			"timestamp", `"1970-06-01T00:44:30Z"`, `"1970-06-01T00:00:00.000-00:44"`, `"1970-06-01T00:00:00.000-00:44"`,
			"x = TIMESTAMP '1970-06-01 00:44:30'", "x > TIMESTAMP '1970-06-01 00:46:00'",
		},
		"a timestamp clamped to nanoseconds": {
			"timestamp", `"3000-01-01T00:00:00Z"`, `"2262-04-11T23:47:16.854Z"`, `"2262-04-11T23:47:16.854Z"`,
			"x > TIMESTAMP '2999-01-01 00:00:00'", "x < TIMESTAMP '2000-01-01 00:00:00'",
		},
		"a date in the Julian calendar": {"date", `"1000-01-01"`, `"1000-01-06"`, `"2000-01-01"`, "x = DATE '1000-01-01'", "x > DATE '2000-01-01'"},
		"a float's shortest digits":     {"float", `0.1`, `0.1`, `0.1`, "x = CAST(0.1 AS FLOAT)", "x < 0"},
		"a negative zero":               {"double", `-0.0`, `0.0`, `0.0`, "x = 0", "x < -1"},
		"bounds of the wrong type":      {"int", `1`, `"one"`, `{"a":[]}`, "x = 1", "x IS NULL"},
		"null bounds":                   {"int", `1`, `null`, `null`, "x = 1", "x IS NULL"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandLog(t, "x "+c.column, nil)
			add := h.file(`{"x":` + c.value + `}`)
			add.Stats = fmt.Sprintf(`{"numRecords":1,"minValues":{"x":%s},"maxValues":{"x":%s},"nullCount":{"x":0}}`, c.min, c.max)
			h.add(add)
			if rows, report := scanWhere(t, h.latest(), c.finds); len(rows) != 1 {
				t.Errorf("%s lost the row: %+v", c.finds, report)
			}
			if _, report := scanWhere(t, h.latest(), c.skips); report != (delta.ScanReport{FilesSkippedByStats: 1}) {
				t.Errorf("%s: %+v, want the file skipped", c.skips, report)
			}
		})
	}
}

func TestNoRowIsChangedOnTheWordOfTheLog(t *testing.T) {
	for _, where := range []string{"x < 5", "x IS NOT NULL AND x <> 9"} {
		h := newHandLog(t, "x int", nil)
		add := h.file(`{"x":1},{"x":9}`, `{}`)
		add.Stats = `{"numRecords":3,"minValues":{"x":1},"maxValues":{"x":2},"nullCount":{"x":0}}`
		h.add(add)
		ok(h.open().Update(t.Context(), []delta.Assignment{delta.Set("x", "x + 1")}, where))(t)
		wantRows(t, h.latest(), nil, `{"x":2},{"x":9},{}`)
		ok(h.open().Restore(t.Context(), 1))(t)
		ok(h.open().Delete(t.Context(), where))(t)
		wantRows(t, h.latest(), nil, `{"x":9},{}`)
	}
}

func TestMergeThatOnlyCopiedRowsHasNoChanges(t *testing.T) {
	for updated, want := range map[string]string{"0": "", "1": "2 delete 1, 2 insert 1", "": "2 delete 1, 2 insert 1"} {
		h := newHandLog(t, "x int", withFeed("none"))
		old := h.file(`{"x":1}`)
		h.add(old)
		counts := map[string]string{"numTargetRowsInserted": "0", "numTargetRowsUpdated": updated, "numTargetRowsDeleted": "0"}
		h.commit(action.Commit{
			Info:    &action.CommitInfo{Operation: "MERGE", OperationMetrics: counts},
			Removes: []*action.Remove{old.Remove(0, true)}, Adds: []*action.Add{h.file(`{"x":1}`)},
		})
		wantChanges(t, h.open(), 2, 2, "", want)
	}
}

func TestBoundsOfACheckpointThatCannotBeRead(t *testing.T) {
	dir := t.TempDir()
	opts := enabled("checkpoint.writeStatsAsStruct")
	opts.PartitionBy = []string{"p"}
	table := create(t, credentials.Local(dir), "id int, at timestamp, p timestamp", opts)
	const rows = `{"id":1,"at":"1899-12-30T00:00:00Z","p":"1899-12-30T00:00:00Z"},{"id":2,"at":"2024-01-01T00:00:00Z"}`
	appendRows(t, table, rows)
	ok(table.Checkpoint(t.Context()))(t)
	testenv.Python(t, `
import os, sys, pyarrow as pa, pyarrow.parquet as pq
name = sys.argv[1] + "/_delta_log/%020d.checkpoint.parquet" % 1
table = pq.read_table(name)
add = table["add"].combine_chunks()
kept = [f for f in add.type if f.name != "stats"]
add = pa.StructArray.from_arrays([add.field(f.name) for f in kept], fields=kept, mask=add.is_null())
legacy = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": "", "org.apache.spark.timeZone": "Europe/Berlin"}
os.remove(name)
pq.write_table(table.set_column(table.schema.get_field_index("add"), "add", add).take([0, 1, 3, 2]).replace_schema_metadata(legacy), name, row_group_size=1)
os.remove(sys.argv[1] + "/_delta_log/%020d.json" % 0)
`, dir)
	snapshot := latest(t, ok(delta.Open(t.Context(), credentials.Local(dir), nil))(t))
	wantRows(t, snapshot, nil, rows)
	if lines, report := scanWhere(t, snapshot, "id = 1"); len(lines) != 1 || report.FilesSkippedByStats != 1 {
		t.Errorf("got %v after %+v, want the other bounds used", lines, report)
	}
}

func TestNoStatisticMeansUnknown(t *testing.T) {
	for _, stats := range []string{``, `{}`, `null`, `{"numRec`, `{"numRecords":2}`, `{"numRecords":2,"minValues":{"y":7},"maxValues":{"y":7},"nullCount":{"y":0}}`} {
		h := newHandLog(t, "x int, y int, later int", nil)
		add := h.fileOf(ok(delta.ParseSchema("x int, y int"))(t), `{"x":1,"y":7},{"y":7}`)
		add.Stats = stats
		h.add(add)
		wantRows(t, h.latest(), &delta.ScanOptions{Where: "x = 1 AND later IS NULL"}, `{"x":1,"y":7}`)
		wantRows(t, h.latest(), &delta.ScanOptions{Where: "x IS NULL"}, `{"y":7}`)
	}
}

func TestVectorPositionsCountFromTheStartOfTheFile(t *testing.T) {
	h := newHandLog(t, "x int", nil)
	add := h.without(h.file(numberedRows(0, 1000), numberedRows(1000, 2000)), 0, 1500, 1999)
	add.Stats = `{"numRecords":2000,"minValues":{"x":0},"maxValues":{"x":1999},"nullCount":{"x":0},"tightBounds":false}`
	h.add(add)
	rows, report := scanWhere(t, h.latest(), "x BETWEEN 1499 AND 1501")
	wantSameLines(t, rows, []string{`{"x":1499}`, `{"x":1501}`})
	if want := (delta.ScanReport{FilesRead: 1, RowGroupsRead: 1, RowGroupsSkipped: 1, RowsRead: 998, RowsReturned: 2}); report != want {
		t.Errorf("report %+v, want %+v", report, want)
	}
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "x <= 1"}, `{"x":1}`)
	var counts []int64
	for file, err := range h.latest().Files(t.Context()) {
		must(t, err)
		count, _ := file.Rows()
		counts = append(counts, count)
	}
	if len(counts) != 1 || counts[0] != 1997 {
		t.Errorf("the files have %v rows, want 1997", counts)
	}
}

func TestPathsAreDecodedOnceAndGiveNoValues(t *testing.T) {
	h := newHandLog(t, "x int, p string", &delta.CreateOptions{PartitionBy: []string{"p"}})
	for i, c := range []struct{ folder, uri, value string }{
		{"p=a b%3Ac%25", "p=a%20b%253Ac%2525", "a b:c%"},
		{"p=a+b", "p=a+b", "a+b"},
		{"p=misleading", "p=misleading", "%41"},
		{"p=__HIVE_DEFAULT_PARTITION__", "p=__HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__"},
		{"whole path", "file://" + filepath.ToSlash(h.dir) + "/whole%20path", "uri"},
		{"one slash", "file:" + filepath.ToSlash(h.dir) + "/one%20slash", "hadoop"},
	} {
		add := h.file(numberedRows(i, i+1))
		h.put(filepath.Join(h.dir, c.folder, "f.parquet"), ok(os.ReadFile(filepath.Join(h.dir, add.Path)))(t))
		add.Path, add.PartitionValues = c.uri+"/f.parquet", action.PartitionValues{"p": c.value}
		h.add(add)
		wantRows(t, h.latest(), &delta.ScanOptions{Where: "p = ?", Args: []any{c.value}}, fmt.Sprintf(`{"x":%d,"p":%q}`, i, c.value))
	}
}

func TestPartitionValuesOfOtherWriters(t *testing.T) {
	for _, c := range []struct{ column, low, high, where string }{
		{"int", "9", "10", "p > 9"},
		{"boolean", "false", "true", "p"},
		{"double", "1.0E-5", "NaN", "p > 1e300"},
		{"float", "-Infinity", "1.5", "p = 1.5"},
		{"decimal(10,2)", "9.5", "1.05E+1", "p = 10.5"},
		{"date", "0001-01-01", "2024-02-29", "CAST(p AS STRING) LIKE '2024-%'"},
		{"timestamp", "2024-01-01 00:00:00", "2024-01-01T00:00:00.000001Z", "p > TIMESTAMP '2024-01-01 00:00:00'"},
		{"timestamp_ntz", "2024-01-01 00:00:00", "2024-01-01 00:00:00.5", "p > '2024-01-01'"},
		{"string", " ", "null", "p = 'null'"},
		{"binary", "\u0001", "\u0002", "p = X'02'"},
	} {
		for _, mapping := range []string{"none", "name", "id"} {
			t.Run(c.column+" "+mapping, func(t *testing.T) {
				opts := &delta.CreateOptions{PartitionBy: []string{"p"}, Properties: map[string]string{"delta.columnMapping.mode": mapping}}
				h := newHandLog(t, "p "+c.column+", x int", opts)
				key := ok(tabledef.New(protocolWith(), h.metadata))(t).Physical.Field(0).Name
				for i, value := range []string{c.low, c.high, "", ""} {
					add := h.file(fmt.Sprintf(`{%q:%d}`, h.physical.Field(0).Name, i))
					add.PartitionValues = action.PartitionValues{key: value}
					h.add(add)
				}
				h.put(h.logPath(4), bytes.Replace(ok(os.ReadFile(h.logPath(4)))(t), []byte(`:null`), []byte(`:""`), 1))
				rows, report := scanWhere(t, h.latest(), c.where, "x")
				wantSameLines(t, rows, []string{`{"x":1}`})
				if report.FilesSkippedByPartition != 3 {
					t.Errorf("%+v, want 3 files skipped by partition", report)
				}
				wantRows(t, h.latest(), &delta.ScanOptions{Where: "p IS NULL"}, `{"x":2},{"x":3}`)
			})
		}
	}
}

func TestFilesWithOtherColumnsThanTheTable(t *testing.T) {
	h := newHandLog(t, "UserCode bigint, s struct<a:double,b:int>, later date", nil)
	old := ok(delta.ParseSchema("_change_type string, s struct<a:float>, usercode int"))(t)
	h.add(h.fileOf(old, `{"_change_type":"delete","s":{"a":0.5},"usercode":1}`))
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "USERCODE = 1 AND S.A = 0.5 AND s.b IS NULL"}, `{"UserCode":1,"s":{"a":0.5}}`)
	if rows, _ := scanWhere(t, h.latest(), "", "usercode"); len(rows) != 1 || rows[0] != `{"UserCode":1}` {
		t.Errorf("got %q, want the table's spelling", rows)
	}
}

func TestBoundsOfAWidenedFloat(t *testing.T) {
	h := newHandLog(t, "x float", nil)
	add := h.file(`{"x":0.7}`) // as a double it is below 0.7
	add.Stats = `{"numRecords":1,"minValues":{"x":0.7},"maxValues":{"x":0.7}}`
	h.add(add)
	widened := h.changed()
	widened.SchemaString = `{"type":"struct","fields":[{"name":"x","type":"double","nullable":true,` +
		`"metadata":{"delta.typeChanges":[{"fromType":"float","toType":"double"}]}}]}`
	h.commit(action.Commit{Metadata: widened})
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "x < 0.7"}, `{"x":0.699999988079071}`)
}

func TestPruningATableOfDeltaRs(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, `
import sys, datetime, decimal, deltalake, pyarrow as pa
deltalake.write_deltalake(sys.argv[1], pa.table({
    "id": [1, 2],
    "f": [1.0, float("nan")],
    "s": ["a", "z" * 100 + "é"],
    "ts": pa.array([-1, 123456], pa.timestamp("us", "UTC")),
    "d": pa.array([decimal.Decimal("-12345678901234567890.01"), decimal.Decimal("12345678901234567890.01")], pa.decimal128(30, 2)),
}))
`, dir)
	snapshot := latest(t, ok(delta.Open(t.Context(), credentials.Local(dir), nil))(t))
	for where, id := range map[string]int{
		"f > 5": 2, "s LIKE 'z%é'": 2, "s > '" + strings.Repeat("z", 100) + "'": 2,
		"ts > '1970-01-01 00:00:00.1234'": 2, "ts <= '1969-12-31 23:59:59.999999'": 1,
		"d >= 12345678901234567890.01": 2, "d <= -12345678901234567890.01": 1,
	} {
		wantRows(t, snapshot, &delta.ScanOptions{Where: where, Columns: []string{"id"}}, fmt.Sprintf(`{"id":%d}`, id))
	}
}

func TestINT96FromYear1To9999(t *testing.T) {
	h := newHandLog(t, "x timestamp", nil)
	path := filepath.Join(h.dir, "int96.parquet")
	testenv.Python(t, `
import sys, datetime, pyarrow as pa, pyarrow.parquet as pq
times = pa.array([datetime.datetime.min, datetime.datetime.max], pa.timestamp("us", "UTC"))
pq.write_table(pa.table({"x": times}), sys.argv[1], use_deprecated_int96_timestamps=True)
`, path)
	h.add(&action.Add{Path: "int96.parquet", Size: ok(os.Stat(path))(t).Size()})
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "x > '9999-01-01'"}, `{"x":"9999-12-31T23:59:59.999999Z"}`)
	wantRows(t, h.latest(), &delta.ScanOptions{Where: "x < '0002-01-01'"}, `{"x":"0001-01-01T00:00:00Z"}`)
}
