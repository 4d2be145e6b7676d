"""Aggregates and windows that depend on the order of the rows. They need the column `ROW`."""

from collections.abc import Callable

from pyspark.sql import Column, Window, WindowSpec
from pyspark.sql import functions as F

from .types import ROW


def _position(value: Column, skip_nulls: bool) -> Column:
    return F.when(value.isNotNull(), F.col(ROW)) if skip_nulls else F.col(ROW)


def first(value: Column, *, skip_nulls: bool = False) -> Column:
    return F.min_by(value, _position(value, skip_nulls))


def last(value: Column, *, skip_nulls: bool = False) -> Column:
    return F.max_by(value, _position(value, skip_nulls))


def joined(value: Column, separator: str | None, *, distinct: bool = False) -> Column:
    """The texts in row order, without nulls."""
    texts = F.sort_array(F.collect_list(F.struct(ROW, value.alias("text"))))["text"]
    return F.array_join(F.array_distinct(texts) if distinct else texts, separator or "")


def null_after_value(value: Column) -> Column:
    last_null = F.max(F.when(value.isNull(), F.col(ROW)))
    return F.coalesce(last_null > F.min(_position(value, skip_nulls=True)), F.lit(False))


def percentile(value: Column, percent: float) -> Column:
    """Interpolated at the position `percent * (count + 1) / 100`, counted from 1."""
    values, count = F.sort_array(F.collect_list(value)), F.count(value)
    place = F.least(F.greatest(percent * (count + 1) / 100, F.lit(1.0)), count) - 1
    low, high = (F.get(values, at.cast("int")) for at in (F.floor(place), F.ceil(place)))
    return low + (place - F.floor(place)) * (high - low)


# A column for `within_groups`, given the window of a group in the order of its rows.
Windowed = Callable[[WindowSpec], Column]


def rank() -> Windowed:
    return F.row_number().over


def size() -> Windowed:
    return lambda group: F.count("*").over(group.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing))


def identity() -> Windowed:
    return F.first(ROW).over


def shifted(value: Column, rows: int) -> Windowed:
    return F.lead(value, rows).over


def count_so_far(value: Column) -> Windowed:
    return F.count(value).over


def sum_so_far(value: Column) -> Windowed:
    return F.sum(value).over


def last_so_far(value: Column) -> Windowed:
    return F.last(value, ignorenulls=True).over


def _earlier() -> WindowSpec:
    return Window.partitionBy(F.lit(0)).orderBy(ROW).rowsBetween(Window.unboundedPreceding, -1)


def previous(value: Column, initial: Column, where: Column | None = None) -> Column:
    """The value in the last earlier row, or the last in which `where` holds. All rows pass through one partition."""
    boxed = F.struct(value.alias("value"))
    found = F.last(boxed if where is None else F.when(where, boxed), ignorenulls=True).over(_earlier())
    return F.coalesce(found, F.struct(initial.alias("value")))["value"]


def sum_before(value: Column) -> Column:
    """The sum of an integer over all earlier rows. All rows pass through one partition."""
    return F.coalesce(F.sum(value).over(_earlier()), F.lit(0))
