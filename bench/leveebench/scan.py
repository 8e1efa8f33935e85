"""Scan the lineitem table, whole and in part, with Levee and each peer in turn."""

import argparse
from pathlib import Path

from leveebench import loaders, process, queries, readers, shapes
from leveebench.loaders import LEVEE
from leveebench.readers import DELTA_RS, PEERS, READERS, Runs
from leveebench.workspace import Workspace

WRITERS = {DELTA_RS: "pyarrow + delta-rs", LEVEE: LEVEE}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, default=300, help="megabytes of CSV in the table")
    parser.add_argument("--writer", choices=WRITERS, default=DELTA_RS, help="who writes the table")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each reader")


def run(args: argparse.Namespace, space: Workspace) -> None:
    binary, data = readers.build(space), space.dataset(shapes.SHAPES["lineitem"], args.size)
    results = {}
    with space.output() as table:
        loaders.load(WRITERS[args.writer], space, data, table)
        for query in queries.QUERIES:
            rows = agreed_rows(space, table, query)
            runs: Runs = {reader: [] for reader in READERS}
            for reader in readers.turns(args.runs):
                if reader == LEVEE:
                    runs[reader].append(readers.run_levee(binary, "scan", table, queries.sql(query)))
                else:
                    runs[reader].append(readers.run_peer(reader, "scan", table=table, query=query))
                readers.check_counts(reader, runs[reader], rows)
            results[f"{query}, {rows:,} rows"] = runs
    print(f"Seconds to scan a table that {args.writer} wrote, median of {args.runs} (fastest to slowest run):\n")
    print(readers.table("scan", results))


def agreed_rows(space: Workspace, table: Path, query: str) -> int:
    """Read with each reader once, untimed, and compare their rows. This also warms the page cache."""
    found, _ = process.call("verify_scan.summarize", levee=space.levee, table=table, query=query)
    if any(found[module] != found[LEVEE] for module in PEERS.values()):
        raise process.BenchmarkError(f"{query}: the readers' rows differ: counts and checksums {found}")
    return int(found[LEVEE][0])
