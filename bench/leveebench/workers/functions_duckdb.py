"""The rows for the benchmark of functions, and DuckDB's side of it."""

import time

import duckdb
import pyarrow as pa

BATCH_ROWS = 8192

# Each {r} is a new random number.
COLUMNS = {
    "n": "CAST({r} % 2000000 - 1000000 AS int)",
    "k": "CAST({r} % 12 + 1 AS int)",
    "big": "{r} % 1000000000000",
    "sparse": "CASE WHEN {r} % 3 > 0 THEN n END",
    "x": "({r} % 10000000 + 1) / 1000",
    "unit": "{r} % 1000000 / 1000003",
    "price": "CAST({r} % 10000000 / 100 AS decimal(12, 2))",
    "rate": "CAST(({r} % 1000 + 1) / 1000 AS decimal(6, 3))",
    "wide": "CAST(price * 1234567.891 AS decimal(38, 10))",
    "flag": "{r} % 2 = 0",
    "maybe": "CASE WHEN {r} % 3 > 0 THEN {r} % 2 = 0 END",
    "d": "DATE '1995-01-01' + CAST({r} % 12000 AS int)",
    "d2": "d + k * 17",
    "t": "make_timestamp(1500000000000000 + {r} % 300000000 * 1000000)",
    "t2": "t + to_seconds({r} % 30000000)",
    "word": "['click', 'view', 'scroll', 'search', 'add_to_cart', 'Purchase', 'login', 'logout'][{r} % 8 + 1]",
    "note": "CASE WHEN {r} % 3 > 0 THEN word END",
    "email": "left(md5({r}::varchar), k + 2) || '.' || word || '@' || ['example.com', 'mail.example.org'][k % 2 + 1]",
    "line": "repeat(' ', k % 3) || 'Order ' || big || ' was sent to ' || email || ', by ' || word || ' '",
    "accents": "['Größe', 'café crème', 'Привет мир', 'naïve', '東京 tower', 'plain'][{r} % 6 + 1] || ' ' || word",
    "bytes": "encode(email)",
    "n_text": "n::varchar",
    "big_text": "big::varchar",
    "x_text": "x::varchar",
    "price_text": "price::varchar",
    "flag_text": "flag::varchar",
    "d_text": "d::varchar",
    "t_text": "t::varchar",
    "zoned_text": "strftime(t, '%Y-%m-%dT%H:%M:%S.%g') || ['Z', '+02:00', '-05:00'][k % 3 + 1]",
    "local_text": "strftime(t, '%d/%m/%Y %H:%M')",
    "named_text": "strftime(d, '%-d %b %Y')",
    "dirty_text": "CASE WHEN k > 9 THEN 'n/a' WHEN k > 6 THEN ' ' || n ELSE n_text END",
    "hex_text": "hex(bytes)",
    "base64_text": "base64(bytes)",
    "url_text": "url_encode(line)",
    "pairs": "'a:' || k || ',b:' || word || ',c:' || n",
    "ints": "list_transform(range(k // 2 + 1), lambda j: CAST(hash(i, j) % 20 AS int))",
    "others": "[k, sparse % 20, 7]",
    "words": "string_split(trim(line), ' ')",
    "lists": "[ints, others]",
    "point": "struct_pack(id := n, name := word)",
    "entries": "[struct_pack(key := word, value := n), struct_pack(key := 'k', value := k)]",
    "tags": "map_from_entries(entries)",
    "doc": "to_json(struct_pack(id := n, name := word, price := x, items := ints, who := point))::varchar",
    "list_doc": "to_json(ints)::varchar",
}


def generate(path: str, rows: int, seed: int) -> None:
    with connect() as connection:
        connection.execute(f"CREATE TABLE made AS SELECT range AS i FROM range({rows})")
        for number, (name, formula) in enumerate(COLUMNS.items()):
            first, *rest = formula.split("{r}")
            sql = first + "".join(f"(hash(i, {seed}, {number}, {j}) >> 1)::bigint{s}" for j, s in enumerate(rest))
            connection.execute(f"CREATE OR REPLACE TABLE made AS SELECT *, {sql} AS {name} FROM made")
        reader = connection.sql("SELECT * EXCLUDE (i) FROM made").to_arrow_reader(BATCH_ROWS)
        with pa.ipc.new_file(path, reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)


def measure(path: str, texts: str, runs: int) -> list[float]:
    """Return the least seconds for the expression on each line, less those of the same query on one row."""
    with connect() as connection:
        connection.from_arrow(pa.ipc.open_file(path).read_all()).create("held")
        connection.execute("CREATE TABLE one AS FROM held LIMIT 1")

        def fastest(text: str, table: str) -> float:
            seconds = []
            for _ in range(runs):
                start = time.perf_counter()
                connection.sql(f"SELECT first({text}) FROM {table}").to_arrow_table()
                seconds.append(time.perf_counter() - start)
            return min(seconds)

        return [max(fastest(text, "held") - fastest(text, "one"), 1e-6) for text in texts.splitlines()]


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection
