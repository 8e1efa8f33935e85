package main

import (
	"path/filepath"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

const (
	everyTypeSchema = `id int, i8 tinyint, i16 smallint, i32 int, i64 bigint, f32 float, f64 double, ok boolean,
		small decimal(5,2), wide decimal(38,10), text string, bytes binary, day date, utc timestamp, naive timestamp_ntz`

	everyTypeCSV = `id,i8,i16,i32,i64,f32,f64,ok,small,wide,text,bytes,day,utc,naive
1,-128,-32768,-2147483648,-9223372036854775808,-1.5,-1.7976931348623157e308,false,-999.99,-9999999999999999999999999999.9999999999,"a,""b""/c=%20 é",abc,0001-01-01,0001-01-01T00:00:00Z,0001-01-01 00:00:00
2,127,32767,2147483647,9223372036854775807,0.25,0.1,true,1.005,0.0000000001,"two
lines",z,9999-12-31,9999-12-31T23:59:59.999999Z,9999-12-31 23:59:59.999999
3,,,,,,,,,,,,,,
4,0,0,0,9007199254740993,Inf,5e-324,true,0,1,plain,y,2024-02-29,2024-02-29T01:30:00.5+02:00,1969-12-31 23:59:59.000001
`

	// The rows are written out again here, so that no reader is judged by itself.
	everyTypeCheck = `
import sys
from datetime import date, datetime, timezone
from decimal import Decimal as D
import pyarrow as pa, pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

utc = timezone.utc
want = [
    [1, -128, -32768, -2**31, -2**63, -1.5, -sys.float_info.max, False, D("-999.99"), D("-" + "9" * 28 + "." + "9" * 10),
     'a,"b"/c=%20 é', b"abc", date.min, datetime.min.replace(tzinfo=utc), datetime.min],
    [2, 127, 32767, 2**31 - 1, 2**63 - 1, 0.25, 0.1, True, D("1.01"), D("1e-10"),
     "two\nlines", b"z", date.max, datetime.max.replace(tzinfo=utc), datetime.max],
    [3] + [None] * 14,
    [4, 0, 0, 0, 2**53 + 1, float("inf"), 5e-324, True, D(0), D(1),
     "plain", b"y", date(2024, 2, 29), datetime(2024, 2, 28, 23, 30, 0, 500000, utc), datetime(1969, 12, 31, 23, 59, 59, 1)],
]
names = "id i8 i16 i32 i64 f32 f64 ok small wide text bytes day utc naive".split()

table = DeltaTable(sys.argv[1])
readers = {
    "delta-rs": pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all()),
    "levee scan": pa.ipc.open_stream(sys.argv[2]).read_all(),
    "levee scan as Parquet": pq.read_table(sys.argv[3]),
}
for reader, rows in readers.items():
    got = sorted(([row[name] for name in names] for row in rows.to_pylist()), key=lambda row: row[0])
    assert got == want, f"{reader} read\n{got}, not\n{want}"
print(",".join(table.metadata().partition_columns), end="")
`
)

func TestDeltaRSReadsEveryType(t *testing.T) {
	testenv.Require(t, "LEVEE_PYTHON")
	for name, partitions := range map[string]string{
		"plain":      "",
		"by numbers": "i8,i16,i32,i64,f32,f64,ok",
		"by decimal": "small,wide",
		"by text":    "text,bytes",
		"by time":    "day,utc,naive",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			source, table, stream := filepath.Join(dir, "in.csv"), filepath.Join(dir, "t"), filepath.Join(dir, "out.arrows")
			writeFile(t, source, everyTypeCSV)
			runLevee(t, "copy", source, table, "--schema", everyTypeSchema, "--partition-by", partitions)
			writeFile(t, stream, runLevee(t, "scan", table, "--format", "arrow"))
			exported := filepath.Join(dir, "out.parquet")
			writeFile(t, exported, runLevee(t, "scan", table, "--format", "parquet"))
			if got := testenv.Python(t, everyTypeCheck, table, stream, exported); got != partitions {
				t.Errorf("partitioned by %q, want %q", got, partitions)
			}
		})
	}
}
