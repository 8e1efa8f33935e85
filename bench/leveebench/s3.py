"""Load CSV from and to MinIO with Levee and its peers, and count requests."""

import argparse
import os
import uuid
from pathlib import Path
from statistics import median

from leveebench import loaders, minio, process, report, shapes
from leveebench.loaders import LEVEE
from leveebench.workspace import REPOSITORY, Dataset, Workspace

BUCKET = "s3://bench"

# DuckDB would have to download its httpfs extension.
PEERS = {
    "pyarrow + delta-rs": "s3.load_deltars",
    "Polars to Delta": "load_polars.to_delta",
    "Polars to Parquet": "load_polars.to_parquet",
}
LOADERS = [LEVEE, *PEERS]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shapes.add_argument(parser)
    parser.add_argument("--size", type=int, default=300, help="megabytes of CSV for each shape")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each loader, with and without the delay")
    parser.add_argument("--delay", type=int, default=20, help="milliseconds added to each request")
    parser.add_argument("--versions", nargs="+", type=int, default=[5, 505], help="lengths of log to count requests at")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    process.run("go", "build", "-C", REPOSITORY, "-o", f"{space.scratch}/", "./bench/proxy", "./bench/append")
    proxy_program = space.scratch / "proxy"
    times, load_requests = [], []
    with minio.serve(space.scratch / "services") as endpoint:
        process.call("s3.make_bucket", url=BUCKET)
        for name in args.shapes:
            data = space.dataset(shapes.SHAPES[name], args.size)
            process.call("s3.upload", path=data.path, url=source_url(data))
            with minio.through_proxy(proxy_program, endpoint, 0) as proxy:
                load_requests.append([name, *check_agreement(space, data, proxy)])
            times.append([name, "0", *cells(race(space, data, args.runs))])
            with minio.through_proxy(proxy_program, endpoint, args.delay):
                times.append([name, str(args.delay), *cells(race(space, data, args.runs))])
            process.call("s3.delete", url=f"{BUCKET}/{name}")
        with minio.through_proxy(proxy_program, endpoint, 0) as proxy:
            log_requests = [row for versions in args.versions for row in count_log_requests(space, proxy, versions)]

    print(f"Seconds to load {args.size} MB of CSV from and to MinIO, median of {args.runs} (fastest to slowest run):\n")
    print(report.table(["shape", "added ms", *LOADERS, "against the fastest peer"], times))
    print("Requests of one load into a new table. All loaded the same rows:\n")
    print(report.table(["shape", *LOADERS], load_requests))
    print("Requests to open a table, and to append a row to it once it is open:\n")
    print(report.table(["engine", "at version", "open", "first append", "next append"], log_requests))


def delayed_load(space: Workspace, data: Dataset, delay: int, rounds: int) -> dict[str, list[float]]:
    """Check and time one load, with so many milliseconds added to each request."""
    proxy_program = space.scratch / "proxy"
    process.run("go", "build", "-C", REPOSITORY, "-o", proxy_program, "./bench/proxy")
    with minio.serve(space.scratch / "services") as endpoint:
        process.call("s3.make_bucket", url=BUCKET)
        process.call("s3.upload", path=data.path, url=source_url(data))
        with minio.through_proxy(proxy_program, endpoint, delay) as proxy:
            check_agreement(space, data, proxy)
            return race(space, data, rounds)


def source_url(data: Dataset) -> str:
    return f"{BUCKET}/{data.shape.name}/{data.path.name}"


def load(loader: str, space: Workspace, data: Dataset) -> tuple[str, float]:
    """Load into a new place, and return it and the seconds taken, counted as in `loaders.load`."""
    source, target = source_url(data), f"{BUCKET}/{data.shape.name}/{uuid.uuid4()}"
    # Polars may keep what it downloads, and must not find it there the next time.
    with space.output() as empty, process.environment(os.environ | {"POLARS_TEMP_DIR": str(empty)}):
        if loader == LEVEE:
            return target, process.run(space.levee, "copy", source, target, "--schema", data.shape.ddl).seconds
        return target, process.call(PEERS[loader], shape=data.shape.name, source=source, target=target)[0]


def check_agreement(space: Workspace, data: Dataset, proxy: minio.Proxy) -> list[str]:
    """Run every loader once, untimed, compare their rows, and return the requests that each made."""
    checksums, requests = {}, []
    for loader in LOADERS:
        proxy.take_count()
        target, _ = load(loader, space, data)
        requests.append(str(proxy.take_count()))
        with space.output() as copy:
            process.call("s3.download", url=target, folder=copy)
            checksums[loader] = loaders.verify(loader, data, copy)
    if len(set(checksums.values())) != 1:
        raise process.BenchmarkError(f"{data.shape.name}: the loaders' rows differ: checksums {checksums}")
    return requests


def race(space: Workspace, data: Dataset, rounds: int) -> dict[str, list[float]]:
    """Time the loaders in turn."""
    seconds: dict[str, list[float]] = {loader: [] for loader in LOADERS}
    for number in range(rounds):
        first = number % len(LOADERS)
        for loader in LOADERS[first:] + LOADERS[:first]:
            seconds[loader].append(load(loader, space, data)[1])
        process.log("  " + ", ".join(f"{loader} {seconds[loader][-1]:.2f}" for loader in LOADERS))
    return seconds


def cells(seconds: dict[str, list[float]]) -> list[str]:
    lead = min(median(seconds[peer]) for peer in PEERS) / median(seconds[LEVEE])
    return [*map(report.spread, seconds.values()), f"{lead:.2f}x"]


def count_log_requests(space: Workspace, proxy: minio.Proxy, versions: int) -> list[list[str]]:
    """Let each engine grow a table to a version, with its own checkpoints, and count from there."""
    rows = []
    for engine in (LEVEE, "delta-rs"):
        table = f"{BUCKET}/{uuid.uuid4()}"
        process.call("s3.create_table", url=table)
        append(engine, space.scratch / "append", table, versions)
        # A process opens the table and appends; what a step costs is the difference between two.
        totals = []
        for commits in (0, 1, 0, 2):
            proxy.take_count()
            append(engine, space.scratch / "append", table, commits)
            totals.append(proxy.take_count())
        opening, first, both = totals[0], totals[1] - totals[0], totals[3] - totals[2]
        rows.append([engine, str(versions), str(opening), str(first), str(both - first)])
    return rows


def append(engine: str, program: Path, table: str, commits: int) -> None:
    if engine == LEVEE:
        process.run(program, table, str(commits))
    else:
        process.call("s3.append", url=table, commits=commits)
