"""Runs SQL in Spark through the Unity Catalog connector, for server/unityclients_test.go.

The argument is a JSON object of settings and statements. The output is a JSON list
with the rows of each statement, or its error.
"""

import json
import os
import sys

from engines import JAVA_OPTIONS, SETTINGS
from pyspark.sql import SparkSession


def main() -> None:
    job = json.loads(sys.argv[1])
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.Builder().config(map=SETTINGS | job["settings"])
    spark = builder.config("spark.driver.extraJavaOptions", JAVA_OPTIONS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    answers = []
    for step in job["steps"]:
        # A session makes its own connector, so each step can have another token.
        session = spark.newSession()
        session.conf.set(job["token_setting"], step["token"])
        try:
            answers.append("; ".join(" ".join(map(str, row)) for row in session.sql(step["sql"]).collect()))
        except Exception as error:  # Spark's own, or Py4J's
            answers.append(f"error: {error}")
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
