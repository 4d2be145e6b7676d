"""How the fields of a row lie in a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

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

    def line(self, texts: Sequence[Column], fields: Sequence[Field]) -> Column:
        return F.concat(*texts)

    def header(self, fields: Sequence[Field]) -> str:
        return "".join(one.heading for one in fields)


WholeLine = Layout


@dataclass
class Delimited(Layout):
    """Without a `quote`, quotes are data. With one, every value is written in quotes."""

    separator: str | None
    quote: str | None = None
    escape: str | None = None

    def __post_init__(self) -> None:
        if self.quote and self.separator:
            self.quoting = Quoting(self.separator, self.quote[:1], self.escape or "")

    def cells(self, line: Column, fields: Sequence[Field]) -> Column:
        if self.quoting:
            return C.split_quoted(line, self.quoting.separator, self.quoting.quote, self.quoting.escape)
        return F.split(line, re.escape(self.separator), -1) if self.separator else F.array(line)

    def line(self, texts: Sequence[Column], fields: Sequence[Field]) -> Column:
        if self.quoting:
            quote = self.quoting.quote
            special, escape = (
                (re.escape(quote + "\\"), r"\\") if self.quoting.by_backslash else (re.escape(quote), "$0")
            )
            texts = [
                F.concat(F.lit(quote), F.regexp_replace(text, f"[{special}]", f"{escape}$0"), F.lit(quote))
                for text in texts
            ]
        return F.concat_ws(self.separator or "", *texts)

    def header(self, fields: Sequence[Field]) -> str:
        return (self.separator or "").join(one.heading for one in fields)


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
