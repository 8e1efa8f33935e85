"""DuckDB on the Parquet files of Delta tables."""

import time
from pathlib import Path

import duckdb
from deltalake import DeltaTable


def fetch(tables: str, sql: str) -> tuple[float, list[list[str]]]:
    """Run a query over each Delta table in a folder, and return its seconds and its rows as text."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    for table in Path(tables).iterdir():
        connection.read_parquet(DeltaTable(table).file_uris()).create_view(table.name)
    start = time.perf_counter()
    rows = connection.execute(sql).fetchall()
    return time.perf_counter() - start, [list(map(str, row)) for row in rows]
