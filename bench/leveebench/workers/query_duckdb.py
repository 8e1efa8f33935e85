"""DuckDB on the Parquet files of Delta tables."""

import re
import time

import duckdb


def fetch(files: dict[str, list[str]], sql: str) -> tuple[float, list[list[str | None]]]:
    """Run a query over tables that are lists of files, and return its seconds and its rows as text."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")  # as in Spark
    for name in files.keys() & re.findall(r"\w+", sql.lower()):
        connection.read_parquet(files[name]).create_view(name)
    start = time.perf_counter()
    rows = connection.execute(sql).fetchall()
    seconds = time.perf_counter() - start
    return seconds, [[None if value is None else str(value) for value in row] for row in rows]
