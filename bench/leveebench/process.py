"""Running and measuring child processes."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class BenchmarkError(Exception):
    """A program failed or gave a wrong result, so there is no figure to report."""


@dataclass(frozen=True)
class Finished:
    """A process that exited with status 0."""

    stdout: str
    seconds: float
    peak_bytes: int


def run(*command: str | Path) -> Finished:
    """Run a command, timing it from before its start until after its exit."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        stdout = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise BenchmarkError(f"exit status {child.returncode} from {shlex.join(map(str, command))}")
    return Finished(stdout, seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def call(function: str, **arguments: object) -> tuple[Any, Finished]:
    """Call `module.function` of the workers package in a new process, and return its result."""
    done = run(sys.executable, "-m", "leveebench.workers", function, json.dumps(arguments, default=str))
    return json.loads(done.stdout), done


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Give the processes that start meanwhile these variables and no others."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def log(message: str) -> None:
    """Report progress, apart from the results on standard output."""
    print(message, file=sys.stderr, flush=True)
