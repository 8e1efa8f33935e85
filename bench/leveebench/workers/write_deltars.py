"""Small appends by delta-rs, and its count of what another writer left."""

import time

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake


def appends(table: str, commits: int) -> list[float]:
    """Return the seconds that each one-row commit took."""
    handle = DeltaTable.create(table, pa.schema({"id": pa.int64()}))
    seconds = []
    for number in range(commits):
        start = time.perf_counter()
        write_deltalake(handle, pa.table({"id": [number]}), mode="append")
        seconds.append(time.perf_counter() - start)
    return seconds


def totals(table: str) -> tuple[int, int, int]:
    """Return the version, and the files and rows that the log lists."""
    handle = DeltaTable(table)
    rows = pa.table(handle.get_add_actions())["num_records"].to_pylist()
    return handle.version(), len(rows), sum(rows)
