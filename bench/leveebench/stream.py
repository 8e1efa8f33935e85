"""Stream events one at a time: at a set rate, as fast as they go, and in many small commits."""

import argparse
import json
from pathlib import Path

from leveebench import process, report
from leveebench.workspace import MB, REPOSITORY, Workspace

SMALL_COMMIT = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=int, default=1_000_000, help="events a second of the paced run")
    parser.add_argument("--events", type=int, default=25_000_000, help="events of the paced and the unpaced runs")
    parser.add_argument("--commits", type=int, default=10_000, help=f"commits of {SMALL_COMMIT} events in the long run")


def run(args: argparse.Namespace, space: Workspace) -> None:
    program = space.scratch / "stream"
    process.run("go", "build", "-C", REPOSITORY, "-o", program, "./bench/stream")
    for title, flags, events in [
        (f"{args.rate:,} events a second", [f"-rate={args.rate}"], args.events),
        ("As fast as they go", [], args.events),
        ("The same by hand, with no compaction", ["-by-hand"], args.events),
        (f"{args.commits:,} small commits", [f"-rows={SMALL_COMMIT}"], args.commits * SMALL_COMMIT),
    ]:
        print(f"{title}:\n")
        print(measure(space, program, flags, events))


def measure(space: Workspace, program: Path, flags: list[str], events: int) -> str:
    with space.output() as table:
        done = process.run(program, *flags, table, str(events))
        (_, _, stored), _ = process.call("write_deltars.totals", table=table)
    if stored != events:
        raise process.BenchmarkError(f"the table has {stored} rows, not {events}")
    rows, before = [], {"Events": 0, "Seconds": 0}
    for now in map(json.loads, done.stdout.splitlines()):
        rate = (now["Events"] - before["Events"]) / (now["Seconds"] - before["Seconds"])
        counts = [now["Events"], rate, now["Version"], now["Files"], now["Heap"] / MB]
        rows.append([f"{count:,.0f}" for count in counts])
        before = now
    figures = report.table(["events", "a second", "version", "files", "live heap, MB"], rows)
    return f"{figures}\nPeak RSS: {done.peak_bytes / MB:.0f} MB\n"
