"""Files and tables on the S3 server that the AWS variables name."""

import os

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyarrow import csv, fs

from leveebench.shapes import SHAPES
from leveebench.workers import timed
from leveebench.workers.load_deltars import TYPES

# Starting the S3 client counts as import time.
server = fs.S3FileSystem(
    endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"], allow_bucket_creation=True
)


def _key(url: str) -> str:
    return url.removeprefix("s3://")


def make_bucket(url: str) -> None:
    server.create_dir(_key(url))


def upload(path: str, url: str) -> None:
    fs.copy_files(path, _key(url), destination_filesystem=server)


def download(url: str, folder: str) -> None:
    fs.copy_files(_key(url), folder, source_filesystem=server)


def delete(url: str) -> None:
    server.delete_dir(_key(url))


@timed
def load_deltars(shape: str, source: str, target: str) -> None:
    types = {name: TYPES[kind] for name, kind in SHAPES[shape].columns.items()}
    # Unbuffered, the reader makes a request for each megabyte, one after another.
    with server.open_input_stream(_key(source), buffer_size=32 << 20) as stream:
        write_deltalake(target, csv.read_csv(stream, convert_options=csv.ConvertOptions(column_types=types)))


def create_table(url: str) -> None:
    DeltaTable.create(url, pa.schema({"id": pa.int64()}))


def append(url: str, commits: int) -> None:
    table = DeltaTable(url)
    for number in range(commits):
        write_deltalake(table, pa.table({"id": [number]}), mode="append")
