"""Java's dates: instants in milliseconds, shown in the project's time zone, which is also the session's."""

import operator
from functools import reduce
from itertools import groupby

from pyspark.sql import Column
from pyspark.sql import functions as F

from .. import date_masks, settings
from ..date_masks import Token
from ..values import dates
from .core import Operand, column, literal, shared


def now() -> Column:
    """The time at which the step is planned, so that all outputs of a flow agree."""
    return literal(dates.now(), "timestamp")


def add_months(instant: Operand, months: Operand) -> Column:
    return F.timestamp_add("MONTH", column(months), column(instant))


def add_days(instant: Operand, days: Operand) -> Column:
    return F.timestamp_add("DAY", column(days), column(instant))


def _weeks(days: Column) -> Column:
    return F.floor(days / 7).cast("int")


@shared
def date_part(instant: Operand, part: str) -> Column:
    """The parts of the calendar that Spark counts in another way: weeks start on Sunday."""
    instant = column(instant)
    if part == "week_of_month":
        return _weeks(F.dayofmonth(instant) + 13 - F.dayofweek(instant))
    saturday = F.date_add(instant, 7 - F.dayofweek(instant))
    return F.year(saturday) if part == "week_year" else _weeks(F.dayofyear(saturday) + 6)


def _spark_mask(token: Token) -> str | None:
    """The token in Spark's own masks, where those have one that means the same."""
    if not token.letter:
        return "'" + token.text.replace("'", "''") + "'" if token.text != "'" else None
    longest = {"y": 4, "M": 4, "E": 4, "a": 1, "G": 1, "D": 3, "z": 3, "Z": 1, "X": 3} | dict.fromkeys("dHkKhms", 2)
    if token.text == "SSS" or token.count <= longest.get(token.letter, 0):
        return token.letter * token.count
    return None if token.is_number else token.letter * longest[token.letter]


def _computed(local: Column, token: Token) -> Column:
    if not token.letter:
        return F.when(local.isNotNull(), token.text)
    numbers = {
        "Y": date_part(local, "week_year"),
        "w": date_part(local, "week"),
        "W": date_part(local, "week_of_month"),
    }
    numbers |= {"F": _weeks(F.dayofmonth(local) + 6), "u": F.weekday(local) + 1}
    own = "SSS" if token.letter == "S" else token.letter
    number = numbers[token.letter] if token.letter in numbers else F.date_format(local, own).cast("int")
    digits = (number % 100 if token.text == "YY" else number).cast("string")
    return F.lpad(digits, F.greatest(F.length(digits), F.lit(token.count)), "0")


@shared
def format_date(instant: Operand, mask: str | None, zone: str | None = "") -> Column:
    """By a mask of Java's `SimpleDateFormat`."""
    if mask is None or zone is None:
        return literal(None, "string")
    local, every = column(instant), date_masks.tokens(mask)
    if zone not in ("", settings.TIME_ZONE):
        if any(token.letter in ("z", "Z", "X") for token in every):
            raise NotImplementedError("showing the name or offset of another time zone is not done on columns")
        local = F.convert_timezone(F.lit(settings.TIME_ZONE), F.lit(zone), local.cast("timestamp_ntz"))
    parts = []
    for has_mask, run in groupby(every, lambda token: _spark_mask(token) is not None):
        if has_mask:
            # Two quoted texts in a row would read as one with a quote in it.
            parts.append(F.date_format(local, _joined(list(run))))
        else:
            parts += [_computed(local, token) for token in run]
    return parts[0] if len(parts) == 1 else F.concat(F.when(local.isNotNull(), ""), *parts)


def _joined(run: list[Token]) -> str:
    masks = []
    for is_text, same_kind in groupby(run, lambda token: not token.letter):
        tokens = list(same_kind)
        tokens = [Token("", "".join(token.text for token in tokens))] if is_text else tokens
        masks += [_spark_mask(token) or "" for token in tokens]
    return "".join(masks)


class _Groups:
    def __init__(self, text: Column, pattern: str) -> None:
        self._text, self._pattern = text, pattern

    def _group(self, group: int) -> Column:
        return F.regexp_extract(self._text, self._pattern, group)

    def number(self, group: int) -> Column:
        return self._group(group).cast("long")

    def length(self, group: int) -> Column:
        return F.length(self._group(group))

    def word(self, group: int, numbers: dict[str, int]) -> Column:
        table = F.create_map(*(F.lit(part) for entry in numbers.items() for part in entry))
        return F.try_element_at(table, F.lower(self._group(group))).cast("long")

    def zone_minutes(self, group: int) -> Column:
        sign, hours, minutes = (
            F.regexp_extract(self._group(group), _for_java(date_masks.OFFSET), part) for part in (1, 2, 3)
        )
        offset = hours.try_cast("long") * 60 + F.coalesce(minutes.try_cast("long"), F.lit(0))
        return F.coalesce(F.when(sign == "-", -offset).otherwise(offset), self.word(group, date_masks.ZONES))

    def where(self, condition: Column, then: Operand, otherwise: Operand) -> Column:
        return F.when(condition, then).otherwise(otherwise)

    def first_weekday(self, year: Operand) -> Column:
        return F.dayofweek(F.make_date(column(year).cast("int"), F.lit(1), F.lit(1))) - 1


def _for_java(pattern: str) -> str:
    return pattern.removesuffix(r"\Z") + r"\z" if pattern.endswith(r"\Z") else pattern


@shared
def parse_date(text: Operand, mask: str | None, syntax: str | None = "prefix", lenient: bool | None = True) -> Column:
    """Null if the text does not fit the mask. If `lenient`, 30 February is a day in March."""
    if mask is None:
        return literal(None, "timestamp")
    text, pattern = column(text), _for_java(date_masks.pattern(mask, syntax or "prefix"))
    moment = date_masks.moment(mask, _Groups(text, pattern))
    months = column((moment.year - 1970) * 12 + moment.month - 1).cast("int")
    day = F.date_add(F.add_months(F.date_from_unix_date(F.lit(0)), months), column(moment.day - 1).cast("int"))
    millis = F.unix_date(day).cast("long") * 86_400_000 + moment.millis
    if moment.zone_minutes is not None:
        instant = F.timestamp_millis(millis - moment.zone_minutes * 60_000)
    else:
        instant = F.timestamp_millis(millis)
        instant = instant if settings.TIME_ZONE == "UTC" else F.to_utc_timestamp(instant, settings.TIME_ZONE)
    if not lenient:
        day_exists = [F.dayofmonth(day) == moment.day] if moment.by_month else []
        instant = F.when(reduce(operator.and_, moment.in_range + day_exists, F.lit(True)), instant)
    return F.when(text.rlike(pattern), instant)


def clock_millis(instant: Operand) -> Column:
    """The milliseconds since 1970 that a clock in the project's time zone shows."""
    return F.unix_millis(F.from_utc_timestamp(column(instant), settings.TIME_ZONE)).cast("double")


def from_clock_millis(millis: Operand) -> Column:
    return F.to_utc_timestamp(F.timestamp_millis(column(millis).cast("long")), settings.TIME_ZONE)
