"""The two jobs that come before a project's first run: the preflight, and the copy of the present rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..errors import JobError, NotConverted
from ..job import Job
from .lakehouse import Lakehouse
from .model import Database, Refused, TableColumn, TableDefinition, Target
from .operations import connect
from .outside import Outside
from .statements import Statements


def preflight(job: Job[Any], modules: Sequence[str], secrets: Sequence[str]) -> None:
    """Tries every secret, and every connection and input file of these jobs. It changes nothing."""
    failed = []

    def attempt(what: str, step: Callable[[], object]) -> None:
        try:
            problem = "it is missing" if step() is False else None
        except Exception as error:
            problem = str(error).partition("\n")[0]
        job.print(f"FAILED {what}: {problem}" if problem else f"ok     {what}")
        failed.extend([what] if problem else [])

    def try_job(other: Job[Any]) -> None:
        name = other.definition.name
        for connection in other.definition.connections:
            attempt(f"{name}: {connection.__name__}", lambda: connection(other).probe())  # noqa: B023 (called at once)
        for path in filter(None, other.definition.inputs(other)):
            attempt(f"{name}: file {path}", job.platform.path(path).is_file)
        other.disconnect()

    for secret in secrets:
        attempt(f"secret {secret}", lambda: bool(job.secret(secret)))  # noqa: B023 (called at once)
    job.platform.has_recovered = True
    for module in modules:
        try_job(Job(job.definition.called(module), job.platform, job.platform.environment))
    if failed:
        raise JobError("preflight", f"{len(failed)} checks failed")


def copy_tables(job: Job[Any], databases: Sequence[Database]) -> None:
    """Copies the tables of each database that has moved. A Delta table that has rows is left as it is."""
    for database in (database for database in databases if database.placement == "lakehouse"):
        login = replace(database.origin, password=job.secret(f"{database.key}.password"))
        if not login.host and database.dialect != "sqlite":
            login = replace(login, address=job.secret(f"{database.key}.url"), user=job.secret(f"{database.key}.user"))
        old = connect(job, replace(database, placement="outside"), login=lambda: login, session=database.key)  # noqa: B023
        if not isinstance(old, Outside):
            raise NotConverted(f"copying reads the old database {database.key}, so it runs only with --live")
        old.probe()
        schema = login.user if database.dialect in ("oracle", "db2") else None
        for table in database.tables:
            job.print(
                f"{database.key}.{table}: {_copy(old, Lakehouse(job, database, database.name, schema or ''), table)}"
            )


def _copy(old: Outside, new: Lakehouse, table: str) -> str:
    spark, located = new.job.spark, new.locate(table)
    if new.warehouse.exists(located) and not spark.table(located).isEmpty():
        return "has rows already"
    try:
        rows = old.fetch(f"SELECT * FROM {Statements(old.driver, Target(table, [])).table}", [])
    except Refused as refusal:
        return f"not copied: {refusal}"
    if not new.declared(table) and rows.isEmpty():
        return "is empty, and is left for its first write to create"
    # The values show how many places a decimal has, but not how large it may grow.
    types = [re.sub(r"decimal\(\d+,", "decimal(38,", kind).removesuffix("_ntz") for _, kind in rows.dtypes]
    new.provide(table, TableDefinition(list(map(TableColumn, rows.columns, types))))
    sources = [f"_{index}" for index in range(len(types))]
    columns = [TableColumn(name, source=source) for name, source in zip(rows.columns, sources, strict=True)]
    return f"{new.write(rows.toDF(*sources), Target(table, columns), account=True).inserted} rows"
