"""The schemas of the generated data. Every loader is given the same one."""

import argparse
from dataclasses import dataclass

MONEY = "decimal(15,2)"


@dataclass(frozen=True)
class Shape:
    name: str
    columns: dict[str, str]  # Name to Delta type.

    @property
    def ddl(self) -> str:
        return ", ".join(f"{name} {kind}" for name, kind in self.columns.items())


# Times have no zone because that is the form every peer parses fastest.
_EVENTS = {
    "id": "bigint",
    "time": "timestamp_ntz",
    "user_id": "int",
    "event": "string",
    "amount": "double",
    "mobile": "boolean",
}

_LINEITEM = {
    "l_orderkey": "bigint",
    "l_partkey": "bigint",
    "l_suppkey": "bigint",
    "l_linenumber": "int",
    "l_quantity": MONEY,
    "l_extendedprice": MONEY,
    "l_discount": MONEY,
    "l_tax": MONEY,
    "l_returnflag": "string",
    "l_linestatus": "string",
    "l_shipdate": "date",
    "l_commitdate": "date",
    "l_receiptdate": "date",
    "l_shipinstruct": "string",
    "l_shipmode": "string",
    "l_comment": "string",
}

SHAPES = {
    shape.name: shape
    for shape in (
        Shape("typed", _EVENTS),
        Shape("strings", dict.fromkeys(_EVENTS, "string")),
        Shape("lineitem", _LINEITEM),
        Shape("quoted", {"id": "bigint", "author": "string", "title": "string", "body": "string"}),
        Shape("doubles", {f"x{i}": "double" for i in range(50)}),
    )
}


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES), help="kinds of data")
