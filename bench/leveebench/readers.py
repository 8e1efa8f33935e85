"""The programs that read a table, each in a process of its own."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from leveebench import process, report
from leveebench.loaders import LEVEE
from leveebench.workspace import MB, REPOSITORY, Workspace

DELTA_RS = "delta-rs"

# The name in reports, and the worker module.
PEERS = {DELTA_RS: "read_deltars", "Polars": "read_polars"}
READERS = [LEVEE, *PEERS]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    count: int


Runs = dict[str, list[Run]]


def build(space: Workspace) -> Path:
    """Build Levee's reader, always from this tree."""
    binary = space.scratch / "reader"
    process.run("go", "build", "-C", REPOSITORY, "-o", binary, "./bench/reader")
    return binary


def run_levee(*command: str | Path) -> Run:
    done = process.run(*command)
    return Run(done.seconds, done.peak_bytes, int(done.stdout))


def run_peer(peer: str, function: str, **arguments: str | Path) -> Run:
    (seconds, count), done = process.call(f"{PEERS[peer]}.{function}", **arguments)
    return Run(seconds, done.peak_bytes, count)


def turns(rounds: int) -> list[str]:
    """Order the runs, with another reader first in each round, so that drift falls on all alike."""
    if rounds < 1:
        raise process.BenchmarkError("--runs must be at least 1")
    return [READERS[(first + i) % len(READERS)] for first in range(rounds) for i in range(len(READERS))]


def check_counts(reader: str, runs: list[Run], wanted: int) -> None:
    if (counts := {run.count for run in runs}) != {wanted}:
        raise process.BenchmarkError(f"{reader} counted {counts}, not {wanted}")


def table(label: str, results: dict[str, Runs]) -> str:
    rows = []
    for name, runs in results.items():
        seconds = {reader: [run.seconds for run in runs[reader]] for reader in READERS}
        speedup = median(seconds[DELTA_RS]) / median(seconds[LEVEE])
        peaks = " / ".join(f"{max(run.peak_bytes for run in runs[reader]) / MB:.0f}" for reader in READERS)
        rows.append([name, *map(report.spread, seconds.values()), f"{speedup:.2f}x", peaks])
    return report.table([label, *READERS, f"against {DELTA_RS}", "peak RSS of each, MB"], rows)
