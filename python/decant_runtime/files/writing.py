"""Rows as one text file. Spark formats the lines in parallel; the file appears whole or not at all."""

import codecs
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..platform import normal_path
from ..rows import in_order, stage
from ..types import ROW
from . import charsets
from .fields import Field
from .forms import TextForms, all_fields
from .layouts import Delimited, Layout
from .packing import Packing, packed

Existing = Literal["replace", "append", "fail"]
# Whether a file without rows has its header, is empty, or is not written at all.
WithoutRows = Literal["header", "empty_file", "nothing"]

# Stands for an empty row separator, which Spark refuses.
_NOTHING = "\x00"


@contextmanager
def all_or_nothing(job: Job[Any]) -> Iterator[None]:
    """The files written inside appear together at the end, so each step still reads the old ones."""
    outer, job.commits = job.commits, []
    try:
        yield
        commits = job.commits
    finally:
        job.commits = outer
    for commit in commits:
        commit()


def _copy(parts: Sequence[Path], around: tuple[str, str], target: IO[bytes], codec: str, strip: bool) -> None:
    header, footer = around
    if codec == "utf-16":
        # Java writes it big-endian.
        codec, header = "utf-16-be", "\ufeff" + header
    encoder = codecs.getincrementalencoder(codec)("replace")
    target.write(encoder.encode(header))
    for part in parts:
        if codec == "utf-8" and not strip:
            with part.open("rb") as raw:
                shutil.copyfileobj(raw, target)
            continue
        with part.open(encoding="utf-8", newline="") as source:
            while text := source.read(1 << 20):
                target.write(encoder.encode(text.replace(_NOTHING, "") if strip else text))
    target.write(encoder.encode(footer))


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of the target once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as out:
            yield out
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_target(component: str, path: str | None, target: Path, existing: Existing, create_folder: bool) -> None:
    if existing == "fail" and target.exists():
        raise JobError(component, f"the file {path} exists already")
    if target.is_dir() or not (create_folder or target.parent.is_dir()):
        raise JobError(component, f"{path} is a folder, or its folder does not exist")


def write_text(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    path: str | None,
    fields: Sequence[Field],
    layout: Layout,
    *,
    others: TextForms | None = None,
    encoding: str | None = "UTF-8",
    packing: Packing | None = None,
    entry_suffix: str | None = None,
    row_separator: str | None = "\n",
    header: bool = False,
    footer: bool = False,
    closing: str | None = None,
    existing: Existing = "replace",
    without_rows: WithoutRows = "header",
    create_folder: bool = True,
    delete_if_empty: bool = False,
) -> None:
    """Null is an empty field. The header is written only to a file that is empty, and again as a `footer`.

    With `others`, all columns are written, and those that are not among the fields take these forms. The entry of an
    archive is named after it, with the `entry_suffix`.
    """
    target, folder, codec = job.platform.output_path(path or "null"), job.platform.scratch(), charsets.codec(encoding)
    if others:
        quote = layout.quote if isinstance(layout, Delimited) and layout.quoted == "filled" else None
        rows, fields = others.applied(rows, all_fields(rows, fields, quote or ""))
    job.platform.observe(component, in_order(rows).select(*(one.value.alias(one.heading) for one in fields)))
    line = layout.row(fields)
    lines = rows.select(line)
    if ROW in rows.columns:
        # A sort over several partitions would compute the rows twice, once to sample them.
        lines = rows.select(line.alias("line"), ROW).repartition(1).sortWithinPartitions(ROW).drop(ROW)

    def commit() -> None:
        parts = sorted(folder.glob("part-*"), key=lambda part: (int(part.name.split("-")[1]), part.name))
        appending, has_rows = existing == "append" and target.exists(), any(part.stat().st_size for part in parts)
        if delete_if_empty and not appending and not has_rows:
            target.unlink(missing_ok=True)
            return
        if without_rows == "nothing" and not has_rows:
            return
        names = layout.header(fields) + (row_separator or "") if has_rows or without_rows == "header" else ""
        start, end = layout.around(encoding or "UTF-8")
        with replacing(target) as file:
            if appending:
                # A volume cannot append, so the old content is copied.
                with target.open("rb") as old:
                    shutil.copyfileobj(old, file)
            start += names if header and file.tell() == 0 else ""
            end = (names if footer else "") + (closing or "") + end
            with packed(file, packing, Path(normal_path(path or "")).stem + (entry_suffix or "")) as out:
                _copy(parts, (start, end), out, codec, strip=not row_separator)
        shutil.rmtree(folder)

    with job.action():
        check_target(component, path, target, existing, create_folder)
        lines.write.option("lineSep", row_separator or _NOTHING).text(str(folder))
        publish(job, commit)


def write_each(job: Job[Any], rows: DataFrame, column: str, write: Callable[[DataFrame, str], None]) -> None:
    """Calls `write` with each path in the column, and the other columns of the rows that have it."""
    rows = stage(job, rows)
    for (path,) in sorted(rows.select(column).distinct().collect()):
        write(rows.filter(F.col(column) == path).drop(column), path)


def publish(job: Job[Any], commit: Callable[[], None]) -> None:
    if job.commits is None:
        commit()
    else:
        job.commits.append(commit)
