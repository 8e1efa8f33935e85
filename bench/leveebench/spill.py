"""Sort, join and deduplicate a table that is much larger than a statement's memory limit."""

import argparse
import os

from leveebench import process, report
from leveebench.workspace import Workspace

MIB = 1 << 20
# A row has two bigints and a text of 192 bytes.
ROW_BYTES = 208
# Multiplying by a prime that does not divide the number of rows shuffles them.
PRIME = 1_000_003
JOBS = ["sort", "join", "latest", "distinct"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=float, default=10, help="gigabytes that the table's rows take in memory")
    parser.add_argument("--memory", type=int, default=512, help="the statement's limit, in MiB")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="latest keeps one row of each key")


def run(args: argparse.Namespace, space: Workspace) -> None:
    rows = max(1, int(args.size * 1e9 / ROW_BYTES / 1000)) * 1000
    half = rows // 2
    latest = "QUALIFY row_number() OVER (PARTITION BY key div 2 ORDER BY key DESC) = 1"
    # Each job makes the table `made`, in which a query must then find a value.
    jobs = {
        "sort": ("SELECT * FROM t ORDER BY key", f"SELECT key FROM made LIMIT 1 OFFSET {half}", half),
        "join": (
            "SELECT a.id, a.text, b.text AS other FROM t a JOIN t b ON a.key = b.id",
            "SELECT count(*) FROM made",
            rows,
        ),
        "latest": (f"SELECT * FROM t {latest}", "SELECT sum(key % 2) FROM made", half),
        "distinct": ("SELECT DISTINCT text FROM t", "SELECT count(*) FROM made", half),
    }
    lines = []
    with space.output() as folder, process.environment(os.environ | {"TMPDIR": str(folder)}):

        def sql(text: str) -> process.Finished:
            limits = [f"--memory={args.memory}MiB", f"--scratch={int(2 * args.size * 1e9)}"]
            return process.run(space.levee, "sql", f"--metastore={folder / 'metastore'}", "--format=csv", *limits, text)

        process.log("generating the table")
        columns = f"id, id * {PRIME} % {rows} AS key, repeat(md5(CAST(id div 2 AS STRING)), 6) AS text"
        sql(f"CREATE TABLE t AS SELECT {columns} FROM range({rows})")
        for name in args.jobs:
            query, check, expected = jobs[name]
            done = sql(f"CREATE TABLE made AS {query}")
            if (found := sql(check).stdout.split()[-1]) != str(expected):
                raise process.BenchmarkError(f"{name}: {check} gives {found} instead of {expected}")
            sql("DROP TABLE made")
            lines.append([name, f"{done.seconds:.0f}", f"{done.peak_bytes / MIB:.0f}"])
            process.log(f"{name}: {done.peak_bytes / MIB:.0f} MiB")
    print(f"{rows:,} rows ({args.size:g} GB) into a new table, with a limit of {args.memory} MiB:\n")
    print(report.table(["job", "seconds", "peak RSS, MiB"], lines))
