package pqread

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/test/testenv"
)

// pyarrowRows saves what pyarrow reads from each file of a folder, in Delta's types.
const pyarrowRows = `
import pathlib, sys
import pyarrow as pa, pyarrow.parquet as pq

def delta_type(t):
    if pa.types.is_struct(t): return pa.struct([(f.name, delta_type(f.type)) for f in t])
    if pa.types.is_map(t): return pa.map_(delta_type(t.key_type), delta_type(t.item_type))
    if pa.types.is_list(t): return pa.list_(delta_type(t.value_type))
    if pa.types.is_timestamp(t): return pa.timestamp("us", "UTC")
    if pa.types.is_fixed_size_binary(t): return pa.binary()
    if pa.types.is_decimal(t): return pa.decimal128(t.precision, t.scale)
    return {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(),
            pa.uint64(): pa.decimal128(20, 0), pa.float16(): pa.float32()}.get(t, t)

for path in pathlib.Path(sys.argv[1]).glob("*.parquet"):
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    table = table.cast(pa.schema([(f.name, delta_type(f.type)) for f in table.schema]))
    with pa.ipc.new_stream(f"{sys.argv[2]}/{path.name}", table.schema) as out:
        out.write(table)
`

func compareWithPyarrow(t *testing.T, folder string, refusals map[string]string) {
	answers := t.TempDir()
	testenv.Python(t, pyarrowRows, folder, answers)
	paths := must(filepath.Glob(filepath.Join(folder, "*.parquet")))
	if len(paths) == 0 {
		t.Fatalf("no files in %s", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			answer := must(ipc.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(answers, filepath.Base(path)))))))
			var rows []string
			for answer.Next() {
				rows = append(rows, rowsOf(answer.RecordBatch())...)
			}
			data := must(os.ReadFile(path))
			if reason, ok := refusals[filepath.Base(path)]; ok {
				_, err := readRows(t, data, nil, nil)
				expectError(t, err, ErrUnsupported, reason)
				return
			}
			expectRows(t, data, nil, nil, rows...)
			expectRows(t, data, answer.Schema(), &ReadOptions{BatchRows: 37}, rows...)

			// pyarrow gives INT96 no zone, so zones are compared elsewhere.
			text := func(s *arrow.Schema) string {
				return strings.ReplaceAll(typeText(arrow.StructOf(s.Fields()...)), ", tz=UTC", "")
			}
			if got, want := text(must(open(t, data).Schema())), text(answer.Schema()); got != want {
				t.Errorf("schema:\n got %s\nwant %s", got, want)
			}
		})
	}
}

func TestPublicFilesGivePyarrowsRows(t *testing.T) {
	// Spark overflowed in writing the year 290000, which pyarrow reads as -225829.
	compareWithPyarrow(t, testenv.Data(t, "parquet"), map[string]string{"int96_from_spark.parquet": "INT96"})
}

const peerFiles = `
import datetime, decimal, random, sys
import duckdb, polars, pyarrow as pa, pyarrow.parquet as pq

random.seed(1)
def maybe(make): return None if random.random() < 0.2 else make()
def some(make): return [maybe(make) for _ in range(random.choice([0, 1, 2, 5]))]
def text(): return "é" * random.randrange(3) + "abc" * random.randrange(20) + str(random.randrange(50))
def number(bits): return lambda: random.getrandbits(random.randint(1, bits)) * random.choice([1, -1])
def fixed(digits, scale): return lambda: decimal.Decimal(f"{random.randrange(1 - 10**digits, 10**digits)}e-{scale}")
columns = {
    "b": (pa.bool_(), lambda: random.random() < 0.5),
    "i8": (pa.int8(), number(7)), "i32": (pa.int32(), number(31)), "i64": (pa.int64(), number(63)),
    "u32": (pa.uint32(), lambda: random.getrandbits(32)), "u64": (pa.uint64(), lambda: random.getrandbits(64)),
    "f": (pa.float32(), random.random), "d": (pa.float64(), random.random), "s": (pa.string(), text),
    "id": (pa.binary(5), lambda: random.randbytes(5)), "day": (pa.date32(), number(19)),
    "ms": (pa.timestamp("ms", "UTC"), number(45)), "us": (pa.timestamp("us"), number(55)),
    "nested": (pa.list_(pa.struct([("a", pa.list_(pa.int32())), ("m", pa.map_(pa.string(), pa.bool_()))])),
               lambda: some(lambda: {"a": maybe(lambda: some(number(9))), "m": maybe(lambda: [(text(), True), ("k", None)])})),
} | {f"d{p}": (pa.decimal128(p, 2), fixed(p, 2)) for p in (2, 9, 15, 18, 19, 25, 38)}
table = pa.table({name: pa.array([maybe(make) for _ in range(600)], t) for name, (t, make) in columns.items()})

def write(name, **options):
    pq.write_table(table, f"{sys.argv[1]}/{name}.parquet", store_schema=False, row_group_size=400,
                   data_page_size=500, write_batch_size=45, write_page_checksum=True, **options)
for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
    write(codec, compression=codec, data_page_version=random.choice(["1.0", "2.0"]), dictionary_pagesize_limit=900)
write("int96", use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)
write("delta", use_dictionary=False, column_encoding={"i32": "DELTA_BINARY_PACKED", "i64": "DELTA_BINARY_PACKED",
      "s": "DELTA_BYTE_ARRAY", "id": "DELTA_BYTE_ARRAY", "d25": "DELTA_BYTE_ARRAY", "b": "RLE"})
write("split", use_dictionary=False, column_encoding={"s": "DELTA_LENGTH_BYTE_ARRAY"} |
      {name: "BYTE_STREAM_SPLIT" for name in ("f", "d", "i32", "i64", "id", "d19")})
for name, names, version in (("duckdb1.parquet", "*", "v1"), ("duckdb2.parquet", "* exclude (u32)", "v2"), ("wide-deltas", "u32", "v2")):
    duckdb.from_arrow(table).query("t", f"copy (select {names} from t) to '{sys.argv[1]}/{name}' (format parquet, parquet_version {version})")
pq.write_table(table.slice(0, 0), f"{sys.argv[1]}/empty.parquet", store_schema=False)
polars.from_arrow(table.drop_columns(["nested", "s", "id"])).write_parquet(f"{sys.argv[1]}/polars.parquet")
`

func TestPeersFilesGivePyarrowsRows(t *testing.T) {
	folder := t.TempDir()
	testenv.Python(t, peerFiles, folder)
	compareWithPyarrow(t, folder, nil)

	// pyarrow cannot read DuckDB's delta encoding of unsigned integers.
	rows := must(readRows(t, must(os.ReadFile(filepath.Join(folder, "none.parquet"))), ddl("u32 bigint"), nil))
	expectRows(t, must(os.ReadFile(filepath.Join(folder, "wide-deltas"))), nil, nil, rows...)
}

func TestEveryConformanceFileReads(t *testing.T) {
	files := 0
	err := filepath.WalkDir(testenv.Data(t, "conformance"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".parquet" {
			return err
		}
		files++
		if _, err := readRows(t, must(os.ReadFile(path)), nil, nil); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatal(errors.Join(err, errors.New("no files were read")))
	}
}
