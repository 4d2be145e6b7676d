"""Java's integers and floats."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F

from .core import Operand, bind, column, shared
from .decimals import masked_digits, plain_text

_WHOLE = "decimal(38,0)"
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Integers:
    """Integers of one width, which wrap round where Spark's would fail."""

    def __init__(self, bits: int, type_name: str) -> None:
        self._bits, self._type = bits, type_name

    def wrap(self, value: Operand) -> Column:
        """From an integer of any width."""
        unused = 64 - self._bits
        return F.shiftright(F.shiftleft(column(value).cast("long"), unused), unused).cast(self._type)

    def _wrap_whole(self, value: Column) -> Column:
        low = F.pmod(value, F.lit(Decimal(2**64))).cast("decimal(20,0)")
        return self.wrap(F.pmod(low + Decimal(2**63), F.lit(Decimal(2**64))) - Decimal(2**63))

    @shared
    def _apply(self, left: Operand, right: Operand, attempt: Callable[[Column, Column], Column]) -> Column:
        left, right = column(left).cast("long"), column(right).cast("long")
        if self._bits < 64:
            return self.wrap(attempt(left, right))
        exact = attempt(left.cast("decimal(19,0)"), right.cast("decimal(19,0)"))
        return F.coalesce(attempt(left, right), self._wrap_whole(exact))

    def add(self, left: Operand, right: Operand) -> Column:
        return self._apply(left, right, F.try_add)

    def subtract(self, left: Operand, right: Operand) -> Column:
        return self._apply(left, right, F.try_subtract)

    def multiply(self, left: Operand, right: Operand) -> Column:
        return self._apply(left, right, F.try_multiply)

    @shared
    def divide(self, left: Operand, right: Operand) -> Column:
        """Towards zero. Null for a zero divisor."""
        if isinstance(right, int) and right > 0:
            return F.call_function("div", column(left), F.lit(right)).cast(self._type)
        left, right = column(left), column(right)
        quotient = F.call_function("div", left, right).cast(self._type)
        return F.when(right == -1, self.subtract(0, left)).when(right != 0, quotient)

    def remainder(self, left: Operand, right: Operand) -> Column:
        return F.try_mod(column(left), column(right)).cast(self._type)

    @shared
    def parse(self, text: Operand) -> Column:
        """Null unless the text is such an integer, without blanks around it."""
        text = column(text)
        return F.when((F.ascii(text) > 32) & (F.ascii(F.substring(text, -1, 1)) > 32), text.try_cast(self._type))

    def parse_masked(self, text: Operand, *options: Any) -> Column:
        digits = masked_digits(column(text), *options)
        return F.coalesce(digits.try_cast("long"), bind(digits.cast("double"), self.of_float))

    @shared
    def of_float(self, value: Operand) -> Column:
        """Saturates at the limits of `long` or of `int`; a narrower type then wraps."""
        value, bits = column(value), max(self._bits, 32)
        limit = F.when(F.isnan(value), 0).when(value > 0, 2 ** (bits - 1) - 1).when(value < 0, -(2 ** (bits - 1)))
        saturated = F.coalesce(value.try_cast("long" if bits == 64 else "int"), limit)
        return saturated if bits == self._bits else self.wrap(saturated)

    def of_decimal(self, value: Operand) -> Column:
        return self._wrap_whole(F.substring_index(plain_text(value), ".", 1).cast(_WHOLE))


def _nan_unless_null(*operands: Column) -> Column:
    return F.when(sum(operands[1:], operands[0]).isNotNull(), math.nan)


class Floats:
    """IEEE 754 numbers of one width, where Spark departs from that standard."""

    def __init__(self, type_name: str) -> None:
        self._type = type_name

    def of(self, value: Operand) -> Column:
        return column(value).cast(self._type)

    @shared
    def divide(self, left: Operand, right: Operand) -> Column:
        """A zero divisor gives an infinity or NaN."""
        left, right = column(left), column(right)
        return self.of(F.coalesce(F.try_divide(left, right), left * F.pow(right, -1)))

    @shared
    def remainder(self, left: Operand, right: Operand) -> Column:
        left, right = column(left), column(right)
        return self.of(F.coalesce(F.try_mod(left, right), _nan_unless_null(left, right)))

    @shared
    def parse(self, text: Operand) -> Column:
        """Null unless the text is a number. Spark alone would take `inf` and `nan` too."""
        text = column(text)
        value = text.try_cast(self._type)
        return F.when((F.abs(value) < math.inf) | text.rlike("[0-9]|NaN|Infinity"), value)

    def parse_masked(self, text: Operand, *options: Any) -> Column:
        return masked_digits(column(text), *options).cast(self._type)


@shared
def ieee(left: Operand, symbol: str, right: Operand) -> Column:
    """Compares floats so that NaN is neither less, equal nor greater. In Spark it equals itself and is greatest."""
    left, right = column(left), column(right)
    unordered = F.when((left + right).isNotNull(), F.isnan(left) | F.isnan(right))
    return F.when(unordered, symbol == "!=").otherwise(_COMPARISONS[symbol](left, right))


int8, int16, int32, int64 = Integers(8, "byte"), Integers(16, "short"), Integers(32, "int"), Integers(64, "long")
float32, float64 = Floats("float"), Floats("double")


@shared
def floor(value: Operand) -> Column:
    nearest = F.rint(column(value))
    return F.when(nearest > column(value), nearest - 1).otherwise(nearest)


def ceil(value: Operand) -> Column:
    return -floor(-column(value))


@shared
def round_(value: Operand) -> Column:
    """Halves go upward."""
    below = floor(value)
    return int64.of_float(F.when(column(value) - below >= 0.5, below + 1).otherwise(below))


@shared
def round_to(value: Operand, places: int | None, mode: str) -> Column:
    """Rounds the shortest digits of a float."""
    value, digits = column(value), places or 0
    if mode != "HALF_CEILING":
        return (F.bround if mode == "HALF_EVEN" else F.round)(value, digits)
    half = F.lit(Decimal(5).scaleb(-digits - 1))
    return F.coalesce(F.floor(value.try_cast("decimal(37,18)") + half, F.lit(digits)).cast("double"), value)


@shared
def _logarithm(value: Operand, function: Callable[[Column], Column]) -> Column:
    value = column(value)
    return F.when(value == 0, -math.inf).when(value < 0, math.nan).otherwise(function(value))


def log(value: Operand) -> Column:
    return _logarithm(value, F.ln)


def log10(value: Operand) -> Column:
    return _logarithm(value, F.log10)


def to_hex(value: Operand) -> Column:
    return F.lower(F.hex(column(value).cast("long").bitwiseAND(0xFFFFFFFF)))


@shared
def parse_hex(text: Operand) -> Column:
    text = column(text)
    digits = F.regexp_extract(text, r"\A[+-]?0*([0-9a-fA-F]{1,8})\z", 1)
    return F.when(
        digits != "", F.conv(digits, 16, 10).cast("long") * F.when(text.startswith("-"), -1).otherwise(1)
    ).try_cast("int")


def format_number(value: Operand, mask: str | None) -> Column:
    """By a mask of Java's `DecimalFormat`."""
    return F.call_function("format_number", column(value), F.lit(mask))
