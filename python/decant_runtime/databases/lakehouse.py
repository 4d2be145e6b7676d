"""A database that has moved to Delta tables."""

import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import reduce
from typing import Any

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import settings
from ..job import Job
from ..platform import log
from ..rows import positioned, stage
from ..types import ROW
from . import spark_sql
from .delta_writes import DeltaWrite
from .model import Conventions, Database, Refused, Sql, TableDefinition, Target, Written, plain_name, unquoted
from .sql_text import COLLATIONS, parameter_markers, table_name, with_parameters
from .transactions import Transaction
from .warehouse import is_bounded

# How many queries go into one plan.
_WIDEST_UNION = 32

_DEFAULT_SCHEMAS = ("", "public", "dbo", "main")

# The errors of Spark that the old database has too. Any other may be a fault of the translation.
_REFUSALS = r"\[(?:DELTA_NOT_NULL_CONSTRAINT_VIOLATED|TABLE_OR_VIEW_ALREADY_EXISTS|FIELDS?_ALREADY_EXISTS)\].*"

# On these, creating, dropping or truncating a table commits.
_DDL_COMMITS = ("mysql", "oracle")


class Lakehouse:
    """The database `dw` is the schema `dw`, and its schema `sales` is `dw_sales`."""

    def __init__(self, job: Job[Any], database: Database, name: str, schema: str) -> None:
        self.job, self.database, self.warehouse = job, database, job.platform.warehouse
        self._name, self._schema, self.conventions = name, schema, Conventions()
        self._transaction: Transaction | None = None
        self._statement = ExitStack()

    def locate(self, written: str) -> str:
        """The Delta table for `orders` or `sales.orders`, which need not exist."""
        *_, schema, table = map(unquoted, f".{written}".split("."))
        name, schema = self._name, (schema or self._schema).lower()
        if self.database.dialect == "mysql" and schema:
            name, schema = schema, ""
        if self.database.dialect == "sqlite":
            name = re.split(r"[/\\]", name)[-1].partition(".")[0]
        is_own = self.database.schema is not None and (
            self.database.dialect != "mysql" or name.lower() == self._name.lower()
        )
        home = (self.database.schema if is_own else name) or self.database.key
        home = home if schema in _DEFAULT_SCHEMAS else f"{home}_{schema}"
        return self.warehouse.name(plain_name(home).lower(), plain_name(table).lower())

    def declared(self, written: str) -> TableDefinition | None:
        known, name = self.database.definitions, ".".join(map(unquoted, written.lower().split(".")))
        return known.get(name) or known.get(name.rpartition(".")[2])

    def provide(self, written: str, fallback: TableDefinition | None) -> str:
        """The table. One that is missing starts empty, if its columns are known."""
        table = self.locate(written)
        if not self.warehouse.exists(table):
            definition = self.declared(written) or fallback
            if definition is None:
                raise Refused(f"there is no table {written} (looked for {table})")
            self.warehouse.create(table, definition)
        return table

    def reading(self, name: str) -> str:
        table = self.provide(name, None)
        owner, version = self.warehouse.uncommitted.get(table, (self._transaction, 0))
        if owner is self._transaction:
            return table
        view = f"committed_{uuid.uuid4().hex}"
        self.job.spark.sql(f"SELECT * FROM {table} VERSION AS OF {version}").createTempView(view)
        return view

    def changing(self, name: str) -> str:
        table = self.provide(name, None)
        self._statement.enter_context(self._changing(table))
        return table

    def defining(self, name: str) -> str:
        self.warehouse.make_room(self.locate(name))
        return self.locate(name)

    def _changing(self, table: str) -> AbstractContextManager[None]:
        return self._transaction.changing(table) if self._transaction else nullcontext()

    def run(self, statement: str, values: dict[str, Any]) -> DataFrame:
        if dropped := re.fullmatch(r"\s*DROP TABLE (IF EXISTS )?(\{[^{}]*\})\s*", statement):
            table = self.locate(table_name(dropped[2]))
            if not (dropped[1] or self.warehouse.exists(table)):
                raise Refused(f"there is no table {table_name(dropped[2])}")
            self.warehouse.drop(table)
            return self.job.spark.range(0)
        try:
            with self._statement:
                return spark_sql.execute(self.job.spark, statement, values, self, self.database.dialect)
        except PySparkException as error:
            if found := re.search(_REFUSALS, str(error)):
                raise Refused(found[0]) from None
            raise

    def probe(self) -> None:
        self.job.spark.catalog.currentCatalog()

    def check_parameters(self, sql: Sql) -> None:
        wanted = len({marker for statement in sql.statements for marker in parameter_markers(statement)})
        if wanted != len(sql.parameters):
            raise Refused(f"{len(sql.parameters)} values came for the {wanted} parameters of the query")

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        self.check_parameters(sql)
        return [self.run(statement, sql.values) for statement in sql.statements][-1]

    def queries(self, numbered: Mapping[int, Sql], types: Sequence[str]) -> DataFrame:
        names: list[str] = []

        def read(number: int, sql: Sql) -> DataFrame:
            rows = self.query(sql, types)
            names[:] = rows.columns
            rows = rows.toDF(*(f"_{index}" for index in range(len(rows.columns))))
            return positioned(rows.withColumn("_turn", F.lit(number).cast("long")))

        parts = [read(number, sql) for number, sql in numbered.items()]
        while len(parts) > _WIDEST_UNION:
            groups = (parts[start : start + _WIDEST_UNION] for start in range(0, len(parts), _WIDEST_UNION))
            parts = [stage(self.job, reduce(lambda a, b: a.union(b), group)) for group in groups]
        return reduce(lambda a, b: a.union(b), parts).toDF(*names, "_turn", ROW)

    def joined(self, sql: Sql, keys: DataFrame) -> DataFrame | None:
        """A lateral join, of which Spark plans only some.

        It keeps no order, and where a cast hides the correlation it applies a limit to the rows of all queries at once.
        """
        self.check_parameters(sql.bound(keys.columns[1:]))
        statement, *further = sql.statements
        if further or re.search(r"\b(ORDER BY|LIMIT|OFFSET|OVER)\b", statement):
            return None
        keys = keys.toDF("_turn", *(f"_p{index}" for index in range(len(keys.columns) - 1)))
        texts = {name for name, kind in keys.dtypes if kind == "string" and self.database.dialect in COLLATIONS}
        statement = with_parameters(
            statement, lambda name: f"collated(_keys._{name})" if f"_{name}" in texts else f"_keys._{name}"
        )
        keys.createTempView(view := f"keys_{uuid.uuid4().hex}")
        try:
            rows = self.run(f"SELECT _found.*, _turn FROM {view} AS _keys, LATERAL ({statement}) AS _found", sql.values)
            staged = stage(self.job, rows.toDF(*(f"_{index}" for index in range(len(rows.columns)))))
        except AnalysisException:
            return None
        return staged.toDF(*rows.columns, ROW)

    def execute(self, sql: Sql, parameters: Sequence[Any]) -> None:
        values = sql.bound(parameters).values
        for statement in sql.statements:
            if statement.startswith(("CREATE", "DROP", "ALTER")) and self.database.dialect in _DDL_COMMITS:
                self.commit()
            self.run(statement, values)

    def described(self, target: Target) -> TableDefinition:
        """Where the job does not create the table, its description says nothing of the real keys and limits."""
        columns = {column.name.lower(): column for column in target.columns}.values()
        if target.prepare in ("create", "create_missing", "replace"):
            return TableDefinition(list(columns))
        return TableDefinition(
            [
                replace(
                    column, type="string" if is_bounded(column.type) else column.type, primary=False, required=False
                )
                for column in columns
            ]
        )

    def rows(self, target: Target) -> DataFrame:
        self.provide(target.table, self.described(target))
        table = self.job.spark.table(self.reading(target.table))
        table = table.toDF(*map(plain_name, table.columns))
        return table.select(*(F.col(plain_name(column.name)).alias(column.filled_by) for column in target.columns))

    def numbered_column(self, target: Target) -> str:
        rules = self.warehouse.rules(self.provide(target.table, self.described(target)))
        return [*rules.generated, *rules.fields][0]

    def write(self, rows: DataFrame, target: Target, account: bool) -> Written:
        table, described = self.locate(target.table), self.described(target)
        existed = self.warehouse.exists(table)
        if target.prepare == "create" and existed:
            raise Refused(f"the table {target.table} exists already")
        emptied = existed and target.prepare in ("replace", "clear", "truncate")
        commits = self.database.dialect in _DDL_COMMITS and target.prepare not in ("nothing", "clear")
        if commits and (emptied or not existed):
            self.commit()
        if target.prepare == "replace" and not self.warehouse.holds(table, described):
            with self._changing(table) if existed and not commits else nullcontext():
                self.warehouse.create(table, described)
        elif emptied and (target.mode != "insert" or (commits and self._transaction)):
            with nullcontext() if commits else self._changing(table):
                self.job.spark.sql(f"DELETE FROM {table}")
        self.provide(target.table, described)
        if settings.SCHEMA_EVOLUTION:
            present = self.warehouse.rules(table).fields
            if added := [column for column in described.columns if plain_name(column.name).lower() not in present]:
                with self._changing(table):
                    self.warehouse.add_columns(table, added)
        write = DeltaWrite(self.job, self.database.dialect, table, self.warehouse.rules(table), target, emptied)
        written = write.judge(rows, account)
        if written.first_refusal and target.strict:
            raise Refused(written.first_refusal)
        with self._changing(table):
            write.apply(written)
        return written

    def begin(self) -> bool:
        if self._transaction:
            return False
        self._transaction = Transaction(self.warehouse, self.job.platform.journals / f"{uuid.uuid4().hex}.json")
        return True

    def commit(self) -> None:
        if self._transaction:
            self._transaction.commit()

    def rollback(self) -> None:
        if self._transaction:
            self._transaction.rollback()

    def close(self) -> None:
        if self.database.dialect == "oracle" and not self.job.failure:
            self.commit()
        if self._transaction and self._transaction.versions:
            log.warning("changes to %s were never committed, and are rolled back", self.database.key)
            self.rollback()
        self._transaction = None
