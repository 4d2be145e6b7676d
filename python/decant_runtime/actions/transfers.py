"""Making, moving, packing and removing files. A mask is a Java regular expression for a file's whole name."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from .. import values as V
from ..errors import JobError
from ..files import charsets
from ..job import Job
from ..values.regex import compiled

# What happens when the target is there already. `drop` deletes the source, and `rename` adds the time to the name.
Existing = Literal["replace", "keep", "fail", "drop", "rename"]


@contextmanager
def as_failure(origin: str) -> Iterator[None]:
    """What the file system or the network turns down is a failure of the job."""
    try:
        yield
    except (OSError, zipfile.BadZipFile) as error:
        raise JobError(origin, str(error)) from None


def real_path(job: Job[Any], written: str | None, *, output: bool = False) -> Path:
    """Refuses a path that an empty variable has left blank, or has left as the top folder."""
    if not (written or "").strip(" /\\"):
        raise JobError("file", "the path is empty")
    return (job.platform.output_path if output else job.platform.path)(written or "")


def _matching(folder: Path, mask: str | None, recursive: bool) -> list[Path]:
    found = sorted(path for path in folder.glob("**/*" if recursive else "*") if path.is_file())
    return [path for path in found if not mask or compiled(mask).fullmatch(path.name)]


def _need_folder(folder: Path, make: bool) -> None:
    if make:
        folder.mkdir(parents=True, exist_ok=True)
    elif not folder.is_dir():
        raise JobError("file", f"there is no folder {folder}")


def make_folder(job: Job[Any], path: str | None, *, fail_if_exists: bool = False) -> None:
    real = real_path(job, path)
    if real.exists() and fail_if_exists:
        raise JobError("folder", f"{path} exists already")
    with as_failure("folder"):
        _need_folder(real, True)


def write_file(
    job: Job[Any],
    path: str | None,
    text: str | None = "",
    *,
    encoding: str | None = None,
    existing: Literal["replace", "append", "keep", "fail"] = "replace",
    make_folders: bool = False,
) -> None:
    real = real_path(job, path, output=True)
    if existing == "keep" and real.exists():
        return
    with as_failure("file"):
        _need_folder(real.parent, make_folders)
        with real.open({"append": "ab", "fail": "xb"}.get(existing, "wb")) as file:
            file.write((text or "").encode(charsets.codec(encoding), "replace"))


def remove_files(job: Job[Any], path: str | None, *, mask: str | None = None, recursive: bool = False) -> None:
    """Removes a file, or the files of a folder that match. A blank path removes nothing."""
    if not (path or "").strip():
        return
    real = real_path(job, path)
    with as_failure("file"):
        for file in _matching(real, mask, recursive) if real.is_dir() else [real]:
            file.unlink(missing_ok=True)


def is_empty_folder(job: Job[Any], path: str | None, *, mask: str | None = None, recursive: bool = False) -> bool:
    """Whether it holds no file that matches."""
    real = real_path(job, path)
    _need_folder(real, job.platform.is_trial)
    return not _matching(real, mask, recursive)


def measure_files(
    job: Job[Any], path: str | None, *, mask: str | None = None, recursive: bool = False, bytes: bool = False
) -> int:
    """The number or the size of a file, or of the files of a folder that match."""
    if job.platform.is_trial:
        return 1
    real = real_path(job, path)
    if not real.exists():
        raise JobError("file", f"there is no file {path} (looked for {real})")
    files = _matching(real, mask, recursive) if real.is_dir() else [real]
    return sum(file.stat().st_size if bytes else 1 for file in files)


def _stamped(path: Path, mask: str | None, before_extension: bool) -> Path:
    stamp = V.format_date(V.now(), mask) if mask else ""
    stem, dot, extension = path.name.rpartition(".")
    return path.with_name(f"{stem}{stamp}.{extension}" if dot and before_extension else f"{path.name}{stamp}")


def _transfer(source: Path, target: Path, move: bool, existing: Existing) -> bool:
    """Gives whether it did anything."""
    if target.exists():
        if existing == "fail":
            raise JobError("file", f"{target} exists already")
        if existing == "drop":
            source.unlink()
        if existing in ("keep", "drop"):
            return existing == "drop"
        if existing == "rename":
            target = _stamped(target, "ddMMyyyy_HHmmssSSS", False)
    if target.is_dir():
        raise JobError("file", f"{target} is a folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.move if move else shutil.copyfile)(source, target)
    return True


def transfer_files(
    job: Job[Any],
    source: str | None,
    target: str | None,
    *,
    mask: str | None = None,
    move: bool = False,
    to_file: bool = False,
    recursive: bool = False,
    empty_folders: bool = False,
    make_folders: bool = False,
    existing: Existing = "keep",
    stamp: str | None = None,
    stamp_before_extension: bool = False,
) -> int:
    """Copies or moves a file, or the files of a folder that match, and gives their number.

    The target is a folder unless `to_file`. `stamp` is a mask for the time, which is added to each name.
    """
    if job.platform.is_trial:
        return 1
    real = real_path(job, source)
    if not real.exists() or (to_file and real.is_dir()):
        raise JobError("file", f"there is no file {source} (looked for {real})")
    inside = real_path(job, target if to_file else f"{target}/{real.name}", output=True)
    with as_failure("file"):
        _need_folder(inside.parent, make_folders)
        pairs = [(real, inside)]
        if real.is_dir():
            pairs = [(file, inside.parent / file.relative_to(real)) for file in _matching(real, mask, recursive)]
            for folder in list(real.glob("**/")) if recursive and empty_folders and not mask else []:
                _need_folder(inside.parent / folder.relative_to(real), True)
        return sum(_transfer(old, _stamped(new, stamp, stamp_before_extension), move, existing) for old, new in pairs)


def zip_files(
    job: Job[Any],
    source: str | None,
    target: str | None,
    *,
    mask: str | None = None,
    exclude: str | None = None,
    recursive: bool = False,
    make_folders: bool = False,
    existing: Literal["replace", "append", "keep", "fail", "rename"] = "replace",
    move: bool = False,
) -> None:
    """Packs a file, or the files of a folder that match. With `move` they are then deleted."""
    if job.platform.is_trial:
        return
    real, archive = real_path(job, source), real_path(job, target, output=True)
    if existing == "keep" and archive.exists():
        return
    if existing == "rename" and archive.exists():
        archive = _stamped(archive, "_yyyyMMdd_HHmmssSSS", True)
    if not real.exists():
        raise JobError("zip", f"there is no file {source} (looked for {real})")
    found = _matching(real, mask, recursive) if real.is_dir() else [real]
    if not found:
        raise JobError("zip", f"there is no file to pack in {source}")
    found = [file for file in found if file != archive and not (exclude and compiled(exclude).fullmatch(file.name))]
    mode: Literal["a", "x", "w"] = "a" if existing == "append" else "x" if existing == "fail" else "w"
    with as_failure("zip"):
        _need_folder(archive.parent, make_folders)
        with zipfile.ZipFile(archive, mode, zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
            for file in found:
                name = file.relative_to(real if real.is_dir() else real.parent).as_posix()
                if name not in packed.NameToInfo:
                    packed.write(file, name)
        for file in found if move else []:
            file.unlink()


def unzip_files(
    job: Job[Any],
    source: str | None,
    target: str | None,
    *,
    archives: str | None = None,
    mask: str | None = None,
    exclude: str | None = None,
    own_folder: bool = False,
    make_folders: bool = False,
    existing: Literal["replace", "keep", "fail"] = "keep",
    move: bool = False,
) -> None:
    """Unpacks an archive, or those of a folder that match `archives`. The masks are for the paths inside."""
    if job.platform.is_trial:
        return
    real, folder = real_path(job, source), real_path(job, f"{target}/any", output=True).parent
    with as_failure("unzip"):
        _need_folder(folder, make_folders)
        for archive in _matching(real, archives, False) if real.is_dir() else [real]:
            into = folder / archive.stem if own_folder else folder
            with zipfile.ZipFile(archive) as packed:
                for name in packed.namelist():
                    if (mask and not compiled(mask).fullmatch(name)) or (exclude and compiled(exclude).fullmatch(name)):
                        continue
                    if existing == "fail" and (into / name).is_file():
                        raise JobError("unzip", f"{into / name} exists already")
                    if existing == "replace" or not (into / name).exists():
                        packed.extract(name, into)
            if move:
                archive.unlink()
