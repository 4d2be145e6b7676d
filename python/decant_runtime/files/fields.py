"""Columns as text, and text as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import columns as C
from ..errors import marked
from ..types import ROW

Side = Literal["left", "centre", "right"]
BadRows = Literal["fail", "drop", "reject"]

# The column that says why a row is bad.
ERROR = "_error"

_NUMBERS = {"byte": C.int8, "short": C.int16, "int": C.int32, "long": C.int64}
_PARSERS = {name: kind.parse for name, kind in _NUMBERS.items()}
_PARSERS |= {"float": C.float32.parse, "double": C.float64.parse, "bigdecimal": C.big.parse}


@dataclass(frozen=True)
class Field:
    """A column, and its form in a file."""

    name: str
    type: str = "string"
    # What a header calls it, if not by its name.
    title: str | None = None
    # The type that later steps take it for, if that is not its own. Only a trial uses it, to make up values.
    likely: str | None = None
    trim: bool = False
    # An empty field is a bad row if `required`, and null if `empty_is_null`. Else it is `default`, or empty text.
    required: bool = False
    empty_is_null: bool = False
    default: Any = None
    one_character: bool = False
    # A mask of Java's SimpleDateFormat, and how text is matched against it.
    mask: str | None = None
    syntax: Literal["whole", "prefix", "offsets"] = "whole"
    lenient: bool = True
    # The mask of a typed cell, which may hold a number or a date.
    format: str | None = None
    # The places to which a decimal is rounded when it is written.
    scale: int | None = None
    # The thousands and the decimal separator.
    separators: tuple[str | None, str | None] | None = None
    # In a file of fixed widths. Without a width, the field takes the rest of the line.
    width: int | None = None
    padding: str | None = None
    align: Side = "left"
    keep: Side | None = None

    @property
    def heading(self) -> str:
        return self.name if self.title is None else self.title

    @property
    def value(self) -> Column:
        return F.col(self.name)

    @property
    def is_text(self) -> bool:
        return self.type == "string" and not self.one_character

    def _separators(self) -> tuple[str, str]:
        thousands, point = self.separators or ("", "")
        return (thousands or "")[:1], (point or ".")[:1]

    def _converted(self, text: Column) -> Column:
        """Null if the text is no value of the type."""
        if self.type == "timestamp":
            return C.parse_date(C.trim(text), self.mask, self.syntax, self.lenient)
        if self.type == "boolean":
            return (text == "1") | (F.lower(text) == "true")
        if self.separators:
            thousands, point = self._separators()
            text = F.replace(F.replace(text, F.lit(thousands), F.lit("")), F.lit(point), F.lit("."))
        if self.type in _PARSERS:
            return _PARSERS[self.type](text)
        return F.substring(text, 1, 1) if self.one_character else text.try_cast(self.type)

    def parsed(self, text: Column) -> Column:
        if self.is_text and self.default is None and not self.empty_is_null:
            return text
        return F.when(text != "", self._converted(text)).otherwise(C.literal(self.default, self.type))

    def complaint(self, text: Column) -> Column | None:
        """Why the text is bad, given the parsed column, or null. None if no text can be bad."""
        if self.type in ("string", "boolean") and not self.required:
            return None
        blank = F.coalesce((C.trim(text) if self.type == "timestamp" else text) == "", F.lit(True))
        bad = F.when(
            self.value.isNull() & ~blank,
            F.concat(F.lit(f"{self.heading}: cannot read '"), text, F.lit(f"' as {self.type}")),
        )
        return bad.when(self.value.isNull(), f"{self.heading}: the value is empty") if self.required else bad

    def formatted(self, *, plain: bool = False) -> Column:
        """As text, or null. If `plain`, a float has no exponent."""
        value = self.value
        if self.type == "timestamp":
            return C.format_date(value, self.mask)
        if self.type == "bigdecimal":
            text = C.plain_text(value) if self.scale is None else C.rescale(value, self.scale)
        else:
            text = value.cast("string")
        if self.type in ("float", "double") and (plain or self.separators):
            text = F.when(text.contains("E"), C.without_exponent(text)).otherwise(text)
        if not self.separators:
            return text
        thousands, point = self._separators()
        grouped = F.regexp_replace(text, r"(?<=\d)(?<!\.\d{0,99})(?=(?:\d{3})+(?:\.|$))", ",")
        return F.translate(grouped, ".,", point + thousands)

    def fitted(self, text: Column) -> Column:
        """Padded, and if `keep` says so cut, to the width."""
        missing = (self.width or 0) - C.length(text)
        shares = {"left": F.lit(0), "centre": (F.abs(missing) / 2).cast("int"), "right": F.abs(missing)}
        fill, before = F.lit(self.padding or " "), shares[self.align]
        padded = F.concat(F.repeat(fill, before), text, F.repeat(fill, missing - before))
        cut = C.substring(text, shares[self.keep], shares[self.keep] + (self.width or 0)) if self.keep else text
        return F.when(missing < 0, cut).otherwise(padded)


def parse(
    component: str,
    rows: DataFrame,
    cells: Sequence[Column],
    fields: Sequence[Field],
    bad_rows: BadRows,
    complaint: Column | None = None,
) -> DataFrame:
    """The typed rows. Where bad rows are rejected, all rows stay, with the column `ERROR`."""
    names = [f"_text{index}" for index in range(len(fields))]
    position = [ROW] if ROW in rows.columns else []
    texts = [
        (C.trim(cell) if one.trim else cell).alias(name) for cell, one, name in zip(cells, fields, names, strict=True)
    ]
    rows = rows.select(*texts, *position, (C.literal(None, "string") if complaint is None else complaint).alias(ERROR))
    rows = rows.select("*", *(one.parsed(F.col(name)).alias(one.name) for one, name in zip(fields, names, strict=True)))
    kept = [one.name for one in fields] + position
    complaints = [
        found for one, name in zip(fields, names, strict=True) if (found := one.complaint(F.col(name))) is not None
    ]
    if not complaints and complaint is None and bad_rows != "reject":
        return rows.select(*kept)
    # Pinned, or Spark would split each line again for every column that the filter reads.
    rows = rows.select(*kept, C.pinned(F.coalesce(*complaints, ERROR)).alias(ERROR))
    if bad_rows == "reject":
        return rows
    failure = (
        F.raise_error(F.concat(F.lit(marked(component, "")), ERROR)).isNull() if bad_rows == "fail" else F.lit(False)
    )
    return rows.filter(C.pinned(F.col(ERROR).isNull() | failure)).drop(ERROR)


def split_rejects(rows: DataFrame, reason: str) -> tuple[DataFrame, DataFrame]:
    """The good rows, and the bad ones with why in the column `reason`."""
    return rows.filter(F.col(ERROR).isNull()).drop(ERROR), rows.filter(F.col(ERROR).isNotNull()).withColumnRenamed(
        ERROR, reason
    )
