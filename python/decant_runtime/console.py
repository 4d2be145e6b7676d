"""Rows on the console, laid out as the original prints them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .files.fields import Field
from .job import Job
from .rows import in_order, titles
from .turns import each_row, take_turn
from .types import ROW, Row

Cells = list[str | None]


class Style:
    def opening(self, names: list[str]) -> str:
        return ""

    def row(self, names: list[str], cells: Cells) -> str:
        raise NotImplementedError

    def closing(self, names: list[str]) -> str:
        return ""


@dataclass
class Lines(Style):
    """A line for each row."""

    separator: str | None
    prefix: str = ""
    header: bool = False
    show_names: bool = False

    def opening(self, names: list[str]) -> str:
        return "\t".join(names) + "\n" if self.header else ""

    def row(self, names: list[str], cells: Cells) -> str:
        shown = (
            f"{name}: {cell or ''}" if self.show_names else cell or "" for name, cell in zip(names, cells, strict=True)
        )
        return self.prefix + (self.separator or "").join(shown) + "\n"


def _width(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _padded(cell: str | None, width: int) -> str:
    text = "null" if cell is None else cell
    return text + " " * (width - _width(text))


def _centred(title: str, width: int) -> str:
    return f"|{_padded(' ' * int((width - _width(title)) / 2) + title, width)}|"


@dataclass
class Table(Style):
    """One table, after the last row."""

    title: str
    rows: list[Cells] = field(default_factory=list, init=False)

    def row(self, names: list[str], cells: Cells) -> str:
        self.rows.append(cells)
        return ""

    def closing(self, names: list[str]) -> str:
        if not names:
            return "\n"
        widths = [max(_width(cell or "") for cell in column) for column in zip(names, *self.rows, strict=True)]

        def rule(start: str, end: str) -> str:
            dashes = list(widths)
            dashes[0] -= len(start) - 1
            dashes[-1] -= len(end) - 1
            return start + "+".join("-" * width for width in dashes) + end

        def line(cells: Sequence[str | None]) -> str:
            return f"|{'|'.join(map(_padded, cells, widths))}|"

        head = [
            rule(".", "."),
            _centred(self.title, sum(widths) + len(widths) - 1),
            rule("|=", "=|"),
            line(names),
            rule("|=", "=|"),
        ]
        return "\n".join([*head, *map(line, self.rows), rule("'", "'"), "\n"])


@dataclass
class Cards(Style):
    """A table of names and values for each row."""

    title: str
    numbers: "count[int]" = field(default_factory=lambda: count(1), init=False)

    def row(self, names: list[str], cells: Cells) -> str:
        left, right = max(map(_width, ["key", *names])), max(_width(cell or "") for cell in ["value", *cells])
        rule = f"+{'-' * (left + 2)}+{'-' * (right + 2)}+"
        entries = [
            f"| {_padded(name, left)} | {_padded(cell, right)} |"
            for name, cell in zip(["key", *names], ["value", *cells], strict=True)
        ]
        title = _centred(f"#{next(self.numbers)}. {self.title}", left + right + 5)
        return "\n".join([f".{'-' * (left + right + 5)}.", title, rule, entries[0], rule, *entries[1:], rule, "\n"])


def show(
    job: Job[Any], component: str, rows: DataFrame, fields: Sequence[Field], style: Style, *, phase: int = 0
) -> None:
    """Prints the rows."""
    names, keys = [one.heading for one in fields], [f"_cell{index}" for index in range(len(fields))]
    job.platform.observe(component, in_order(rows).select(*(one.value.alias(one.heading) for one in fields)))
    cells = [one.formatted(plain=True).alias(key) for one, key in zip(fields, keys, strict=True)]

    def act(row: Row) -> None:
        job.print(style.row(names, [row[key] for key in keys]), end="")

    job.print(style.opening(names), end="")
    texts = rows.select(*cells, *([ROW] if ROW in rows.columns else []))
    take_turn(job, texts, act, lambda: job.print(style.closing(names), end=""), phase=phase)


def log_rows(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    *,
    shown: Mapping[str, str] | None = None,
    message: str | None = None,
    show_names: bool = True,
    limit: int | None = None,
) -> None:
    """An entry in the job's log for each row. `shown` gives the column for each name; without it all are shown."""
    pairs = list(shown.items()) if shown else [(title, name) for name, title in titles(rows).items()]
    texts = in_order(rows).select(*(F.col(name).cast("string").alias(f"_{at}") for at, (_, name) in enumerate(pairs)))
    for number, row in enumerate(each_row(job, texts if limit is None else texts.limit(limit)), 1):
        cells = ("null" if cell is None else cell for cell in row.values())
        lines = [f"{name} = {cell}" if show_names else cell for (name, _), cell in zip(pairs, cells, strict=False)]
        job.log("\n".join([f"{component}, row {number}:", *([message] if message else []), *lines]))
