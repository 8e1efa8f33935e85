"""Time everyday jobs, CSV loads and TPC queries, and print the ratios to the fastest peer, worst first."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median

from leveebench import doors, load, loaders, process, report, s3, tpc
from leveebench.everyday import JOBS, Job, Kind
from leveebench.loaders import LEVEE
from leveebench.shapes import SHAPES
from leveebench.workspace import MB, REPOSITORY, Dataset, Workspace

PEERS = {"DuckDB": "job_duckdb.run", "Polars": "job_polars.run"}
DELAY_MS = 20
WRITERS = {LEVEE: LEVEE, "delta-rs": "pyarrow + delta-rs"}


@dataclass(frozen=True)
class Result:
    group: str  # Each has a mean of its own.
    job: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES), help="what to time")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="everyday jobs")
    parser.add_argument("--doors", nargs="+", choices=doors.DOORS, default=list(doors.DOORS), help="ways into Levee")
    parser.add_argument("--sizes", nargs="+", type=int, default=[3, 300], help="megabytes of CSV in each input")
    parser.add_argument("--writer", choices=WRITERS, default=LEVEE, help="who writes the tables that jobs read")
    parser.add_argument("--scales", nargs="+", type=float, default=[1], help="scale factors of TPC-H and TPC-DS")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each job")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if args.runs < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    results = [result for suite in args.suites for result in SUITES[suite](args, space)]
    print(f"Seconds, median of {args.runs}. All gave the same rows:\n")
    print(worst_first(results))


def everyday(args: argparse.Namespace, space: Workspace) -> Iterator[Result]:
    process.run("go", "build", "-C", REPOSITORY, "-o", space.scratch / "job", "./bench/job")
    for size, name in product(args.sizes, args.jobs):
        yield from race(args, space, name, size)


def csv_loads(args: argparse.Namespace, space: Workspace) -> Iterator[Result]:
    for size, shape in product(args.sizes, SHAPES.values()):
        data = space.dataset(shape, size)
        load.check_agreement(space, data)
        yield against_fastest(f"CSV load, {size} MB", shape.name, load.medians(load.race(space, data, args.runs)))


def distant_load(args: argparse.Namespace, space: Workspace) -> Iterator[Result]:
    size = max(args.sizes)
    runs = s3.delayed_load(space, space.dataset(SHAPES["typed"], size), DELAY_MS, args.runs)
    seconds = {loader: median(times) for loader, times in runs.items()}
    yield against_fastest(f"MinIO + {DELAY_MS} ms, {size} MB", "typed", seconds)


def queries(args: argparse.Namespace, space: Workspace) -> Iterator[Result]:
    for scale in args.scales:
        for name, ours, theirs in tpc.measure(space, scale=scale, runs=args.runs):
            yield Result(f"{tpc.SUITES[tpc.suite_of(name)]}, scale {scale:g}", name, ours, "DuckDB", theirs)


SUITES = {"everyday": everyday, "load": csv_loads, "s3": distant_load, "tpc": queries}


def against_fastest(group: str, job: str, seconds: dict[str, float]) -> Result:
    peer = min((runner for runner in seconds if runner != LEVEE), key=seconds.__getitem__)
    return Result(group, job, seconds[LEVEE], peer, seconds[peer])


def race(args: argparse.Namespace, space: Workspace, name: str, size: int) -> Iterator[Result]:
    """Check everyone's rows in a round that is not timed, and then time them, with another first in each round."""
    source = input_of(space, JOBS[name], size, args.writer)
    expected, _ = process.call("job_duckdb.expected", name=name, source=source)

    def once(runner: str, *, checked: bool) -> float | None:
        with space.output() as target:
            if runner in PEERS:
                outcome, _ = process.call(PEERS[runner], name=name, source=source, target=target)
            else:
                errand = doors.Errand(space.levee, space.scratch / "job", JOBS[name], source, target, checked)
                outcome = doors.DOORS[runner](errand)
            if outcome and checked:
                check(name, runner, target, outcome[1], expected)
            return float(outcome[0]) if outcome else None

    runners = [runner for runner in (*args.doors, *PEERS) if once(runner, checked=True) is not None]
    runs: dict[str, list[float]] = {runner: [] for runner in runners}
    for number in range(args.runs):
        first = number % len(runners)
        for runner in runners[first:] + runners[:first]:
            runs[runner].append(once(runner, checked=False) or 0)
    seconds = {runner: median(times) for runner, times in runs.items()}
    process.log(f"{name}, {size} MB: " + ", ".join(f"{runner} {took:.3f}" for runner, took in seconds.items()))
    peers = {peer: seconds.pop(peer) for peer in PEERS if peer in seconds}
    for door, ours in seconds.items():
        yield against_fastest(f"{door}, {size} MB", name, {LEVEE: ours, **peers})


def check(name: str, runner: str, target: Path, count: int, expected: list[int]) -> None:
    """Compare the files that a run left, or else its count of rows."""
    left_nothing = JOBS[name].kind in (Kind.SCAN, Kind.SCAN_STRUCTS) and not any(target.iterdir())
    found = [count] if left_nothing else process.call("job_duckdb.found", name=name, target=target)[0]
    if found != expected[: len(found)]:
        raise process.BenchmarkError(f"{name}, {runner}: the count and checksum are {found}, not {expected}")


def input_of(space: Workspace, job: Job, size: int, writer: str) -> Path:
    """Give the file that a load reads, or the table of any other job."""
    plain = space.dataset(SHAPES[job.shape], size)
    match job.suffix:
        case ".csv":
            return plain.path
        case ".csv.gz":
            return rewritten(plain, job.suffix, "rewrite.to_gzip")
        case ".parquet":
            return rewritten(plain, job.suffix, "rewrite.to_parquet", shape=job.shape)
        case ".nested.jsonl":
            return rewritten(plain, job.suffix, "rewrite.to_nested_json", shape=job.shape, size=size * MB)
    table = space.scratch / plain.path.stem
    if not table.exists():
        loaders.load(WRITERS[writer], space, plain, table)
    return table


def rewritten(plain: Dataset, suffix: str, worker: str, **arguments: str | int) -> Path:
    """Return the generated CSV file in another form, writing that at first use."""
    path = plain.path.with_suffix(suffix)
    if not path.exists():
        process.log(f"generating {path}")
        partial = path.with_name(f"{path.name}.partial")
        process.call(worker, source=plain.path, target=partial, **arguments)
        partial.rename(path)
    return path


def worst_first(results: list[Result]) -> str:
    results = sorted(results, key=lambda result: result.speedup)
    rows = [[r.job, r.group, f"{r.seconds:.3f}", r.peer, f"{r.peer_seconds:.3f}", f"{r.speedup:.2f}x"] for r in results]
    groups: dict[str, list[float]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result.speedup)
    means = [
        [group, str(len(ratios)), f"{geometric_mean(ratios):.2f}x", f"{ratios[0]:.2f}x"]
        for group, ratios in sorted(groups.items(), key=lambda item: geometric_mean(item[1]))
    ]
    return "\n".join(
        [
            report.table(["job", "group", "Levee", "fastest peer", "its time", "Levee's speed"], rows),
            report.table(["group", "jobs", "geometric mean", "worst"], means),
        ]
    )
