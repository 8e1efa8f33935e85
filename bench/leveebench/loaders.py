"""The programs that load a CSV file, each in a process of its own."""

from dataclasses import dataclass
from pathlib import Path

from leveebench import process
from leveebench.workspace import Dataset, Workspace

LEVEE = "Levee"

# The name in reports, and the worker function.
PEERS = {
    "pyarrow + delta-rs": "load_deltars.to_delta",
    "Polars to Delta": "load_polars.to_delta",
    "Polars to Parquet": "load_polars.to_parquet",
    "DuckDB to Parquet": "load_duckdb.to_parquet",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output_bytes: int


def load(loader: str, space: Workspace, data: Dataset, target: Path) -> Run:
    """Load into an empty folder. Levee's time is its whole process; a peer's leaves out its imports."""
    if loader == LEVEE:
        done = process.run(space.levee, "copy", data.path, target, "--schema", data.shape.ddl)
        seconds = done.seconds
    else:
        seconds, done = process.call(PEERS[loader], shape=data.shape.name, source=data.path, target=target)
    size = sum(path.stat().st_size for path in target.rglob("*") if path.is_file())
    return Run(seconds, done.peak_bytes, size)


def verify(loader: str, data: Dataset, target: Path) -> int:
    """Check the row count, types and codec of a load's output, and return the checksum of its rows."""
    found, _ = process.call("verify.summarize", shape=data.shape.name, folder=target)
    for what, wanted in (("rows", data.rows), ("codecs", ["SNAPPY"]), ("mistyped columns", [])):
        if found[what] != wanted:
            raise process.BenchmarkError(f"{loader}, {data.shape.name}: {what}: {found[what]}, not {wanted}")
    return int(found["checksum"])
