"""Prints the size of the smallest Snappy file that a peer makes from the rows of a Parquet file."""

import sys
from pathlib import Path

import deltalake
import duckdb
import polars as pl
import pyarrow.parquet as pq

source = Path(sys.argv[1])
table = pq.read_table(source)
pl.DataFrame(table).write_parquet(source.with_name("polars.parquet"), compression="snappy")
duckdb.from_arrow(table).write_parquet(str(source.with_name("duckdb.parquet")), compression="snappy")
deltalake.write_deltalake(
    source.with_name("delta"), table, writer_properties=deltalake.WriterProperties(compression="SNAPPY")
)
print(
    min(
        source.with_name("polars.parquet").stat().st_size,
        source.with_name("duckdb.parquet").stat().st_size,
        sum(f.stat().st_size for f in source.with_name("delta").glob("*.parquet")),
    )
)
