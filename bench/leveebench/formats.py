"""Load JSON lines and gzipped CSV into Snappy Parquet with Levee and each peer in turn."""

import argparse
from dataclasses import replace

from leveebench import load, process, shapes
from leveebench.workspace import MB, Dataset, Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shape", choices=shapes.SHAPES, default="typed", help="kind of data")
    parser.add_argument("--size", type=int, default=200, help="megabytes of text in each format, before compression")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each loader")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    shape, results = shapes.SHAPES[args.shape], {}
    plain = space.dataset(shape, args.size)
    forms = {
        "JSON lines": rewritten(plain, ".jsonl", "rewrite.to_json_lines", size=args.size * MB),
        "gzip CSV": rewritten(plain, ".csv.gz", "rewrite.to_gzip"),
    }
    for name, data in forms.items():
        load.check_agreement(space, data)
        results[f"{shape.name}, {name}"] = load.race(space, data, args.runs)

    print(f"Seconds to load one file of {args.size} MB of text, median of {args.runs} (fastest to slowest run):\n")
    print(load.speed_table(results))
    print("All loaded the same rows.\n")
    print(load.footprint_table(results))


def rewritten(plain: Dataset, suffix: str, worker: str, **arguments: int) -> Dataset:
    """Return the generated CSV file in another form, writing that at first use."""
    path = plain.path.with_suffix(suffix)
    count = path.with_name(path.name + ".rows")  # Written last, so it marks a whole file.
    if not (path.exists() and count.exists()):
        process.log(f"generating {path}")
        count.unlink(missing_ok=True)
        rows, _ = process.call(worker, shape=plain.shape.name, source=plain.path, target=path, **arguments)
        count.write_text(f"{rows}\n")
    return replace(plain, path=path, rows=int(count.read_text()))
