"""The scans of the lineitem table, in a form that every reader's filters can be made from."""

from datetime import date
from decimal import Decimal

# A column, one of <, <= and >=, and a value. A query matches the rows that meet all of its conditions.
Condition = tuple[str, str, int | date | Decimal]

QUERIES: dict[str, list[Condition]] = {
    "full": [],
    # The key grows through the table, so statistics rule out most of it.
    "key range": [("l_orderkey", ">=", 10_000), ("l_orderkey", "<", 20_000)],
    # The filter of TPC-H's query 6, for which statistics rule out nothing.
    "scattered": [
        ("l_shipdate", ">=", date(1994, 1, 1)),
        ("l_shipdate", "<", date(1995, 1, 1)),
        ("l_discount", ">=", Decimal("0.05")),
        ("l_discount", "<=", Decimal("0.07")),
        ("l_quantity", "<", Decimal("24.00")),
    ],
}


def sql(query: str) -> str:
    return " AND ".join(
        f"{column} {operator} " + (f"DATE '{value}'" if isinstance(value, date) else str(value))
        for column, operator, value in QUERIES[query]
    )
