"""Masks of Java's `DecimalFormat`, read once for both Spark columns and Python values."""

import re
from dataclasses import dataclass

from .memo import remembered

# What Java takes when no mask is given.
DEFAULT = "#,##0.###"

_PART = re.compile(r"((?:'[^']*'|[^#0,.;'])*)([#0,.]*)(?:E(0+))?((?:'[^']*'|[^#0,.;'])*)([#0,.]*)")


@dataclass(frozen=True)
class Mask:
    digits: str
    # The least digits of an exponent, or 0 if there is none.
    exponent: int
    # What stands before and after a positive number, and a negative one.
    positive: tuple[str, str]
    negative: tuple[str, str]
    factor: int


@remembered
def read(mask: str) -> Mask:
    def affixes(part: re.Match[str]) -> tuple[str, str]:
        before, after = (re.sub(r"'([^']*)'", lambda quoted: quoted[1] or "'", part[group]) for group in (1, 4))
        return before, after

    mask = mask or DEFAULT
    first = _PART.match(mask)
    assert first
    second = _PART.match(mask, first.end() + 1) if mask[first.end() : -1].startswith(";") else None
    positive = affixes(first)
    negative = affixes(second) if second and affixes(second) != positive else ("-" + positive[0], positive[1])
    signs = re.sub(r"'[^']*'", "", first[1] + first[4])
    factor = 100 if "%" in signs else 1000 if "\u2030" in signs else 1
    return Mask(first[2] + first[5], len(first[3] or ""), positive, negative, factor)


@remembered
def patterns(mask: str, point: str, grouping: str, lenient: bool) -> tuple[str, str]:
    """For a positive number and a negative one: a regular expression for Python and Java that captures its digits."""
    found, point = read(mask), re.escape(point)
    groups = "," in found.digits and re.escape(grouping) != point
    whole = rf"(?:{re.escape(grouping)}*[0-9])*+" if groups else "[0-9]*+"
    number = (
        rf"((?=(?:{point}|{re.escape(grouping)})?[0-9]){whole}(?:{point}[0-9]*+)?+(?:E-?[0-9]+)?+)(?<=[0-9]|{point})"
    )
    end = "" if lenient else r"(?![\s\S])"
    positive, negative = (
        rf"\A{re.escape(before)}{number}{re.escape(after)}{end}" for before, after in (found.positive, found.negative)
    )
    return positive, negative
