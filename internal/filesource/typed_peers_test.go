package filesource

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

const writeOddTypes = `
import base64, datetime as dt, decimal, json, os, sys, uuid
import duckdb, polars as pl, pyarrow as pa, pyarrow.parquet as pq

os.chdir(sys.argv[1])
def write(name, values, kind=None):
    pq.write_table(pa.table({"n": pa.array(values, kind) if kind else values}), name)

write("time", [dt.time(10, 0, 1, 500), None], pa.time64("us"))
write("times", [[("k", [dt.time(0, 1)])]], pa.map_(pa.string(), pa.list_(pa.time32("s"))))
write("duration", [90061500, -1, 0], pa.duration("ms"))
write("durations", [{"d": [5]}], pa.struct([("d", pa.large_list(pa.duration("ns")))]))
write("nanos", [[-1, 1999]], pa.list_(pa.timestamp("ns", "Asia/Tokyo")))
write("uuid", pa.ExtensionArray.from_storage(pa.uuid(), pa.array([uuid.UUID(int=255).bytes], pa.binary(16))))
write("bool8", pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 2], pa.int8())))
write("wide", [decimal.Decimal("-12.5")], pa.decimal256(76, 38))
write("unsigned", [2**63 - 1], pa.uint64())
write("dictionary", pa.array([7], pa.duration("s")).dictionary_encode())
write("empty lists", [[]], pa.list_(pa.null()))
pl.DataFrame({"n": pl.Series([-5], dtype=pl.Int128)}).write_parquet("int128")
duckdb.sql("COPY (SELECT INTERVAL '1 month 2 days 3 hours' AS n) TO 'interval' (FORMAT parquet)")

# What pandas 3.1 adds to a file.
def write_frame(name, rows, index_name):
    index = {"kind": "range", "name": index_name, "start": 30, "stop": 0, "step": -10}
    pq.write_table(pa.table({"v": list(rows)}, metadata={"pandas": json.dumps({"index_columns": [index]})}), name, row_group_size=2)

write_frame("index", "abc", "order_id")
write_frame("stale index", "bc", "order_id")
write_frame("plain index", "abc", None)
marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
pq.write_table(pa.table([[658]], schema=pa.schema([pa.field("n", pa.int64(), metadata=marks)])), "period")
marks["ARROW:extension:metadata"] = '{"freq": "B"}'
pq.write_table(pa.table([[658]], schema=pa.schema([pa.field("n", pa.int64(), metadata=marks)])), "odd period")

spark = [{"name": "d", "type": {"type": "array", "elementType": "interval day to second"}}, {"name": "m", "type": "interval year to month"}]
footer = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"type": "struct", "fields": spark})}
pq.write_table(pa.table({"d": [[1000000]], "m": pa.array([14], pa.int32())}, metadata=footer), "spark")

# What arrow-rs writes for the units that Parquet lacks.
def write_bare(name, value, kind):
    with pq.ParquetWriter(name, pa.schema([("n", pa.int64())]), store_schema=False) as w:
        w.write_table(pa.table({"n": [value]}))
        w.add_key_value_metadata({"ARROW:schema": base64.b64encode(pa.schema([("n", kind)]).serialize()) if kind else "QUFBQUFB"})

write_bare("seconds", 86401, pa.timestamp("s"))
write_bare("date64", 86400000, pa.date64())
write_bare("damaged", 1, None)
`

func TestTypesThatDeltaLacks(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, writeOddTypes, dir)
	of := func(name string) map[string]string {
		return soleFile(string(must(os.ReadFile(filepath.Join(dir, name)))))
	}
	cases := []formatCase{
		{name: "time", rows: words(`"10:00:01.0005"`, "null")},
		{name: "time", ddl: "n bigint", rows: words("36001000500", "null")},
		{name: "time", ddl: "n timestamp", err: words(`"n"`, "TIME", "timestamp")},
		{name: "times", rows: words(`[{"key":"k","value":["00:01:00"]}]`)},
		{name: "duration", rows: words(`"PT25H1M1.5S"`, `"-PT0.001S"`, `"PT0S"`)},
		{name: "duration", ddl: "n double", err: words("duration")},
		{name: "durations", rows: words(`{"d":["PT0.000000005S"]}`)},
		{name: "nanos", rows: words(`["1969-12-31T23:59:59.999999Z","1970-01-01T00:00:00.000001Z"]`)},
		{name: "uuid", ddl: "n string", rows: words(`"00000000-0000-0000-0000-0000000000ff"`)},
		{name: "uuid", foundDDL: "n binary", rows: words("AAAAAAAAAAAAAAAAAAAA/w==")},
		{name: "bool8", rows: words("false", "true")},
		{name: "wide", rows: words(`"-12.5` + strings.Repeat("0", 37) + `"`)},
		{name: "wide", ddl: "n decimal(5,2)", rows: words("-12.50")},
		{name: "unsigned", ddl: "n bigint", rows: words("9223372036854775807")},
		{name: "dictionary", rows: words(`"PT7S"`)},
		{name: "empty lists", ddl: "n array<date>", rows: words("[]")},
		{name: "int128", err: words("Int128", "binary")},
		{name: "interval", rows: words(`"P1M2DT3H"`)},
		{name: "index", foundDDL: "v string, order_id bigint", rows: words(`"a" 30`, `"b" 20`, `"c" 10`)},
		{name: "index", ddl: "order_id tinyint, v string", rows: words(`30 "a"`, `20 "b"`, `10 "c"`)},
		{name: "index", ddl: "v string", err: words(`"order_id" is not in the table`)},
		{name: "stale index", rows: words(`"b"`, `"c"`)},
		{name: "stale index", ddl: "v string, order_id int", err: words(`"order_id"`, "index=True")},
		{name: "spark", rows: words(`["PT1S"] "P14M"`)},
		{name: "plain index", rows: words(`"a"`, `"b"`, `"c"`)},
		{name: "period", rows: words(`"2024-11"`)},
		{name: "odd period", err: words("period B", "bigint")},
		{name: "odd period", ddl: "n bigint", rows: words("658")},
		{name: "seconds", foundDDL: "n timestamp_ntz", rows: words("1970-01-02T00:00:01.000000")},
		{name: "date64", foundDDL: "n date", rows: words("1970-01-02")},
		{name: "damaged", err: words("ARROW:schema")},
	}
	for i := range cases {
		cases[i].files = of(cases[i].name)
	}
	runFormatCases(t, "parquet", cases)
}
