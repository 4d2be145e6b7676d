"""The benchmark's jobs as a person would write them in PySpark. Usage: by_hand.py JOB FOLDER"""

import os
import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def sales(spark: SparkSession, folder: str) -> DataFrame:
    return spark.read.csv(f"{folder}/sales.csv", "id int, shop int, day date, item string, amount double", sep=";")


def enrich(spark: SparkSession, folder: str) -> None:
    shops = spark.read.csv(f"{folder}/shops.csv", "shop int, city string", sep=";")
    rows = sales(spark, folder).where(F.col("amount") > 1).join(shops, "shop", "left")
    rows = rows.select("id", "city", F.date_format("day", "dd/MM/yyyy"), F.upper("item"), F.col("amount") * 1.2)
    rows.coalesce(1).write.csv(f"{folder}/by_hand", "overwrite", sep=";")


def upsert(spark: SparkSession, folder: str) -> None:
    rows, table = sales(spark, folder), f"{folder}/by_hand_table"
    if not os.path.exists(table):
        rows.limit(0).write.format("delta").save(table)
    rows.createTempView("sales")
    spark.sql(
        f"MERGE INTO delta.`{table}` old USING sales ON old.id = sales.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )


if __name__ == "__main__":
    {"enrich": enrich, "upsert": upsert}[sys.argv[1]](
        SparkSession.builder.remote(os.environ["DECANT_ENGINE"]).getOrCreate(), sys.argv[2]
    )
