"""Compressed files."""

import gzip
import shutil
import zipfile
from pathlib import Path
from typing import Literal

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
