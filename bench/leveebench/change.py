"""MERGE and DELETE in a large table, by rewriting and with deletion vectors, beside delta-rs."""

import argparse
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from leveebench import process, readers, report
from leveebench.readers import DELTA_RS, Run, Runs
from leveebench.workspace import MB, REPOSITORY, Workspace

REWRITING, VECTORS = "Levee, rewriting", "Levee, vectors"
WRITERS = [REWRITING, VECTORS, DELTA_RS]


@dataclass(frozen=True)
class Change:
    verb: str
    argument: str | Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=20_000_000, help="rows in the table")
    parser.add_argument("--sources", type=int, nargs="+", default=[1000, 1_000_000], help="rows of each MERGE")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each writer")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1 or max(args.sources) > args.rows:
        raise process.BenchmarkError("--runs must be at least 1, and no source larger than the table")
    binary = space.scratch / "change"
    process.run("go", "build", "-C", REPOSITORY, "-o", binary, "./bench/change")
    table = orders(space, args.rows)
    changes = {f"MERGE of {rows:,}": Change("merge", source(space, rows, args.rows)) for rows in args.sources}
    changes["DELETE of 0.1%"] = Change("delete", "store = 7")
    rows = [figures(name, compare(space, binary, table, change, args.runs)) for name, change in changes.items()]
    print(f"Seconds to change a table of {args.rows:,} rows, median of {args.runs} (fastest to slowest run):\n")
    print(report.table(["change", *WRITERS, f"against {DELTA_RS}", "peak RSS of each, MB"], rows))


def orders(space: Workspace, rows: int) -> Path:
    """Return the table, generating it at first use."""
    table = space.data / f"orders-{rows}-seed{space.seed}"
    if not table.exists():
        process.log(f"generating {table}")
        process.call("generate_orders.write_table", table=space.scratch / "orders", rows=rows, seed=space.seed)
        (space.scratch / "orders").rename(table)
    return table


def source(space: Workspace, rows: int, table_rows: int) -> Path:
    path = space.scratch / f"source-{rows}.arrows"
    process.call("generate_orders.write_source", path=path, rows=rows, table_rows=table_rows, seed=space.seed)
    return path


def compare(space: Workspace, binary: Path, table: Path, change: Change, rounds: int) -> Runs:
    """Have the writers take turns on fresh copies, and check that the first round's results are the same."""
    runs: Runs = {writer: [] for writer in WRITERS}
    checksums = {}
    for first in range(rounds):
        for writer in (WRITERS[(first + i) % len(WRITERS)] for i in range(len(WRITERS))):
            with space.output() as copy:
                shutil.copytree(table, copy, dirs_exist_ok=True)  # This warms the page cache too.
                runs[writer].append(measure(writer, binary, copy, change))
                if first == 0:
                    checksums[writer], _ = process.call("change_deltars.checksum", table=copy)
    for writer in WRITERS:
        readers.check_counts(writer, runs[writer], runs[DELTA_RS][0].count)
        if checksums[writer] != checksums[DELTA_RS]:
            raise process.BenchmarkError(f"{change}: the results differ: counts and checksums {checksums}")
    return runs


def measure(writer: str, binary: Path, table: Path, change: Change) -> Run:
    if writer == VECTORS:
        process.run(binary, "enable", table, "delta.enableDeletionVectors")
    os.sync()
    if writer != DELTA_RS:
        return readers.run_levee(binary, change.verb, table, change.argument)
    (seconds, count), done = process.call(f"change_deltars.{change.verb}", table=table, argument=change.argument)
    return Run(seconds, done.peak_bytes, count)


def figures(name: str, runs: Runs) -> list[str]:
    seconds = {writer: [run.seconds for run in runs[writer]] for writer in WRITERS}
    speedups = " / ".join(f"{median(seconds[DELTA_RS]) / median(seconds[way]):.1f}x" for way in (REWRITING, VECTORS))
    peaks = " / ".join(f"{max(run.peak_bytes for run in runs[writer]) / MB:.0f}" for writer in WRITERS)
    return [name, *map(report.spread, seconds.values()), speedups, peaks]
