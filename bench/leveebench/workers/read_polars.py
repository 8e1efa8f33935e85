"""Polars' scan_delta."""

import deltalake  # noqa: F401 - Polars would import it while it is being timed.
import polars as pl
import pyarrow.dataset  # noqa: F401

from leveebench.queries import QUERIES
from leveebench.workers import counted

OPERATORS = {"<": pl.Expr.lt, "<=": pl.Expr.le, ">=": pl.Expr.ge}


@counted
def open_table(table: str) -> int:
    """Polars cannot list files, so it plans a scan that statistics keep from reading any."""
    return pl.scan_delta(table).filter(pl.col("id") < 0).collect().height


def frame(table: str, query: str) -> pl.LazyFrame:
    rows = pl.scan_delta(table)
    for column, operator, value in QUERIES[query]:
        rows = rows.filter(OPERATORS[operator](pl.col(column), value))
    return rows


@counted
def scan(table: str, query: str) -> int:
    return sum(batch.height for batch in frame(table, query).collect_batches())
