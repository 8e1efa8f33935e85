"""delta-rs changing a table with its defaults, and reading the result."""

import duckdb
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from leveebench.workers import counted


@counted
def merge(table: str, argument: str) -> int:
    source = pa.ipc.open_stream(argument).read_all()
    merger = DeltaTable(table).merge(source, "t.id = s.id", source_alias="s", target_alias="t")
    metrics = merger.when_matched_update_all().when_not_matched_insert_all().execute()
    return int(metrics["num_target_rows_updated"] + metrics["num_target_rows_inserted"])


@counted
def delete(table: str, argument: str) -> int:
    return int(DeltaTable(table).delete(argument)["num_deleted_rows"])


def checksum(table: str) -> object:
    """Count the rows and sum their hashes, through the reader that applies deletion vectors."""
    rows = pa.RecordBatchReader.from_stream(QueryBuilder().register("t", DeltaTable(table)).execute("select * from t"))
    return duckdb.from_arrow(rows).aggregate(f"count(*), sum(hash({', '.join(rows.schema.names)}))").fetchall()[0]
