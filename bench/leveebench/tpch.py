"""Run TPC-H's Q1, Q3 and Q6 on Delta tables, with Levee and with DuckDB on the same Parquet files."""

import argparse
import json
import shutil
from decimal import Decimal, InvalidOperation
from pathlib import Path
from statistics import median

from leveebench import process, report
from leveebench.loaders import LEVEE
from leveebench.workspace import MB, REPOSITORY, Workspace

DUCKDB = "DuckDB"
TABLES = ["customer", "lineitem", "orders"]

# Both engines get this text, with the parameters that the specification gives for validation.
QUERIES = {
    "Q1": """
        SELECT l_returnflag, l_linestatus,
            sum(l_quantity) AS sum_qty,
            sum(l_extendedprice) AS sum_base_price,
            sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price,
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
            avg(l_quantity) AS avg_qty,
            avg(l_extendedprice) AS avg_price,
            avg(l_discount) AS avg_disc,
            count(*) AS count_order
        FROM lineitem
        WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY
        GROUP BY l_returnflag, l_linestatus
        ORDER BY l_returnflag, l_linestatus""",
    "Q3": """
        SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
        FROM customer, orders, lineitem
        WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
            AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
        GROUP BY l_orderkey, o_orderdate, o_shippriority
        ORDER BY revenue DESC, o_orderdate
        LIMIT 10""",
    "Q6": """
        SELECT sum(l_extendedprice * l_discount) AS revenue
        FROM lineitem
        WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1994-01-01' + INTERVAL '1' YEAR
            AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24""",
}

# An average of these decimals has six places in Spark's dialect, and is a double in DuckDB's.
# The sums have no more places than that, so they must be equal.
TOLERANCE = Decimal("0.0000006")

Rows = list[list[str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor")
    parser.add_argument("--queries", nargs="+", choices=QUERIES, default=list(QUERIES), help="which to run")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each engine")
    parser.add_argument("--profiles", type=Path, help="folder for Levee's CPU profile of each untimed run")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    binary, metastore = space.scratch / "tpch", space.scratch / "metastore"
    process.run("go", "build", "-C", REPOSITORY, "-o", binary, "./bench/tpch")
    tables = delta_tables(space, binary, args.scale)
    for table in TABLES:
        location = str(tables / table).replace("\\", "\\\\").replace("'", "\\'")
        process.run(binary, "query", metastore, f"CREATE TABLE {table} USING DELTA LOCATION '{location}'")

    def ask(engine: str, sql: str, *flags: str | Path) -> tuple[float, Rows, int]:
        if engine == LEVEE:
            done = process.run(binary, *flags, "query", metastore, sql)
        else:
            _, done = process.call("query_duckdb.fetch", tables=tables, sql=sql)
        seconds, rows = json.loads(done.stdout)
        return seconds, rows, done.peak_bytes

    lines = []
    for name in args.queries:
        flags = []
        if args.profiles:
            args.profiles.mkdir(parents=True, exist_ok=True)
            flags = ["-profile", args.profiles / f"{name}.pprof"]
        _, expected, _ = ask(DUCKDB, QUERIES[name])
        check(name, ask(LEVEE, QUERIES[name], *flags)[1], expected)
        times: dict[str, list[float]] = {LEVEE: [], DUCKDB: []}
        peaks = dict.fromkeys(times, 0)
        for turn in range(args.runs):
            for engine in (DUCKDB, LEVEE) if turn % 2 else (LEVEE, DUCKDB):
                seconds, rows, peak = ask(engine, QUERIES[name])
                check(name, rows, expected)
                times[engine].append(seconds)
                peaks[engine] = max(peaks[engine], peak)
        ratio = median(times[LEVEE]) / median(times[DUCKDB])
        memory = " / ".join(f"{peak / MB:.0f}" for peak in peaks.values())
        lines.append([name, *(report.spread(each, places=3) for each in times.values()), f"{ratio:.2f}x", memory])
    print(f"Seconds for TPC-H at scale {args.scale:g}, median of {args.runs} (fastest to slowest run):\n")
    print(report.table(["query", LEVEE, DUCKDB, f"{LEVEE} / {DUCKDB}", "peak RSS of each, MB"], lines))


def delta_tables(space: Workspace, binary: Path, scale: float) -> Path:
    """Return a folder of Delta tables that Levee wrote, generating it at first use."""
    tables = space.data / f"tpch-{scale:g}"
    if not tables.exists():
        process.log(f"generating {tables}")
        generated, loaded = space.scratch / "generated", space.scratch / "loaded"
        process.run(binary, "generate", str(scale), generated)
        for table in TABLES:
            process.run(space.levee, "copy", generated / f"{table}.parquet", loaded / table, "--source-format=parquet")
        shutil.rmtree(generated)
        loaded.rename(tables)
    return tables


def check(name: str, rows: Rows, expected: Rows) -> None:
    same_shape = list(map(len, rows)) == list(map(len, expected))
    if not rows or not same_shape or not all(all(map(agree, a, b)) for a, b in zip(rows, expected, strict=True)):
        raise process.BenchmarkError(f"{name}: the answers differ:\n{rows}\n{expected}")


def agree(a: str, b: str) -> bool:
    try:
        return abs(Decimal(a) - Decimal(b)) <= TOLERANCE
    except InvalidOperation:
        return a == b
