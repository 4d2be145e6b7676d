"""Tables for `check`. Without DDL their columns are unknown, so each gets those that the job's SQL turns out to use."""

import re
import uuid
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame

from decant_runtime import Database, Field, Job, JobError, Sql, TableColumn, TableDefinition, Target
from decant_runtime.databases.model import Refused, Written, plain_name
from decant_runtime.databases.sql_text import parameter_markers, table_name
from decant_runtime.types import spark_type

from .databases import LocalTables

if TYPE_CHECKING:
    from .check import Trial

_NAME = r"`(?:[^`]|``)+`|[^\W\d]\w*"
_MOST_COLUMNS = 400
# The types that a column is given in turn while Spark finds that it does not fit its place.
_NEXT_TYPE = {"string": "bigint", "bigint": "timestamp", "timestamp": "boolean", "boolean": "date", "date": "string"}
# What a generated value causes where the statement needs another. The real database would refuse it too.
_BAD_VALUES = ("CAST_INVALID_INPUT", "CANNOT_PARSE_TIMESTAMP")


def _bare(name: str) -> str:
    return name.strip("`").lower()


def invented_type(field: Field) -> str:
    return spark_type((field.likely or field.type).replace("bigdecimal", "decimal(20,2)"))


class Inventing(LocalTables):
    def __init__(self, job: Job[Any], database: Database, name: str, schema: str, trial: "Trial") -> None:
        super().__init__(job, database, name, schema, trial)
        self.trial = trial
        # For each table of the current statement: the type of each column that it is taken to have.
        self._wanted: dict[str, dict[str, str]] = {}
        # For each column that has been given another type: that type, and how many it has had.
        self._retyped: dict[str, tuple[str, int]] = {}

    def _is_declared(self, name: str) -> bool:
        return self.declared(name) is not None

    def _present(self, name: str) -> dict[str, str]:
        table = self.locate(name)
        return (
            {column.lower(): kind for column, kind in self.job.spark.table(table).dtypes}
            if self.warehouse.exists(table)
            else {}
        )

    def reading(self, name: str) -> str:
        if self._is_declared(name) or name not in self._wanted:
            return super().reading(name)
        present = self._present(name)
        retyped = {column: kind for column, (kind, _) in self._retyped.items()}
        columns = [
            f"`{column}`"
            if column in present and column not in retyped
            else f"CAST(NULL AS {retyped.get(column, kind)}) AS `{column}`"
            for column, kind in (self._wanted[name] | present).items()
        ]
        view = f"invented_{uuid.uuid4().hex}"
        rows = self.job.spark.table(super().reading(name)) if present else self.job.spark.range(0).select()
        rows.selectExpr(*sorted(columns, key=lambda column: column[0] != "`") or ["0 AS invented"]).createTempView(view)
        return view

    def changing(self, name: str) -> str:
        if not self._is_declared(name):
            present, wanted = self._present(name), self._wanted.get(name) or {"invented": "int"}
            added = {
                column: self._retyped.get(column, (kind, 0))[0]
                for column, kind in wanted.items()
                if column not in present
            }
            if not present:
                self.provide(name, TableDefinition([TableColumn(column, kind) for column, kind in added.items()]))
            elif added and "invented" not in added:
                self.warehouse.add_columns(self.locate(name), list(starmap(TableColumn, added.items())))
        return super().changing(name)

    def _add(self, table: str, column: str) -> bool:
        types = {one.heading.lower(): invented_type(one) for one in self.trial.fields}
        is_new = column not in self._wanted[table]
        self._wanted[table].setdefault(column, types.get(column, "string"))
        return is_new

    def _seed(self, statement: str) -> dict[str, list[str]]:
        """Takes the columns that the text plainly gives to a table. Gives the tables that each alias may stand for."""
        text = re.sub(r"'(?:[^'\\]|\\.)*'", "''", statement)
        aliases: dict[str, list[str]] = {}
        # The translation guards the values that must be numbers.
        numbers = re.findall(rf"\b(?:number|only_integer|quotient)\((?:\w+\()*(?:(?:{_NAME})\.)?({_NAME})[,)]", text)
        self._wanted, self._retyped = {}, dict.fromkeys(map(_bare, numbers), ("bigint", 1))
        for marker, alias in re.findall(rf"(\{{[^{{}}]*\}})(?:\s+(?:AS\s+)?({_NAME}))?", text):
            table = table_name(marker)
            self._wanted[table] = {}
            for name in (alias, table.rpartition(".")[2]):
                aliases.setdefault(_bare(name), []).append(table)
        for owner, column in re.findall(rf"({_NAME})\.({_NAME})", re.sub(r"\{[^{}]*\}", "", text)):
            for table in aliases.get(_bare(owner), []):
                self._add(table, _bare(column))
        first = next(iter(self._wanted), None)
        if first and text.startswith("ALTER"):
            # Delta drops no table's only column.
            self._add(first, "invented_first")
        if first and (listed := re.match(r"\s*INSERT INTO \{[^{}]*\}\s*\(([^()]*)\)", text)):
            for column in re.findall(_NAME, listed[1]):
                self._add(first, _bare(column))
        if first and (len(self._wanted) == 1 or re.search(r"(?:SELECT|[.,])\s*\*", text)):
            for one in self.trial.fields:
                if all(one.heading.lower() not in columns for columns in self._wanted.values()):
                    self._add(first, one.heading.lower())
        return aliases

    def _retype(self, column: str) -> bool:
        kinds = [
            (wanted | self._present(table)).get(column)
            for table, wanted in self._wanted.items()
            if not self._is_declared(table)
        ]
        kind, tries = self._retyped.get(column, (next(filter(None, kinds), ""), 0))
        if kind and tries < len(_NEXT_TYPE):
            self._retyped[column] = _NEXT_TYPE.get(kind, "string"), tries + 1
        return bool(kind) and tries < len(_NEXT_TYPE)

    def _repairs(self, error: Exception, aliases: dict[str, list[str]]) -> Iterator[bool]:
        """Each step may add a column that the error asks for, and says whether it did."""
        first = next(iter(self._wanted), "")
        if found := re.search(r"(\d+) values for \d+ columns", str(error)):
            yield any([self._add(first, f"column_{index}") for index in range(int(found[1]))])
        missing = r"UNRESOLVED_COLUMN.*?with name (\S*`)|UNRESOLVED_USING_COLUMN.*?column (`.*?`)|has no column (\S+)"
        if found := re.search(missing, str(error)):
            *owner, column = map(_bare, re.findall(_NAME, found[1] or found[2] or found[3]))
            tables = aliases.get(owner[-1], []) if owner else []
            # A table that did not help is left with the column, which Spark's scopes mostly keep apart.
            yield from (self._add(table, column) for table in [*tables, *self._wanted])
        if found := re.search(r'DATATYPE_MISMATCH\S* Cannot resolve "(.*?)" due to', str(error), re.S):
            names = dict.fromkeys(name.lower() for name in re.findall(r"\w+", found[1]))
            yield from map(self._retype, names)
        # A subquery has taken a column of the outer query's table for one of its own.
        if found := re.search(r'CORRELATED_REFERENCE\].*?"(.*?)"', str(error)):
            known = {column for columns in self._wanted.values() for column in columns}
            taken = [name for name in re.findall(r"\w+", found[1].lower()) if name in known]
            yield from (self._add(table, name) for name in taken for table in reversed(self._wanted))
        if found := re.search(r"AMBIGUOUS_REFERENCE\] Reference `(.*?)`", str(error)):
            holders = [columns for columns in self._wanted.values() if found[1].lower() in columns]
            yield len(holders) > 1 and bool(holders[0].pop(found[1].lower()))

    def check_parameters(self, sql: Sql) -> None:
        """The number of generated rows says nothing of the real ones."""

    def write(self, rows: DataFrame, target: Target, account: bool) -> Written:
        """A table that an earlier step has made has only the columns which that step named."""
        present = set(map(plain_name, self._present(target.table)))
        if present and not self._is_declared(target.table) and target.prepare not in ("create", "replace"):
            columns = self.described(target).columns
            if added := [column for column in columns if plain_name(column.name).lower() not in present]:
                with self._changing(self.locate(target.table)):
                    self.warehouse.add_columns(self.locate(target.table), added)
        return super().write(rows, target, account)

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        """An outside database runs its own SQL, so it is no fault of the job if no tables are found to fit that."""
        try:
            return super().query(sql, types)
        except AnalysisException:
            if self.database.placement == "lakehouse":
                raise
            self.trial.untranslated(self.database, "tables that could not be invented")
            return self.job.spark.range(0).select()

    def run(self, statement: str, values: dict[str, Any]) -> DataFrame:
        values = dict.fromkeys(parameter_markers(statement)) | values
        aliases = self._seed(statement)
        for _ in range(_MOST_COLUMNS):
            try:
                rows = super().run(statement, values)
                _ = rows.schema
                # On guessed types and values, all that a query can show is that Spark accepts it.
                is_guessed = values or not all(map(self._is_declared, self._wanted))
                return rows.limit(0) if is_guessed else rows
            except (AnalysisException, JobError, Refused) as error:
                if not any(self._repairs(error, aliases)):
                    raise
            except PySparkException as error:
                if values and any(code in str(error) for code in _BAD_VALUES):
                    raise Refused("a generated value does not fit the statement") from None
                raise
        raise RuntimeError("the tables of a statement could not be invented")
