"""Open a table of many files and list them, with Levee and each peer in turn."""

import argparse
from pathlib import Path

from leveebench import process, readers
from leveebench.loaders import LEVEE
from leveebench.readers import DELTA_RS, READERS, Runs
from leveebench.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--files", nargs="+", type=int, default=[100_000, 1_000_000], help="files in the table")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each reader")


def run(args: argparse.Namespace, space: Workspace) -> None:
    binary = readers.build(space)
    results = {}
    for files in args.files:
        table = log_of(space, files)
        readers.run_levee(binary, table)  # Warms the page cache.
        runs: Runs = {reader: [] for reader in READERS}
        for reader in readers.turns(args.runs):
            if reader == LEVEE:
                runs[reader].append(readers.run_levee(binary, table))
            else:
                runs[reader].append(readers.run_peer(reader, "open_table", table=table))
        for reader in (LEVEE, DELTA_RS):
            readers.check_counts(reader, runs[reader], files)
        results[f"{files:,}"] = runs
    print(f"Seconds to open a checkpoint and 100 commits, median of {args.runs} (fastest to slowest run):\n")
    print(readers.table("files", results))


def log_of(space: Workspace, files: int) -> Path:
    """Return a table with a log and no data, generating it at first use."""
    table = space.data / f"log-{files}files-seed{space.seed}"
    if not table.exists():
        process.log(f"generating {table}")
        draft = space.scratch / table.name
        process.call("generate_log.write_log", table=draft, files=files, seed=space.seed)
        draft.rename(table)
    return table
