"""pyarrow's CSV and JSON readers into delta-rs."""

import pyarrow as pa
from deltalake import write_deltalake
from pyarrow import csv, json

from leveebench.shapes import MONEY, SHAPES
from leveebench.workers import timed

TYPES = {
    "bigint": pa.int64(),
    "int": pa.int32(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "string": pa.string(),
    "date": pa.date32(),
    "timestamp_ntz": pa.timestamp("us"),
    MONEY: pa.decimal128(15, 2),
}


@timed
def to_delta(shape: str, source: str, target: str) -> None:
    types = {name: TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    if source.endswith(".jsonl"):
        options = json.ParseOptions(explicit_schema=pa.schema(types))
        write_deltalake(target, json.read_json(source, parse_options=options))
        return
    # read_csv uses every core; the streaming reader, open_csv, uses one. Snappy is the default.
    write_deltalake(target, csv.read_csv(source, convert_options=csv.ConvertOptions(column_types=types)))
