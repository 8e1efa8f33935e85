"""Runs Apache Spark and delta-rs for the Go tests: one JSON request a line, one JSON reply a line.

Usage: engines.py JARS SCRATCH. Rows go both ways as Arrow streams in base64.
"""

import base64
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
from answers import Recorder
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyspark.sql import SparkSession

JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m -Xms1g -Duser.timezone=UTC"

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    "spark.databricks.delta.incremental.commit.verify": "true",
    # The tables are tiny, so planning and compiling are nearly all of the work.
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.constraintPropagation.enabled": "false",
}


class Spark:
    def __init__(self, jars: Path, scratch: Path) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        builder = SparkSession.Builder().config(map=dict(SETTINGS))
        builder.config("spark.driver.extraClassPath", str(jars / "*"))
        builder.config("spark.driver.extraJavaOptions", JAVA_OPTIONS)
        builder.config("spark.local.dir", str(scratch))
        builder.config("spark.sql.warehouse.dir", str(scratch / "warehouse"))
        self.session: Any = builder.getOrCreate()
        self.session.sparkContext.setLogLevel("OFF")
        self.jvm = cast(Any, self.session._jvm)
        self.delta = self.jvm.org.apache.spark.sql.delta

    def log(self, path: str) -> Any:
        return self.delta.DeltaLog.forTable(self.session._jsparkSession, path)

    def frame(self, path: str, statement: str) -> Any:
        return self.session.sql(statement.replace("$table", f"delta.`{path}`"))

    def run(self, path: str, statement: str) -> None:
        self.frame(path, statement)

    def sql(self, path: str, query: str) -> pa.Table:
        return self.frame(path, query).toArrow()

    def changes(self, path: str, start: str) -> pa.Table:
        return self.session.read.load(path, "delta", readChangeFeed=True, startingVersion=start).toArrow()

    def verify(self, path: str, _: str) -> None:
        """Loads the table afresh, replays its log, and has Delta compare the result with the .crc file."""
        self.delta.DeltaLog.clearCache()
        snapshot = self.log(path).unsafeVolatileSnapshot()
        if snapshot.checksumOpt().isEmpty():
            raise ValueError(f"Spark found no usable checksum for version {snapshot.version()}")
        if not snapshot.validateChecksum(getattr(snapshot, "validateChecksum$default$1")()):
            raise ValueError(f"the checksum of version {snapshot.version()} does not match")

    def answers(self, path: str, _: str) -> pa.Table:
        """Gives bytes, which reach the test unchanged."""
        return pa.table({"text": [Recorder(self.session, Path(path).parent).answered(Path(path)).encode()]})

    def checkpoint(self, path: str, _: str) -> None:
        self.log(path).checkpoint()

    def last_checkpoint(self, path: str, _: str) -> None:
        """Fails where Delta would wait, try again and then list the whole log."""
        log = self.log(path)
        log.store().read(log.LAST_CHECKPOINT(), log.newDeltaHadoopConf())

    def set_domain(self, path: str, configuration: str) -> None:
        """SQL cannot write an application's own metadata domain."""
        action = self.delta.actions.DomainMetadata("app", configuration, False)
        operation = getattr(getattr(self.delta, "DeltaOperations$ManualUpdate$"), "MODULE$")
        self.log(path).startTransaction().commit(self.jvm.PythonUtils.toSeq([action]), operation)

    def domains(self, path: str, _: str) -> pa.Table:
        found = self.log(path).unsafeVolatileSnapshot().domainMetadata()
        return pa.table({"action": [found.apply(i).json() for i in range(found.size())]})


def rust_sql(path: str, query: str) -> pa.Table:
    return pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(query.replace("$table", "t")).read_all())


def rust_changes(path: str, start: str) -> pa.Table:
    return pa.table(DeltaTable(path).load_cdf(starting_version=int(start)).read_all())


def rust_append(path: str, rows: str) -> None:
    write_deltalake(path, pa.ipc.open_stream(base64.b64decode(rows)).read_all(), mode="append")


def rust_delete(path: str, where: str) -> None:
    DeltaTable(path).delete(where)


def encode(rows: pa.Table) -> str:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as stream:
        stream.write_table(rows)
    return base64.b64encode(sink.getvalue()).decode()


def main() -> None:
    # The JVM inherits standard output, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    spark = Spark(Path(sys.argv[1]), Path(sys.argv[2]))
    actions: dict[tuple[str, str], Callable[[str, str], pa.Table | None]] = {
        ("Spark", "run"): spark.run,
        ("Spark", "sql"): spark.sql,
        ("Spark", "changes"): spark.changes,
        ("Spark", "verify"): spark.verify,
        ("Spark", "answers"): spark.answers,
        ("Spark", "checkpoint"): spark.checkpoint,
        ("Spark", "last checkpoint"): spark.last_checkpoint,
        ("Spark", "set domain"): spark.set_domain,
        ("Spark", "domains"): spark.domains,
        ("delta-rs", "sql"): rust_sql,
        ("delta-rs", "changes"): rust_changes,
        ("delta-rs", "append"): rust_append,
        ("delta-rs", "delete"): rust_delete,
    }
    for line in sys.stdin:
        request = json.loads(line)
        try:
            rows = actions[request["Engine"], request["Action"]](request["Path"], request["Argument"])
            reply = {} if rows is None else {"Rows": encode(rows)}
        except Exception as error:
            reply = {"Error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), file=replies, flush=True)
    spark.session.stop()


if __name__ == "__main__":
    main()
