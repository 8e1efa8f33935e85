"""Load many small CSV files, and one file into partitions, with Levee and each peer in turn."""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from leveebench import loaders, process, report
from leveebench.loaders import LEVEE
from leveebench.shapes import SHAPES
from leveebench.workspace import MB, Dataset, Workspace

PEERS = {
    "pyarrow + delta-rs": "ingest.deltars",
    "Polars to Delta": "ingest.polars",
    "DuckDB to Parquet": "ingest.duckdb",
}
LOADERS = [LEVEE, *PEERS]


@dataclass(frozen=True)
class Case:
    name: str
    data: Dataset
    source: Path
    partition_by: str = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, default=100, help="megabytes of CSV in each case")
    parser.add_argument("--files", type=int, default=10_000, help="number of small files")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each loader")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1 or args.files < 1:
        raise process.BenchmarkError("--runs and --files must be at least 1")
    events = space.dataset(SHAPES["typed"], args.size)
    cases = [
        Case(f"{args.files:,} small files", events, split(events, args.files, space.scratch / "small")),
        Case("one file, partitioned by event", events, events.path, "event"),
    ]
    print(f"Seconds to load {args.size} MB of CSV, median of {args.runs} (fastest to slowest run):\n")
    header = ["case", *LOADERS, "against the fastest peer", "Levee's data files", "their mean MB"]
    print(report.table(header, [race(space, case, args.runs) for case in cases]))


def split(data: Dataset, files: int, folder: Path) -> Path:
    """Share the rows among files that each have the header."""
    folder.mkdir()
    with data.path.open("rb") as lines:
        header = next(lines)
        for i in range(files):
            rows = data.rows * (i + 1) // files - data.rows * i // files
            (folder / f"{i:06}.csv").write_bytes(header + b"".join(itertools.islice(lines, rows)))
    return folder


def race(space: Workspace, case: Case, rounds: int) -> list[str]:
    """Time the loaders in rounds, each with another one first, and compare the rows of the first round."""
    seconds: dict[str, list[float]] = {loader: [] for loader in LOADERS}
    checksums, sizes = {}, []
    for number in range(rounds):
        first = number % len(LOADERS)
        for loader in LOADERS[first:] + LOADERS[:first]:
            with space.output() as target:
                seconds[loader].append(load(loader, space, case, target))
                if number == 0:
                    checksums[loader] = loaders.verify(loader, case.data, target)
                if loader == LEVEE:
                    sizes = [path.stat().st_size for path in target.rglob("*.parquet")]
        if len(set(checksums.values())) != 1:
            raise process.BenchmarkError(f"{case.name}: the loaders' rows differ: checksums {checksums}")
    speedup = min(median(seconds[peer]) for peer in PEERS) / median(seconds[LEVEE])
    times = [report.spread(seconds[loader]) for loader in LOADERS]
    return [case.name, *times, f"{speedup:.2f}x", str(len(sizes)), f"{sum(sizes) / len(sizes) / MB:.1f}"]


def load(loader: str, space: Workspace, case: Case, target: Path) -> float:
    shape = case.data.shape
    if loader == LEVEE:
        flags = ["--partition-by", case.partition_by] if case.partition_by else []
        return process.run(space.levee, "copy", case.source, target, "--schema", shape.ddl, *flags).seconds
    seconds, _ = process.call(
        PEERS[loader], shape=shape.name, source=case.source, target=target, partition_by=case.partition_by
    )
    return float(seconds)
