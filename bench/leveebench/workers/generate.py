"""Seeded CSV data with the skew, order and repetition of real files."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from leveebench.shapes import SHAPES

CHUNK_ROWS = 8192

EVENTS = ("view", "scroll", "click", "search", "add_to_cart", "login", "logout", "purchase", "refund")
INSTRUCTIONS = ("DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN")
SHIP_MODES = ("REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB")


def write_csv(shape: str, path: str, size: int, seed: int) -> int:
    """Write whole chunks until the file has `size` bytes, and return the number of rows."""
    rng = np.random.default_rng(seed)
    rows = 0
    with Path(path).open("wb") as file:
        while file.tell() < size:
            chunk = CHUNKS[shape](rng, np.arange(rows, rows + CHUNK_ROWS))
            frame = pl.DataFrame(dict(zip(SHAPES[shape].columns, chunk, strict=True)))
            text = frame.write_csv(include_header=rows == 0, datetime_format="%Y-%m-%d %H:%M:%S")
            file.write(text.encode())
            rows += CHUNK_ROWS
    return rows


Integers = NDArray[np.int64]
Chunk = list[pl.Series]


def _events(rng: Generator, ids: Integers) -> Chunk:
    """An event log in rough time order, with a few busy users among a million."""
    n = len(ids)
    seconds = 1_704_067_200 + 3 * ids + rng.integers(0, 30, n)
    return [
        pl.Series(ids + 1),
        pl.Series(seconds * 1_000_000).cast(pl.Datetime("us")),
        pl.Series(_skewed(rng, 1_000_000, n) * 7919 % 1_000_003),
        pl.Series(EVENTS).gather(_skewed(rng, len(EVENTS), n)),
        pl.Series(rng.lognormal(3.5, 1.2, n).round(2)),
        pl.Series(rng.random(n) < 0.6),
    ]


def _lineitem(rng: Generator, ids: Integers) -> Chunk:
    """Orders of one to seven lines, with value ranges like those of TPC-H."""
    n = len(ids)
    order = np.repeat(np.arange(n), rng.integers(1, 8, n))[:n]
    part = rng.integers(1, 200_001, n)
    quantity = rng.integers(1, 51, n)
    ordered = rng.integers(8035, 10_441, n)[order]  # Days since 1970: from 1992 to 1998.
    shipped = ordered + rng.integers(1, 122, n)
    received = shipped + rng.integers(1, 31, n)
    today = 9298
    return [
        pl.Series(ids[0] + 1 + order * 2),
        pl.Series(part),
        pl.Series(rng.integers(1, 10_001, n)),
        pl.Series(np.arange(n) - np.searchsorted(order, order) + 1),
        _money(quantity * 100),
        _money(quantity * (90_000 + part // 10 % 20_001 + 100 * (part % 1000))),
        _money(rng.integers(0, 11, n)),
        _money(rng.integers(0, 9, n)),
        pl.Series(["A", "R", "N"]).gather(np.where(received > today, 2, rng.integers(0, 2, n))),
        pl.Series(["F", "O"]).gather(np.where(shipped > today, 1, 0)),
        pl.Series(shipped).cast(pl.Date),
        pl.Series(ordered + rng.integers(30, 91, n)).cast(pl.Date),
        pl.Series(received).cast(pl.Date),
        pl.Series(INSTRUCTIONS).gather(rng.integers(0, len(INSTRUCTIONS), n)),
        pl.Series(SHIP_MODES).gather(rng.integers(0, len(SHIP_MODES), n)),
        _text(rng, n, words=(2, 7), vocabulary=300, punctuated=False),
    ]


def _reviews(rng: Generator, ids: Integers) -> Chunk:
    """Prose with commas, quotations and some letters beyond ASCII."""
    n = len(ids)
    names = _words(5000).str.to_titlecase()
    return [
        pl.Series(ids + 1),
        names.gather(_skewed(rng, 5000, n)) + ", " + names.gather(_skewed(rng, 500, n)),
        _text(rng, n, words=(2, 9), vocabulary=20_000, punctuated=True),
        _text(rng, n, words=(8, 60), vocabulary=20_000, punctuated=True),
    ]


def _measurements(rng: Generator, ids: Integers) -> Chunk:
    """Readings of several magnitudes and precisions, one in twenty missing."""
    columns = []
    for i in range(len(SHAPES["doubles"].columns)):
        values = rng.normal(i % 3 * 10.0 ** (i % 4), 10.0 ** (i % 4), len(ids)).round(2 + i % 5)
        values[rng.random(len(ids)) < 0.05] = np.nan
        columns.append(pl.Series(values + 0.0, nan_to_null=True))  # Adding 0.0 turns -0.0 into 0.0.
    return columns


CHUNKS: dict[str, Callable[[Generator, Integers], Chunk]] = {
    "typed": _events,
    "strings": _events,
    "lineitem": _lineitem,
    "quoted": _reviews,
    "doubles": _measurements,
}


def _skewed(rng: Generator, limit: int, n: int) -> Integers:
    """Draw from range(limit), each number about as often as the inverse of its rank."""
    return ((limit + 1.0) ** rng.random(n)).astype(np.int64) - 1


def _money(cents: Integers) -> pl.Series:
    series = pl.Series(cents)
    return (series // 100).cast(pl.String) + "." + (series % 100).cast(pl.String).str.zfill(2)


@cache
def _words(count: int) -> pl.Series:
    """A made-up language whose common words are its short ones."""
    rng = np.random.default_rng(count)
    syllables = [c + v + e for c in "bcdfghlmnprstvw" for v in "aeiou" for e in ("", "", "n", "r", "s")]
    syllables += ["né", "mü", "ço"]
    lengths = 1 + np.log10(np.arange(count) + 1.0) * rng.uniform(0.2, 0.8, count)
    return pl.Series(["".join(rng.choice(syllables, int(length))) for length in lengths])


def _text(rng: Generator, n: int, *, words: Sequence[int], vocabulary: int, punctuated: bool) -> pl.Series:
    row = np.repeat(np.arange(n), rng.integers(words[0], words[1], n))
    word = _words(vocabulary).gather(_skewed(rng, vocabulary, len(row)))
    if punctuated:
        mark = rng.choice(4, len(row), p=[0.84, 0.08, 0.05, 0.03])
        word = pl.Series(["", "", "", '"']).gather(mark) + word + pl.Series(["", ",", ".", '"']).gather(mark)
    sentences = pl.DataFrame({"row": row, "word": word}).group_by("row", maintain_order=True)
    return sentences.agg(pl.col("word").str.join(" "))["word"]
