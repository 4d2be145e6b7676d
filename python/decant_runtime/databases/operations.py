"""What a job does in a database, wherever that is placed."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..rows import positioned
from ..types import ROW
from .conventions import bound_rows, bound_values
from .drivers import DRIVERS
from .jdbc import Jdbc, addressed
from .lakehouse import Lakehouse
from .model import REFUSAL, Connection, Conventions, Database, Login, Refused, Sql, Target, Written
from .outside import Outside
from .transactions import Transaction


def connect(
    job: Job[Any],
    database: Database,
    name: str | None = None,
    *,
    schema: str | None = None,
    login: Callable[[], Login] = Login,
    conventions: Conventions | None = None,
    session: str | None = None,
    shared: bool = False,
    transaction: bool = False,
) -> Connection:
    """The connection of this `session`, which a job has for itself unless it is `shared` with the jobs it calls.

    `schema` is where a table without one is looked for. With `transaction`, changes last only once they are committed.
    """
    # The name ends a JDBC address, so options may follow it.
    name, *options = re.split("[?;]", name or database.name, maxsplit=1)

    def outside() -> Outside:
        given, own = addressed(login(), name)
        given = replace(given, options="&".join(filter(None, [given.options, *options])))
        return (Outside if database.dialect in DRIVERS else Jdbc)(job, database, own, given)

    platform = job.platform
    known, key = platform.connections, str(session)
    if not shared:
        known, key = job.connections, repr((session, database.key, name, schema, login(), conventions))
    if key not in known:
        if not platform.has_recovered:
            platform.has_recovered = True
            Transaction.recover(platform.warehouse, platform.journals)
        known[key] = platform.stand_in(job, database, name, schema or "", login) or (
            Lakehouse(job, database, name, schema or "") if database.placement == "lakehouse" else outside()
        )
        known[key].conventions = conventions or Conventions()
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


@contextmanager
def as_one(connection: Connection) -> Iterator[None]:
    """All changes inside are made or none."""
    began = connection.begin()
    try:
        yield
        if began:
            connection.commit()
    finally:
        if began:
            connection.rollback()
            connection.close()


def run_sql(
    job: Job[Any], component: str, connection: Connection, sql: Sql, *parameters: Any, strict: bool = True
) -> None:
    """Unless `strict`, what the database turns down is only logged."""
    job.platform.expects([])
    with refusals(job, component):
        try:
            connection.execute(sql, bound_values(parameters, connection.conventions))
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
        written = connection.write(*bound_rows(rows, target, connection.conventions), account)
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
