"""A generated CSV file in other forms. Each function returns the number of rows that it wrote."""

import gzip
from pathlib import Path

from leveebench.workers.load_polars import scan


def to_json_lines(shape: str, source: str, target: str, size: int) -> int:
    """Write the first rows, until the file has about `size` bytes."""
    rows = 0
    with Path(target).open("wb") as file:
        for chunk in scan(shape, source).collect().iter_slices(8192):
            if file.tell() >= size:
                break
            file.write(chunk.write_ndjson().encode())
            rows += len(chunk)
    return rows


def to_gzip(shape: str, source: str, target: str) -> int:
    """Compress the whole file as one member, at the gzip command's default level."""
    Path(target).write_bytes(gzip.compress(Path(source).read_bytes(), compresslevel=6))
    return len(scan(shape, source).collect())
