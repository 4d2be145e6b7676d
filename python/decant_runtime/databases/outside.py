"""A database that stays where it is. Its SQL is the original's, and runs through its Python driver."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import settings
from ..job import Job
from ..rows import positioned, stage
from ..types import ROW, rows_of
from .drivers import DRIVERS, Driver
from .model import NO_MATCH, REFUSAL, Conventions, Database, Login, Refused, Sql, Target, Written
from .sql_text import split
from .statements import Statement, Statements
from .warehouse import is_bounded

_BATCH = 10_000


def _as_text(value: Any) -> str | None:
    if isinstance(value, Decimal):
        return format(value, "f")
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _array(values: Sequence[Any], type_name: str) -> pa.Array:
    sample = next((value for value in values if value is not None), None)
    is_plain = isinstance(sample, int | float | bytes | Decimal) or hasattr(sample, "isocalendar")
    if type_name in ("string", "bigdecimal") or not (is_plain or sample is None):
        return pa.array(map(_as_text, values), pa.string())
    return pa.array(values)


def _bound(value: Any) -> Any:
    """A database has no zone: it gets the time on the project's clock."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(ZoneInfo(settings.TIME_ZONE)).replace(tzinfo=None)
    return value


class Outside:
    def __init__(self, job: Job[Any], database: Database, name: str, login: Login) -> None:
        self.job, self.database, self._login = job, database, login
        self._name = str(job.platform.path(name)) if database.dialect == "sqlite" else name
        self._holds_back, self.conventions = False, Conventions()

    @property
    def driver(self) -> Driver:
        return DRIVERS[self.database.dialect]

    @cached_property
    def _session(self) -> Any:
        module = self.driver.load()
        try:
            session = self.driver.open(module, self._login, self._name)
            with closing(session.cursor()) as cursor:
                for statement in split(re.sub(r"(?m)^\s*--.*", "", self._login.setup or ""), ";"):
                    if statement:
                        cursor.execute(statement)
            session.commit()
            return session
        except module.Error as error:
            # The driver's message may quote the login.
            raise Refused(f"cannot connect to {self.database.key}: {type(error).__name__}") from None

    def allow_changes(self) -> None:
        host = self._login.host or ""
        if self.database.dialect != "sqlite" and host.lower() not in map(str.lower, self.database.write_hosts):
            raise PermissionError(
                f"the job would change the database {self.database.key} on {host}. If that is meant, "
                f"add the host to its write_hosts in decant.toml and convert again"
            )

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        """All that happens inside is committed as one, unless a transaction is open."""
        session = self._session
        try:
            with closing(session.cursor()) as cursor:
                yield cursor
            if not self._holds_back:
                session.commit()
        except Exception as error:
            if not self._holds_back:
                session.rollback()
            if isinstance(error, self.driver.load().DatabaseError):
                raise Refused(str(error).partition("\n")[0]) from None
            raise

    def probe(self) -> None:
        _ = self._session

    def fetch(self, text: str, types: Sequence[str]) -> DataFrame:
        return self._staged([self._table(text, types)])

    def _execute(self, cursor: Any, text: str, parameters: Sequence[Any]) -> None:
        if parameters:
            cursor.execute(self.driver.with_markers(text), tuple(map(_bound, parameters)))
        else:
            cursor.execute(text)

    def _declared(self, found: pa.DataType, description: Sequence[Any]) -> pa.DataType:
        """A column's type must not hang on the values that it happens to hold."""
        module, (_, code, _, _, precision, scale, *_) = self.driver.load(), description
        if pa.types.is_decimal(found):
            fits = (
                precision
                and scale is not None
                and found.precision - found.scale <= precision - scale
                and found.scale <= scale <= precision <= 38
            )
            return pa.decimal128(precision, scale) if fits else pa.decimal128(38, min(max(found.scale, 1), 18))
        if pa.types.is_null(found) and code is not None and code == getattr(module, "NUMBER", None):
            return pa.float64() if scale else pa.int64()
        is_time = pa.types.is_null(found) and code is not None and code == getattr(module, "DATETIME", None)
        return pa.timestamp("us") if is_time else found

    def _table(self, text: str, types: Sequence[str], parameters: Sequence[Any] = ()) -> pa.Table:
        with self._cursor() as cursor:
            self._execute(cursor, text, parameters)
            described = list(cursor.description)
            names = [column[0] for column in described]
            slots, types = [f"_{index}" for index in range(len(names))], [*types, *[""] * len(names)]
            parts = [pa.table({slot: pa.nulls(0) for slot in slots})]
            while batch := cursor.fetchmany(_BATCH):
                parts.append(pa.table(list(map(_array, zip(*batch, strict=True), types)), slots))
        table = pa.concat_tables(parts, promote_options="permissive")
        if self.conventions.untyped:
            kinds = map(self._declared, table.schema.types, described)
            table = pa.table(
                [column.cast(kind, safe=False) for column, kind in zip(table.columns, kinds, strict=True)], slots
            )
        return table.rename_columns(names)

    def _staged(self, tables: Sequence[pa.Table]) -> DataFrame:
        """The result goes to a file, so that the query runs once however often its rows are read."""
        names = tables[0].column_names
        parts = [table.rename_columns([f"_{index}" for index in range(len(names))]) for table in tables]
        table, path = pa.concat_tables(parts, promote_options="permissive"), self.job.platform.scratch()
        typed = [pa.field(one.name, pa.string()) if pa.types.is_null(one.type) else one for one in table.schema]
        pq.write_table(table.cast(pa.schema(typed)), path, row_group_size=20 * _BATCH)
        return self.job.spark.read.parquet(str(path)).toDF(*names)

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        text = sql.statements[0].format(**sql.values)
        parts = [] if sql.parameters else self._parts(text)
        if not parts:
            return self._staged([self._table(text, types, sql.parameters)])

        def read(part: str) -> pa.Table:
            with closing(Outside(self.job, self.database, self._name, self._login)) as own:
                own.conventions = self.conventions
                return own._table(part, types)

        with ThreadPoolExecutor(len(parts)) as pool:
            return self._staged(list(pool.map(read, parts)))

    def queries(self, numbered: Mapping[int, Sql], types: Sequence[str]) -> DataFrame:
        def read(number: int, sql: Sql) -> pa.Table:
            table = self._table(sql.statements[0].format(**sql.values), types, sql.parameters)
            return table.append_column("_turn", pa.array([number] * table.num_rows, pa.int64()))

        return positioned(self._staged([read(number, sql) for number, sql in numbered.items()]))

    def joined(self, sql: Sql, keys: DataFrame) -> DataFrame | None:
        return None

    def _parts(self, text: str) -> list[str]:
        """Other connections see neither this one's transaction nor one order of rows, so such a query stays whole."""
        is_whole = (
            self._holds_back
            or self.database.dialect == "sqlite"
            or re.search(r"(?i)\b(order\s+by|limit|top|fetch|rownum)\b", text)
        )
        if is_whole or not self.database.partitions:
            return []
        every = f"SELECT * FROM ({text.strip().rstrip(';')}\n) part"
        names = self._table(f"{every} WHERE 1 = 0", []).column_names
        name = next((name for name in names if name.lower() in self.database.partitions), None)
        if name is None:
            return []
        count, value = self.database.partitions[name.lower()], f"ABS(COALESCE({self.driver.quoted(name)}, 0))"
        part = f"{value} % {count}" if self.database.dialect == "sqlserver" else f"MOD({value}, {count})"
        return [f"{every} WHERE FLOOR({part}) = {index}" for index in range(count)]

    def _columns(self, statements: Statements) -> list[str]:
        return list(self._table(f"SELECT * FROM {statements.table} WHERE 1 = 0", []).column_names)

    def numbered_column(self, target: Target) -> str:
        declared = self.database.definitions.get(target.table.lower().rpartition(".")[2])
        generated = [column.name for column in declared.columns if column.generated] if declared else []
        return [*generated, *self._columns(self._statements(target))][0]

    def _statements(self, target: Target) -> Statements:
        if not self.conventions.bare_names:
            return Statements(self.driver, target)
        target = replace(target, table=".".join(self.driver.bare(part) for part in target.table.split(".") if part))
        own = self._columns(Statements(self.driver, target))

        def spelt(name: str) -> str:
            candidates = (self.driver.bare(name), name, *(one for one in own if one.lower() == name.lower()))
            return self.driver.enclosed(next((one for one in candidates if one in own), name))

        columns = [replace(column, name=spelt(column.name), source=column.filled_by) for column in target.columns]
        return Statements(self.driver, replace(target, columns=columns))

    def rows(self, target: Target) -> DataFrame:
        statements = self._statements(target)
        if target.prepare != "nothing":
            self._prepare(statements)
        found = self.fetch(statements.select(), []).toDF(*(column.filled_by for column in target.columns))
        if self.conventions.untyped and not found.isEmpty():
            return found
        types = ("string" if is_bounded(column.type) else column.type for column in target.columns)
        return found.select(*(F.col(name).cast(kind) for name, kind in zip(found.columns, types, strict=True)))

    def execute(self, sql: Sql, parameters: Sequence[Any]) -> None:
        self.allow_changes()
        text = sql.statements[0].format(**sql.values)
        with self._cursor() as cursor:
            self._execute(cursor, text, parameters)

    @contextmanager
    def _attempt(self, cursor: Any, failures: list[str]) -> Iterator[None]:
        """What the database turns down inside is undone and noted, and the transaction goes on."""
        if self.driver.savepoint:
            cursor.execute(self.driver.savepoint[0])
        try:
            yield
        except self.driver.load().DatabaseError as error:
            if self.driver.savepoint:
                cursor.execute(self.driver.savepoint[1])
            failures.append(str(error).partition("\n")[0])
        if self.database.dialect == "postgres":
            cursor.execute("RELEASE SAVEPOINT decant")

    def _prepare(self, statements: Statements, cursor: Any = None) -> None:
        self.allow_changes()
        if cursor is None:
            with self._cursor() as own:
                return self._prepare(statements, own)
        missing: list[str] = []
        with self._attempt(cursor, missing):
            cursor.execute(statements.select() + " WHERE 1 = 0")
            cursor.fetchall()
        if missing and statements.target.prepare == "replace":
            # It may be there with other columns.
            with self._attempt(cursor, missing := []):
                cursor.execute(f"SELECT 1 FROM {statements.table} WHERE 1 = 0")
                cursor.fetchall()
        if missing and statements.target.prepare in ("nothing", "clear", "truncate"):
            raise Refused(missing[0])
        for text in statements.preparation(exists=not missing):
            cursor.execute(text)

    def _run(self, cursor: Any, statement: Statement, row: dict[str, Any]) -> int:
        cursor.execute(statement.text, tuple(_bound(row[name]) for name in statement.values))
        return int(cursor.rowcount)

    def _write_row(self, cursor: Any, statements: Statements, row: dict[str, Any], written: Written) -> None:
        mode = statements.target.mode
        if mode == "delete":
            written.deleted += self._run(cursor, statements.delete, row)
        elif mode == "insert":
            written.inserted += self._run(cursor, statements.insert, row)
        elif mode != "update" and self._run(cursor, statements.insert_missing, row):
            written.inserted += 1
        elif mode != "insert_missing" and statements.target.updated:
            written.updated += self._run(cursor, statements.update, row)

    def write(self, rows: DataFrame, target: Target, account: bool) -> Written:
        self.allow_changes()
        rows, statements = stage(self.job, rows), self._statements(target)
        filled = (column for column in target.columns if column.takes_value and (column.key or not column.generated))
        names = list(dict.fromkeys([ROW, *(column.filled_by for column in filled)]))
        written, refusals = Written(rows), []
        bulk = statements.bulk() if self.driver.savepoint and not account else None
        with self._cursor() as cursor:
            self._prepare(statements, cursor)
            for batch in positioned(rows).orderBy(ROW).select(*names).toArrow().to_batches(_BATCH):
                values, failures = list(rows_of(batch)), list[str]()
                if bulk is not None:
                    with self._attempt(cursor, failures):
                        for statement in bulk:
                            bound = [tuple(_bound(row[name]) for name in statement.values) for row in values]
                            cursor.executemany(statement.text, bound)
                # A batch that holds a bad row is written again, one by one.
                for row in values if failures or bulk is None else []:
                    with self._attempt(cursor, failures := []):
                        updated = written.updated
                        self._write_row(cursor, statements, row, written)
                        failures += [NO_MATCH] if target.must_match and written.updated == updated else []
                    if failures and target.strict:
                        raise Refused(failures[0])
                    refusals += [(row[ROW], reason) for reason in failures]
        written.refused, written.first_refusal = len(refusals), next((reason for _, reason in refusals), None)
        written.rows = rows.join(self.job.spark.createDataFrame(refusals, f"{ROW} long, {REFUSAL} string"), ROW, "left")
        return written

    def begin(self) -> bool:
        began, self._holds_back = not self._holds_back, True
        return began

    def commit(self) -> None:
        if "_session" in vars(self):
            self._session.commit()

    def rollback(self) -> None:
        if "_session" in vars(self):
            self._session.rollback()

    def close(self) -> None:
        if self.database.dialect == "oracle" and not self.job.failure:
            self.commit()
        if session := vars(self).pop("_session", None):
            session.close()
        self._holds_back = False
