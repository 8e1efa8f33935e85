"""The everyday jobs through each way into Levee that has them."""

import json
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leveebench import process
from leveebench.everyday import NESTED_DDL, Job, Kind
from leveebench.shapes import SHAPES

FORMATS = {".csv": "csv", ".csv.gz": "csv", ".nested.jsonl": "json", ".parquet": "parquet"}


@dataclass(frozen=True)
class Errand:
    """One run of a job, with an empty folder to write in."""

    levee: Path
    program: Path
    job: Job
    source: Path
    target: Path
    checked: bool  # Whether the rows of a scan must be kept.

    @property
    def statement(self) -> str:
        return f"CREATE TABLE result AS {self.job.select}"


# The seconds taken, and the rows of a scan that leaves no file. None if the door has no such job.
Outcome = tuple[float, int] | None


def through_go(e: Errand) -> Outcome:
    """Time the calls inside a Go program, as a peer's are inside Python."""
    arguments: list[str | Path]
    match e.job.kind:
        case Kind.CREATE:
            arguments = ["sql", _metastore(e), e.statement]
        case Kind.SCAN:
            arguments = ["scan", e.source, e.job.where]
        case Kind.SCAN_STRUCTS:
            arguments = ["scan-structs", e.source, e.job.shape]
        case Kind.APPEND:
            arguments = ["append", e.source, e.target]
        case Kind.APPEND_STRUCTS:
            arguments = ["append-structs", e.source, e.job.shape, e.target]
        case Kind.LOAD:
            options = ["header=true", "inferSchema=true"] if FORMATS[e.job.suffix] == "csv" else []
            arguments = ["load", e.source, FORMATS[e.job.suffix], _table(e), *options[: 2 if e.job.inferred else 1]]
        case Kind.EXPORT:
            return None
    seconds, rows = json.loads(process.run(e.program, *arguments).stdout)
    return seconds, rows


def through_command(e: Errand) -> Outcome:
    """Time `levee` from its start to its exit."""
    match e.job.kind:
        case Kind.CREATE:
            return process.run(e.levee, "sql", "--metastore", _metastore(e), e.statement).seconds, 0
        case Kind.LOAD:
            return process.run(e.levee, "copy", e.source, _table(e)).seconds, 0
        case Kind.SCAN | Kind.EXPORT:
            form = "arrow" if e.job.kind == Kind.SCAN else "csv"
            where = ["--where", e.job.where] if e.job.where else []
            output = e.target / f"rows.{form}" if e.checked or form == "csv" else Path("/dev/null")
            with output.open("wb") as file:
                start = time.perf_counter()
                subprocess.run([e.levee, "scan", e.source, *where, "--format", form], stdout=file, check=True)
                return time.perf_counter() - start, 0
    return None


def through_server(e: Errand) -> Outcome:
    """Time the first statement that a new `levee serve` is sent."""
    if e.job.kind != Kind.CREATE:
        return None
    metastore = str(_metastore(e))
    token = process.run(e.levee, "token", "admin", "--metastore", metastore).stdout.strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(e.levee), "serve", "--metastore", metastore, "--listen", f"127.0.0.1:{port}"]
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/api/2.0/sql/statements",
        json.dumps({"statement": e.statement}).encode(),
        {"Authorization": f"Bearer {token}"},
    )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.02)
            start = time.perf_counter()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
                reply.read()
            return time.perf_counter() - start, 0
        finally:
            server.terminate()


DOORS: dict[str, Callable[[Errand], Outcome]] = {"Go": through_go, "command": through_command, "server": through_server}


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _metastore(e: Errand) -> Path:
    """Make one in the target, in which the source is an external table."""
    script = f"""
        CREATE STORAGE CREDENTIAL disk TYPE LOCAL;
        CREATE EXTERNAL LOCATION input URL '{e.source}' WITH (STORAGE CREDENTIAL disk);
        CREATE TABLE source LOCATION '{e.source}'"""
    process.run(e.levee, "sql", "--metastore", e.target, script)
    return e.target


def _table(e: Errand) -> Path:
    """Create the table of a load, unless the load is to infer it."""
    table = e.target / "table"
    if not e.job.inferred:
        columns = NESTED_DDL if FORMATS[e.job.suffix] == "json" else SHAPES[e.job.shape].ddl
        codec = f"TBLPROPERTIES ('delta.parquet.compression.codec' = '{e.job.codec}')"
        statement = f"CREATE TABLE delta.`{table}` ({columns}) {codec}"
        process.run(e.levee, "sql", "--metastore", e.target / "metastore", statement)
    return table
