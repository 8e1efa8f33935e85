"""delta-rs with its default reader, pyarrow's dataset."""

from deltalake import DeltaTable
from pyarrow import dataset, parquet

from leveebench.queries import QUERIES
from leveebench.workers import counted


@counted
def open_table(table: str) -> int:
    return len(DeltaTable(table).file_uris())


def scanner(table: str, query: str) -> dataset.Scanner:
    """Set up what to_pyarrow_table reads, so that it can be streamed too."""
    keep = parquet.filters_to_expression(QUERIES[query]) if QUERIES[query] else None
    return DeltaTable(table).to_pyarrow_dataset().scanner(filter=keep)


@counted
def scan(table: str, query: str) -> int:
    return sum(batch.num_rows for batch in scanner(table, query).to_batches())
