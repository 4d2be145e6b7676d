"""Small formats: records of fixed size, whole files, properties and dBase tables."""

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import DataFrame

from .. import values as V
from ..job import Job
from ..rows import safely_named
from . import charsets
from .documents import Format, Record, sample_records, table_of
from .fields import Field
from .reading import locate


def as_bytes(document: bytes | str | None) -> bytes:
    return document if isinstance(document, bytes) else (document or "").encode()


@dataclass(frozen=True)
class FixedBytes(Format):
    """Records of these widths in bytes. If `line_ends`, up to two bytes of line end follow each."""

    widths: Sequence[int]
    line_ends: bool = False
    header: bool = False
    encoding: str | None = "UTF-8"

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        data, codec, end = as_bytes(document), charsets.codec(self.encoding), r"[\r\n]{0,2}" if self.line_ends else ""
        record = "".join(f"(.{{0,{width}}})" for width in self.widths)
        records = [found.groups() for found in re.finditer(f"(?s)(?=.){record}{end}".encode(), data)]
        return ([cell.decode(codec, "replace") or None for cell in cells] for cells in records[int(self.header) :])


@dataclass(frozen=True)
class WholeFile(Format):
    """One record, in which each field holds all of the file."""

    encoding: str | None = "UTF-8"

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        data, codec = as_bytes(document), charsets.codec(self.encoding)
        return [[data if one.type == "binary" else data.decode(codec, "replace") for one in fields]]


def _unescaped(text: str) -> str:
    letters = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
    units = re.sub(r"\\(?:u(\w{4})|(.))", lambda at: chr(int(at[1], 16)) if at[1] else letters.get(at[2], at[2]), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Properties(Format):
    """The key and the value of each entry of a Java properties file. Of equal keys, the last counts."""

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        text = re.sub(r"\r\n?", "\n", as_bytes(document).decode("latin-1"))
        entries = {}
        for line in re.findall(r"(?m)^[ \t\f]*+(?:[#!].*|((?:\\[\s\S]|[^\n\\])+))", text):
            joined = re.sub(r"(\\[^\n])|\\\n[ \t\f]*", lambda found: found[1] or "", line)
            if joined and (entry := re.fullmatch(r"((?:\\.|[^=: \t\f\\])*)[ \t\f]*[=:]?[ \t\f]*(.*)", joined)):
                entries[_unescaped(entry[1])] = _unescaped(entry[2])
        return entries.items()


def _dbase_number(cell: bytes) -> float | None:
    return float(cell) if cell.strip(b" \0") and b"?" not in cell else None


def _dbase_cells(codec: str) -> dict[str, tuple[str, Callable[[bytes], Any]]]:
    """For each letter of a column's kind: its type, and what reads a cell."""
    return {
        "C": ("string", lambda cell: cell.decode(codec, "replace").rstrip(" \t\r\n")),
        "N": ("double", _dbase_number),
        "F": ("double", lambda cell: V.float32.parse(cell.decode()) if _dbase_number(cell) is not None else None),
        "I": ("double", lambda cell: float(int.from_bytes(cell, "little", signed=True))),
        "L": ("boolean", lambda cell: cell in b"YyTt"),
        "D": ("timestamp", lambda cell: V.parse_date(cell.decode("latin-1"), "yyyyMMdd")),
    }


def read_dbase(
    job: Job[Any], component: str, path: str | None, fields: Sequence[Field], encoding: str | None
) -> DataFrame:
    """All columns of a table, without its deleted rows. The fields say which the job uses, for a trial."""
    used = [replace(one, type=one.likely or "string", likely=None) for one in fields] or [Field("sample")]
    if (samples := sample_records(job, used)) is not None:
        return safely_named(table_of(job, samples, used))
    real = locate(job, component, path, missing_ok=False)
    data = real.read_bytes() if real else b""
    count, start, size = struct.unpack_from("<IHH", data, 4)
    kinds, columns, readers, offset = _dbase_cells(charsets.codec(encoding)), [], [], 1
    for at in range(32, start - 32, 32):
        if data[at] == ord("\r"):
            break
        name, kind, width = data[at : at + 11].partition(b"\0")[0].decode("latin-1"), chr(data[at + 11]), data[at + 16]
        if kind not in kinds:
            raise NotImplementedError(f"{component}: the column {name} is of the kind {kind}, which is not converted")
        columns.append(Field(name, kinds[kind][0]))
        readers.append((slice(offset, offset + width), kinds[kind][1]))
        offset += width
    rows = (data[start + index * size : start + (index + 1) * size] for index in range(count))
    records = [[read(row[place]) for place, read in readers] for row in rows if row[:1] not in b"*\x1a"]
    return safely_named(table_of(job, records, columns))
