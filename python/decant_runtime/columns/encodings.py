"""Bytes, escapes and JSON."""

import re

from pyspark.sql import Column
from pyspark.sql import functions as F

from .core import Operand, column, shared
from .text import length, substring

_TAGS = {"STRING": "s", "BOOLEAN": "b", "VOID": "0", "OBJECT": "j", "ARRAY": "j"}


def to_bytes(text: Operand) -> Column:
    return column(text).cast("binary")


def from_bytes(data: Operand) -> Column:
    return F.make_valid_utf8(column(data).cast("string"))


def to_base64(data: Operand) -> Column:
    """On one line."""
    return F.translate(F.base64(column(data)), "\r\n", "").cast("binary")


def from_base64(data: Operand) -> Column:
    """Takes the alphabet for URLs too, skips other characters, and ends at the padding."""
    digits = F.regexp_replace(F.translate(from_bytes(data), "-_", "+/"), r"(?s)=.*|[^A-Za-z0-9+/]", "")
    return F.unbase64(F.regexp_replace(digits, r"\A((?:.{4})*+).\z", "$1"))


@shared
def unescape(text: Operand) -> Column:
    """`%E9` and `%u00E9` each stand for one UTF-16 code unit."""

    def plain(piece: Column) -> Column:
        units = F.regexp_replace(F.regexp_replace(piece, "%(?!u)", "00"), "%u", "")
        return F.when(piece.rlike(r"\A%."), F.decode(F.unhex(units), "UTF-16BE")).otherwise(piece)

    pieces = F.regexp_extract_all(column(text), F.lit(r"(?:%u\p{XDigit}{4}|%\p{XDigit}{2})++|[^%]+|%"), 0)
    return F.when(column(text).contains("%"), F.array_join(F.transform(pieces, plain), "")).otherwise(column(text))


def percent_encode(text: Operand, kept: str) -> Column:
    """The UTF-8 bytes of all but letters, digits and the `kept` characters, as `%C3%A9`."""
    safe = f"[A-Za-z0-9{re.escape(kept)}]"

    def encoded(piece: Column) -> Column:
        return F.when(piece.rlike(safe), piece).otherwise(F.regexp_replace(F.hex(piece), "..", "%$0"))

    pieces = F.regexp_extract_all(column(text), F.lit(f"(?s){safe}+|."), 0)
    return F.array_join(F.transform(pieces, encoded), "")


@shared
def shortest_text(value: Operand) -> Column:
    """As JavaScript writes a number: 3 for 3.0, and with an exponent only below 1e-6 and from 1e21."""
    value = column(value)
    text, size = value.cast("string"), F.abs(value)
    plain = F.when(size < 1, text.cast("decimal(38,30)").cast("string")).otherwise(
        text.cast("decimal(38,17)").cast("string")
    )
    return (
        F.when((size < 1e15) & (value == F.rint(value)), value.cast("long").cast("string"))
        .when((size >= 1e-6) & (size < 1e21), F.regexp_replace(plain, r"\.?0+\z", ""))
        .otherwise(F.replace(F.regexp_replace(text, r"(?:\.0)?E", "e+"), F.lit("+-"), F.lit("-")))
    )


def to_json(value: Operand) -> Column:
    """A text, or a list of texts."""
    written = F.to_json(F.array(column(value)))
    # Spark writes the codes of control characters in upper case.
    for letter in "ABCDEF":
        written = F.regexp_replace(written, rf"(?<!\\)((?:\\\\)*\\u00[01]){letter}", f"$1{letter.lower()}")
    return F.when(column(value).isNotNull(), F.regexp_extract(written, r"(?s)\A.(.*).\z", 1))


def _tagged(value: Column) -> Column:
    tags = F.create_map(*(F.lit(part) for entry in _TAGS.items() for part in entry))
    tag = F.try_element_at(tags, F.regexp_extract(F.schema_of_variant(value), r"\w+", 0))
    return F.when(value.isNotNull(), F.concat_ws("", F.coalesce(tag, F.lit("n")), value.cast("string")))


def _content(tagged: Column) -> Column:
    return F.substring(tagged, 2, 2**31 - 1)


def _shown(tagged: Column, array: Column) -> Column:
    """As JavaScript writes the value, given how it writes an array."""
    return (
        F.when(tagged.startswith("n"), shortest_text(_content(tagged).try_cast("double")))
        .when(tagged.startswith("j{"), "[object Object]")
        .when(tagged.startswith("j["), array)
        .otherwise(_content(tagged))
    )


@shared
def json(text: Operand, question: str, key: str) -> Column:
    """The `value` of JSON text behind a tag (`s`, `n`, `b`, `0`, `j`), or such a value's `member` or `text`."""
    text = column(text)
    if question == "value":
        # Spark stops reading after the first value.
        return F.when(F.json_array_length(F.concat(F.lit("["), text, F.lit("]"))) == 1, _tagged(F.try_parse_json(text)))
    content = F.when(text.startswith("j"), _content(text))
    document = F.try_parse_json(content)
    if question == "text":
        nested = F.raise_error("an array of arrays is not written as text on columns")
        items = F.transform(document.cast("array<variant>"), lambda item: _shown(_tagged(item), nested))
        return _shown(text, F.array_join(items, ",", ""))
    member = _tagged(F.try_variant_get(document, f'$["{key}"]', "variant"))
    if key == "length":
        size = F.when(text.startswith("s"), length(text) - 1).otherwise(F.json_array_length(content))
        return F.coalesce(F.concat(F.lit("n"), size.cast("string")), member)
    if not key.isdigit():
        return member
    letter = F.when(text.startswith("s"), F.concat(F.lit("s"), substring(text, int(key) + 1, int(key) + 2)))
    return F.coalesce(_tagged(F.try_variant_get(document, f"$[{key}]", "variant")), member, letter)
