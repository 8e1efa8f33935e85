"""Load CSV files into Snappy Parquet with Levee and each peer in turn."""

import argparse
from pathlib import Path
from statistics import geometric_mean, median

from leveebench import chart, loaders, process, report, shapes
from leveebench.loaders import LEVEE, PEERS, Run
from leveebench.workspace import MB, Dataset, Workspace

LOADERS = [LEVEE, *PEERS]

Runs = dict[str, list[Run]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shapes.add_argument(parser)
    parser.add_argument("--size", type=int, default=300, help="megabytes of CSV for each shape")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each loader")
    parser.add_argument("--chart", type=Path, help="draw the medians in this SVG file")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    results = {}
    for name in args.shapes:
        data = space.dataset(shapes.SHAPES[name], args.size)
        check_agreement(space, data)
        results[name] = race(space, data, args.runs)

    print(f"Seconds to load {args.size} MB of CSV, median of {args.runs} (fastest to slowest run):\n")
    print(speed_table(results))
    mean = geometric_mean(speedup(runs) for runs in results.values())
    print(f"Geometric mean against the fastest peer: **{mean:.2f}x**. All loaded the same rows.\n")
    print(footprint_table(results))
    if args.chart:
        groups = {shape: medians(runs) for shape, runs in results.items()}
        args.chart.write_text(chart.bars(f"Seconds to load {args.size} MB of CSV; shorter is better", groups, LEVEE))


def check_agreement(space: Workspace, data: Dataset) -> None:
    """Run every loader once, untimed, and compare their rows. This also warms the page cache."""
    checksums = {}
    for loader in LOADERS:
        with space.output() as target:
            loaders.load(loader, space, data, target)
            checksums[loader] = loaders.verify(loader, data, target)
    if len(set(checksums.values())) != 1:
        raise process.BenchmarkError(f"{data.shape.name}: the loaders' rows differ: checksums {checksums}")
    process.log(f"{data.shape.name}: {data.megabytes:.0f} MB, all loaders agree on {data.rows:,} rows")


def race(space: Workspace, data: Dataset, rounds: int) -> Runs:
    """Time the loaders in rounds, each with another one first, so that drift falls on all alike."""
    runs: Runs = {loader: [] for loader in LOADERS}
    for number in range(rounds):
        first = number % len(LOADERS)
        for loader in LOADERS[first:] + LOADERS[:first]:
            with space.output() as target:
                runs[loader].append(loaders.load(loader, space, data, target))
        process.log("  " + ", ".join(f"{loader} {runs[loader][-1].seconds:.2f}" for loader in LOADERS))
    return runs


def medians(runs: Runs) -> dict[str, float]:
    return {loader: median(run.seconds for run in runs[loader]) for loader in LOADERS}


def speedup(runs: Runs) -> float:
    seconds = medians(runs)
    return min(seconds[peer] for peer in PEERS) / seconds[LEVEE]


def speed_table(results: dict[str, Runs]) -> str:
    rows = []
    for shape, runs in results.items():
        times = [report.spread([run.seconds for run in runs[loader]]) for loader in LOADERS]
        rows.append([shape, *times, f"{speedup(runs):.2f}x"])
    return report.table(["shape", *LOADERS, "against the fastest peer"], rows)


def footprint_table(results: dict[str, Runs]) -> str:
    rows = []
    for shape, runs in results.items():
        peak = {loader: max(run.peak_bytes for run in runs[loader]) / MB for loader in LOADERS}
        size = {loader: median(run.output_bytes for run in runs[loader]) / MB for loader in LOADERS}
        smallest = min(size[peer] for peer in PEERS)
        memory = [f"{peak[LEVEE]:.0f}", f"{min(peak[peer] for peer in PEERS):.0f}"]
        rows.append([shape, *memory, f"{size[LEVEE]:.1f}", f"{smallest:.1f}", f"{size[LEVEE] / smallest:.2f}x"])
    header = [
        "shape",
        "Levee peak RSS, MB",
        "leanest peer",
        "Levee output, MB",
        "smallest peer",
        "size ratio",
    ]
    return report.table(header, rows)
