"""Java's strings, which are counted in UTF-16 code units. Spark counts characters, so an emoji is one less."""

import re

from pyspark.sql import Column
from pyspark.sql import functions as F

from ..quoting import ESCAPED, Quoting
from ..values.numbers import CONTROL
from .core import Operand, bind, column, shared
from .numbers import int32

_UNITS = "UTF-16BE"


def _is_ascii(text: Column) -> Column:
    return F.octet_length(text) == F.length(text)


def _wide_length(text: Column) -> Column:
    return F.shiftright(F.octet_length(F.encode(text, _UNITS)), 1)


@shared
def length(text: Operand) -> Column:
    text = column(text)
    return F.when(_is_ascii(text), F.octet_length(text)).otherwise(_wide_length(text))


@shared
def substring(text: Operand, begin: Operand, end: Operand) -> Column:
    """From 0, without the end. Null outside the text."""
    text, begin, end = column(text), column(begin), column(end)
    wide = F.decode(F.substring(F.encode(text, _UNITS), begin * 2 + 1, (end - begin) * 2), _UNITS)
    piece = F.when(_is_ascii(text), F.substring(text, begin + 1, end - begin)).otherwise(wide)
    return F.when((begin >= 0) & (begin <= end) & (end <= length(text)), piece)


@shared
def substring_from(text: Operand, begin: Operand) -> Column:
    return substring(text, begin, length(text))


@shared
def _found_after(at: Column, offset: Column, direction: int = 1) -> Column:
    return F.when(at < 0, -1).otherwise(offset + at * direction)


@shared
def index_of(text: Operand, part: Operand, start: Operand = None) -> Column:
    """From 0, and -1 when the part is absent."""
    text, part = column(text), column(part)
    if start is not None:
        begin = F.least(F.greatest(column(start), F.lit(0)), length(text))
        found = index_of(substring_from(text, begin), part)
        return F.when(column(start).isNotNull(), _found_after(found, begin))
    at = F.position(part, text) - 1
    return F.when(_is_ascii(text) | (at < 0), at).otherwise(_wide_length(F.substring(text, 1, at)))


@shared
def last_index_of(text: Operand, part: Operand) -> Column:
    from_end = index_of(F.reverse(column(text)), F.reverse(column(part)))
    return _found_after(from_end, length(text) - length(part), -1)


def trim(text: Operand) -> Column:
    """Removes spaces and control characters from both ends."""
    return F.btrim(column(text), F.lit(CONTROL))


def fold_case(text: Operand) -> Column:
    return F.replace(F.lower(column(text)), F.lit("\u03c2"), F.lit("\u03c3"))


@shared
def replace(text: Operand, old: Operand, new: Operand) -> Column:
    """An empty `old` is found before each character and at the end."""
    replaced = F.replace(column(text), column(old), column(new))
    if isinstance(old, str) and old:
        return replaced
    between = F.regexp_replace(column(text), "", F.regexp_replace(column(new), r"[\\$]", r"\\$0"))
    return F.when(column(old) == "", between).otherwise(replaced)


def _code_units(text: Column) -> Column:
    digits = F.regexp_extract_all(F.hex(F.encode(text, _UNITS)), F.lit("...."), 0)
    return F.transform(digits, lambda unit: F.conv(unit, 16, 10).cast("int"))


def char_code(text: Operand) -> Column:
    return F.conv(F.rpad(F.hex(F.encode(F.substring(column(text), 1, 1), _UNITS)), 4, "0"), 16, 10).cast("int")


def from_char_code(code: Operand) -> Column:
    return F.decode(F.unhex(F.lpad(F.hex(column(code).bitwiseAND(0xFFFF)), 4, "0")), _UNITS)


@shared
def compare_text(left: Operand, right: Operand) -> Column:
    """The difference of the first code units that differ, else of the lengths."""
    differences = F.zip_with(_code_units(column(left)), _code_units(column(right)), lambda a, b: a - b)
    return F.coalesce(F.get(F.filter(differences, lambda step: step != 0), 0), length(left) - length(right))


def hash_text(text: Operand) -> Column:
    return F.aggregate(
        _code_units(column(text)), F.lit(0), lambda code, unit: int32.wrap(code.cast("long") * 31 + unit)
    )


