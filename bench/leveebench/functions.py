"""Time every scalar function, operator and cast beside DuckDB's equivalent, on one core."""

import argparse
import json
import re
from pathlib import Path
from statistics import geometric_mean

from leveebench import process, report
from leveebench.loaders import LEVEE
from leveebench.workspace import REPOSITORY, Workspace

CASES = REPOSITORY / "bench" / "functions" / "cases.tsv"
NO_EQUIVALENT = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="regular expression that picks cases by Levee's text")
    parser.add_argument("--rows", type=int, default=500_000, help="rows of input")
    parser.add_argument("--runs", type=int, default=3, help="runs of each case, of which the fastest counts")
    parser.add_argument("--binary", type=Path, help="bench/functions to measure, instead of one built from this tree")
    parser.add_argument("--profile", type=Path, help="file for Levee's CPU profile")


def run(args: argparse.Namespace, space: Workspace) -> None:
    cases = {ours: theirs for ours, theirs in read_cases().items() if re.search(args.only, ours)}
    if not cases or args.runs < 1 or args.rows < 1:
        raise process.BenchmarkError("--only must match a case, and --rows and --runs be at least 1")
    binary = args.binary or space.scratch / "functions"
    if not args.binary:
        process.run("go", "build", "-C", REPOSITORY, "-o", binary, "./bench/functions")
    rows = space.data / f"functions-{args.rows}-seed{space.seed}.arrow"
    if not rows.exists():
        process.call("functions_duckdb.generate", path=space.scratch / rows.name, rows=args.rows, seed=space.seed)
        (space.scratch / rows.name).rename(rows)

    flags = ["-runs", str(args.runs), *(["-profile", args.profile] if args.profile else [])]
    ours = dict(zip(cases, json.loads(process.run(binary, *flags, rows, *cases).stdout), strict=True))
    paired = {text: other for text, other in cases.items() if other != NO_EQUIVALENT}
    seconds, _ = process.call("functions_duckdb.measure", path=rows, texts="\n".join(paired.values()), runs=args.runs)
    theirs = dict(zip(paired, seconds, strict=True))
    ratios = {text: theirs[text] / ours[text] for text in paired}

    def line(text: str) -> list[str]:
        label = text if len(text) <= 70 else f"{text[:69]}…"
        times = [f"{side[text] / args.rows * 1e9:.1f}" if text in side else "" for side in (ours, theirs)]
        return ["`" + label.replace("|", "\\|") + "`", *times, f"{ratios[text]:.2f}x" if text in ratios else ""]

    order = sorted(cases, key=lambda text: (text not in ratios, ratios.get(text, -ours[text])))
    print(f"Nanoseconds for a row, the best of {args.runs} runs over {args.rows:,} rows, worst first:\n")
    print(report.table(["expression", LEVEE, "DuckDB", "speed"], [line(text) for text in order]))
    if ratios:
        print(f"Geometric mean of {len(ratios)}: {geometric_mean(ratios.values()):.2f}x\n")


def read_cases() -> dict[str, str]:
    """Give DuckDB's text for each of Levee's."""
    lines = [line.split("\t") for line in CASES.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
    return {texts[0]: texts[-1] for texts in lines}
