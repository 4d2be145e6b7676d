"""Where the records of a text file end, and which of them are wanted."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Literal

from pyspark.sql import Column
from pyspark.sql import functions as F

from ..quoting import Quoting
from .fields import Field
from .layouts import Delimited, Layout

# Beside `any` of the usual ends: only `pairs` of characters; each `single` character, so that CR LF holds an empty
# line; or `greedy`, where any two in a row are one end.
LineEnds = Literal["any", "pairs", "single", "greedy"]

_END = re.compile(r"(?:\r\n|\r|\n)\Z")


def _first_end(path: Path, codec: str) -> str:
    """The characters that end the first line, and the next one if that is empty."""
    with path.open(encoding=codec, errors="replace", newline="") as file:
        found = re.search(r"[\r\n]{1,2}", file.read(1 << 20))
    return found[0] if found else ""


def has_single_ends(path: Path, codec: str) -> bool:
    return len(_first_end(path, codec)) == 1


@dataclass(frozen=True)
class Breaks:
    """Spark ends a record at every line end. This finds the files where that is wrong, and their records."""

    layout: Layout
    fields: Sequence[Field]
    line_ends: LineEnds
    continued: bool
    has_header: bool

    @property
    def quoting(self) -> Quoting | None:
        return self.layout.quoting

    def splits_pairs(self, path: Path, codec: str) -> bool:
        return self.line_ends == "single" and _first_end(path, codec) == "\r\n"

    def doubt(self, line: Column) -> Column | None:
        """Whether the line may not be a record. None if every line is one."""
        doubts = []
        if self.quoting:
            doubts.append(line.contains(self.quoting.quote) & ~line.rlike(rf"\A{self.quoting.closed}\z"))
        if self.line_ends == "greedy":
            doubts.append(line == "")
        if self.continued:
            doubts.append(F.size(self.layout.cells(line, self.fields)) < len(self.fields))
        return reduce(operator.or_, doubts) if doubts else None

    def _count(self, record: str) -> int:
        if self.quoting:
            return len(self.quoting.split(record))
        separator = self.layout.separator if isinstance(self.layout, Delimited) else None
        return record.count(separator) + 1 if separator else 1

    def records(self, lines: Iterable[str]) -> Iterator[str]:
        closed = re.compile(self.quoting.closed if self.quoting else "(?s).*")
        record, fewest, is_header = "", len(self.fields) if self.continued else 0, self.has_header
        # How many empty lines still belong to the end of the last record.
        spare = 0.0
        for line in lines:
            if spare > 0 and line in ("\n", "\r", "\r\n"):
                spare -= 1
                continue
            record, spare = record + line, 0
            if not closed.fullmatch(record):
                continue
            count = self._count(record) if self.continued or self.line_ends == "greedy" else 0
            fewest, is_header = min(fewest, count) if is_header else fewest, False
            if count < fewest:
                continue
            yield _END.sub("", record)
            is_pair, record = record.endswith("\r\n"), ""
            if self.line_ends == "single" and is_pair:
                yield ""
            if self.line_ends == "greedy":
                # The rest of a line with too many fields is skipped together with all line ends after it.
                spare = float("inf") if count > len(self.fields) else int(not is_pair)
        if record:
            yield record


@dataclass(frozen=True)
class LineFilter:
    """Drops the lines that hold the text. If some filters `keep`, one of those must match."""

    text: str | None
    # Where the text must stand, from 0. There, case is ignored.
    position: int | None = None
    keep: bool = False

    def matches(self, line: Column) -> Column:
        if not self.text:
            return F.lit(False)
        if self.position is None:
            return line.contains(self.text)
        return F.lower(F.substring(line, self.position + 1, len(self.text))) == self.text.lower()


def conditions(filters: Sequence[LineFilter], line: Column) -> list[Column]:
    kept = [one.matches(line) for one in filters if one.keep]
    return [~one.matches(line) for one in filters if not one.keep] + ([reduce(operator.or_, kept)] if kept else [])
