"""The data files of Delta tables."""

from pathlib import Path

from deltalake import DeltaTable


def of_tables(folder: str) -> dict[str, list[str]]:
    """List the files of each table in a folder."""
    return {table.name: DeltaTable(table).file_uris() for table in Path(folder).iterdir()}
