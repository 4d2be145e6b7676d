"""Inserts that tell which key each row has got."""

from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ..job import Job
from ..rows import free_names, number, stage
from ..types import ROW
from .conventions import bound_rows
from .model import Connection, Refused, TableColumn, Target
from .operations import as_one, refusals, write_table
from .outside import Outside


def is_left_to_database(connection: Connection, key: TableColumn) -> bool:
    return key.sql is not None or (key.generated and isinstance(connection, Outside))


def insert_numbered(
    job: Job[Any], component: str, rows: DataFrame, connection: Connection, target: Target, key: TableColumn
) -> DataFrame:
    """Inserts the rows in the order of `ROW`. Gives each one's `ROW` as `_born`, with its value of `key` as `_made`."""

    def keys() -> DataFrame:
        return connection.rows(replace(target, columns=[key], prepare="nothing")).select(
            F.col(key.filled_by).cast("long").alias("_made")
        )

    others = [column for column in target.columns if column.name != key.name]
    highest = (target.prepare == "nothing" and keys().agg(F.max("_made")).collect()[0][0]) or 0
    rows = number(job, rows, "_next")
    if not is_left_to_database(connection, key):
        rows = rows.withColumn(key.filled_by, F.col("_next").cast("long") + highest)
        write_table(job, component, rows, connection, replace(target, columns=[replace(key, generated=False), *others]))
        return rows.select(F.col(ROW).alias("_born"), F.col(key.filled_by).alias("_made"))
    write_table(job, component, rows, connection, replace(target, columns=[key, *others]))
    made = number(job, keys().filter(F.col("_made") > highest).orderBy("_made"), "_next").drop(ROW)
    if not job.platform.is_trial and made.count() != rows.count():
        raise RuntimeError(f"the new keys of {target.table} cannot be told apart, as something else writes it too")
    return rows.join(made, "_next").select(F.col(ROW).alias("_born"), "_made")


def insert_keyed(
    job: Job[Any], component: str, rows: DataFrame, connection: Connection, target: Target, *, into: str
) -> DataFrame:
    """Inserts the rows, and adds to each as `into` the number that the table's generated column gives it."""
    rows = stage(job, rows)
    (into,) = free_names([into], rows.columns)
    with refusals(job, component), as_one(connection):
        bound, target = bound_rows(rows, target, connection.conventions)
        key = TableColumn(into, "long", source="_generated", generated=True)
        key = replace(key, name=connection.numbered_column(replace(target, columns=[key, *target.columns])))
        if any(column.name.lower() == key.name.lower() for column in target.columns):
            raise Refused(f"the rows fill {key.name}, so no key of {target.table} is known to be generated")
        keys = insert_numbered(job, component, bound, connection, target, key)
        return rows.join(keys, F.col(ROW) == F.col("_born")).select(*rows.columns, F.col("_made").alias(into))
    return rows.withColumn(into, F.lit(1).cast("long"))
