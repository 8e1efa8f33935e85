"""Time many clients that resolve tables through `levee serve` while grants change."""

import argparse
import json
import os

from leveebench import process, report
from leveebench.workspace import REPOSITORY, Workspace

HEADER = [
    "metastore",
    "calls a second",
    "median ms",
    "p99 ms",
    "slowest ms",
    "server CPU, ms a call",
    "grants and revokes",
    "calls after a revoke, all refused",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clients", type=int, default=64, help="clients, each with its own user and connection")
    parser.add_argument("--seconds", type=int, default=30, help="how long they call")
    parser.add_argument("--tables", type=int, default=100, help="tables that they choose from")
    parser.add_argument("--postgres", action="store_true", help="also measure on the server in LEVEE_POSTGRES_URL")


def run(args: argparse.Namespace, space: Workspace) -> None:
    metastores: dict[str, list[str]] = {"SQLite": []}
    if args.postgres:
        if not os.environ.get("LEVEE_POSTGRES_URL"):
            raise process.BenchmarkError("--postgres needs LEVEE_POSTGRES_URL")
        metastores["PostgreSQL"] = ["-postgres"]
    driver = space.scratch / "serve"
    process.run("go", "build", "-C", REPOSITORY, "-o", driver, "./bench/serve")
    flags = [f"-levee={space.levee}", f"-clients={args.clients}", f"-time={args.seconds}s", f"-tables={args.tables}"]

    rows = []
    for name, where in metastores.items():
        process.log(f"calling for {args.seconds} s on {name}")
        with space.output() as folder:
            rows.append([name, *cells(json.loads(process.run(driver, *flags, "-folder", folder, *where).stdout))])
    print(f"{args.clients} clients resolving {args.tables} tables for {args.seconds} s, without an error:\n")
    print(report.table(HEADER, rows))


def cells(figures: dict[str, float]) -> list[str]:
    calls = figures["allowed"] + figures["refused"]
    return [
        f"{calls / figures['seconds']:,.0f}",
        *(f"{figures[key] * 1000:.1f}" for key in ("median", "p99", "slowest")),
        f"{figures['server_cpu'] / calls * 1000:.2f}",
        f"{figures['changes']:,}",
        f"{figures['after_revoke']:,}",
    ]
