package avro

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/levee/levee/internal/test/testenv"
)

// peerFiles writes the same rows in every codec, and as an Arrow stream.
const peerFiles = `
import datetime, decimal, random, sys
import fastavro, polars, pyarrow as pa

random.seed(1)
decimal.getcontext().prec = 50
def number(bits): return random.getrandbits(random.randint(1, bits)) * random.choice([1, -1])
def text(): return "é" * random.randrange(3) + "abc" * random.randrange(9)
def some(make): return [make() for _ in range(random.choice([0, 1, 4]))]
def time(unit, zone): return lambda: datetime.datetime(1970, 1, 1, tzinfo=zone) + datetime.timedelta(microseconds=number(55) // unit * unit)
def logical(kind, meaning, **more): return {"type": kind, "logicalType": meaning, **more}
point = {"type": "record", "name": "a.point", "fields": [{"name": "x", "type": ["int", "null"]}, {"name": "tags", "type": {"type": "map", "values": "string"}}]}
point_type = pa.struct([("x", pa.int32()), ("tags", pa.map_(pa.string(), pa.string()))])
def make_point(): return {"x": random.choice([None, 3]), "tags": dict(some(lambda: (text(), text())))}
columns = {
    "b": ("boolean", pa.bool_(), lambda: random.random() < 0.5),
    "i": ("int", pa.int32(), lambda: number(31)), "l": ("long", pa.int64(), lambda: number(63)),
    "f": ("float", pa.float32(), random.random), "d": ("double", pa.float64(), random.random),
    "s": ("string", pa.string(), text), "raw": ("bytes", pa.binary(), lambda: random.randbytes(3)),
    "day": (logical("int", "date"), pa.date32(), lambda: time(1, None)().date()),
    "ms": (logical("long", "timestamp-millis"), pa.timestamp("us", "UTC"), time(1000, datetime.UTC)),
    "us": (logical("long", "timestamp-micros"), pa.timestamp("us", "UTC"), time(1, datetime.UTC)),
    "wall": (logical("long", "local-timestamp-micros"), pa.timestamp("us"), time(1, None)),
    "m": (logical("bytes", "decimal", precision=38, scale=4), pa.decimal128(38, 4), lambda: decimal.Decimal(number(125)).scaleb(-4)),
    "mf": (logical("fixed", "decimal", name="mf", size=9, precision=20, scale=2), pa.decimal128(20, 2), lambda: decimal.Decimal(number(65)).scaleb(-2)),
    "id": ({"type": "fixed", "name": "id", "size": 5}, pa.binary(), lambda: random.randbytes(5)),
    "e": ({"type": "enum", "name": "e", "symbols": ["A", "B", "C"]}, pa.string(), lambda: random.choice("ABC")),
    "p": (point, point_type, make_point),
    "ps": ({"type": "array", "items": ["null", "a.point"]}, pa.list_(point_type), lambda: some(lambda: random.choice([None, make_point()]))),
}
rows = [{name: make() if random.random() < 0.8 else None for name, (_, _, make) in columns.items()} for _ in range(500)]
schema = {"type": "record", "name": "row", "fields": [{"name": name, "type": ["null", t]} for name, (t, _, _) in columns.items()]}
for codec in ("null", "deflate", "snappy", "zstandard", "bzip2"):
    with open(f"{sys.argv[1]}/{codec}.avro", "wb") as out:
        fastavro.writer(out, schema, rows, codec=codec, sync_interval=3000)
table = pa.Table.from_pylist(rows, pa.schema([(name, t) for name, (_, t, _) in columns.items()]))
polars.from_arrow(table.select(["b", "l", "d", "s", "day", "wall"])).write_avro(f"{sys.argv[1]}/polars.avro", compression="snappy")
with pa.ipc.new_stream(f"{sys.argv[1]}/rows", table.schema) as out:
    out.write(table)
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sameValues avoids array.Equal for nested types, where it compares what lies under a null.
func sameValues(a, b arrow.Array) bool {
	if arrow.IsNested(a.DataType().ID()) {
		return bytes.Equal(must(a.MarshalJSON()), must(b.MarshalJSON()))
	}
	return array.Equal(a, b)
}

func TestPeersFiles(t *testing.T) {
	folder := t.TempDir()
	testenv.Python(t, peerFiles, folder)
	answer := must(must(ipc.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, "rows")))))).Read())
	for name, columns := range map[string]int{"null": 17, "deflate": 17, "snappy": 17, "zstandard": 17, "bzip2": 17, "polars": 6} {
		compared := 0
		err := readAll(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, name+".avro")))), "", func(batch arrow.RecordBatch) {
			for i, got := range batch.Columns() {
				want := answer.Column(answer.Schema().FieldIndices(batch.ColumnName(i))[0])
				if compared++; !sameValues(got, want) {
					t.Errorf("%s: the column %s differs", name, batch.ColumnName(i))
				}
			}
		})
		if err != nil || compared != columns {
			t.Errorf("%s: error %v after %d columns", name, err, compared)
		}
	}
}
