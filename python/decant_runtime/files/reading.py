"""Text files as rows. Spark's own CSV reader drops blank lines and guesses at bad fields, so lines are split here."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..rows import constant_rows, in_order, number, positioned
from ..types import ROW
from . import charsets
from .fields import BadRows, Field, parse
from .layouts import Layout
from .lines import Breaks, LineEnds, LineFilter, conditions, has_single_ends
from .packing import Packing, unpacked

# Ends the records of a rewritten file, in which line breaks are data.
_RECORD_END = "\x1e\x00\x1e"


def locate(job: Job[Any], component: str, path: str | None, missing_ok: bool) -> Path | None:
    """Where the file is. None if it is missing, and that only means that there are no rows."""
    real = job.platform.path(path or "null")
    if real.is_file():
        return real
    if not missing_ok:
        raise JobError(component, f"there is no file {path} (looked for {real})")
    job.log(f"{component}: there is no file {path} (looked for {real}), so it gives no rows")
    return None


def sample_texts(job: Job[Any], fields: Sequence[Field]) -> list[list[str]] | None:
    """In a trial, texts that fit what later steps make of them."""
    return job.platform.sample_rows([replace(one, type=one.likely or one.type) for one in fields])


def parse_texts(
    job: Job[Any], component: str, texts: Sequence[Sequence[str | None]], fields: Sequence[Field], bad_rows: BadRows
) -> DataFrame:
    """Typed rows from texts that are at hand on the driver."""
    rows = job.spark.createDataFrame([(list(row),) for row in texts], "cells array<string>")
    return parse(component, rows, [F.col("cells")[index] for index in range(len(fields))], fields, bad_rows)


def _scan(job: Job[Any], path: Path, codec: str, row_separator: str) -> DataFrame:
    # Spark passes over hidden files, unpacks those that look packed, and finds lines in bytes.
    unusual = (
        path.name.startswith(("_", "."))
        or path.suffix in (".gz", ".bz2", ".deflate", ".lz4", ".snappy", ".zst")
        or ":" in str(path)
    )
    if unusual or not charsets.can_decode(codec) or not row_separator.isascii():
        copy = job.platform.scratch()
        with (
            path.open(encoding=codec, errors="replace", newline="") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target)
        path, codec = copy, "utf-8"
    reader = job.spark.read if row_separator == "\n" else job.spark.read.option("lineSep", row_separator)
    return reader.text(re.sub(r"[][{}*?\\]", r"\\\g<0>", str(path))).select(
        charsets.decoded(F.col("value"), codec).alias("line")
    )


def _lines(job: Job[Any], path: Path, codec: str, row_separator: str, breaks: Breaks) -> DataFrame:
    if breaks.quoting:
        row_separator = "\n" if row_separator[0] in "\r\n" else row_separator[0]
    lines, doubt = _scan(job, path, codec, row_separator), breaks.doubt(F.col("line"))
    if not breaks.splits_pairs(path, codec) and (doubt is None or lines.filter(doubt).isEmpty()):
        return lines
    if row_separator != "\n":
        raise NotImplementedError("a quoted field that holds a row separator other than a line break is not converted")
    copy = job.platform.scratch()
    with (
        path.open(encoding=codec.replace("utf-8", "utf-8-sig"), errors="replace", newline="") as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        target.writelines(record + _RECORD_END for record in breaks.records(source))
    return _scan(job, copy, "utf-8", _RECORD_END)


def _chosen(lines: DataFrame, header: int, footer: int, limit: int | None, wanted: Sequence[Column]) -> DataFrame:
    """The header counts all lines. The footer and the limit count only those that are wanted."""
    if header > 0:
        # The first partition holds the start of the file, and numbers its rows from 0.
        lines = positioned(lines).filter(F.col(ROW) >= header)
    for condition in wanted:
        lines = lines.filter(condition)
    if footer > 0:
        lines = positioned(lines)
        last = lines.select(ROW).orderBy(F.desc(ROW)).limit(footer).collect()
        lines = lines.filter(F.col(ROW) < (last[-1][0] if last else 0))
    if limit is not None and limit >= 0:
        lines = positioned(lines).orderBy(ROW).limit(limit)
    return lines.drop(ROW)


def _parsed(
    component: str,
    lines: DataFrame,
    fields: Sequence[Field],
    layout: Layout,
    bad_rows: BadRows,
    check_count: bool,
    tidy: Callable[[Column], Column] = lambda text: text,
) -> DataFrame:
    rows, cells = lines.select(layout.cells(F.col("line"), fields).alias("cells")), F.col("cells")
    complaint: Column | None = None
    if check_count:
        complaint = F.when(F.size(cells) < len(fields), "Column(s) missing").when(
            F.size(cells) > len(fields), "Too many columns"
        )
    texts = [tidy(F.coalesce(F.get(cells, index), F.lit(""))) for index in range(len(fields))]
    return parse(component, rows, texts, fields, bad_rows, complaint)


def read_text(
    job: Job[Any],
    component: str,
    path: str | None,
    fields: Sequence[Field],
    layout: Layout,
    *,
    encoding: str | None = "UTF-8",
    marked: bool = False,
    packing: Packing | None = None,
    row_separator: str | None = "\n",
    line_ends: LineEnds = "any",
    continued: bool = False,
    header: int | None = 0,
    filled_header: bool = False,
    footer: int | None = 0,
    limit: int | None = None,
    skip_empty_rows: bool = False,
    filters: Sequence[LineFilter] = (),
    empty_is_null: bool = False,
    blank_is_empty: bool = False,
    numbered: bool = False,
    check_field_count: bool = False,
    missing_ok: bool = False,
    bad_rows: BadRows = "fail",
) -> DataFrame:
    """The rows of a file, in their order. Fields bind by position; a short line is filled up with empty ones.

    If the file may be `marked`, a byte order mark decides its encoding. If lines are `continued`, one with too few
    fields goes on in the next. A `filled_header` does not count empty lines. If the rows are `numbered`, the last
    field is not in the file, but counts them from 1.
    """
    if (samples := sample_texts(job, fields)) is not None:
        return parse_texts(job, component, samples, fields, bad_rows)
    real = locate(job, component, path, missing_ok)
    if real is None:
        return parse_texts(job, component, [], fields, bad_rows)
    real = unpacked(real, packing, job.platform.scratch()) if packing else real
    codec = (charsets.marked(real) if marked else None) or charsets.codec(encoding)
    given, line = fields[:-1] if numbered else fields, F.col("line")
    breaks = Breaks(layout, given, line_ends, continued, has_header=bool(header))
    if line_ends == "pairs" and has_single_ends(real, codec):
        raise JobError(component, f"{path} must have DOS line ends, and has others")
    lines = _lines(job, real, codec, row_separator or "\n", breaks)
    lines = lines.filter(line != "") if filled_header else lines
    wanted = ([line != ""] if skip_empty_rows and not filled_header else []) + conditions(filters, line)
    lines = _chosen(lines, header or 0, footer or 0, limit, wanted)

    def tidy(text: Column) -> Column:
        filled = F.when(F.btrim(text, F.lit(" \t\r\n")) == "", "").otherwise(text) if blank_is_empty else text
        return F.when(text != "", filled) if empty_is_null else filled

    rows = _parsed(component, lines, given, layout, bad_rows, check_field_count, tidy)
    if not numbered:
        return rows
    return in_order(number(job, rows, fields[-1].name)).withColumn(fields[-1].name, fields[-1].value.cast("long"))


def read_inline(
    job: Job[Any],
    component: str,
    text: str | None,
    fields: Sequence[Field],
    layout: Layout,
    *,
    row_separator: str | None = "\n",
) -> DataFrame:
    """The rows of a text that is written out in the job. Blank lines are skipped."""
    lines = re.split(r"\r\n|\r|\n" if row_separator == "\n" else re.escape(row_separator or "\n"), text or "")
    rows = constant_rows(job, {"line": "string"}, [[line] for line in lines if line])
    return _parsed(component, rows, fields, layout, "fail", check_count=False)
