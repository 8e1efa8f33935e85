"""Compare Levee's load with the least that any load must do, and with itself on one core."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from leveebench import loaders, process, report, shapes
from leveebench.loaders import LEVEE
from leveebench.workspace import REPOSITORY, Workspace

HEADER = [
    "shape",
    "read and write",
    "and compress",
    LEVEE,
    "Levee over each",
    "Levee on one core",
    "scaling",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shapes.add_argument(parser)
    parser.add_argument("--size", type=int, default=300, help="megabytes of CSV for each shape")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1 or not hasattr(os, "sched_setaffinity"):
        raise process.BenchmarkError("this needs Linux, and at least one run")
    floor = space.scratch / "floor"
    process.run("go", "build", "-C", REPOSITORY, "-o", floor, "./bench/floor")
    rows = []
    for name in args.shapes:
        data = space.dataset(shapes.SHAPES[name], args.size)
        rounds = []
        for _ in range(args.runs):
            with space.output() as table:
                whole = loaders.load(LEVEE, space, data, table).seconds
                with space.output() as target:
                    floors = map(float, process.run(floor, data.path, table, target).stdout.split())
            with space.output() as table, one_core():
                rounds.append([*floors, whole, loaders.load(LEVEE, space, data, table).seconds])
        moved, compressed, whole, alone = map(median, zip(*rounds, strict=True))
        times = [f"{seconds:.2f}" for seconds in (moved, compressed, whole)]
        distance = f"{whole / moved:.1f}x / {whole / compressed:.1f}x"
        rows.append([name, *times, distance, f"{alone:.2f}", f"{alone / whole:.2f}x"])
    print(f"Seconds for {args.size} MB of CSV, median of {args.runs}:\n")
    print(report.table(HEADER, rows))


@contextmanager
def one_core() -> Iterator[None]:
    """Keep the processes that start meanwhile to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
