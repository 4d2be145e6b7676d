"""Masks of Java's `SimpleDateFormat`, read once for both Spark columns and Python values."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from .memo import remembered

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]

_ZONES_BY_HOURS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT COT PET",
    -4: "EDT AST",
    -3: "BRT ART ADT",
    0: "UTC GMT WET Z",
    1: "CET BST WEST WAT MET",
    2: "CEST EET SAST CAT MEST",
    3: "EEST MSK EAT",
    5.5: "IST",
    7: "ICT WIB",
    8: "HKT SGT AWST PHT MYT",
    9: "JST KST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
ZONES = {name.lower(): int(hours * 60) for hours, names in _ZONES_BY_HOURS.items() for name in names.split()}
OFFSET = r"([+-])(\d\d?):?(\d\d)?\Z"


def _numbered(names: list[str], first: int) -> dict[str, int]:
    return {spelt.lower(): first + index for index, name in enumerate(names) for spelt in (name, name[:3])}


_WORDS = {"M": _numbered(MONTHS, 1), "E": _numbered(DAYS, 0), "a": {"am": 0, "pm": 1}, "G": {"ad": 1}}


@dataclass(frozen=True)
class Token:
    """A run of one mask letter, or literal text if `letter` is empty."""

    letter: str
    text: str

    @property
    def count(self) -> int:
        return len(self.text)

    @property
    def is_word(self) -> bool:
        return self.letter in _WORDS and (self.letter != "M" or self.count > 2)

    @property
    def is_number(self) -> bool:
        return self.letter not in "zZX" and not self.is_word


@remembered
def tokens(mask: str) -> tuple[Token, ...]:
    found = []
    for match in re.finditer(r"([a-zA-Z])\1*|'((?:[^']|'')*)'|[^a-zA-Z']+", mask):
        if match[1]:
            found.append(Token(match[1].replace("L", "M"), match[0]))
        else:
            found.append(Token("", match[0] if match[2] is None else match[2].replace("''", "'") or "'"))
    return tuple(found)


@remembered
def pattern(mask: str, syntax: str) -> str:
    """A regular expression, valid in Python and in Java but for its `\\Z`, with a group for each field of the mask."""
    parts = [r"(?s)\A"]
    every = tokens(mask)
    for token, following in zip(every, [*every[1:], None], strict=True):
        if syntax == "offsets":
            digits = rf"([+-]\d{{{token.count - 1}}}|\d{{{token.count}}})"
            parts.append(digits if token.letter else "." * token.count)
        elif not token.letter:
            parts.append(re.escape(token.text))
        elif token.is_word:
            parts.append(rf"[ \t]*+((?i:{'|'.join(sorted(_WORDS[token.letter], key=len, reverse=True))}))")
        elif not token.is_number:
            names = "Z" if token.letter == "X" else "|".join(sorted(ZONES, key=len, reverse=True))
            parts.append(rf"[ \t]*+((?:GMT)?[+-]\d\d?:?(?:\d\d)?|(?i:{names}))")
        elif following and following.is_number:
            # A number that touches the next takes only as many digits as the mask shows.
            parts.append(rf"[ \t]*+(\d{{1,{token.count}}}+)")
        else:
            parts.append(r"[ \t]*+(-?\d++)")
    return "".join(parts) + (r"\Z" if syntax == "whole" else "")


class Groups(Protocol):
    """The groups of a match, as Python values or as Spark columns."""

    def number(self, group: int) -> Any: ...
    def length(self, group: int) -> Any: ...
    def word(self, group: int, numbers: dict[str, int]) -> Any: ...
    def zone_minutes(self, group: int) -> Any: ...
    def where(self, condition: Any, then: Any, otherwise: Any) -> Any: ...
    def first_weekday(self, year: Any) -> Any:
        """Of 1 January, with Sunday as 0."""


@dataclass
class Moment:
    """Calendar fields that may overflow into each other, as in Java's lenient mode."""

    year: Any
    month: Any
    day: Any
    millis: Any
    zone_minutes: Any
    # What a strict parser demands, besides a day that the month has.
    in_range: list[Any]
    by_month: bool


def moment(mask: str, groups: Groups) -> Moment:
    fields: dict[str, Any] = {}
    for group, token in enumerate((token for token in tokens(mask) if token.letter), 1):
        if token.is_word:
            value = groups.word(group, _WORDS[token.letter])
        elif not token.is_number:
            value = groups.zone_minutes(group)
        else:
            value = groups.number(group)
        if token.letter in "yY" and token.count <= 2:
            # Two digits lie within the 80 years before today and the 20 after.
            earliest = date.today().year - 80
            value = groups.where(groups.length(group) == 2, (value + 100 - earliest % 100) % 100 + earliest, value)
        letter = "z" if token.letter in "ZX" else token.letter
        fields.pop(letter, None)
        fields[letter] = value
    if unread := set(fields) & set("WFu"):
        raise NotImplementedError(f"parsing the date mask letter {min(unread)} is not converted")

    ranges = {"H": (0, 23), "k": (1, 24), "h": (1, 12), "K": (0, 11), "m": (0, 59), "s": (0, 59), "S": (0, 999)}
    ranges |= {"y": (1, 10**8), "M": (1, 12)}
    in_range = [(fields[key] >= low) & (fields[key] <= high) for key, (low, high) in ranges.items() if key in fields]
    for letter, full in (("k", 24), ("h", 12)):
        if letter in fields:
            fields[letter] = groups.where(fields[letter] == full, 0, fields[letter])
    hour = fields.get("H", fields.get("k"))
    if hour is None:
        hour = fields.get("h", fields.get("K", 0)) + fields.get("a", 0) * 12
    millis = ((hour * 60 + fields.get("m", 0)) * 60 + fields.get("s", 0)) * 1000 + fields.get("S", 0)

    year, month, day = fields.get("y", 1970), fields.get("M", 1), fields.get("d", 1)
    last_day_field = next((letter for letter in reversed(fields) if letter in "dDw"), "d")
    by_week = "Y" in fields or last_day_field == "w"
    if by_week:
        year = fields.get("Y", year)
        month, day = 1, 1 - groups.first_weekday(year) + (fields.get("w", 1) - 1) * 7 + fields.get("E", 0)
    elif last_day_field == "D":
        month, day = 1, fields["D"]
    return Moment(year, month, day, millis, fields.get("z"), in_range, by_month=not by_week and last_day_field == "d")
