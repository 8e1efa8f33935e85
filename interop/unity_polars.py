"""Drives Polars' Catalog against a Levee server, for server/unityclients_test.go.

The argument is a JSON object of settings. The output is one of what Polars saw.
"""

import json
import os
import sys
from collections.abc import Callable
from decimal import Decimal

import polars as pl


def refusal(action: Callable[[], object]) -> str:
    try:
        action()
    except Exception as error:  # Polars and delta-rs each have their own
        return str(error)
    return "allowed"


def main() -> None:
    settings = json.loads(sys.argv[1])
    # When it is refused a credential, Polars looks for one of its own. It must find
    # these, which open nothing, and never ask the machine's metadata service.
    os.environ.update(AWS_ACCESS_KEY_ID="nobody", AWS_SECRET_ACCESS_KEY="nothing", AWS_REGION="us-east-1")
    os.environ.update(AWS_METADATA_ENDPOINT=settings["url"], AWS_EC2_METADATA_SERVICE_ENDPOINT=settings["url"])
    storage = {"aws_endpoint_url": settings["endpoint"], "aws_region": "us-east-1", "aws_allow_http": "true"}
    etl, analyst, visitor = (
        pl.Catalog(settings["url"], bearer_token=settings[user], require_https=False)
        for user in ("etl", "analyst", "visitor")
    )

    def read(catalog: pl.Catalog, table: str) -> list[int]:
        frame = catalog.scan_table("harbor", "logs", table, storage_options=dict(storage)).collect()
        return sorted(frame["id"])

    def append(catalog: pl.Catalog, table: str, frame: pl.DataFrame) -> None:
        catalog.write_table(frame, "harbor", "logs", table, delta_mode="append", storage_options=dict(storage))

    row = pl.DataFrame({"id": [3], "pier": ["south"]})
    seen: dict[str, object] = {
        "catalogs": [c.name for c in analyst.list_catalogs()],
        "schemas": [s.name for s in analyst.list_namespaces("harbor")],
        "tables": [t.name for t in analyst.list_tables("harbor", "logs")],
        "columns": str(dict(analyst.get_table_info("harbor", "logs", "calls").get_polars_schema() or {})),
        "before": read(analyst, "calls"),
    }
    append(etl, "calls", row)
    seen["after"] = read(analyst, "calls")

    # Registered first and written afterwards, as a managed and as an external table.
    rich = pl.DataFrame({"id": [7], "fee": [Decimal("1.50")], "crew": [[{"full name": "x"}]]})
    etl.create_table("harbor", "logs", "fees", schema=rich.schema, table_type="MANAGED", data_source_format="DELTA")
    etl.create_table(
        "harbor",
        "logs",
        "dues",
        schema=rich.schema,
        table_type="EXTERNAL",
        data_source_format="DELTA",
        storage_root=settings["location"] + "/dues",
    )
    append(etl, "fees", rich)
    append(etl, "dues", rich)

    seen["refusals"] = {
        "append without MODIFY": refusal(lambda: append(analyst, "calls", row)),
        "read without EXTERNAL USE SCHEMA": refusal(lambda: read(visitor, "calls")),
        "read without SELECT": refusal(lambda: read(analyst, "fees")),
        "read under a row filter": refusal(lambda: read(analyst, "filtered")),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
