"""The rows of a query."""

from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from .. import columns as C
from ..files.fields import Field
from ..job import Job
from ..rows import data_columns, free_names, in_order, safely_named, stage
from ..turns import each_row
from ..types import ROW, spark_type
from .conventions import bound_columns, bound_values, parameter_values, widened
from .model import Connection, Refused, Sql
from .operations import refusals
from .outside import Outside


def _types(connection: Connection, fields: Sequence[Field], by_name: bool) -> list[str]:
    return [] if by_name or connection.conventions.untyped else [one.type for one in fields]


def _bound(
    component: str, connection: Connection, found: DataFrame, fields: Sequence[Field], by_name: bool, *last: str
) -> DataFrame:
    """The query's columns as the job knows them. `last` names the columns after the query's own, which are kept."""
    count, untyped = len(found.columns) - len(last), connection.conventions.untyped
    given = found.toDF(*(f"_{index}" for index in range(count)), *last)
    values = [F.col(f"_{index}") for index in range(count)]
    if untyped:
        dialect = connection.database.dialect
        values = [widened(value, one.dataType, dialect) for value, one in zip(values, found.schema, strict=False)]
    if by_name:
        named = safely_named(given.select(*values, *last).toDF(*found.columns[:count], *last))
        return named.withColumnsRenamed(dict(zip(named.columns[count:], last, strict=True))) if last else named

    def bound(index: int, one: Field) -> Column:
        if index >= count:
            return C.literal(one.default, one.type).alias(one.name)
        value = values[index] if untyped and one.type == "string" else values[index].cast(spark_type(one.type))
        value = F.substring(value, 1, 1) if one.one_character else C.trim(value) if one.trim else value
        return (C.required(value, f"{component}.{one.name}") if one.required else value).alias(one.name)

    return given.select(*(bound(*entry) for entry in enumerate(fields)), *last)


def read_sql(
    job: Job[Any],
    component: str,
    connection: Connection,
    sql: Sql,
    fields: Sequence[Field],
    *,
    by_name: bool = False,
    limit: int | None = None,
) -> DataFrame:
    """The rows of a query. Fields bind by position, and those that the query lacks are null.

    With `by_name` the query's own columns are kept, and the fields only say which of them the job uses.
    """
    job.platform.expects(fields)
    found = job.spark.range(0).select()
    with refusals(job, component):
        found = connection.query(sql, _types(connection, fields, by_name))
    found = found.limit(limit) if limit and limit > 0 else found
    return job.platform.with_samples(job, _bound(component, connection, found, fields, by_name), fields)


def read_sql_with(
    job: Job[Any],
    component: str,
    connection: Connection,
    sql: Sql,
    fields: Sequence[Field],
    rows: DataFrame,
    *,
    parameters: Sequence[str] | None = None,
    decimals: Collection[str] = (),
    by_name: bool = False,
    limit: int | None = None,
) -> DataFrame:
    """The rows of a query whose `?`s get the `parameters` of all rows, one row after the other."""
    names = data_columns(rows) if parameters is None else parameters
    given = each_row(job, in_order(rows).select(*names))
    values = [value for row in given for value in parameter_values(row, names, decimals)]
    with refusals(job, component):
        if not values:
            raise Refused("no row came with the values of the query's parameters")
    sql = sql.bound(bound_values(values, connection.conventions))
    return read_sql(job, component, connection, sql, fields, by_name=by_name, limit=limit)


def _results(
    job: Job[Any],
    component: str,
    connection: Connection,
    queries: Mapping[int, Sql],
    fields: Sequence[Field],
    by_name: bool,
) -> DataFrame:
    """The rows of all queries, with the query's number as `_turn`."""
    job.platform.expects(fields)
    found = job.spark.range(0).select("id", "id")
    with refusals(job, component):
        found = connection.queries(queries, _types(connection, fields, by_name)) if queries else found
    return _bound(component, connection, found, fields, by_name and len(found.columns) > 2, "_turn", ROW)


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
    return _results(job, component, connection, queries, fields, False).join(keys, "_turn").drop("_turn", "_any")


def join_sql(
    job: Job[Any],
    component: str,
    connection: Connection,
    sql: Sql,
    fields: Sequence[Field],
    rows: DataFrame,
    *,
    parameters: Sequence[str] | None = None,
    decimals: Collection[str] = (),
    outer: bool = False,
    repeat: bool = False,
    acts: bool = False,
    by_name: bool = False,
    limit: int | None = None,
    carry: bool = True,
) -> DataFrame:
    """Follows each row with those that the query gives when the row's `parameters` are bound to its `?`s.

    The query runs once for each distinct set of values, unless it is to `repeat` or `acts` on the database.
    If `outer`, a row for which it gives
    nothing goes on with nulls. Without `carry`, the rows' own columns are left out.
    """
    names = data_columns(rows) if parameters is None else parameters
    turn = F.col(ROW) if repeat or acts else F.min(ROW).over(Window.partitionBy(F.lit(0), *names))
    rows = stage(job, rows).withColumn("_turn", turn)
    keys = rows.filter(F.col("_turn") == F.col(ROW))
    if acts and isinstance(connection, Outside):
        connection.allow_changes()
    found = None
    if not (repeat or acts or decimals):
        with refusals(job, component):
            found = connection.joined(sql, keys.select("_turn", *bound_columns(keys, names, connection.conventions)))
    if found is None:
        queries = {
            row["_turn"]: sql.bound(bound_values(parameter_values(row, names, decimals), connection.conventions))
            for row in each_row(job, keys.select("_turn", ROW, *dict.fromkeys(names)))
        }
        found = _results(job, component, connection, queries, fields, by_name)
        if job.platform.is_trial:
            found = job.platform.with_samples(job, found, fields).fillna(next(iter(queries), 0), ["_turn"])
    else:
        found = _bound(component, connection, found, fields, by_name, "_turn", ROW)
    found = found.withColumnRenamed(ROW, "_match")
    if limit and limit > 0:
        place = F.row_number().over(Window.partitionBy("_turn").orderBy("_match"))
        found = found.withColumn("_place", place).filter(F.col("_place") <= limit).drop("_place")
    rows = rows if carry else rows.select("_turn", ROW)
    own = data_columns(found)
    found = found.withColumnsRenamed(dict(zip(own, free_names(own, rows.columns), strict=True)))
    joined = rows.join(found, "_turn", "left" if outer else "inner")
    return joined.orderBy(ROW, "_match").drop("_turn", ROW, "_match")


def read_sql_per_row(
    job: Job[Any],
    component: str,
    connection: Connection,
    sql: Sql,
    fields: Sequence[Field],
    rows: DataFrame,
    **options: Any,
) -> DataFrame:
    """As `join_sql`, but gives the query's columns alone."""
    return join_sql(job, component, connection, sql, fields, rows, carry=False, **options)
