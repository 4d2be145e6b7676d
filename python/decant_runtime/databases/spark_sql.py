"""Runs a job's translated SQL on Delta tables. `sql_text` describes the markers in it.

Delta has no keys, no numbered columns and no subqueries in UPDATE or DELETE, and it converts fewer types on
assignment than a database does. So a change is computed as a query, checked, and then written in one commit.
What the table's definition said is in its properties: `decant.key` ('a,b'), `decant.unique` ('a,b;c'),
`decant.generated` ('id') and `decant.defaults` (JSON, from column to Spark SQL).
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ..errors import JobError
from .model import plain_name
from .sql_text import COLLATIONS, Expansion, has_subquery, split, table_name
from .warehouse import MAPPING, mapping_for, quoted, table_properties

_HEAD = re.compile(
    r"(INSERT INTO|UPDATE|DELETE FROM|ALTER TABLE|(?:CREATE|DROP) TABLE(?: IF(?: NOT)? EXISTS)?) (\{[^{}]*\})"
)


class Tables(Protocol):
    """Gives the quoted Spark name for a name such as `orders` or `sales.orders`."""

    def reading(self, name: str) -> str:
        """An existing table."""

    def changing(self, name: str) -> str:
        """An existing table whose rows are about to change."""

    def defining(self, name: str) -> str:
        """A table that is about to be created or dropped."""


def execute(spark: SparkSession, text: str, values: Mapping[str, Any], tables: Tables, dialect: str) -> DataFrame:
    """Runs one statement. A query gives its rows, lazily. A change gives one row, with `num_affected_rows`.

    `values` holds `v0`, `v1`… for the variables that the job spliced in, and `p0`, `p1`… for those that it bound.
    """
    session = _Session(spark, values, tables, dialect)
    text = text.strip()
    head = _HEAD.match(text)
    if not head:
        return session.query(text)
    verb, name, rest = head[1], table_name(head[2]), text[head.end() :].strip()
    if verb == "ALTER TABLE":
        count = _Target(session, tables.changing(name)).alter(rest)
    elif "TABLE" in verb:
        _define(session, f"{verb} {tables.defining(name)}", rest)
        count = 0
    else:
        target = _Target(session, tables.changing(name))
        count = {"INSERT INTO": target.insert, "UPDATE": target.update, "DELETE FROM": target.delete}[verb](rest)
    return spark.range(1).select(F.lit(count).cast("bigint").alias("num_affected_rows"))


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name


def _known(name: str) -> str:
    return plain_name(name).lower()


class _Session:
    def __init__(self, spark: SparkSession, values: Mapping[str, Any], tables: Tables, dialect: str) -> None:
        self.spark = spark
        self.collation = COLLATIONS.get(dialect)
        self.dialect = dialect
        if self.collation:
            # Apache Spark 4.0 has to be asked for RTRIM collations. Serverless refuses such settings.
            with suppress(PySparkException):
                spark.conf.set("spark.sql.collation.trim.enabled", "true")
        self.expansion = Expansion(values, dialect, lambda name: self.relation(tables.reading(name)))

    def compared(self, field: T.StructField) -> str:
        """A column as the source database compares it."""
        name = quoted(field.name)
        collates = self.collation and isinstance(field.dataType, T.StringType)
        return f"collate({name}, '{self.collation}') AS {name}" if collates else name

    def relation(self, table: str) -> str:
        if not self.collation:
            return table
        return f"(SELECT {', '.join(map(self.compared, self.spark.table(table).schema))} FROM {table})"

    def sql(self, text: str) -> DataFrame:
        return self.spark.sql(text, args=self.expansion.arguments)

    def settled(self, text: Callable[[], str]) -> DataFrame:
        """A query in which each quotient is whole if Spark finds that its operands are. `text` expands it."""
        rows, tried, quotients = self.sql(text()), set[str](), self.expansion.quotients
        while untried := next((operands for operands in quotients if operands not in tried), None):
            tried.add(untried)
            quotients[untried] = True
            try:
                whole = self.sql(text())
                _, rows = whole.schema, whole
            except AnalysisException:
                quotients[untried] = False
        return rows

    def query(self, text: str) -> DataFrame:
        return self.plain(self.settled(lambda: self.expansion.expand(text)))

    def plain(self, rows: DataFrame) -> DataFrame:
        """The rows without collations."""
        if not self.collation:
            return rows
        fields = rows.schema.fields
        columns = [
            (F.collate(f"c{i}", "UTF8_BINARY") if isinstance(f.dataType, T.StringType) else F.col(f"c{i}")).alias(
                f.name
            )
            for i, f in enumerate(fields)
        ]
        return _numbered(rows).select(*columns)

    def with_rows(self, before: str, rows: DataFrame, after: str = "") -> DataFrame:
        before, after = (part.replace("{", "{{").replace("}", "}}") for part in (before, after))
        return self.spark.sql(f"{before} {{rows}} {after}", rows=rows)


def _numbered(rows: DataFrame) -> DataFrame:
    return rows.toDF(*(f"c{index}" for index in range(len(rows.columns))))


def _define(session: _Session, head: str, rest: str) -> None:
    query = rest.removeprefix("USING DELTA AS")
    if query == rest:
        session.spark.sql(f"{head} {rest}")
    else:
        rows = session.query(query)
        properties = "".join(f" TBLPROPERTIES ({mapping})" for mapping in mapping_for(rows.columns))
        session.with_rows(f"{head} USING DELTA{properties} AS SELECT * FROM", rows)


class _Target:
    """A table that a statement changes. Each change gives the number of rows that it met."""

    def __init__(self, session: _Session, table: str) -> None:
        self.session, self.table = session, table
        self.rows = session.spark.table(table)

    @cached_property
    def fields(self) -> dict[str, T.StructField]:
        return {_known(field.name): field for field in self.rows.schema}

    @cached_property
    def properties(self) -> dict[str, str]:
        return table_properties(self.session.spark, self.table)

    @cached_property
    def keys(self) -> list[list[str]]:
        listed = f"{self.properties.get('decant.key', '')};{self.properties.get('decant.unique', '')}"
        return [list(map(_known, key.split(","))) for key in listed.split(";") if key]

    def field(self, name: str) -> T.StructField:
        found = self.fields.get(_known(_unquoted(name)))
        if found is None:
            raise JobError("SQL", f"{self.table} has no column {name}")
        return found

    def stored(self, value: str, field: T.StructField) -> str:
        """A value as the database converts it for a column."""
        if isinstance(field.dataType, T.IntegralType):
            value = f"as_integer({value})"
        elif isinstance(field.dataType, T.StringType):
            return f"as_text({value}) AS {quoted(field.name)}"
        return f"CAST({value} AS {field.dataType.simpleString()}) AS {quoted(field.name)}"

    def alter(self, change: str) -> int:
        def run(text: str) -> None:
            self.session.spark.sql(f"ALTER TABLE {self.table} {text}")

        if change.startswith("ADD UNIQUE"):
            key = [_known(self.field(name).name) for name in split(change.partition("(")[2][:-1], ",")]
            self.check_keys(self.rows, [key])
            if key not in self.keys:
                run(f"SET TBLPROPERTIES ('decant.unique' = '{';'.join(map(','.join, [*self.keys, key]))}')")
            return 0
        verb, noun, name, *_ = split(change, " ")
        if verb != "ADD":
            ruled = {*self.generated, *(column for key in self.keys for column in key)}
            ruled |= set(map(_known, json.loads(self.properties.get("decant.defaults", "{}"))))
            if _known(self.field(name).name) in ruled:
                raise NotImplementedError(
                    f"{name} of {self.table} is a key or has a default, so it cannot be dropped or renamed"
                )
        if self.properties.get("delta.columnMapping.mode") != "name" and (verb != "ADD" or mapping_for([name])):
            run(f"SET TBLPROPERTIES ({MAPPING})")
        run(change.replace("ADD NUMBERED", "ADD COLUMN", 1))
        if noun == "NUMBERED":
            rows = self.session.spark.table(self.table)
            place = F.row_number().over(Window.orderBy(F.monotonically_increasing_id()))
            numbered = rows.withColumn(rows.columns[-1], place.cast(rows.schema[-1].dataType))
            self.session.with_rows(f"INSERT OVERWRITE {self.table} SELECT * FROM", numbered)
            generated = ",".join(filter(None, [*self.generated, _known(rows.columns[-1])]))
            run(f"SET TBLPROPERTIES ('decant.generated' = '{generated}')")
        return 0

    def insert(self, text: str) -> int:
        listed, _, source = text.partition("\n")
        if listed.startswith("(") and not has_subquery(listed):
            fields = [self.field(name) for name in split(listed[1:-1], ",")]
        else:
            source, fields = text, list(self.fields.values())
            if self.session.dialect == "sqlserver":
                fields = [field for field in fields if _known(field.name) not in self.generated]
        rows = self.completed(self.source(source, fields))
        self.check_keys(self.rows.unionByName(rows), self.keys)
        count = rows.count()
        self.session.with_rows(f"INSERT INTO {self.table} SELECT * FROM", rows)
        return count

    def source(self, text: str, fields: list[T.StructField]) -> DataFrame:
        def stored(values: list[str]) -> list[str]:
            # PostgreSQL lets the last columns go without a value.
            if len(values) > len(fields) or (len(values) < len(fields) and self.session.dialect != "postgres"):
                raise JobError("SQL", f"{len(values)} values for {len(fields)} columns of {self.table}")
            return [self.stored(value, field) for value, field in zip(values, fields, strict=False)]

        if text.startswith("VALUES"):
            # Spark's VALUES would bring each column to one type before the table's types apply.
            rows = (stored(split(row[1:-1], ",")) for row in split(text.removeprefix("VALUES"), ","))
            return self.session.query(" UNION ALL ".join(f"SELECT {', '.join(row)}" for row in rows))
        given = _numbered(self.session.query(text))
        return given.selectExpr(*map(self.session.expansion.expand, stored(given.columns)))

    @cached_property
    def generated(self) -> list[str]:
        return list(map(_known, self.properties.get("decant.generated", "").split(",")))

    def completed(self, rows: DataFrame) -> DataFrame:
        """The rows with the table's defaults and generated numbers."""
        given = set(map(_known, rows.columns))
        defaults = {_known(name): sql for name, sql in json.loads(self.properties.get("decant.defaults", "{}")).items()}
        in_order = Window.orderBy("_position").rowsBetween(Window.unboundedPreceding, Window.currentRow)
        columns = []
        for name, field in self.fields.items():
            value = F.col(quoted(field.name)) if name in given else F.expr(defaults.get(name, "NULL"))
            value = value.cast(field.dataType)
            if name in self.generated and (name not in given or self.session.dialect in ("mysql", "sqlite")):
                highest = max(self.rows.agg(F.max(quoted(field.name))).collect()[0][0] or 0, 0)
                value = F.nullif(value, F.lit(0)) if self.session.dialect == "mysql" else value
                # A row that brings its own number moves the count on to it.
                numbered = F.sum(value.isNull().cast("int")).over(in_order)
                ahead = F.greatest(F.max(value - numbered).over(in_order), F.lit(highest))
                value = F.coalesce(value, ahead + numbered).cast(field.dataType)
            columns.append(value.alias(field.name))
        return rows.withColumn("_position", F.monotonically_increasing_id()).select(*columns)

    def check_keys(self, rows: DataFrame, keys: list[list[str]]) -> None:
        for key in keys:
            values = _numbered(rows.selectExpr(*(self.session.compared(self.field(name)) for name in key)))
            if self.session.dialect != "sqlserver":
                values = values.dropna(how="all" if self.session.dialect == "oracle" else "any")
            if not values.groupBy(*values.columns).count().filter("count > 1").isEmpty():
                raise JobError("SQL", f"duplicate key ({', '.join(key)}) in {self.table}")

    def update(self, text: str) -> int:
        alias, rest = split(text, "SET")
        assignments, *condition = split(rest, "WHERE")
        pairs = [(split(assignment, "=")[0], assignment) for assignment in split(assignments, ",")]
        assigned = [(self.field(name), assignment.removeprefix(f"{name} = ")) for name, assignment in pairs]
        hits = self.hits(alias, condition, [self.stored(value, field) for field, value in assigned])
        new = {field.name: f"c{len(self.fields) + index}" for index, (field, _) in enumerate(assigned)}
        old = {field.name: f"c{index}" for index, field in enumerate(self.fields.values())}
        changed_keys = [key for key in self.keys if any(_known(name) in key for name in new)]
        after = self.rows.exceptAll(hits.select(*old.values())).union(hits.select(*(old | new).values()))
        self.check_keys(after, changed_keys)
        return self.merge(hits, "UPDATE SET " + ", ".join(f"{quoted(name)} = hit.{new[name]}" for name in new))

    def delete(self, text: str) -> int:
        alias, *condition = split(text, "WHERE")
        is_plain = not (self.session.collation or has_subquery(text) or "quotient(" in text)
        if "{" in alias or (condition and not is_plain):
            return self.merge(self.hits(alias, condition, []), "DELETE")
        return _count(self.session.sql(f"DELETE FROM {self.table} {self.session.expansion.expand(text)}"))

    def hits(self, alias: str, condition: list[str], values: list[str]) -> DataFrame:
        """The rows that meet a condition, each followed by some values, in columns named by position.

        `alias` may go on to join other tables. A row that meets several of theirs takes its values from any one.
        """
        expand, called = self.session.expansion.expand, split(alias.replace("\n", " ").replace(", ", " , "), " ")[1]
        columns, where = ", ".join([f"{called}.*", *values]), " WHERE ".join([alias, *condition])
        table = self.session.relation(self.table)
        rows = self.session.settled(lambda: f"SELECT {expand(columns)} FROM {table} {expand(where)}")
        rows = self.session.plain(_numbered(rows))
        return rows.dropDuplicates(rows.columns[: len(self.fields)]) if "{" in alias else rows

    def merge(self, hits: DataFrame, action: str) -> int:
        """Equal rows meet the same fate, so a row's values are enough to find it again."""
        same = " AND ".join(f"old.{quoted(field.name)} <=> hit.c{i}" for i, field in enumerate(self.fields.values()))
        head, tail = f"MERGE INTO {self.table} AS old USING", f"AS hit ON {same} WHEN MATCHED THEN {action}"
        return _count(self.session.with_rows(head, hits.distinct(), tail))


def _count(result: DataFrame) -> int:
    return int(result.collect()[0]["num_affected_rows"])
