"""A table of orders by id, and sources that change it."""

import random

import duckdb
import pyarrow as pa
from deltalake import write_deltalake

FILES = 20
BATCH_ROWS = 65_536


def _orders(ids: pa.Table, seed: int) -> pa.Table:
    """Derive every other column from the id and the seed. One row in a thousand has each store."""
    return duckdb.from_arrow(ids).project(f"""
        id,
        (hash(id, {seed}, 1) % 1000)::int as store,
        make_timestamptz(1700000000000000 + id * 1000000 + (hash(id, {seed}, 2) % 1000000)::bigint) as placed,
        ['new', 'paid', 'packed', 'shipped', 'returned'][1 + (hash(id, {seed}, 3) % 5)::int] as status,
        'customer-' || hash(id, {seed}, 4) % 1000000 as customer,
        (hash(id, {seed}, 5) % 100000) / 100 as amount
    """).to_arrow_table()  # fmt: skip


def write_table(table: str, rows: int, seed: int) -> None:
    for part in range(FILES):
        ids = pa.table({"id": pa.arange(rows * part // FILES, rows * (part + 1) // FILES)})
        write_deltalake(table, _orders(ids, seed), mode="append")


def write_source(path: str, rows: int, table_rows: int, seed: int) -> None:
    """Nine rows in ten have ids from all over the table, and the others new ones. They come in no order."""
    chance, new = random.Random(seed), rows // 10
    ids = [*chance.sample(range(table_rows), rows - new), *range(table_rows, table_rows + new)]
    chance.shuffle(ids)
    source = _orders(pa.table({"id": ids}), seed + 1)
    with pa.ipc.new_stream(path, source.schema) as stream:
        stream.write_table(source, max_chunksize=BATCH_ROWS)
