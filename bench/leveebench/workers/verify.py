"""What a load wrote, as other engines read it."""

from pathlib import Path

from deltalake import DeltaTable

from leveebench.shapes import SHAPES
from leveebench.workers.load_duckdb import TYPES, connection


def summarize(shape: str, folder: str) -> dict[str, object]:
    """Describe a Delta table or a folder of Parquet files.

    The checksum is a sum of row hashes: it ignores the order of rows and nothing else.
    """
    if (Path(folder) / "_delta_log").exists():
        files = DeltaTable(folder).file_uris()
    else:
        files = [str(path) for path in Path(folder).rglob("*.parquet")]

    columns = SHAPES[shape].columns
    data = connection.read_parquet(files, hive_partitioning=True)
    types = dict(zip(data.columns, map(str, data.types), strict=True))
    [(rows, checksum)] = data.aggregate(f"count(*), sum(hash({', '.join(columns)}))").fetchall()
    codecs = connection.execute("SELECT DISTINCT compression FROM parquet_metadata(?)", [files]).fetchall()
    return {
        "rows": rows,
        "checksum": checksum,
        "codecs": sorted(codec for (codec,) in codecs),
        "mistyped columns": [name for name, kind in columns.items() if types[name] != TYPES[kind]],
    }
