"""Commit one row at a time, beside delta-rs, and write into many interleaved partitions."""

import argparse
from pathlib import Path

from leveebench import process, report
from leveebench.loaders import LEVEE
from leveebench.readers import DELTA_RS
from leveebench.workspace import MB, REPOSITORY, Workspace

STRETCHES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--versions", type=int, default=10_000, help="commits by Levee")
    parser.add_argument("--peer-versions", type=int, default=500, help="commits by delta-rs, which slows as they grow")
    parser.add_argument("--partitions", type=int, default=10_000, help="partitions of the one large write")
    parser.add_argument("--rows", type=int, default=10_000_000, help="rows of the one large write")


def run(args: argparse.Namespace, space: Workspace) -> None:
    if not STRETCHES <= args.peer_versions <= args.versions:
        raise process.BenchmarkError(f"--peer-versions must be from {STRETCHES} to --versions")
    writer = space.scratch / "writer"
    process.run("go", "build", "-C", REPOSITORY, "-o", writer, "./bench/writer")
    print("One-row commits a second, checkpoints included:\n")
    print(appends(space, writer, args.versions, args.peer_versions))
    print("One write whose rows go to each partition in turn:\n")
    print(partitions(space, writer, args.partitions, args.rows))


def appends(space: Workspace, writer: Path, versions: int, peer_versions: int) -> str:
    with space.output() as table:
        ours = [float(line) for line in process.run(writer, "appends", table, str(versions)).stdout.split()]
        check_totals(table, version=versions, rows=versions)
    with space.output() as table:
        theirs, _ = process.call("write_deltars.appends", table=table, commits=peer_versions)
        check_totals(table, version=peer_versions, rows=peer_versions)
    ends = sorted({peer_versions // STRETCHES, peer_versions, *range(versions, peer_versions, -versions // STRETCHES)})
    rows = []
    for start, end in zip([0, *ends], ends, strict=False):
        rate = (end - start) / sum(ours[start:end])
        peer = ["not run", ""]
        if end <= peer_versions:
            peer_rate = (end - start) / sum(theirs[start:end])
            peer = [f"{peer_rate:.0f}", f"{rate / peer_rate:.1f}x"]
        rows.append([f"{start + 1:,} to {end:,}", f"{rate:.0f}", *peer])
    return report.table(["versions", LEVEE, DELTA_RS, f"against {DELTA_RS}"], rows)


def partitions(space: Workspace, writer: Path, count: int, rows: int) -> str:
    with space.output() as table:
        done = process.run(writer, "partitions", table, str(count), str(rows))
        files = check_totals(table, version=1, rows=rows)
    figures = [f"{count:,}", f"{rows:,}", f"{files:,}", f"{done.seconds:.1f}", f"{done.peak_bytes / MB:.0f}"]
    return report.table(["partitions", "rows", "files", "seconds", "peak RSS, MB"], [figures])


def check_totals(table: Path, version: int, rows: int) -> int:
    """Have delta-rs read the log, and return its count of files."""
    (got_version, files, got_rows), _ = process.call("write_deltars.totals", table=table)
    if (got_version, got_rows) != (version, rows):
        raise process.BenchmarkError(f"{table} has {got_rows} rows at version {got_version}, not {rows} at {version}")
    return int(files)
