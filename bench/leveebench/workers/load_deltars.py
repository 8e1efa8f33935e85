"""pyarrow's CSV reader into delta-rs."""

import pyarrow as pa
from deltalake import write_deltalake
from pyarrow import csv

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
    # read_csv uses every core; the streaming reader, open_csv, uses one. Snappy is the default.
    write_deltalake(target, csv.read_csv(source, convert_options=csv.ConvertOptions(column_types=types)))
