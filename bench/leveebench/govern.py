"""Time access checks, reads under policies and views, and a load by table name beside one by path."""

import argparse
import math
import random
from statistics import fmean, stdev

from leveebench import process, report, shapes
from leveebench.workspace import REPOSITORY, Dataset, Workspace

BY_PATH, GOVERNED, CONTROL = "by path", "by name, governed", "by path again"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shape", choices=shapes.SHAPES, default="lineitem", help="the data to load")
    parser.add_argument("--size", type=int, default=300, help="megabytes of CSV")
    parser.add_argument("--runs", type=int, default=40, help="timed rounds of loads")
    parser.add_argument("--checks", type=int, default=2000, help="timed checks of each kind; 0 leaves them out")
    parser.add_argument("--reads", type=int, default=40, help="timed rounds of protected reads; 0 leaves them out")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 2:
        raise process.BenchmarkError("--runs must be at least 2")
    if args.checks:
        flags = ("-run", "^$", "-bench", "Check", "-benchtime", f"{args.checks}x")
        print(f"```\n{process.run('go', 'test', '-C', REPOSITORY, './internal/metastore', *flags).stdout}```\n")
    if args.reads:
        binary = space.scratch / "protected"
        process.run("go", "build", "-C", REPOSITORY, "-o", binary, "./bench/protected")
        with space.output() as folder:
            print(process.run(binary, "-folder", folder, "-runs", str(args.reads)).stdout)

    data = space.dataset(shapes.SHAPES[args.shape], args.size)
    load(space, data, GOVERNED)  # This warms the page cache.
    seconds: dict[str, list[float]] = {way: [] for way in (BY_PATH, GOVERNED, CONTROL)}
    order = random.Random(space.seed)
    for _ in range(args.runs):
        for way in order.sample(list(seconds), len(seconds)):
            seconds[way].append(load(space, data, way))
    print(f"Seconds to load {args.size} MB of CSV, median of {args.runs} (fastest to slowest run):\n")
    print(comparison(seconds))


def load(space: Workspace, data: Dataset, way: str) -> float:
    """Time a load that creates its table. A governed one's metastore is made beforehand."""
    with space.output() as folder:
        target = [str(folder)]
        if way == GOVERNED:
            process.run(space.levee, "init", "--metastore", folder)
            target = ["main.default.loaded", "--metastore", str(folder)]
        return process.run(space.levee, "copy", data.path, *target, "--schema", data.shape.ddl).seconds


def comparison(seconds: dict[str, list[float]]) -> str:
    """Compare within each round. The two loads by path differ by noise alone."""
    rows = [[BY_PATH, report.spread(seconds[BY_PATH]), ""]]
    for way in (GOVERNED, CONTROL):
        ratios = [math.log(ours / base) for ours, base in zip(seconds[way], seconds[BY_PATH], strict=True)]
        margin = 2 * stdev(ratios) / math.sqrt(len(ratios))
        rows.append([way, report.spread(seconds[way]), f"{math.expm1(fmean(ratios)):+.1%} ± {margin:.1%}"])
    return report.table(["load", "seconds", "against by path, with two standard errors"], rows)
