"""Run the queries of TPC-H and TPC-DS on Delta tables, with Levee and with DuckDB on the same Parquet files."""

import argparse
import json
import math
import os
import re
import shutil
import sysconfig
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from leveebench import process, report
from leveebench.workspace import REPOSITORY, Workspace

# A query's name is its suite's and its number, such as h6 or ds21.
SUITES = {"h": "TPC-H", "ds": "TPC-DS"}

Rows = list[list[str | None]]


class Timing(NamedTuple):
    """The median seconds of each engine for one query."""

    name: str
    levee: float
    duckdb: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", type=float, default=1, help="the scale factor")
    parser.add_argument("--queries", nargs="+", default=list(SUITES), help="suites, or queries such as h6 and ds21")
    parser.add_argument("--runs", type=int, default=3, help="runs of each engine")
    parser.add_argument("--warm", action="store_true", help="leave DuckDB's start out of Levee's time too")
    parser.add_argument("--profiles", type=Path, help="folder for a CPU profile of each of Levee's queries")
    parser.add_argument("--program", type=Path, help="bench/tpc to measure, instead of one built from this tree")


def run(args: argparse.Namespace, space: Workspace) -> None:
    timings = measure(
        space, args.queries, args.scale, args.runs, warm=args.warm, program=args.program, profiles=args.profiles
    )
    for suite, title in SUITES.items():
        ratios = {each: each.levee / each.duckdb for each in timings if suite_of(each.name) == suite}
        if not ratios:
            continue
        lines = [
            [each.name, f"{each.levee:.3f}", f"{each.duckdb:.3f}", f"{ratios[each]:.2f}x"]
            for each in sorted(ratios, key=ratios.__getitem__, reverse=True)
        ]
        lines.append(["geometric mean", "", "", f"{geometric_mean(ratios.values()):.2f}x"])
        print(f"Seconds for {title} at scale {args.scale:g}, median of {args.runs}:\n")
        print(report.table(["query", "Levee", "DuckDB", "Levee / DuckDB"], lines))


def measure(
    space: Workspace,
    names: Sequence[str] = tuple(SUITES),
    scale: float = 1,
    runs: int = 3,
    *,
    warm: bool = False,
    program: Path | None = None,
    profiles: Path | None = None,
) -> list[Timing]:
    """Time the named queries and suites, checking that both engines give the same answers."""
    if runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    if program is None:
        program = space.scratch / "tpc"
        process.run("go", "build", "-C", REPOSITORY, "-o", program, "./bench/tpc")
    if profiles:
        profiles.mkdir(parents=True, exist_ok=True)
    chosen = queries(space, program, names)
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in chosen}
    for suite in dict.fromkeys(map(suite_of, chosen)):
        lake = delta_tables(space, suite, scale)
        files, _ = process.call("list_files.of_tables", folder=lake / "tables")
        for name in [name for name in chosen if suite_of(name) == suite] * runs:
            sql = chosen[name]
            flags = [f"-warm={warm}", f"-profile={profiles / name}.pprof" if profiles else "-profile="]
            (theirs, expected), _ = process.call("query_duckdb.fetch", files=files, sql=sql)
            ours, rows = json.loads(process.run(program, *flags, "query", lake / "metastore", in_spark(sql)).stdout)
            check(name, sql, rows, expected)
            seconds[name].append((ours, theirs))
    return [Timing(name, *map(median, zip(*pairs, strict=True))) for name, pairs in seconds.items()]


def suite_of(name: str) -> str:
    return name.rstrip("0123456789")


def queries(space: Workspace, program: Path, names: Sequence[str]) -> dict[str, str]:
    """Return the text of the named queries and suites, in DuckDB's dialect."""
    file = space.scratch / "queries.json"
    process.run(program, "queries", file)
    known = {query["name"]: query["query"] for query in json.loads(file.read_text())}
    if unknown := set(names) - known.keys() - SUITES.keys():
        raise process.BenchmarkError(f"there is no query {min(unknown)}")
    return {name: sql for name, sql in known.items() if name in names or suite_of(name) in names}


def in_spark(sql: str) -> str:
    """Quote names as Spark does."""
    return re.sub(r'"([^"]*)"', r"`\1`", sql)


def delta_tables(space: Workspace, suite: str, scale: float) -> Path:
    """Return a folder with a suite's Delta tables, which Levee wrote, and their metastore. It is made at first use."""
    lake = space.data / "tpc" / f"{suite}-{scale:g}"
    done = lake / "done"
    if done.exists():
        return lake
    process.log(f"generating {lake}")
    generator = shutil.which("tpcgen-cli", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if generator is None:
        raise process.BenchmarkError("the data comes from tpcgen-cli, which pip installs")
    shutil.rmtree(lake, ignore_errors=True)
    generated = space.scratch / "generated"
    process.run(generator, f"tpc{suite}", "parquet", "--quiet", f"--scale-factor={scale}", f"--output-dir={generated}")
    for file in sorted(generated.glob("*.parquet")):
        if file.stem != "dbgen_version":
            table = lake / "tables" / file.stem
            process.run(space.levee, "copy", file, table, "--source-format=parquet")
            location = str(table).replace("\\", "\\\\").replace("'", "\\'")
            create = f"CREATE TABLE {file.stem} USING DELTA LOCATION '{location}'"
            process.run(space.levee, "sql", "--metastore", lake / "metastore", create)
    shutil.rmtree(generated)
    done.touch()
    return lake


def check(name: str, sql: str, rows: Rows, expected: Rows) -> None:
    # A quotient of decimals has as few as six places in Spark's dialect, and is a double in DuckDB's.
    # The two also round a double such as 0.575 differently.
    tolerance = 0.0100001 if "round(" in sql.lower() else 1e-6
    # Rows that an ORDER BY leaves tied may come in any order.
    in_one_order = sorted(rows, key=rounded), sorted(expected, key=rounded)
    if not same(rows, expected, tolerance) and not same(*in_one_order, tolerance):
        raise process.BenchmarkError(f"{name}: the answers differ:\n{rows}\n{expected}")


def same(rows: Rows, expected: Rows, tolerance: float) -> bool:
    if list(map(len, rows)) != list(map(len, expected)):
        return False
    return all(agree(a, b, tolerance) for a, b in zip(chain(*rows), chain(*expected), strict=True))


def number(cell: str | None) -> float | None:
    try:
        return float(cell or "")
    except ValueError:
        return None


def rounded(row: list[str | None]) -> list[str]:
    return [str(cell) if (value := number(cell)) is None else f"{value:.3f}" for cell in row]


def agree(a: str | None, b: str | None, tolerance: float) -> bool:
    x, y = number(a), number(b)
    return a == b or (x is not None and y is not None and math.isclose(x, y, rel_tol=1e-12, abs_tol=tolerance))
