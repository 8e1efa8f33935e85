"""The peers' loads of a CSV file or a folder of them, perhaps into partitions."""

from pathlib import Path

import polars as pl
import pyarrow as pa
from deltalake import WriterProperties, write_deltalake
from pyarrow import csv, dataset

from leveebench.shapes import SHAPES
from leveebench.workers import load_deltars, load_duckdb, load_polars, timed


def _glob(source: str) -> str:
    return f"{source}/*.csv" if Path(source).is_dir() else source


@timed
def deltars(shape: str, source: str, target: str, partition_by: str) -> None:
    types = {name: load_deltars.TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    if Path(source).is_dir():
        rows = dataset.dataset(source, format="csv", schema=pa.schema(types)).to_table()
    else:
        rows = csv.read_csv(source, convert_options=csv.ConvertOptions(column_types=types))
    write_deltalake(target, rows, partition_by=partition_by or None)


@timed
def polars(shape: str, source: str, target: str, partition_by: str) -> None:
    types = {name: load_polars.TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    options = {"writer_properties": WriterProperties(compression="SNAPPY"), "partition_by": partition_by or None}
    pl.scan_csv(_glob(source), schema=types).sink_delta(target, delta_write_options=options)


@timed
def duckdb(shape: str, source: str, target: str, partition_by: str) -> None:
    types = {name: load_duckdb.TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    rows = load_duckdb.connection.read_csv(
        _glob(source), header=True, columns=types, auto_detect=False, quotechar='"', escapechar='"'
    )
    if partition_by:
        rows.write_parquet(f"{target}/data", compression="snappy", partition_by=[partition_by])
    else:
        rows.write_parquet(f"{target}/data", compression="snappy", per_thread_output=True)
