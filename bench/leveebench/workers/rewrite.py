"""A generated CSV file in other forms. Each function returns the number of rows that it wrote."""

import gzip
from pathlib import Path

import polars as pl

from leveebench.workers.load_polars import scan


def to_json_lines(shape: str, source: str, target: str, size: int) -> int:
    """Write the first rows, until the file has about `size` bytes."""
    return _write_lines(scan(shape, source), target, size)


def to_gzip(shape: str, source: str, target: str) -> int:
    """Compress the whole file as one member, at the gzip command's default level."""
    Path(target).write_bytes(gzip.compress(Path(source).read_bytes(), compresslevel=6))
    return len(scan(shape, source).collect())


def to_nested_json(shape: str, source: str, target: str, size: int) -> int:
    """Write the first events with a struct and two arrays, until the file has about `size` bytes."""
    item = pl.struct(name="event", amount="amount")
    nested = scan(shape, source).select(
        "id",
        "time",
        visitor=pl.struct(id="user_id", mobile="mobile"),
        tags=pl.col("event").str.split("_"),
        items=pl.concat_list(item, item.shift(1), item.shift(2)).list.head(pl.col("id") % 4),
    )
    return _write_lines(nested, target, size)


def to_parquet(shape: str, source: str, target: str) -> int:
    """Write one file as Polars does, with Snappy."""
    rows = scan(shape, source).collect()
    rows.write_parquet(target, compression="snappy")
    return len(rows)


def _write_lines(frame: pl.LazyFrame, target: str, size: int) -> int:
    rows = 0
    with Path(target).open("wb") as file:
        for chunk in frame.collect().iter_slices(8192):
            if file.tell() >= size:
                break
            file.write(chunk.write_ndjson().encode())
            rows += len(chunk)
    return rows
