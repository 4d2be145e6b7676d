"""Values on their way to and from a database, as the original's driver and tool convert them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ..rows import titles
from .model import Conventions, TableColumn, Target

# These compare text without its case and its trailing blanks.
FOLDING = ("mysql", "sqlserver")


def compared(value: Column, kind: T.DataType, dialect: str) -> Column:
    """Equal for the values that the database takes for equal."""
    return F.lower(F.rtrim(value)) if dialect in FOLDING and isinstance(kind, T.StringType) else value


def assigned(value: Column, source_type: str, kind: T.DataType) -> Column:
    """The value as a column of this type takes it, or null if it does not fit."""
    is_rounded = isinstance(kind, T.IntegralType) and source_type.startswith(("float", "double", "decimal"))
    return (F.round(value) if is_rounded else value).try_cast(kind)


def widened(value: Column, kind: T.DataType, dialect: str) -> Column:
    """As a tool that declares no types reads it."""
    if isinstance(kind, T.DecimalType):
        if kind.scale == 0 and (kind.precision <= 18 or (dialect == "oracle" and kind.precision == 38)):
            return value.cast("long")
        return value.cast("double") if kind.precision <= 15 else value
    if isinstance(kind, T.IntegralType):
        return value.cast("long")
    if isinstance(kind, T.FloatType):
        return value.cast("string").cast("double")
    if isinstance(kind, T.DateType | T.TimestampNTZType):
        return value.cast("timestamp")
    return (
        value
        if isinstance(kind, T.DoubleType | T.BooleanType | T.TimestampType | T.BinaryType)
        else value.cast("string")
    )


def parameter_values(row: Mapping[str, Any], names: Sequence[str], decimals: Collection[str]) -> list[Any]:
    """`decimals` are the columns that hold a decimal as its digits."""
    return [Decimal(row[name]) if name in decimals and row[name] else row[name] for name in names]


def bound_values(values: Sequence[Any], conventions: Conventions) -> list[Any]:
    def bound(value: Any) -> Any:
        if isinstance(value, bool) and conventions.yes_no:
            return "Y" if value else "N"
        return None if value == "" and conventions.empty_is_null else value

    return list(map(bound, values))


def bound_column(value: Column, kind: str, conventions: Conventions, column: TableColumn) -> Column | None:
    """None if the database gets the value as it is."""
    if kind == "timestamp" and column.type == "date":
        return value.cast("date")
    if kind == "string" and conventions.empty_is_null:
        return F.nullif(value, F.lit(""))
    if kind == "boolean" and conventions.yes_no:
        return F.when(value, "Y").when(~value, "N")
    return F.bround(value, column.places) if kind == "double" and column.places is not None else None


def bound_columns(rows: DataFrame, names: Sequence[str], conventions: Conventions) -> list[Column]:
    kinds = {name.lower(): kind for name, kind in rows.dtypes}
    bound = (bound_column(F.col(name), kinds[name.lower()], conventions, TableColumn(name)) for name in names)
    return [F.col(name) if value is None else value for name, value in zip(names, bound, strict=True)]


def bound_rows(rows: DataFrame, target: Target, conventions: Conventions) -> tuple[DataFrame, Target]:
    """Adds the values that the table gets where they differ from the rows' own, and fills the target from those."""
    if conventions == Conventions():
        return rows, target
    columns = list(target.columns)
    if target.all_columns:
        listed = {column.filled_by.lower(): column for column in columns}
        columns = [listed.get(name.lower(), TableColumn(title, source=name)) for name, title in titles(rows).items()]
    types, added = {name.lower(): kind for name, kind in rows.dtypes}, {}
    for index, column in enumerate(columns):
        kind = types.get(column.filled_by.lower(), column.type)
        if conventions.untyped and column.type == "string":
            column = replace(
                column, type="string" if kind == "void" or (kind == "boolean" and conventions.yes_no) else kind
            )
        if column.filled_by.lower() in types:
            value = bound_column(F.col(column.filled_by), kind, conventions, column)
            if value is not None:
                added[f"_bound{index}"], column = value, replace(column, source=f"_bound{index}")
        columns[index] = column
    return rows.withColumns(added) if added else rows, replace(target, columns=columns, all_columns=False)
