"""Writes Spark's answers into the text of the files in query/testdata/spark, whose README gives the format."""

import json
import logging
import math
import re
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.types import ArrayType, DataType, DecimalType, MapType, StructType, TimestampNTZType, TimestampType

ANSWER = "--> "
INSTEAD = "--@ spark "


def spell(value: Any, kind: DataType) -> str:
    if value is None:
        return "NULL"
    if isinstance(kind, ArrayType):
        return "[" + ", ".join(spell(item, kind.elementType) for item in value) + "]"
    if isinstance(kind, StructType):
        return "(" + ", ".join(spell(item, field.dataType) for item, field in zip(value, kind, strict=True)) + ")"
    if isinstance(kind, MapType):
        entries = (f"{spell(key, kind.keyType)}: {spell(item, kind.valueType)}" for key, item in value.items())
        return "{" + ", ".join(sorted(entries)) + "}"
    if isinstance(kind, TimestampType | TimestampNTZType):
        return str(value.isoformat(" ", "microseconds")).rstrip("0").rstrip(".")
    if isinstance(kind, DecimalType):
        return f"{value:.{kind.scale}f}"
    return spell_plain(value)


def spell_plain(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return "NaN"
        case float():
            return f"{value:+}".replace("inf", "Inf") if math.isinf(value) else f"{value:.12g}"
        case str():
            return json.dumps(value, ensure_ascii=False)
        case bytes() | bytearray():
            return f"x'{value.hex()}'"
    return str(value)


def is_ordered(query: str) -> bool:
    brackets = re.compile(r"\([^()]*\)")
    while brackets.search(query):
        query = brackets.sub("", query)
    return "order by" in query.lower()


class Recorder:
    def __init__(self, session: SparkSession, folder: Path) -> None:
        logging.getLogger("SQLQueryContextLogger").disabled = True  # it prints every error's stack
        self.session = session.newSession()
        self.session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        for name, query in re.findall(
            r"CREATE TABLE (\w+) AS\s(.*?);\n", (folder / "tables.ddl").read_text(), re.DOTALL
        ):
            self.session.sql(query).createTempView(name)

    def answer(self, query: str, all_names: bool) -> list[str]:
        try:
            frame = self.session.sql(query)
            rows = frame.collect()
        except PySparkException as error:
            return [f"error {error.getCondition()}"]
        except Exception as error:  # one that PySpark leaves in its Java form
            if condition := re.search(r"SparkException: \[([A-Z_.]+)\]", str(error)):
                return [f"error {condition[1]}"]
            raise
        fields = frame.schema.fields
        names = [field.name if all_names or re.fullmatch(r"\w+", field.name) else "_" for field in fields]
        header = " | ".join(
            f"{name} {field.dataType.simpleString()}" for name, field in zip(names, fields, strict=True)
        )
        lines = [" | ".join(spell(v, field.dataType) for v, field in zip(row, fields, strict=True)) for row in rows]
        return [header, *(lines if is_ordered(query) else sorted(lines))]

    def answered(self, path: Path) -> str:
        """Gives the text of a file, with the answers that Spark gives now."""
        lines: list[str] = []
        instead = ""
        for line in path.read_text().removesuffix("\n").split("\n"):
            if not line.startswith(ANSWER):
                lines.append(line)
            if line.startswith(INSTEAD):
                instead = line.removeprefix(INSTEAD)
            elif line and not line.startswith("--"):
                lines += [ANSWER + text for text in self.answer(instead or line, all_names=path.stem == "headers")]
                instead = ""
        return "\n".join(lines) + "\n"
