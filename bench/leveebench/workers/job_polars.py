"""The everyday jobs in Polars' streaming engine, on Parquet files."""

import time
from collections.abc import Callable

import polars as pl

from leveebench.everyday import JOBS, Job, Kind
from leveebench.workers import load_polars

NESTED: dict[str, pl.DataType] = {
    "id": pl.Int64(),
    "time": pl.Datetime("us"),
    "visitor": pl.Struct({"id": pl.Int32(), "mobile": pl.Boolean()}),
    "tags": pl.List(pl.String()),
    "items": pl.List(pl.Struct({"name": pl.String(), "amount": pl.Float64()})),
}

STEPS: dict[str, Callable[[pl.LazyFrame], pl.LazyFrame]] = {
    "create-casts": lambda rows: rows.with_columns(
        pl.col("id").cast(pl.Int64),
        pl.col("time").str.to_datetime("%Y-%m-%d %H:%M:%S"),
        pl.col("user_id").cast(pl.Int32),
        pl.col("amount").cast(pl.Decimal(12, 2)),
        pl.col("mobile") == "true",
    ),
    "create-latest": lambda rows: rows.sort("time", "id").unique("user_id", keep="last"),
}


def run(name: str, source: str, target: str) -> tuple[float, int] | None:
    """Return the seconds taken and the rows of a scan, or nothing for a job that needs md5, which Polars lacks."""
    job, count, held = JOBS[name], 0, None
    if job.kind == Kind.CREATE and name not in STEPS:
        return None
    if job.kind in (Kind.APPEND, Kind.APPEND_STRUCTS):
        held = _read(job, source).collect().lazy()
    start = time.perf_counter()
    rows = _read(job, source) if held is None else held
    if name in STEPS:
        rows = STEPS[name](rows)
    if job.where:
        rows = rows.filter(pl.sql_expr(job.where))
    if job.kind in (Kind.SCAN, Kind.SCAN_STRUCTS):
        count = sum(batch.height for batch in rows.collect_batches())
    elif job.kind == Kind.EXPORT:
        rows.sink_csv(f"{target}/rows.csv")
    else:
        rows.sink_parquet(f"{target}/data.parquet", compression=job.codec, maintain_order=False)
    return time.perf_counter() - start, count


def _read(job: Job, source: str) -> pl.LazyFrame:
    if job.suffix.endswith(".jsonl"):
        return pl.scan_ndjson(source, schema=NESTED)
    if job.suffix in ("", ".parquet"):
        return pl.scan_parquet(source if job.suffix else f"{source}/*.parquet")
    return pl.scan_csv(source, try_parse_dates=True) if job.inferred else load_polars.scan(job.shape, source)
