"""delta-rs opens a table."""

from deltalake import DeltaTable

from leveebench.workers import counted


@counted
def open_table(table: str) -> int:
    return len(DeltaTable(table).file_uris())
