"""Text files as rows. Spark's own CSV reader drops blank lines and guesses at bad fields, so lines are split here."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..quoting import Quoting
from ..rows import constant_rows, positioned
from ..types import ROW
from . import charsets
from .fields import BadRows, Field, parse
from .layouts import Layout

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


def _records(lines: Iterable[str], quoting: Quoting) -> Iterable[str]:
    """Joins the lines of each record whose quotes hold a line break."""
    closed, record = re.compile(quoting.closed), ""
    for line in lines:
        record += line
        if closed.fullmatch(record):
            yield re.sub(r"(?:\r\n|\r|\n)\Z", "", record)
            record = ""
    if record:
        yield record


def _lines(job: Job[Any], path: Path, codec: str, row_separator: str, quoting: Quoting | None) -> DataFrame:
    if quoting is None:
        return _scan(job, path, codec, row_separator)
    row_separator = "\n" if row_separator[0] in "\r\n" else row_separator[0]
    lines, line = _scan(job, path, codec, row_separator), F.col("line")
    if lines.filter(line.contains(quoting.quote) & ~line.rlike(rf"\A{quoting.closed}\z")).isEmpty():
        return lines
    if row_separator != "\n":
        raise NotImplementedError("a quoted field that holds a row separator other than a line break is not converted")
    copy = job.platform.scratch()
    with (
        path.open(encoding=codec.replace("utf-8", "utf-8-sig"), errors="replace", newline="") as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        target.writelines(record + _RECORD_END for record in _records(source, quoting))
    return _scan(job, copy, "utf-8", _RECORD_END)


def _chosen(lines: DataFrame, header: int, footer: int, limit: int | None, skip_empty: bool) -> DataFrame:
    """The header counts blank lines. The footer and the limit count only the lines that are kept."""
    if header > 0:
        # The first partition holds the start of the file, and numbers its rows from 0.
        lines = positioned(lines).filter(F.col(ROW) >= header)
    if skip_empty:
        lines = lines.filter(F.col("line") != "")
    if footer > 0:
        lines = positioned(lines)
        last = lines.select(ROW).orderBy(F.desc(ROW)).limit(footer).collect()
        lines = lines.filter(F.col(ROW) < (last[-1][0] if last else 0))
    if limit is not None and limit >= 0:
        lines = positioned(lines).orderBy(ROW).limit(limit)
    return lines.drop(ROW)


def _parsed(
    component: str, lines: DataFrame, fields: Sequence[Field], layout: Layout, bad_rows: BadRows, check_count: bool
) -> DataFrame:
    rows, cells = lines.select(layout.cells(F.col("line"), fields).alias("cells")), F.col("cells")
    complaint: Column | None = None
    if check_count:
        complaint = F.when(F.size(cells) < len(fields), "Column(s) missing").when(
            F.size(cells) > len(fields), "Too many columns"
        )
    texts = [F.coalesce(F.get(cells, index), F.lit("")) for index in range(len(fields))]
    return parse(component, rows, texts, fields, bad_rows, complaint)


def read_text(
    job: Job[Any],
    component: str,
    path: str | None,
    fields: Sequence[Field],
    layout: Layout,
    *,
    encoding: str | None = "UTF-8",
    row_separator: str | None = "\n",
    header: int | None = 0,
    footer: int | None = 0,
    limit: int | None = None,
    skip_empty_rows: bool = False,
    check_field_count: bool = False,
    missing_ok: bool = False,
    bad_rows: BadRows = "fail",
) -> DataFrame:
    """The rows of a file, in their order. Fields bind by position; a short line is filled up with empty ones."""
    if (samples := job.platform.sample_rows(fields)) is not None:
        return parse_texts(job, component, samples, fields, bad_rows)
    real = locate(job, component, path, missing_ok)
    if real is None:
        return parse_texts(job, component, [], fields, bad_rows)
    lines = _lines(job, real, charsets.codec(encoding), row_separator or "\n", layout.quoting)
    lines = _chosen(lines, header or 0, footer or 0, limit, skip_empty_rows)
    return _parsed(component, lines, fields, layout, bad_rows, check_field_count)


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
