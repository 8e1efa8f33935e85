"""A MinIO server of the benchmark's own, and a proxy in front of it."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from leveebench import process
from leveebench.workspace import REPOSITORY


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Start MinIO and give its URL. Child processes reach it by the AWS variables, and no other S3."""
    services = ("env", f"LEVEE_SERVICES={folder}", REPOSITORY / ".ci" / "services")
    try:
        words = shlex.split(process.run(*services, "start", "minio").stdout)
        given = dict(word.split("=", 1) for word in words if word != "export")
        variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": given["LEVEE_S3_ENDPOINT"],
            "AWS_ACCESS_KEY_ID": given["LEVEE_S3_ACCESS_KEY"],
            "AWS_SECRET_ACCESS_KEY": given["LEVEE_S3_SECRET_KEY"],
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        with process.environment(variables):
            yield given["LEVEE_S3_ENDPOINT"]
    finally:
        process.run(*services, "stop")


@dataclass(frozen=True)
class Proxy:
    child: subprocess.Popen[str]

    def read_line(self) -> str:
        assert self.child.stdout is not None
        if not (line := self.child.stdout.readline().strip()):
            raise process.BenchmarkError("the proxy has ended")
        return line

    def take_count(self) -> int:
        """Return the number of requests since the last call."""
        print(file=self.child.stdin, flush=True)
        return int(self.read_line())


@contextmanager
def through_proxy(program: Path, endpoint: str, delay_ms: int) -> Iterator[Proxy]:
    """Send the requests of child processes through a proxy that holds each for a while."""
    command = (str(program), endpoint, f"{delay_ms}ms")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        proxy = Proxy(child)
        with process.environment(os.environ | {"AWS_ENDPOINT_URL": proxy.read_line()}):
            yield proxy
