"""DuckDB on the Parquet files of Delta tables."""

import re
import time
from pathlib import Path

import duckdb
from deltalake import DeltaTable


def fetch(tables: str, queries: list[str]) -> list[tuple[float, list[list[str | None]]]]:
    """Run each query in a new database over the Delta tables in a folder, and return its seconds and rows as text."""
    files = {table.name: DeltaTable(table).file_uris() for table in Path(tables).iterdir()}
    results = []
    for sql in queries:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")  # as in Spark
            for name in files.keys() & re.findall(r"\w+", sql.lower()):
                connection.read_parquet(files[name]).create_view(name)
            start = time.perf_counter()
            rows = connection.execute(sql).fetchall()
            seconds = time.perf_counter() - start
        results.append((seconds, [[None if value is None else str(value) for value in row] for row in rows]))
    return results
