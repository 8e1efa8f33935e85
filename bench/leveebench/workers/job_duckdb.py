"""The everyday jobs in DuckDB, on Parquet files; and the check of anyone's output."""

import time
from pathlib import Path

import duckdb
import pyarrow as pa

from leveebench.everyday import JOBS, Job, Kind
from leveebench.shapes import SHAPES
from leveebench.workers.load_duckdb import TYPES, connection

NESTED = {
    "id": "BIGINT",
    "time": "TIMESTAMP",
    "visitor": "STRUCT(id INTEGER, mobile BOOLEAN)",
    "tags": "VARCHAR[]",
    "items": "STRUCT(name VARCHAR, amount DOUBLE)[]",
}


def run(name: str, source: str, target: str) -> tuple[float, int]:
    """Return the seconds taken, and the rows of a scan."""
    job, count, held = JOBS[name], 0, None
    if job.kind in (Kind.APPEND, Kind.APPEND_STRUCTS):
        _rows(job, source).create("held")
        held = connection.table("held")
    start = time.perf_counter()
    rows = _rows(job, source) if held is None else held
    if job.kind in (Kind.SCAN, Kind.SCAN_STRUCTS):
        count = sum(batch.num_rows for batch in rows.to_arrow_reader())
    elif job.kind == Kind.EXPORT:
        connection.execute("SET preserve_insertion_order = true")
        rows.write_csv(f"{target}/rows.csv")
    else:
        rows.write_parquet(f"{target}/data", compression=job.codec, per_thread_output=True)
    return time.perf_counter() - start, count


def expected(name: str, source: str) -> list[int]:
    """Give the count and the checksum of the rows that a job should give."""
    return _checksum(_rows(JOBS[name], source))


def found(name: str, target: str) -> list[int]:
    """Give the same for the files that a job wrote."""
    folder = Path(target)
    if (folder / "rows.arrow").exists():
        return _checksum(connection.from_arrow(pa.ipc.open_stream(folder / "rows.arrow").read_all()))
    if (folder / "rows.csv").exists():
        return _checksum(connection.read_csv(f"{target}/rows.csv", header=True, columns=_columns(JOBS[name])))
    return _checksum(_parquet(folder))


def _rows(job: Job, source: str) -> duckdb.DuckDBPyRelation:
    if job.suffix.endswith(".jsonl"):
        return connection.read_json(source, columns=NESTED, format="newline_delimited")
    if job.suffix == ".parquet":
        return connection.read_parquet(source)
    if job.suffix and job.inferred:
        return connection.read_csv(source)
    if job.suffix:
        return connection.read_csv(source, header=True, columns=_columns(job), auto_detect=False)
    rows = _parquet(Path(source)).query("source", job.duckdb_select or job.select)
    assert rows is not None  # It is a SELECT.
    return rows.filter(job.where) if job.where else rows


def _columns(job: Job) -> dict[str, str]:
    return {name: TYPES[kind] for name, kind in SHAPES[job.shape].columns.items()}


def _parquet(folder: Path) -> duckdb.DuckDBPyRelation:
    files = [str(path) for path in sorted(folder.rglob("*.parquet")) if "_delta_log" not in path.parts]
    return connection.read_parquet(files)


def _checksum(rows: duckdb.DuckDBPyRelation) -> list[int]:
    """Sum the rows' hashes, whatever their order, the width of their integers and the zone of their times."""
    values = [
        f'epoch_us("{name}")' if str(kind).startswith("TIMESTAMP") else f'"{name}"::VARCHAR'
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    return list(rows.aggregate(f"count(*), sum(hash({', '.join(values)}))").fetchall()[0])
