"""The log of a table with many files, checkpointed by delta-rs."""

import json
import random
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable

COMMITS = 100
FILES_PER_COMMIT = 10


def write_log(table: str, files: int, seed: int) -> None:
    """Write a checkpoint and then the commits. The data files are named and do not exist."""
    rng = random.Random(seed)
    schema = pa.schema({"id": pa.int64(), "name": pa.string(), "amount": pa.float64(), "day": pa.date32()})
    DeltaTable.create(table, schema, partition_by=["day"])
    bulk = _commit(table, 1, files - COMMITS * FILES_PER_COMMIT, rng)
    DeltaTable(table).create_checkpoint()
    bulk.unlink()
    bulk.with_stem(f"{0:020}").unlink()
    for version in range(2, 2 + COMMITS):
        _commit(table, version, FILES_PER_COMMIT, rng)


def _commit(table: str, version: int, files: int, rng: random.Random) -> Path:
    path = Path(table, "_delta_log", f"{version:020}.json")
    with path.open("w") as out:
        out.writelines(json.dumps({"add": _add(rng)}) + "\n" for _ in range(files))
    return path


def _add(rng: random.Random) -> dict[str, object]:
    day, first = f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", rng.getrandbits(40)
    stats = {
        "numRecords": rng.randint(1, 10**6),
        "minValues": {"id": first, "name": f"a{rng.getrandbits(48):x}", "amount": rng.random()},
        "maxValues": {"id": first + 10**6, "name": f"z{rng.getrandbits(48):x}", "amount": 1 + rng.random()},
        "nullCount": {"id": 0, "name": 0, "amount": 0},
    }
    return {
        "path": f"day={day}/part-{rng.getrandbits(128):032x}.snappy.parquet",
        "partitionValues": {"day": day},
        "size": rng.randint(10**3, 10**8),
        "modificationTime": 1_700_000_000_000 + rng.getrandbits(30),
        "dataChange": True,
        "stats": json.dumps(stats, separators=(",", ":")),
    }
