"""What a job does in a database, wherever that is placed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import columns as C
from ..errors import JobError
from ..files.fields import Field
from ..job import Job
from ..rows import positioned, stage
from ..turns import each_row
from ..types import ROW, spark_type
from .lakehouse import Lakehouse
from .model import REFUSAL, Connection, Database, Login, Refused, Sql, Target, Written
from .outside import Outside
from .transactions import Transaction


def connect(
    job: Job[Any],
    database: Database,
    name: str | None = None,
    *,
    schema: str | None = None,
    login: Callable[[], Login] = Login,
    session: str | None = None,
    shared: bool = False,
    transaction: bool = False,
) -> Connection:
    """The connection of this `session`, which a job has for itself unless it is `shared` with the jobs it calls.

    `schema` is where a table without one is looked for. With `transaction`, changes last only once they are committed.
    """
    # The name ends a JDBC address, so options may follow it.
    name, *options = re.split("[?;]", name or database.name, maxsplit=1)

    def whole_login() -> Login:
        given = login()
        return replace(given, options="&".join(filter(None, [given.options, *options])))

    platform = job.platform
    known, key = platform.connections, str(session)
    if not shared:
        known, key = job.connections, repr((session, database.key, name, schema, login()))
    if key not in known:
        if not platform.has_recovered:
            platform.has_recovered = True
            Transaction.recover(platform.warehouse, platform.journals)
        known[key] = platform.stand_in(job, database, name, schema or "", login) or (
            Lakehouse(job, database, name, schema or "")
            if database.placement == "lakehouse"
            else Outside(job, database, name, whole_login())
        )
    if transaction:
        known[key].begin()
    return known[key]


def table_name(schema: str | None, table: str | None) -> str:
    return f"{schema}.{table}" if schema and schema.strip() else str(table)


@contextmanager
def refusals(job: Job[Any], component: str) -> Iterator[None]:
    """What the database turns down is a failure of the job."""
    with job.action():
        try:
            yield
        except Refused as refusal:
            raise JobError(component, str(refusal)) from None


def read_sql(
    job: Job[Any], component: str, connection: Connection, sql: Sql, fields: Sequence[Field], *, by_name: bool = False
) -> DataFrame:
    """The rows of a query. Fields bind by position, and those that the query lacks are null.

    With `by_name` the query's own columns are kept, and the fields only say which of them the job uses.
    """
    job.platform.expects(fields)
    found = job.spark.range(0).select()
    with refusals(job, component):
        found = connection.query(sql, [] if by_name else [one.type for one in fields])
    if by_name:
        return job.platform.with_samples(job, found, fields)
    return job.platform.with_samples(job, _bound(component, found, fields), fields)


def _bound(component: str, found: DataFrame, fields: Sequence[Field], *last: str) -> DataFrame:
    """The first columns as the fields. `last` names the columns after the query's own, which are kept."""
    count = len(found.columns) - len(last)

    def bound(index: int, one: Field) -> Any:
        if index >= count:
            return C.literal(one.default, one.type).alias(one.name)
        value = F.col(f"_{index}").cast(spark_type(one.type))
        value = F.substring(value, 1, 1) if one.one_character else C.trim(value) if one.trim else value
        return (C.required(value, f"{component}.{one.name}") if one.required else value).alias(one.name)

    given = found.toDF(*(f"_{index}" for index in range(count)), *last)
    return given.select(*(bound(*entry) for entry in enumerate(fields)), *last)


def read_sql_for_each(
    job: Job[Any],
    component: str,
    connection: Connection,
    sql: Callable[[], Sql],
    fields: Sequence[Field],
    keys: DataFrame,
    variables: Mapping[str, tuple[str, str]],
) -> DataFrame:
    """The rows of a query that runs once for each distinct row of `keys`, each with that row's columns.

    `variables` gives the column and type of each job variable that is set before `sql` is called.
    """
    names = [column for column, _ in variables.values()]
    keys = stage(job, keys.select(*names, F.lit(0).alias("_any")).distinct()).withColumnRenamed(ROW, "_turn")
    queries = {}
    for row in each_row(job, keys):
        for variable, (column, kind) in variables.items():
            job.put(variable, Decimal(row[column]) if kind == "bigdecimal" and row[column] else row[column])
        queries[row["_turn"]] = sql()
    job.platform.expects(fields)
    found = job.spark.range(0).select("id", "id")
    with refusals(job, component):
        found = connection.queries(queries, [one.type for one in fields]) if queries else found
    return _bound(component, found, fields, "_turn", ROW).join(keys, "_turn").drop("_turn", "_any")


def run_sql(
    job: Job[Any], component: str, connection: Connection, sql: Sql, *parameters: Any, strict: bool = True
) -> None:
    """Unless `strict`, what the database turns down is only logged."""
    job.platform.expects([])
    with refusals(job, component):
        try:
            connection.execute(sql, parameters)
        except (Refused, JobError) as refusal:
            if strict:
                raise
            job.log(f"{component}: {refusal}")


def write_table(
    job: Job[Any], component: str, rows: DataFrame, connection: Connection, target: Target, *, account: bool = False
) -> Written:
    """All rows are written or none. With `account`, the result tells what became of them."""
    job.platform.writes(component, connection, target)
    written = Written(positioned(rows).limit(0).withColumn(REFUSAL, F.lit("")))
    with refusals(job, component):
        written = connection.write(rows, target, account)
    if written.refused:
        job.log(
            f"{component}: {target.table} refused {written.refused} rows, the first because {written.first_refusal}"
        )
    if account:
        written.rows = written.rows.select(*(name for name in rows.columns if name != ROW), ROW, REFUSAL)
    return written


def accepted_rows(written: Written) -> DataFrame:
    return written.rows.filter(F.col(REFUSAL).isNull()).drop(REFUSAL)


def refused_rows(written: Written, reason: str) -> DataFrame:
    return written.rows.filter(F.col(REFUSAL).isNotNull()).withColumnRenamed(REFUSAL, reason)
