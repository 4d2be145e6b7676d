"""Java's dates: instants in milliseconds, shown in the project's time zone."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from .. import date_masks, settings
from ..date_masks import Token
from .core import strict

PLAIN_DATE = "EEE MMM dd HH:mm:ss zzz yyyy"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def _zone(name: str = "") -> tzinfo:
    name = name or settings.TIME_ZONE
    return UTC if name == "UTC" else ZoneInfo(name)


def now() -> datetime:
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


epoch_millis = strict(lambda instant: (instant - _EPOCH) // timedelta(milliseconds=1))
from_epoch_millis = strict(lambda millis: _EPOCH + timedelta(milliseconds=millis))
clock_millis = strict(lambda instant: (instant.astimezone(_zone()).replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND * 1.0)
from_clock_millis = strict(lambda millis: (_EPOCH + int(millis) * _MILLISECOND).replace(tzinfo=_zone()).astimezone(UTC))
add_days = strict(lambda instant, days: (instant.astimezone(_zone()) + timedelta(days)).astimezone(UTC))


@strict
def add_months(instant: datetime, months: int) -> datetime:
    local = instant.astimezone(_zone())
    year, month = divmod(local.year * 12 + local.month - 1 + months, 12)
    return local.replace(year, month + 1, min(local.day, calendar.monthrange(year, month + 1)[1])).astimezone(UTC)


def _part(local: datetime, part: str) -> int:
    weekday = local.isoweekday() % 7 + 1
    match part:
        case "weekday":
            return weekday
        case "day_of_year":
            return local.timetuple().tm_yday
        case "week" | "week_year":
            saturday = local + timedelta(7 - weekday)
            return saturday.year if part == "week_year" else (saturday.timetuple().tm_yday + 6) // 7
        case "week_of_month":
            return (local.day + 13 - weekday) // 7
    return int(getattr(local, part))


date_part = strict(lambda instant, part: _part(instant.astimezone(_zone()), part))

_PARTS = {"y": "year", "Y": "week_year", "M": "month", "d": "day", "D": "day_of_year", "w": "week"}
_PARTS |= {"W": "week_of_month", "H": "hour", "m": "minute", "s": "second"}


def _formatted(local: datetime, token: Token) -> str:
    def word(name: str) -> str:
        return name if token.count > 3 else name[:3]

    match token.letter:
        case "":
            return token.text
        case "M" if token.is_word:
            return word(date_masks.MONTHS[local.month - 1])
        case "E":
            return word(date_masks.DAYS[local.isoweekday() % 7])
        case "a":
            return "AM" if local.hour < 12 else "PM"
        case "G":
            return "AD"
        case "z":
            return local.tzname() or ""
        case "Z" | "X":
            offset = f"{local:%z}"[:5]
            iso = (
                "Z"
                if offset == "+0000"
                else [offset[:3], offset, f"{offset[:3]}:{offset[3:]}"][token.count - 1 if token.count < 3 else 2]
            )
            return offset if token.letter == "Z" else iso
    others = {"k": local.hour or 24, "K": local.hour % 12, "h": local.hour % 12 or 12, "u": local.isoweekday()}
    others |= {"S": local.microsecond // 1000, "F": (local.day + 6) // 7}
    number = others[token.letter] if token.letter in others else _part(local, _PARTS[token.letter])
    return str(number % 100 if token.letter in "yY" and token.count == 2 else number).zfill(token.count)


@strict
def format_date(instant: datetime, mask: str, zone: str = "") -> str:
    local = instant.astimezone(_zone(zone))
    return "".join(_formatted(local, token) for token in date_masks.tokens(mask))


class _Groups:
    def __init__(self, match: re.Match[str]) -> None:
        self._match = match

    def number(self, group: int) -> int:
        return int(self._match[group])

    def length(self, group: int) -> int:
        return len(self._match[group])

    def word(self, group: int, numbers: dict[str, int]) -> int:
        return numbers[self._match[group].lower()]

    def zone_minutes(self, group: int) -> int:
        offset = re.search(date_masks.OFFSET, self._match[group])
        if not offset:
            return self.word(group, date_masks.ZONES)
        return int(f"{offset[1]}1") * (int(offset[2]) * 60 + int(offset[3] or 0))

    def where(self, condition: bool, then: int, otherwise: int) -> int:
        return then if condition else otherwise

    def first_weekday(self, year: int) -> int:
        return date(year, 1, 1).isoweekday() % 7


@strict
def parse_date(text: str, mask: str, syntax: str = "prefix", lenient: bool = True) -> datetime | None:
    """None if the text does not fit the mask. If `lenient`, 30 February is a day in March."""
    match = re.match(date_masks.pattern(mask, syntax), text, re.ASCII)
    if not match:
        return None
    moment = date_masks.moment(mask, _Groups(match))
    if not lenient and not all(moment.in_range):
        return None
    year, month = divmod(moment.year * 12 + moment.month - 1, 12)
    day = datetime(year, month + 1, 1) + timedelta(moment.day - 1)
    if not lenient and moment.by_month and (day.month, day.day) != (moment.month, moment.day):
        return None
    zone = _zone() if moment.zone_minutes is None else timezone(timedelta(minutes=moment.zone_minutes))
    return (day + timedelta(milliseconds=moment.millis)).replace(tzinfo=zone).astimezone(UTC)