def _around(before: str, pattern: Operand, after: str) -> Column:
    if isinstance(pattern, str):
        return F.lit(before + pattern + after)
    return F.concat(F.lit(before), column(pattern), F.lit(after))


def matches(text: Operand, pattern: Operand) -> Column:
    """Whether the pattern matches the whole text."""
    return F.regexp_like(column(text), _around(r"\A(?:", pattern, r")\z"))


@shared
def regex_group(text: Operand, pattern: str, group: int) -> Column:
    """Spark gives empty text for a group that took no part. Only one that did can be referred back to."""
    text, whole = column(text), rf"\A(?:{pattern})\z"
    found = F.regexp_extract(text, whole, group)
    return F.when((found != "") | text.rlike(rf"{whole}\{group}"), found)


def digest(text: Operand, algorithm: str) -> Column:
    if algorithm == "CRC32":
        return F.lower(F.hex(F.crc32(column(text))))
    return (
        F.md5(column(text))
        if algorithm == "MD5"
        else F.sha1(column(text))
        if algorithm == "SHA-1"
        else F.sha2(column(text), 256)
    )


def regex_replace(text: Operand, pattern: Operand, replacement: Operand) -> Column:
    return F.regexp_replace(column(text), column(pattern), column(replacement))


@shared
def regex_replace_first(text: Operand, pattern: Operand, replacement: Operand) -> Column:
    """Spark only replaces all matches, so the pattern is anchored at the start, with what precedes it kept apart."""
    if isinstance(replacement, str) and "$0" in replacement:
        raise NotImplementedError("replacing the first match with $0 is not done on columns")
    text = column(text)
    before = F.call_function("regexp_extract", text, _around(r"\A(?s:.*?)(?=", pattern, ")"), F.lit(0))
    return F.concat(before, F.regexp_replace(text, _around(r"\A(?s:.*?)(?:", pattern, ")"), column(replacement)))


@shared
def split(text: Operand, pattern: Operand, limit: int | None = 0) -> Column:
    """A limit of 0 drops empty items from the end, and a positive one caps the number of items."""
    items = F.split(column(text), column(pattern), limit or -1)
    if limit:
        return items

    def without_empty_end(all_items: Column) -> Column:
        last = F.array_max(F.transform(all_items, lambda item, index: F.when(item != "", index + 1).otherwise(0)))
        return F.slice(all_items, 1, F.when(F.size(all_items) == 1, 1).otherwise(last))

    return bind(items, without_empty_end)


@shared
def split_quoted(text: Operand, separator: str | None, quote: str | None, escape: str | None) -> Column:
    """The fields of one CSV record."""
    text, quoting = column(text), Quoting(separator or ",", quote or "\0", escape or "")

    def unquoted(field: Column) -> Column:
        inside = F.regexp_extract(field, quoting.content, 1)
        if quoting.by_backslash:
            for letter, meaning in ESCAPED.items():
                inside = F.regexp_replace(inside, rf"(?<!\\)((?:\\\\)*)\\{letter}", f"$1{meaning}")
            inside = F.regexp_replace(inside, r"(?s)\\(.)", "$1")
        else:
            inside = F.replace(inside, F.lit(quoting.quote * 2), F.lit(quoting.quote))
        return F.when(field.startswith(quoting.quote), inside).otherwise(field)

    fields = F.regexp_extract_all(F.concat(F.lit(quoting.separator), text), F.lit(quoting.fields), 1)
    plain = F.split(text, re.escape(quoting.separator), -1)
    return F.when(text.contains(quoting.quote), F.transform(fields, unquoted)).otherwise(plain)


@shared
def regex_find(text: Operand, pattern: str, group: int) -> Column:
    """What the group holds at the first match. Null if there is none, or the group took no part in it."""
    text = column(text)
    found = F.regexp_extract(text, pattern, group)
    return F.when((found != "") | text.rlike(rf"\A(?>(?s:.*?)(?:{pattern}))\{group}" if group else pattern), found)


def join(items: Column, separator: str | None) -> Column:
    """A null item is empty."""
    return F.array_join(items, separator or "", "")


def parse_digits(text: Operand, base: int) -> Column:
    return F.conv(F.nullif(column(text), F.lit("")), base, 10).try_cast("long")
