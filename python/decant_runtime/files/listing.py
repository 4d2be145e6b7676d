"""Files as rows, and reading something for each row."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ..errors import JobError
from ..job import Job
from ..platform import normal_path
from ..rows import in_order, stage
from ..turns import each_row
from ..types import ROW, Row
from ..values.regex import compiled
from .documents import check_names, table_of
from .fields import Field
from .folders import Kinds

# More parts than this make a plan that takes longer to analyse than to run.
_WIDEST_UNION = 40


@dataclass(frozen=True)
class Place:
    """A file, or a folder of them. The patterns are regular expressions for whole names."""

    path: str | None
    pattern: str | None = None
    exclude: str | None = None
    recursive: bool = False
    required: bool = False

    def takes(self, real: Path, kinds: Kinds) -> bool:
        return (
            (kinds == "both" or real.is_dir() == (kinds == "folders"))
            and not real.name.endswith(".partial")
            and (not self.pattern or bool(compiled(self.pattern).fullmatch(real.name)))
            and not (self.exclude and compiled(self.exclude).fullmatch(real.name))
        )


def _fact(written: str, real: Path, fact: str) -> Any:
    folder, name = posixpath.split(written)
    drive = re.match(r"\w:", written)
    facts: dict[str, Callable[[], object]] = {
        "path": lambda: written,
        "name": lambda: name,
        "folder": lambda: folder,
        "kind": lambda: "folder" if real.is_dir() else "file",
        "exists": real.exists,
        "hidden": lambda: name.startswith("."),
        "readable": lambda: os.access(real, os.R_OK),
        "writable": lambda: os.access(real, os.W_OK),
        "modified": lambda: datetime.fromtimestamp(real.stat().st_mtime_ns // 10**6 / 1000, UTC),
        "size": lambda: real.stat().st_size if real.is_file() else None,
        "extension": lambda: posixpath.splitext(name)[1][1:],
        "uri": lambda: "file:///" + written.lstrip("/"),
        "root_uri": lambda: f"file:///{drive[0]}/" if drive else "file:///",
    }
    return facts[fact]()


def _found(job: Job[Any], component: str, places: Sequence[Place], kinds: Kinds) -> list[tuple[str, Path]]:
    """Each path as the job would write it, and where it is."""
    found: list[tuple[str, Path]] = []
    for place in places:
        if not place.path:
            continue
        written, real, before = normal_path(place.path), job.platform.path(place.path), len(found)
        if real.is_dir():
            inside = (one for one in real.glob("**/*" if place.recursive else "*") if place.takes(one, kinds))
            found += [(posixpath.join(written, one.relative_to(real).as_posix()), one) for one in inside]
            found.sort()
        elif real.exists():
            found.append((written, real))
        if len(found) == before:
            message = f"there is no such file at {place.path} (looked at {real})"
            if place.required:
                raise JobError(component, message)
            job.log(f"{component}: {message}")
    return found


def find_files(
    job: Job[Any],
    component: str,
    places: Sequence[Place],
    fields: Sequence[Field],
    facts: Sequence[str],
    *,
    kinds: Kinds = "files",
    needs_one: bool = False,
) -> DataFrame:
    """A row for each file, with one of the `facts` in each field. Those in folders are sorted by path."""
    found = [("/sample/1.csv", Path(__file__))] if job.platform.is_trial else _found(job, component, places, kinds)
    if needs_one and not found:
        raise JobError(component, "no file was found")
    return table_of(job, [[_fact(written, real, fact) for fact in facts] for written, real in found], fields)


def for_each(job: Job[Any], rows: DataFrame, fields: Sequence[Field], read: Callable[[Row], DataFrame]) -> DataFrame:
    """The rows that are read for each row in turn. They have its columns, and then the fields."""
    check_names(rows, fields)
    carried = [column for column in rows.schema if column.name != ROW]

    def extended(row: Row, part: DataFrame) -> DataFrame:
        values = (F.lit(row.get(one.name)).cast(one.dataType).alias(one.name, metadata=one.metadata) for one in carried)
        return part.select(*values, "*")

    def united(parts: Sequence[DataFrame]) -> DataFrame:
        if len(parts) <= _WIDEST_UNION:
            return reduce(lambda left, right: left.unionByName(right), parts)
        starts = range(0, len(parts), _WIDEST_UNION)
        return united([in_order(stage(job, united(parts[start : start + _WIDEST_UNION]))) for start in starts])

    parts = [extended(row, read(row)) for row in each_row(job, rows)]
    return united(parts or [extended({}, table_of(job, [], fields))])
