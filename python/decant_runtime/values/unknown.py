"""Values whose type was not known when the job was converted."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeVar

from .core import strict
from .dates import parse_date
from .numbers import big, divide_digits, float64, int64, round_
from .text import fold_case, to_text

T = TypeVar("T")

_KINDS = {str: "text", int: "integer", float: "float", Decimal: "decimal", datetime: "timestamp", bool: "boolean"}
_NUMBERS: dict[type, Any] = {int: int64, float: float64, Decimal: big}

kind = strict(lambda value: _KINDS.get(type(value), "bytes"))


def key(value: Any, ignore_case: bool) -> Any:
    return ((fold_case(value) if ignore_case else value) or None) if isinstance(value, str) else value


def like(model: Any, value: Any, mask: str | None = None, exact: bool = True) -> Any:
    """A null has no type, so beside one the value stays as it is."""
    wanted = type(model)
    if model is None or value is None or isinstance(value, wanted):
        return value
    if isinstance(value, str):
        if wanted is datetime:
            return parse_date(value, mask or "yyyy/MM/dd HH:mm:ss.SSS", "prefix", False)
        return value.lower() in ("y", "yes", "true", "1") if wanted is bool else _NUMBERS[wanted].parse_masked(value)
    if wanted is str:
        return to_text(value)
    if not exact:
        return value
    return (
        round_(value) if (wanted, type(value)) == (int, float) else wanted(str(value) if wanted is Decimal else value)
    )


def _operation(name: str) -> Callable[..., Any]:
    def apply(left: Any, right: Any) -> Any:
        if isinstance(left, str) and name == "add":
            return left + right
        is_quotient = isinstance(left, Decimal) and name == "divide"
        return divide_digits(left, right) if is_quotient else getattr(_NUMBERS[type(left)], name)(left, right)

    return strict(apply)


add, subtract, multiply, divide, remainder = map(_operation, ("add", "subtract", "multiply", "divide", "remainder"))


def as_type(value: Any, wanted: type[T]) -> T | None:
    """None if it is another kind of value. A number takes the form that is wanted."""
    if isinstance(value, bool) != (wanted is bool):
        return None
    if isinstance(value, wanted):
        return value
    if wanted not in _NUMBERS or not isinstance(value, int | float | Decimal):
        return None
    converters: dict[type, Callable[[Any], Any]] = {
        int: int64.of_float,
        float: float,
        Decimal: lambda own: Decimal(str(own)),
    }
    number: T | None = converters[wanted](value)
    return number
