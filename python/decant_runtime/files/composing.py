"""JSON and XML that is made of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr

from pyspark.sql import Column
from pyspark.sql import functions as F

from .. import columns as C
from .. import values as V
from ..columns.core import bind
from .fields import Field
from .json_paths import BY_CODE, ESCAPES, as_json
from .layouts import Layout

_IN_TEXT = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_IN_ATTRIBUTE = _IN_TEXT | {'"': "&quot;"}


def _escaped(text: Column, escapes: Mapping[str, str]) -> Column:
    for old, new in escapes.items():
        text = F.replace(text, F.lit(old), F.lit(new))
    return text


def _by_code(text: Column) -> Column:
    def escaped(letter: Column) -> Column:
        return F.when(letter.rlike(BY_CODE), F.concat(F.lit("\\u"), F.hex(F.encode(letter, "UTF-16BE")))).otherwise(
            letter
        )

    return F.when(text.rlike(BY_CODE), F.array_join(F.transform(F.split(text, ""), escaped), "")).otherwise(text)


def _quoted(text: Column) -> Column:
    return F.concat(F.lit('"'), bind(_escaped(text, ESCAPES), _by_code), F.lit('"'))


def _json(member: Field) -> Column:
    text, kind = member.value.cast("string"), F.typeof(member.value)
    bare = F.when(~text.isin("NaN", "Infinity", "-Infinity"), text)
    if member.format is None:
        return _quoted(text) if member.type == "string" else bare
    date = C.format_date(text.try_cast("timestamp"), member.format)
    return F.when(kind == "timestamp", _quoted(date)).when(kind.isin("string", "binary"), _quoted(text)).otherwise(bare)


def json_object(members: Sequence[tuple[str | None, Field]]) -> Column:
    """As Java's json-simple writes it, in the order of a hash table. A member of unknown type has a date's format."""
    table, buckets = dict(members), 16
    while len(table) > buckets * 0.75:
        buckets *= 2

    def bucket(key: str | None) -> int:
        code = (V.hash_text(key) or 0) % 2**32
        return (code ^ code >> 16) % buckets

    keys = sorted(table, key=bucket)
    pairs = (F.concat(F.lit(f"{as_json(key)}:"), F.coalesce(_json(table[key]), F.lit("null"))) for key in keys)
    return F.concat(F.lit("{"), F.concat_ws(",", *pairs), F.lit("}"))


def _attribute(name: str, text: Column, escapes: Mapping[str, str]) -> Column:
    return F.concat(F.lit(f' {name}="'), _escaped(text, escapes), F.lit('"'))


def _element(name: str, attributes: Sequence[Column], content: Column) -> Column:
    """Without content, it is one tag. An attribute that is null is left out."""
    rest = F.coalesce(F.concat(F.lit(">"), content, F.lit(f"</{name}>")), F.lit("/>"))
    return F.concat_ws("", F.lit(f"<{name}"), *attributes, rest)


@dataclass(frozen=True)
class Child:
    """An element, the column of its text, and those of its attributes."""

    name: str
    column: str
    attributes: Mapping[str, str] = field(default_factory=dict)


def xml_element(name: str, children: Sequence[Child], attributes: Mapping[str, str] | None = None) -> Column:
    """As Java writes a DOM. Nulls are left out, and a child that has the element's name is its own text."""
    in_text = _IN_TEXT | {"\r": "&#13;"}
    in_attribute = _IN_ATTRIBUTE | {"\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}

    def element(tag: str, own: Mapping[str, str], content: Column) -> Column:
        written = [_attribute(key, F.col(column), in_attribute) for key, column in own.items()]
        return _element(tag, written, F.nullif(content, F.lit("")))

    def part(child: Child) -> Column:
        text = _escaped(F.col(child.column), in_text)
        return text if child.name == name else F.when(text.isNotNull(), element(child.name, child.attributes, text))

    return element(name, attributes or {}, F.concat_ws("", *map(part, children)))


@dataclass
class Elements(Layout):
    """An XML document with an element for each row, on a line of its own."""

    root: str
    name: str
    namespace: str | None = None
    # The headings of the fields that are attributes.
    attributes: Sequence[str] = ()
    omit_empty: bool = False

    def row(self, fields: Sequence[Field]) -> Column:
        attributes, parts = [], []
        for index, one in enumerate(fields):
            text = one.formatted()
            if one.heading in self.attributes:
                attributes.append(_attribute(one.heading, text, _IN_ATTRIBUTE))
                continue
            element = _element(one.heading, [], _escaped(text, _IN_TEXT))
            parts += [F.lit(" " if index else ""), F.when(text != "", element) if self.omit_empty else element]
        return _element(self.name, attributes, F.concat_ws("", *parts))

    def around(self, encoding: str) -> tuple[str, str]:
        namespace = f" xmlns={quoteattr(self.namespace)}" if self.namespace else ""
        return f'<?xml version="1.0" encoding="{encoding}"?>\n<{self.root}{namespace}>\n', f"</{self.root}>\n"
