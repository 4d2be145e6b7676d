"""Java's numbers."""

import decimal
import math
import operator
import random as randomness
import re
import struct
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .. import number_masks
from .core import strict

DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
CONTROL = "".join(map(chr, range(33)))
_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


@strict
def _masked(text: str, mask: str = "", point: str = ".", grouping: str = ",", lenient: bool = False) -> Decimal | None:
    """The number that a mask of Java's `DecimalFormat` reads."""
    for sign, pattern in zip(("", "-"), number_masks.patterns(mask, point, grouping, lenient), strict=True):
        if found := re.match(pattern, text):
            digits = found[1].translate({ord(grouping): None, ord(point): "."})
            return Decimal(sign + digits).scaleb(1 - len(str(number_masks.read(mask).factor)), _EXACT)
    return None


def _truncated(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


class Integers:
    """Integers of one width, which wrap round."""

    def __init__(self, bits: int) -> None:
        self._half = 1 << (bits - 1)
        self.wrap = strict(lambda value: (int(value) + self._half) % (2 * self._half) - self._half)
        self.add = strict(lambda left, right: self.wrap(left + right))
        self.subtract = strict(lambda left, right: self.wrap(left - right))
        self.multiply = strict(lambda left, right: self.wrap(left * right))
        self.divide = strict(lambda left, right: self.wrap(_truncated(left, right)) if right else None)
        self.remainder = strict(lambda left, right: left - right * _truncated(left, right) if right else None)

    def parse_masked(self, *arguments: Any) -> int | None:
        found = _masked(*arguments)
        return None if found is None else max(-self._half, min(self._half - 1, int(found)))

    def parse(self, text: str | None) -> int | None:
        if text is None or not re.fullmatch(r"[+-]?[0-9]+", text):
            return None
        return int(text) if -self._half <= int(text) < self._half else None

    def of_float(self, value: float | None) -> int | None:
        """Saturates at the limits of `long` or of `int`; a narrower type then wraps."""
        if value is None:
            return None
        limit = max(self._half, 1 << 31)
        return 0 if math.isnan(value) else self.wrap(max(-limit, min(limit - 1, value)))


class Float32(float):
    """A float that prints with the digits of 32 bits, also where its type is not known."""


def _divided(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _or_nan(function: Callable[..., float]) -> Callable[..., float | None]:
    def ieee(*arguments: float) -> float:
        try:
            return function(*arguments)
        except ValueError:
            return math.nan
        except OverflowError:
            return math.inf

    return strict(ieee)


class Floats:
    """IEEE 754 numbers of one width."""

    def __init__(self, bits: int) -> None:
        self._bits = bits
        self.of = strict(self._rounded)
        self.add = self._operation(operator.add)
        self.subtract = self._operation(operator.sub)
        self.multiply = self._operation(operator.mul)
        self.divide = self._operation(_divided)
        self.remainder = self._operation(_or_nan(math.fmod))

    def _operation(self, function: Callable[..., float | None]) -> Callable[..., float | None]:
        return strict(lambda left, right: self.of(function(left, right)))

    def _rounded(self, value: float) -> float:
        if self._bits == 64:
            return float(value)
        try:
            return Float32(struct.unpack("f", struct.pack("f", float(value)))[0])
        except OverflowError:
            return Float32(math.copysign(math.inf, value))

    def parse_masked(self, *arguments: Any) -> float | None:
        return self.of(_masked(*arguments))

    def parse(self, text: str | None) -> float | None:
        found = re.fullmatch(rf"([+-]?(?:NaN|Infinity))|({DECIMAL})[fFdD]?", (text or "").strip(CONTROL))
        return self.of(float(found[1] or found[2])) if found else None

    def to_text(self, value: float | None) -> str | None:
        if value is None:
            return None
        if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        shortest = self._digits(abs(value)).normalize(_EXACT)
        sign = "-" if math.copysign(1, value) < 0 else ""
        if value == 0 or 1e-3 <= abs(value) < 1e7:
            plain = format(shortest, "f")
            return sign + (plain if "." in plain else f"{plain}.0")
        digits = "".join(map(str, shortest.as_tuple().digits))
        return f"{sign}{digits[0]}.{digits[1:] or 0}E{shortest.adjusted()}"

    def _digits(self, value: float) -> Decimal:
        exponent = math.frexp(value)[1] - 1
        if value.is_integer() and 0 <= exponent <= 62:
            # Java before 19 prints all digits of a whole number but those that the spacing of floats makes moot.
            spare = exponent - (24 if self._bits == 32 else 53) - 1
            unit = 10 ** (len(str(1 << spare)) - 1 if spare > 1 else 0)
            return Decimal((int(value) + unit // 2) // unit * unit)
        if self._bits == 64:
            return Decimal(repr(value))
        return Decimal(next(text for digits in range(1, 10) if self.of(float(text := f"{value:.{digits}g}")) == value))


def scale_of(value: Decimal) -> int:
    return -int(value.as_tuple().exponent)


def _at_scale(value: Fraction, scale: int, mode: str) -> Decimal | None:
    """None if the mode is UNNECESSARY and digits would be lost."""
    whole, rest = divmod(abs(value) * Fraction(10) ** scale, 1)
    if rest and mode == "UNNECESSARY":
        return None
    # One further digit is enough to tell a half from what lies either side of it.
    digit = 0 if not rest else 5 if rest * 2 == 1 else 1 if rest * 2 < 1 else 9
    marked = Decimal(f"{'-' if value < 0 else ''}{whole}.{digit}")
    rounded = marked.to_integral_value("ROUND_DOWN" if mode == "UNNECESSARY" else f"ROUND_{mode}")
    return Decimal(int(rounded)).scaleb(-scale, _EXACT)


class Decimals:
    """Java's `BigDecimal`."""

    def __init__(self) -> None:
        self.add = strict(_EXACT.add)
        self.subtract = strict(_EXACT.subtract)
        self.multiply = strict(_EXACT.multiply)
        self.divide = strict(self._quotient)
        self.of = strict(lambda value: Decimal(value) if math.isfinite(value) else None)
        self.parse = strict(lambda text: Decimal(text) if re.fullmatch(DECIMAL, text) else None)
        self.parse_masked = _masked
        self.to_text = strict(lambda value: str(value or value.copy_abs()))

    @staticmethod
    def _quotient(left: Decimal, right: Decimal) -> Decimal | None:
        if not right:
            return None
        digits = len(left.as_tuple().digits) + 4 * len(right.as_tuple().digits)
        try:
            return decimal.Context(prec=digits, traps=[decimal.Inexact]).divide(left, right)
        except decimal.Inexact:
            return None


int8, int16, int32, int64 = Integers(8), Integers(16), Integers(32), Integers(64)
float32, float64 = Floats(32), Floats(64)
big = Decimals()

bit_and, bit_or, bit_xor = strict(operator.and_), strict(operator.or_), strict(operator.xor)
scale = strict(scale_of)
plain_text = strict(lambda value: format(value or value.copy_abs(), "f"))
strip_zeros = strict(lambda value: value.normalize(_EXACT))
rescale = strict(lambda value, places, mode: _at_scale(Fraction(value), places, mode))
to_hex = strict(lambda value: f"{value & 0xFFFFFFFF:x}")
abs_ = strict(math.fabs)
floor = strict(lambda value: math.copysign(math.floor(value), value) if math.isfinite(value) else value)
ceil = strict(lambda value: math.copysign(math.ceil(value), value) if math.isfinite(value) else value)
sqrt, exp, sin, cos, tan = map(_or_nan, (math.sqrt, math.exp, math.sin, math.cos, math.tan))
log = _or_nan(lambda value: math.log(value) if value else -math.inf)
log10 = _or_nan(lambda value: math.log10(value) if value else -math.inf)
power = _or_nan(lambda base, exponent: math.inf if base == 0 and exponent < 0 else math.pow(base, exponent))


def random() -> float:
    return randomness.random()


@strict
def divide_rounded(left: Decimal, right: Decimal, places: int, mode: str) -> Decimal | None:
    return _at_scale(Fraction(left) / Fraction(right), places, mode) if right else None


@strict
def to_fixed(value: Decimal, places: int) -> Decimal | None:
    """As a column of a fixed decimal type holds it."""
    return _at_scale(Fraction(value), places, "HALF_UP")


@strict
def round_(value: float) -> int | None:
    if not math.isfinite(value):
        return int64.of_float(value)
    return int64.of_float(math.floor(value) + (value - math.floor(value) >= 0.5))


@strict
def parse_hex(text: str) -> int | None:
    return int32.parse(str(int(text, 16))) if re.fullmatch(r"[+-]?[0-9a-fA-F]+", text) else None


def _digits(value: float | Decimal, mask: str) -> str:
    whole_mask, point, fraction_mask = mask.partition(".")
    if point and "0" not in mask:
        whole_mask, fraction_mask = (
            (f"{whole_mask[:-1]}0", fraction_mask) if whole_mask else ("", f"0{fraction_mask[1:]}")
        )
    # Java starts from the shortest digits, but lets the exact binary value break a tie.
    shortest = Decimal(str(value))
    exact = shortest if scale_of(shortest) <= len(fraction_mask) else Decimal(value)
    whole, _, fraction = f"{exact:.{len(fraction_mask)}f}".partition(".")
    whole = whole.lstrip("0").rjust(whole_mask.count("0"), "0")
    fraction = fraction.rstrip("0").ljust(fraction_mask.count("0"), "0")
    if "," in whole_mask:
        whole = re.sub(rf"(?<=\d)(?=(?:\d{{{len(whole_mask.rpartition(',')[2])}}})+$)", ",", whole)
    return (whole or ("" if fraction else "0")) + ("." if fraction or mask.endswith(".") else "") + fraction


@strict
def format_number(value: Any, mask: str) -> str:
    """By a mask of Java's `DecimalFormat`."""
    if math.isnan(value):
        return "NaN"
    found = number_masks.read(mask)
    if found.exponent:
        raise NotImplementedError("a number mask with an exponent is not converted")
    before, after = found.negative if math.copysign(1, value) < 0 else found.positive
    return before + ("\u221e" if math.isinf(value) else _digits(abs(value) * found.factor, found.digits)) + after


@strict
def round_to(value: float, places: int, mode: str) -> float:
    if mode == "HALF_CEILING":
        mode = "HALF_UP" if value > 0 else "HALF_DOWN"
    return float(_at_scale(Fraction(repr(value)), places, mode) or 0) if math.isfinite(value) else value


divide_digits = strict(lambda left, right: decimal.Context(prec=34).divide(left, right) if right else None)


@strict
def limit_scale(value: Decimal, places: int) -> Decimal | None:
    """As it is if it has no more places, else rounded to them and without zeros at the end."""
    rounded = _at_scale(Fraction(value), places, "HALF_UP")
    return value if rounded is None or rounded == value else Decimal(format(rounded.normalize(_EXACT), "f"))
