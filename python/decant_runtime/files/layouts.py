"""How the fields of a row lie in a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pyspark.sql import Column
from pyspark.sql import functions as F

from .. import columns as C
from ..quoting import Quoting
from .fields import Field


class Layout:
    """The whole line is one field."""

    quoting: Quoting | None = None

    def cells(self, line: Column, fields: Sequence[Field]) -> Column:
        return F.array(line)

    def row(self, fields: Sequence[Field]) -> Column:
        """Null is an empty field."""
        return self.line([F.coalesce(one.formatted(), F.lit("")) for one in fields], fields)

    def line(self, texts: Sequence[Column], fields: Sequence[Field]) -> Column:
        return F.concat(*texts)

    def around(self, encoding: str) -> tuple[str, str]:
        """What every file starts and ends with."""
        return "", ""

    def header(self, fields: Sequence[Field]) -> str:
        return "".join(one.heading for one in fields)


WholeLine = Layout


@dataclass
class Delimited(Layout):
    """Without a `quote`, quotes are data."""

    separator: str | None
    quote: str | None = None
    escape: str | None = None
    # What becomes of text after a closing quote. If it is `kept`, the field loses its first and last character.
    # With `next`, its start is taken for a separator.
    after_quote: Literal["lost", "kept", "next"] = "lost"
    # Which values are written in quotes: also empty ones, the others, or those that hold a separator or a quote.
    quoted: Literal["all", "filled", "needed"] = "all"

    def __post_init__(self) -> None:
        if self.quote and self.separator:
            self.quoting = Quoting(self.separator, self.quote[:1], self.escape or "")

    def cells(self, line: Column, fields: Sequence[Field]) -> Column:
        quoting = self.quoting
        plain = F.split(line, re.escape(self.separator), -1) if self.separator else F.array(line)
        if quoting is None:
            return plain
        if self.after_quote == "lost":
            return C.split_quoted(line, quoting.separator, quoting.quote, quoting.escape)

        def unquoted(cell: Column) -> Column:
            inside = F.replace(
                cell.substr(F.lit(2), F.length(cell) - 2), F.lit(quoting.quote * 2), F.lit(quoting.quote)
            )
            return F.when(cell.startswith(quoting.quote) & (F.length(cell) > 1), inside).otherwise(cell)

        finder = quoting.fields if self.after_quote == "kept" else quoting.fields_up_to_quote
        found = F.regexp_extract_all(F.concat(F.lit(quoting.separator), line), F.lit(finder), 1)
        return F.when(line.contains(quoting.quote), F.transform(found, unquoted)).otherwise(plain)

    def _quoted(self, text: Column) -> Column:
        if self.quoted != "all" and self.quote:
            quote = F.lit(self.quote)
            wanted = text != "" if self.quoted == "filled" else text.rlike(self._special)
            return F.when(wanted, F.concat(quote, F.replace(text, quote, F.lit(self.quote * 2)), quote)).otherwise(text)
        if not self.quoting:
            return text
        mark = self.quoting.quote
        special, escape = (re.escape(mark + "\\"), r"\\") if self.quoting.by_backslash else (re.escape(mark), "$0")
        return F.concat(F.lit(mark), F.regexp_replace(text, f"[{special}]", f"{escape}$0"), F.lit(mark))

    @property
    def _special(self) -> str:
        return "|".join(re.escape(part) for part in (self.separator, self.quote) if part)

    def line(self, texts: Sequence[Column], fields: Sequence[Field]) -> Column:
        return F.concat_ws(self.separator or "", *map(self._quoted, texts))

    def header(self, fields: Sequence[Field]) -> str:
        quote = self.quote if self.quoted == "needed" and self.quote else ""
        names = (one.heading for one in fields)
        return (self.separator or "").join(
            quote + name + quote if re.search(self._special, name) else name for name in names
        )


@dataclass
class Slices(Layout):
    """The start, from 0, and the length of each field."""

    slices: Sequence[tuple[int, int]]

    def cells(self, line: Column, fields: Sequence[Field]) -> Column:
        return F.array(*(F.substring(line, start + 1, length) for start, length in self.slices))


class FixedWidths(Layout):
    def cells(self, line: Column, fields: Sequence[Field]) -> Column:
        cells, start = [], 1
        for one in fields:
            cell = F.substring(line, start, 2**30 if one.width is None else one.width)
            if one.padding:
                cell = {"left": F.rtrim, "centre": F.trim, "right": F.ltrim}[one.align](cell, F.lit(one.padding))
            cells.append(cell)
            start = 2**30 if one.width is None else start + one.width
        return F.array(*cells)

    def line(self, texts: Sequence[Column], fields: Sequence[Field]) -> Column:
        return F.concat(*(one.fitted(text) for text, one in zip(texts, fields, strict=True)))

    def header(self, fields: Sequence[Field]) -> str:
        return "".join(map(_fitted_heading, fields))


def _fitted_heading(field: Field) -> str:
    text, width = field.heading, field.width or 0
    shares = {"left": 0, "centre": abs(width - len(text)) // 2, "right": abs(width - len(text))}
    if len(text) > width:
        return text[shares[field.keep] :][:width] if field.keep else text
    return ((field.padding or " ") * shares[field.align] + text).ljust(width, field.padding or " ")
