"""Rows as one text file. Spark formats the lines in parallel; the file appears whole or not at all."""

import codecs
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..rows import in_order
from ..types import ROW
from . import charsets
from .fields import Field
from .layouts import Layout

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


def _copy(parts: Sequence[Path], header: str, target: BinaryIO, codec: str, strip: bool) -> None:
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


def write_text(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    path: str | None,
    fields: Sequence[Field],
    layout: Layout,
    *,
    encoding: str | None = "UTF-8",
    row_separator: str | None = "\n",
    header: bool = False,
    existing: Literal["replace", "append", "fail"] = "replace",
    create_folder: bool = True,
    delete_if_empty: bool = False,
) -> None:
    """Null is an empty field. The header is written only to a file that is empty."""
    target, folder, codec = job.platform.output_path(path or "null"), job.platform.scratch(), charsets.codec(encoding)
    job.platform.observe(component, in_order(rows).select(*(one.value.alias(one.heading) for one in fields)))
    line = layout.line([F.coalesce(one.formatted(), F.lit("")) for one in fields], fields)
    lines = rows.select(line)
    if ROW in rows.columns:
        # A sort over several partitions would compute the rows twice, once to sample them.
        lines = rows.select(line.alias("line"), ROW).repartition(1).sortWithinPartitions(ROW).drop(ROW)

    def commit() -> None:
        parts = sorted(folder.glob("part-*"), key=lambda part: (int(part.name.split("-")[1]), part.name))
        appending = existing == "append" and target.exists()
        if delete_if_empty and not appending and not any(part.stat().st_size for part in parts):
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        # A volume cannot append, so the old content is copied.
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as out:
                if appending:
                    with target.open("rb") as old:
                        shutil.copyfileobj(old, out)
                heading = layout.header(fields) + (row_separator or "") if header and out.tell() == 0 else ""
                _copy(parts, heading, out, codec, strip=not row_separator)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        shutil.rmtree(folder)

    with job.action():
        if existing == "fail" and target.exists():
            raise JobError(component, f"the file {path} exists already")
        if target.is_dir() or not (create_folder or target.parent.is_dir()):
            raise JobError(component, f"{path} is a folder, or its folder does not exist")
        lines.write.option("lineSep", row_separator or _NOTHING).text(str(folder))
        publish(job, commit)


def publish(job: Job[Any], commit: Callable[[], None]) -> None:
    if job.commits is None:
        commit()
    else:
        job.commits.append(commit)
