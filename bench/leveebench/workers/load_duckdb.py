"""DuckDB into plain Parquet."""

import duckdb

from leveebench.shapes import MONEY, SHAPES
from leveebench.workers import timed

TYPES = {
    "bigint": "BIGINT",
    "int": "INTEGER",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "string": "VARCHAR",
    "date": "DATE",
    "timestamp_ntz": "TIMESTAMP",
    MONEY: "DECIMAL(15,2)",
}

# Starting the database counts as import time.
connection = duckdb.connect(config={"preserve_insertion_order": False, "autoinstall_known_extensions": False})
connection.execute("SET enable_progress_bar = false")


@timed
def to_parquet(shape: str, source: str, target: str) -> None:
    columns = {name: TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    rows = connection.read_csv(source, header=True, columns=columns, auto_detect=False, quotechar='"', escapechar='"')
    rows.write_parquet(f"{target}/data", compression="snappy", per_thread_output=True)
