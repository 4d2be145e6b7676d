"""Java's `BigDecimal`, on columns that hold its digits as text.

Arithmetic is exact up to 38 digits, and fails beyond them. Comparing and summing take 20 digits before the point
and 18 after it.
"""

from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F

from .. import number_masks
from ..values.numbers import DECIMAL
from .core import Operand, bind, column, shared

_WHOLE = "decimal(38,0)"
_WIDE = "decimal(38,18)"


@shared
def scale(value: Operand) -> Column:
    value = column(value)
    return F.length(F.regexp_extract(value, r"\.(\d*)", 1)) - _exponent(value)


def _exponent(value: Column) -> Column:
    return F.coalesce(F.regexp_extract(value, "[eE](.*)", 1).try_cast("int"), F.lit(0))


def _unscaled(value: Column) -> Column:
    """The sign and the digits, without the point, the exponent and leading zeros."""
    return F.regexp_replace(F.regexp_replace(value, r"[.+]|[eE].*", ""), r"^(-?)0+(?=\d)", "$1")


def _scientific(digits: Column, places: Column) -> Column:
    exponent = F.length(digits) - 1 - places
    return F.concat(F.regexp_replace(digits, r"^(\d)(?=\d)", "$1."), F.format_string("E%+d", exponent))


def _fraction(digits: Column, places: Column) -> Column:
    padded = F.lpad(digits, F.greatest(F.length(digits), places + 1), "0")
    return F.overlay(padded, F.lit("."), F.length(padded) - places + 1, 0)


def _of_parts(unscaled: Column, places: Column) -> Column:
    def text(parts: Column) -> Column:
        digits, places = F.ltrim(parts["unscaled"], F.lit("-")), parts["places"]
        plain = _fraction(digits, places)
        sign = F.when(parts["unscaled"].startswith("-") & (digits != "0"), "-").otherwise("")
        return F.concat(
            sign, F.when(places > 0, plain).when(places == 0, digits).when(places < 0, _scientific(digits, places))
        )

    return bind(F.struct(unscaled.cast("string").alias("unscaled"), places.alias("places")), text)


@shared
def plain_text(value: Operand) -> Column:
    """Without an exponent."""
    value = column(value)
    return F.when(value.contains("E"), value.cast(_WHOLE).cast("string")).otherwise(value)


def rescale(value: Operand, places: int | None, mode: str = "HALF_UP") -> Column:
    """Only for that mode, and from 0 to 38 places."""
    if mode != "HALF_UP" or places is None or not 0 <= places <= 38:
        raise NotImplementedError(f"rounding {mode} to {places} places is not done on columns")
    return column(value).cast(f"decimal(38,{places})").cast("string")


def total(value: Column) -> Column:
    """The sum of a group, at the largest scale in it."""
    places = F.least(F.greatest(F.max(scale(value)), F.lit(0)), F.lit(18))
    digits = F.sum(value.cast(_WIDE)).cast("string")
    return F.rtrim(F.substring(digits, 1, F.length(digits) - 18 + places), F.lit("."))


@shared
def masked_digits(text: Column, mask: str = "", point: str = ".", grouping: str = ",", lenient: bool = False) -> Column:
    """The number that a mask of Java's `DecimalFormat` reads, as plain text. Null if the text does not fit."""
    positive, negative = number_masks.patterns(mask, point, grouping, lenient)
    digits = F.when(text.rlike(positive), F.regexp_extract(text, positive, 1)).when(
        text.rlike(negative), F.concat(F.lit("-"), F.regexp_extract(text, negative, 1))
    )
    plain = F.translate(digits, point + grouping, ".")
    factor = number_masks.read(mask).factor
    return plain if factor == 1 else F.concat(plain, F.lit(f"E-{len(str(factor)) - 1}"))


class Decimals:
    @shared
    def parse(self, text: Operand) -> Column:
        """Null unless the text is a decimal."""
        text = column(text)
        general = F.when(text.rlike(rf"\A{DECIMAL}\z"), _of_parts(_unscaled(text), scale(text)))
        return F.when(text.rlike(r"\A(?!-[0.]*\z)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?\z"), text).otherwise(general)

    def parse_masked(self, text: Operand, *options: Any) -> Column:
        return self.parse(masked_digits(column(text), *options))

    @shared
    def to_text(self, value: Operand) -> Column:
        """Java writes a number below a millionth with an exponent."""
        value = column(value)
        sign = F.when(value.startswith("-"), "-").otherwise("")
        tiny = F.concat(sign, _scientific(F.ltrim(_unscaled(value), F.lit("-")), scale(value)))
        return F.when(value.rlike(r"^-?0\.0{6}\d"), tiny).otherwise(value)

    @shared
    def _sum(self, left: Operand, right: Operand, sign: int) -> Column:
        places = F.greatest(scale(left), scale(right))

        def aligned(value: Operand) -> Column:
            return F.concat(_unscaled(column(value)), F.repeat(F.lit("0"), places - scale(value))).cast(_WHOLE)

        return _of_parts(aligned(left) + aligned(right) if sign > 0 else aligned(left) - aligned(right), places)

    def add(self, left: Operand, right: Operand) -> Column:
        return self._sum(left, right, 1)

    def subtract(self, left: Operand, right: Operand) -> Column:
        return self._sum(left, right, -1)

    @shared
    def multiply(self, left: Operand, right: Operand) -> Column:
        product = _unscaled(column(left)).cast(_WHOLE) * _unscaled(column(right)).cast(_WHOLE)
        return _of_parts(product, scale(left) + scale(right))

    def value(self, value: Operand) -> Column:
        """As a number that Spark can compare."""
        return column(value).cast(_WIDE)


big = Decimals()


@shared
def without_exponent(text: Column) -> Column:
    """A float's text, such as 1.0E-5, written out in full."""
    digits, places = F.regexp_replace(text, r"[-.]|E.*", ""), scale(text)
    plain = F.when(places > 0, _fraction(digits, places)).otherwise(F.rpad(digits, F.length(digits) - places, "0"))
    return F.concat(F.regexp_extract(text, "^-?", 0), plain)
