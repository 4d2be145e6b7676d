"""Text for values whose types only the run knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import columns as C
from ..rows import titles
from .fields import Field


def all_fields(rows: DataFrame, known: Sequence[Field], quote: str = "") -> list[Field]:
    """A field for each column, in their order. `quote` goes around the headings of further columns of text."""
    given, kinds = {one.name: one for one in known}, dict(rows.dtypes)
    return [
        given.get(name) or Field(name, kinds[name], quote + title + quote if kinds[name] == "string" else title)
        for name, title in titles(rows).items()
    ]


@dataclass(frozen=True)
class TextForms:
    """Masks of Java's `DecimalFormat` and `SimpleDateFormat`, and the words for false and true."""

    integer: str
    float: str
    decimal: str
    date: str
    booleans: tuple[str, str]

    def _text(self, value: Column, kind: str) -> Column:
        if kind == "timestamp":
            return C.format_date(value, self.date)
        if kind == "boolean":
            return F.when(value, self.booleans[1]).when(~value, self.booleans[0])
        masks = {"bigint": self.integer, "double": self.float, "decimal": self.decimal}
        mask = masks.get(kind.partition("(")[0])
        return C.format_number(value, mask) if mask else value.cast("string")

    def applied(self, rows: DataFrame, fields: Sequence[Field]) -> tuple[DataFrame, list[Field]]:
        """The rows and their fields, all as text."""
        texts = {one.name: self._text(one.value, one.type) for one in fields if one.type != "string"}
        return rows.withColumns(texts) if texts else rows, [replace(one, type="string") for one in fields]
