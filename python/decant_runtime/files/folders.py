"""Files as a whole."""

import filecmp
import fnmatch
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ..errors import JobError
from ..job import Job
from ..platform import normal_path
from ..values.regex import compiled
from . import charsets

Kinds = Literal["files", "folders", "both"]


def _is_of(path: Path, kinds: Kinds) -> bool:
    return path.exists() and (kinds == "both" or path.is_dir() == (kinds == "folders"))


def list_files(
    job: Job[Any],
    folder: str | None,
    *,
    masks: Sequence[str | None] | None = None,
    exclude: Sequence[str | None] | None = None,
    regex: bool = False,
    ignore_case: bool = False,
    recursive: bool = False,
    kinds: Kinds = "files",
    order_by: Literal["name", "size", "modified"] | None = None,
    descending: bool = False,
) -> list[str]:
    """The paths, as the job would write them, whose names match a mask. They are sorted by path unless told."""
    if job.platform.is_trial:
        return [f"{folder}/sample.csv"]

    def matches(name: str, any_of: Sequence[str | None]) -> bool:
        if regex:
            return any(compiled(f"(?i){mask}" if ignore_case else mask or "").fullmatch(name) for mask in any_of)
        return any(
            re.match(fnmatch.translate((mask or "").replace("[^", "[!")), name, re.I if ignore_case else 0)
            for mask in any_of
        )

    def order(path: Path) -> tuple[Any, ...]:
        size = path.stat().st_size if path.is_file() else 0
        key = {"name": 0, "size": size, "modified": path.stat().st_mtime_ns // 10**6}
        return (path.is_file(), key[order_by], path.name) if order_by else (str(path),)

    real = job.platform.path(folder or "null")
    found = [
        path
        for path in real.glob("**/*" if recursive else "*")
        if _is_of(path, kinds) and not path.name.endswith(".partial")
    ]
    found = [
        path for path in found if (not masks or matches(path.name, masks)) and not matches(path.name, exclude or [])
    ]
    return [
        f"{normal_path(folder or 'null').rstrip('/')}/{path.relative_to(real).as_posix()}"
        for path in sorted(found, key=order, reverse=descending)
    ]


def file_exists(job: Job[Any], path: str | None) -> bool:
    return bool(path) and job.platform.path(path or "").exists()


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


def file_property(job: Job[Any], path: str | None, name: str) -> Any:
    """None if there is no such file."""
    if path is None:
        raise JobError("file properties", "the path is null")
    real, written = job.platform.path(path), PurePosixPath(normal_path(path))
    if job.platform.is_trial:
        real = Path(__file__)
    properties: dict[str, Callable[[], object]] = {
        "path": lambda: str(written if re.match(r"\w:", path) else "/" / written),
        "folder": lambda: str(written.parent) if len(written.parts) > 1 else None,
        "name": lambda: written.name,
        "kind": lambda: "folder" if real.is_dir() else "file",
        "access": lambda: ("r" if os.access(real, os.R_OK) else "-") + ("w" if os.access(real, os.W_OK) else "-"),
        "size": lambda: real.stat().st_size,
        "modified": lambda: real.stat().st_mtime_ns // 1_000_000,
        "md5": lambda: _md5(real),
    }
    return properties[name]() if real.exists() else None


def touch_file(job: Job[Any], path: str | None, *, make_folders: bool) -> None:
    real = job.platform.output_path(path or "null")
    if make_folders:
        real.parent.mkdir(parents=True, exist_ok=True)
    if not real.parent.is_dir():
        raise JobError("touch", f"there is no folder for {path} (looked for {real.parent})")
    real.touch()


def delete_file(job: Job[Any], path: str | None, *, kinds: Kinds) -> bool:
    """Gives whether there was something to delete."""
    real = job.platform.path(path or "null")
    if real in (job.platform.files, real.parent) or not _is_of(real, kinds):
        return job.platform.is_trial
    if real.is_dir():
        shutil.rmtree(real)
    else:
        real.unlink()
    return True


def same_files(job: Job[Any], path: str | None, *, other: str | None, encoding: str | None = None) -> bool:
    """By their bytes, or with an encoding by their lines."""
    if job.platform.is_trial:
        return True
    paths = [job.platform.path(written or "null") for written in (path, other)]
    for written, real in zip((path, other), paths, strict=True):
        if not real.is_file():
            raise JobError("comparison", f"there is no file {written} (looked for {real})")
    if encoding is None:
        return filecmp.cmp(paths[0], paths[1], shallow=False)
    codec = charsets.codec(encoding)
    with (
        paths[0].open(encoding=codec, errors="replace") as left,
        paths[1].open(encoding=codec, errors="replace") as right,
    ):
        return all(
            a is not None and b is not None and a.rstrip("\n") == b.rstrip("\n") for a, b in zip_longest(left, right)
        )
