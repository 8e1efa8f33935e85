"""What every benchmark needs: a levee binary, cached input, and room for output."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from leveebench import process
from leveebench.shapes import Shape

MB = 1_000_000
REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Dataset:
    """A generated CSV file with a header."""

    shape: Shape
    path: Path
    rows: int

    @property
    def megabytes(self) -> float:
        return self.path.stat().st_size / MB


@dataclass(frozen=True)
class Workspace:
    levee: Path
    data: Path
    scratch: Path
    seed: int

    def dataset(self, shape: Shape, megabytes: int) -> Dataset:
        """Return a CSV file of about that size, generating it at first use."""
        path = self.data / f"{shape.name}-{megabytes}mb-seed{self.seed}.csv"
        count = path.with_suffix(".rows")  # Written last, so it marks a whole file.
        if not (path.exists() and count.exists()):
            process.log(f"generating {path}")
            count.unlink(missing_ok=True)
            rows, _ = process.call(
                "generate.write_csv", shape=shape.name, path=path, size=megabytes * MB, seed=self.seed
            )
            count.write_text(f"{rows}\n")
        return Dataset(shape, path, int(count.read_text()))

    @contextmanager
    def output(self) -> Iterator[Path]:
        """Give an empty folder, with no earlier write still on its way to the disk."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            os.sync()
            yield Path(folder)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data = Path(os.environ["LEVEE_CACHE"]) / "bench-data"
    parser.add_argument("--data", type=Path, default=data, help="folder for cached input and for output")
    parser.add_argument("--seed", type=int, default=1, help="seed of the generated data")
    parser.add_argument("--levee", help="binary to measure, instead of one built from this tree")


@contextmanager
def prepare(args: argparse.Namespace) -> Iterator[Workspace]:
    data = args.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    # Output goes beside the data: the temporary folder may be in memory, where fsync is free.
    with tempfile.TemporaryDirectory(dir=data, prefix="run-") as folder:
        scratch = Path(folder)
        levee = scratch / "levee"
        if args.levee:
            shutil.copy(args.levee, levee)
        else:
            process.log("building levee")
            process.run("go", "build", "-C", REPOSITORY, "-o", levee, "./cmd/levee")
        yield Workspace(levee, data, scratch, args.seed)
