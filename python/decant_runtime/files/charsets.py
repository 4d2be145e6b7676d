"""Java's names for encodings."""

import codecs
import re
from functools import cache
from pathlib import Path

from pyspark.sql import Column
from pyspark.sql import functions as F


def codec(encoding: str | None) -> str:
    """Python's name for it."""
    return codecs.lookup(re.sub(r"(?i)^(?:x-)?(?:MS|IBM-?|windows-)(?=\d)", "cp", encoding or "UTF-8")).name


def marked(path: Path) -> str | None:
    """The encoding that the file's byte order mark names."""
    with path.open("rb") as file:
        start = file.read(4)
    marks = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32"}
    marks |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
    return next((name for mark, name in marks.items() if start.startswith(mark)), None)


@cache
def _single_bytes(name: str) -> str | None:
    """The character of each byte, if the encoding has one byte for each and extends ASCII."""
    decoder = codecs.getincrementaldecoder(name)
    table = "".join(decoder("replace").decode(bytes([byte])) for byte in range(256))
    return table if len(table) == 256 and table[:128] == bytes(range(128)).decode() else None


def can_decode(name: str) -> bool:
    return name == "utf-8" or _single_bytes(name) is not None


def decoded(raw: Column, name: str) -> Column:
    """A line that Spark has read without decoding it. A byte that means nothing becomes U+FFFD."""
    table = _single_bytes(name)
    if table is None:
        return F.make_valid_utf8(raw)
    latin = F.decode(raw.cast("binary"), "ISO-8859-1")
    differing = [byte for byte in range(128, 256) if table[byte] != chr(byte)]
    if not differing:
        return latin
    translated = F.translate(latin, "".join(map(chr, differing)), "".join(table[byte] for byte in differing))
    return F.when(F.octet_length(latin) == F.octet_length(raw), raw).otherwise(translated)
