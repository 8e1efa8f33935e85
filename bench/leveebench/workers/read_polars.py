"""Polars' scan_delta."""

import deltalake  # noqa: F401 - Polars would import it while it is being timed.
import polars as pl
import pyarrow.dataset  # noqa: F401

from leveebench.workers import counted


@counted
def open_table(table: str) -> int:
    """Polars cannot list files, so it plans a scan that statistics keep from reading any."""
    return pl.scan_delta(table).filter(pl.col("id") < 0).collect().height
