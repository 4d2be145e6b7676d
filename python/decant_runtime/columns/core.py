"""Nulls, failures and comparisons."""

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pyspark.sql import Column
from pyspark.sql import functions as F

from ..errors import JobError
from ..types import spark_type, stored

# A column, or a Python value that stands for itself. A text is never the name of a column.
Operand = Column | str | int | float | bool | None
Function = TypeVar("Function", bound=Callable[..., Column])

_LONGEST_REPEATED = 400

# Spark Connect copies an expression by parsing it, and by default Protobuf refuses one of about 50 nested calls.
with contextlib.suppress(ImportError, AttributeError):
    importlib.import_module("google._upb._message").SetAllowOversizeProtos(True)


def column(value: Operand) -> Column:
    return value if isinstance(value, Column) else F.lit(value)


def literal(value: Any, type_name: str) -> Column:
    """A Python value as a column of this type, also when it is None."""
    value = stored(value, type_name)
    return (F.array(*map(F.lit, value)) if isinstance(value, list) else F.lit(value)).cast(spark_type(type_name))


def bind(value: Column, body: Callable[[Column], Column]) -> Column:
    """Evaluates `value` once, however often `body` reads it.

    `body` must name no column: Spark would take it for the alias of that name in the same `select`.
    """
    return F.transform(F.array(value), lambda bound: body(bound))[0]


def shared(function: Function) -> Function:
    """For a function that reads an argument several times.

    A long argument is bound, as nested calls would otherwise grow the plan exponentially. So is a random one, and
    with either all the other columns.
    """

    @functools.wraps(function)
    def sharing(*arguments: Any, **options: Any) -> Column:
        columns = {index: argument for index, argument in enumerate(arguments) if isinstance(argument, Column)}
        if not any(len(text) > _LONGEST_REPEATED or "rand(" in text for text in map(repr, columns.values())):
            return function(*arguments, **options)

        def call(bound: Column) -> Column:
            given = {index: bound if len(columns) == 1 else bound[f"_{index}"] for index in columns}
            return function(*(given.get(index, other) for index, other in enumerate(arguments)), **options)

        first, *others = columns.values()
        return bind(F.struct(*(one.alias(f"_{index}") for index, one in columns.items())) if others else first, call)

    return cast(Function, sharing)


def pinned(value: Column) -> Column:
    """The value, marked so that Spark neither moves, merges nor skips the step that computes it."""
    return F.when(F.spark_partition_id() >= 0, value)


def required(value: Operand, origin: str) -> Column:
    """The value. Where there is none, the original fails, and so does this."""
    return F.coalesce(column(value), pinned(F.raise_error(str(JobError(origin)))))


def then(first: Operand, value: Operand) -> Column:
    """Evaluates `first`, in case it fails, and gives `value`."""
    return F.when(F.abs(F.hash(column(first)).cast("long")) >= 0, column(value))


def order(left: Operand, right: Operand) -> Column:
    """-1, 0 or 1. NaN is the greatest number."""
    return _order(column(left), column(right))


@shared
def _order(left: Column, right: Column) -> Column:
    return F.when(left < right, -1).when(left > right, 1).when(left == right, 0)


def item(items: Column, index: Operand) -> Column:
    return F.get(items, column(index))
