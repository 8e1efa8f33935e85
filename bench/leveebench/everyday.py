"""The everyday jobs: what each reads, and what it does with the rows."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


class Kind(Enum):
    CREATE = auto()  # CREATE TABLE AS
    SCAN = auto()
    SCAN_STRUCTS = auto()
    EXPORT = auto()
    APPEND = auto()
    APPEND_STRUCTS = auto()
    LOAD = auto()


@dataclass(frozen=True)
class Job:
    kind: Kind
    shape: str
    select: str = "SELECT * FROM source"
    duckdb_select: str = ""  # If its dialect differs.
    where: str = ""
    suffix: str = ""  # Of the file that a load reads.
    inferred: bool = False
    codec: Literal["snappy", "zstd"] = "snappy"


NESTED_DDL = (
    "id bigint, time timestamp_ntz, visitor struct<id: int, mobile: boolean>, "
    "tags array<string>, items array<struct<name: string, amount: double>>"
)

_CASTS = """SELECT CAST(id AS bigint) AS id, CAST(time AS timestamp) AS time, CAST(user_id AS int) AS user_id,
    event, CAST(amount AS decimal(12, 2)) AS amount, CAST(mobile AS boolean) AS mobile FROM source"""
_FUNCTIONS = """SELECT md5(concat_ws('|', id, user_id, event)) AS key, trim(event) AS event, {day} AS day,
    round(amount * 1.25, 4) AS gross, regexp_replace(event, '[^a-z]+', ' '{flags}) AS words FROM source"""
_LATEST = "SELECT * FROM source QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY time DESC, id DESC) = 1"

JOBS = {
    "create-casts": Job(Kind.CREATE, "strings", _CASTS),
    "create-functions": Job(
        Kind.CREATE,
        "typed",
        _FUNCTIONS.format(day="date_format(time, 'yyyy-MM-dd')", flags=""),
        _FUNCTIONS.format(day="strftime(time, '%Y-%m-%d')", flags=", 'g'"),
    ),
    "create-latest": Job(Kind.CREATE, "typed", _LATEST),
    "scan-key": Job(Kind.SCAN, "typed", where="id = 30000"),
    "scan-text": Job(Kind.SCAN, "lineitem", where="l_shipmode = 'AIR' AND l_comment LIKE '%vos%'"),
    "scan-decimal": Job(Kind.SCAN, "lineitem", where="l_quantity < 2"),
    "scan-all": Job(Kind.SCAN, "lineitem"),
    "scan-structs": Job(Kind.SCAN_STRUCTS, "typed"),
    "export-csv": Job(Kind.EXPORT, "typed"),
    "append-arrow": Job(Kind.APPEND, "lineitem"),
    "append-structs": Job(Kind.APPEND_STRUCTS, "typed"),
    "load-inferred": Job(Kind.LOAD, "typed", suffix=".csv", inferred=True),
    "load-gzip": Job(Kind.LOAD, "typed", suffix=".csv.gz"),
    "load-json": Job(Kind.LOAD, "typed", suffix=".nested.jsonl"),
    "load-parquet": Job(Kind.LOAD, "lineitem", suffix=".parquet", inferred=True),
    "load-into-zstd": Job(Kind.LOAD, "typed", suffix=".csv", codec="zstd"),
}
