"""Show Levee's time and peak memory as its input grows."""

import argparse

from leveebench import loaders, report, shapes
from leveebench.workspace import MB, Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shapes.add_argument(parser)
    parser.add_argument("--sizes", nargs="+", type=int, default=[300, 3000], help="megabytes of CSV")


def run(args: argparse.Namespace, space: Workspace) -> None:
    rows = []
    for name in args.shapes:
        for size in args.sizes:
            data = space.dataset(shapes.SHAPES[name], size)
            with space.output() as target:
                done = loaders.load(loaders.LEVEE, space, data, target)
                loaders.verify(loaders.LEVEE, data, target)
            rows.append([name, f"{data.megabytes:.0f}", f"{done.seconds:.2f}", f"{done.peak_bytes / MB:.0f}"])
    print(report.table(["shape", "input, MB", "seconds, one run", "peak RSS, MB"], rows))
