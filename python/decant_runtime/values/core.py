"""Nulls, failures and comparisons."""

import functools
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from .. import errors

T = TypeVar("T")


def strict(function: Callable[..., T]) -> Callable[..., T | None]:
    """Makes a function give None when any argument is None."""

    @functools.wraps(function)
    def passing_none(*arguments: Any) -> T | None:
        for argument in arguments:
            if argument is None:
                return None
        return function(*arguments)

    return passing_none


def required(value: T | None, origin: str) -> T:
    """The value. If there is none, the original fails here, and so does this."""
    if value is None:
        error = errors.JobError(origin)
        if not any(lets_pass(error) for lets_pass in errors.lets_pass):
            raise error
    return value  # type: ignore[return-value]


def then(_first: object, value: T) -> T:
    return value


def or_else(value: T | None, fallback: T) -> T:
    return fallback if value is None else value


def or_call(value: T | None, fallback: Callable[[], T]) -> T:
    return fallback() if value is None else value


@strict
def not_(value: bool) -> bool:
    return not value


def and_(left: bool | None, right: Callable[[], bool | None]) -> bool | None:
    """Three-valued."""
    if left is False or (second := right()) is False:
        return False
    return left and second


def or_(left: bool | None, right: Callable[[], bool | None]) -> bool | None:
    return not_(and_(not_(left), lambda: not_(right())))


def same(left: object, right: object) -> bool:
    """As Java's `equals`: None equals None, NaN equals NaN, and 1.0 differs from 1.00."""
    if isinstance(left, Decimal) and isinstance(right, Decimal):
        return left == right and left.same_quantum(right)
    if isinstance(left, float) and isinstance(right, float):
        return repr(left) == repr(right)
    return type(left) is type(right) and left == right


@strict
def order(left: Any, right: Any) -> int:
    """-1, 0 or 1. NaN is the greatest number."""
    if isinstance(left, float):
        left, right = ((math.isnan(side), 0.0 if math.isnan(side) else side) for side in (left, right))
    return int(left > right) - int(left < right)


eq = strict(lambda left, right: bool(left == right))
ne = strict(lambda left, right: bool(left != right))
lt = strict(lambda left, right: bool(left < right))
le = strict(lambda left, right: bool(left <= right))
gt = strict(lambda left, right: bool(left > right))
ge = strict(lambda left, right: bool(left >= right))
size = strict(len)


def item(items: Sequence[T] | None, index: int | None) -> T | None:
    return items[index] if items is not None and index is not None and 0 <= index < len(items) else None
