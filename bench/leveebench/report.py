"""Results as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median

from leveebench import process
from leveebench.workspace import Workspace


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out a column of labels and then columns of figures, so that they line up as plain text too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |\n"

    return "".join(map(line, [header, rule, *rows]))


def spread(seconds: Sequence[float], places: int = 2) -> str:
    return f"{median(seconds):.{places}f} ({min(seconds):.{places}f}-{max(seconds):.{places}f})"


def environment(space: Workspace) -> str:
    """Name the software and hardware that the figures hold for."""
    levee = process.run(space.levee, "--version").stdout.strip()
    peers = ", ".join(f"{name} {version(name)}" for name in ("pyarrow", "deltalake", "polars", "duckdb"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{levee}; {peers}; Python {platform.python_version()}; seed {space.seed}.\n"
        f"{_processor()}, {memory:.0f} GiB, {platform.system()} {platform.machine()}."
    )


def _processor() -> str:
    if platform.system() != "Linux":
        return f"{platform.processor()}, {os.cpu_count()} cores"
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
