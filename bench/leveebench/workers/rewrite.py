"""A generated CSV file in other forms."""

import gzip
from pathlib import Path

import polars as pl

from leveebench.workers.load_polars import scan


def to_gzip(source: str, target: str) -> None:
    """Compress the whole file as one member, at the gzip command's default level."""
    Path(target).write_bytes(gzip.compress(Path(source).read_bytes(), compresslevel=6))


def to_nested_json(shape: str, source: str, target: str, size: int) -> None:
    """Write the first events with a struct and two arrays, until the file has about `size` bytes."""
    item = pl.struct(name="event", amount="amount")
    nested = scan(shape, source).select(
        "id",
        "time",
        visitor=pl.struct(id="user_id", mobile="mobile"),
        tags=pl.col("event").str.split("_"),
        items=pl.concat_list(item, item.shift(1), item.shift(2)).list.head(pl.col("id") % 4),
    )
    with Path(target).open("wb") as file:
        for chunk in nested.collect().iter_slices(8192):
            if file.tell() >= size:
                break
            file.write(chunk.write_ndjson().encode())


def to_parquet(shape: str, source: str, target: str) -> None:
    """Write one file as Polars does, with Snappy."""
    scan(shape, source).sink_parquet(target, compression="snappy")
