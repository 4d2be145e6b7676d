"""Compressed files."""

import gzip
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, cast

Packing = Literal["zip", "gzip"]


def unpacked(path: Path, packing: Packing, copy: Path) -> Path:
    """Puts the content, or that of an archive's first entry, in `copy`."""
    with copy.open("wb") as target:
        if packing == "gzip":
            with gzip.open(path) as stream:
                shutil.copyfileobj(stream, target)
            return copy
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist()[:1]:
                with archive.open(entry) as source:
                    shutil.copyfileobj(source, target)
    return copy


@contextmanager
def packed(file: IO[bytes], packing: Packing | None, entry: str) -> Iterator[IO[bytes]]:
    """What to write the content to."""
    if packing is None:
        yield file
    elif packing == "gzip":
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as stream:
            yield cast(IO[bytes], stream)
    else:
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(entry, "w", force_zip64=True) as out,
        ):
            yield out
