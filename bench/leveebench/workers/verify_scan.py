"""What each reader returns for a query."""

import subprocess

import duckdb
import pyarrow as pa

from leveebench import queries
from leveebench.loaders import LEVEE
from leveebench.workers import read_deltars, read_polars


def summarize(levee: str, table: str, query: str) -> dict[str, object]:
    """Give each reader's count of rows and sum of row hashes."""
    where = ["--where", queries.sql(query)] if queries.QUERIES[query] else []
    done = subprocess.run([levee, "scan", table, "--format", "arrow", *where], stdout=subprocess.PIPE, check=True)
    return {
        LEVEE: _checksum(pa.ipc.open_stream(done.stdout).read_all()),
        "read_deltars": _checksum(read_deltars.scanner(table, query).to_table()),
        "read_polars": _checksum(read_polars.frame(table, query).collect().to_arrow()),
    }


def _checksum(rows: pa.Table) -> object:
    return duckdb.from_arrow(rows).aggregate(f"count(*), sum(hash({', '.join(rows.column_names)}))").fetchall()[0]
