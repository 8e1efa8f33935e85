"""Polars' streaming engine, into Delta and into plain Parquet."""

import polars as pl
from deltalake import WriterProperties

from leveebench.shapes import MONEY, SHAPES
from leveebench.workers import timed

TYPES: dict[str, pl.DataType] = {
    "bigint": pl.Int64(),
    "int": pl.Int32(),
    "double": pl.Float64(),
    "boolean": pl.Boolean(),
    "string": pl.String(),
    "date": pl.Date(),
    "timestamp_ntz": pl.Datetime("us"),
    MONEY: pl.Decimal(15, 2),
}


def scan(shape: str, source: str) -> pl.LazyFrame:
    schema = {name: TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    return pl.scan_csv(source, schema=schema)


@timed
def to_delta(shape: str, source: str, target: str) -> None:
    # With a write option, Polars hands its batches to delta-rs. Its own Delta sink writes only zstd;
    # that sink is sink_parquet and a commit, so to_parquet shows the best it could do with Snappy.
    options = {"writer_properties": WriterProperties(compression="SNAPPY")}
    scan(shape, source).sink_delta(target, delta_write_options=options)


@timed
def to_parquet(shape: str, source: str, target: str) -> None:
    scan(shape, source).sink_parquet(f"{target}/data.parquet", compression="snappy", maintain_order=False)
