"""Checks that pyarrow and DuckDB find, in each Parquet file of a folder, the rows of the Arrow file beside it."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def rows(table: pa.Table) -> list[str]:
    # As text, NaN equals NaN and the two zeros differ. Time zone objects differ by reader.
    return [repr(row).replace("Etc/UTC", "UTC") for row in table.to_pylist()]


def leaves(kind: pa.DataType, values: list[Any]) -> Iterator[list[Any]]:
    """Yields the values of each leaf column, with None for a null or an empty list above it."""
    if pa.types.is_struct(kind):
        for field in kind:
            yield from leaves(field.type, [v and v[field.name] for v in values])
    elif pa.types.is_map(kind):
        for i, part in enumerate((kind.key_type, kind.item_type)):
            yield from leaves(part, [pair[i] for v in values for pair in v or [(None, None)]])
    elif pa.types.is_list(kind):
        yield from leaves(kind.value_type, [item for v in values for item in v or [None]])
    else:
        yield values


def check_bounds(stats: pq.Statistics, values: list[Any]) -> None:
    assert stats.null_count == values.count(None), (stats, values.count(None))
    values = [v.encode() if isinstance(v, str) else v for v in values if v is not None]
    if not values or any(isinstance(v, float) and math.isnan(v) for v in values):
        assert not stats.has_min_max, stats
        return
    low, high = min(values), max(values)
    if isinstance(low, bytes) and max(len(low), len(high)) > 128:
        assert not stats.has_min_max or (stats.min_raw <= low and high <= stats.max_raw), (stats, low, high)
        return
    got = (stats.min_raw, stats.max_raw) if isinstance(low, bytes) else (stats.min, stats.max)
    assert got == (low, high), (stats, low, high)


def check_statistics(file: pq.ParquetFile, want: pa.Table) -> None:
    first = 0
    for i in range(file.num_row_groups):
        group = file.metadata.row_group(i)
        part = want.slice(first, group.num_rows)
        first += group.num_rows
        columns = [leaf for c in part.columns for leaf in leaves(c.type, c.to_pylist())]
        assert len(columns) == group.num_columns
        for c, values in enumerate(columns):
            check_bounds(group.column(c).statistics, values)


def check_filters(db: duckdb.DuckDBPyConnection, path: str, want: pa.Table) -> None:
    """DuckDB skips row groups by their statistics, and must not lose the extremes."""
    db.register("source", want)
    db.execute("create or replace table want as from source")
    for field in want.schema:
        if pa.types.is_nested(field.type):
            continue
        name = field.name
        extremes = db.sql(f"select min({name}), max({name}) from want").to_arrow_table()
        for extreme in extremes.columns:
            where, args = f"where {name} = $value", {"value": extreme[0].as_py()}
            got = db.execute(f"select count(*) from read_parquet($path) {where}", args | {"path": path}).fetchall()
            assert got == db.execute(f"select count(*) from want {where}", args).fetchall(), (name, args)


def main() -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    paths = sorted(Path(sys.argv[1]).glob("*.parquet"))
    for path in paths:
        print(path.name, file=sys.stderr)
        want = pa.ipc.open_stream(path.with_suffix(".arrows")).read_all()
        file = pq.ParquetFile(path)
        expected = rows(want)
        assert rows(file.read()) == expected, "pyarrow read other rows"
        assert rows(db.read_parquet(str(path)).to_arrow_table()) == expected, "DuckDB read other rows"
        check_statistics(file, want)
        check_filters(db, str(path), file.read())
    print(len(paths))


main()
