"""Java's strings, which are counted in UTF-16 code units."""

import hashlib
import posixpath
import re
import zlib
from datetime import datetime
from decimal import Decimal

from ..quoting import Quoting
from .core import strict
from .dates import PLAIN_DATE, format_date
from .numbers import CONTROL, Float32, big, float32, float64, int32


def _units(text: str) -> str:
    """One character for each code unit."""
    if text.isascii():
        return text
    return re.sub("[\U00010000-\U0010ffff]", lambda pair: _surrogates(ord(pair[0]) - 0x10000), text)


def _surrogates(offset: int) -> str:
    return chr(0xD800 + (offset >> 10)) + chr(0xDC00 + (offset & 0x3FF))


@strict
def to_text(value: object) -> str | None:
    """As Java's `toString`."""
    match value:
        case bool():
            return str(value).lower()
        case float():
            return (float32 if isinstance(value, Float32) else float64).to_text(value)
        case Decimal():
            return big.to_text(value)
        case datetime():
            return format_date(value, PLAIN_DATE)
    return str(value)


def shown(value: object) -> str:
    """As Java shows a value inside a text, where None is `null`."""
    return "null" if value is None else str(to_text(value))


@strict
def substring(text: str, begin: int, end: int) -> str | None:
    units = _units(text)
    if not 0 <= begin <= end <= len(units):
        return None
    return text[begin:end] if units == text else units[begin:end].encode("utf-16", "surrogatepass").decode("utf-16")


@strict
def compare_text(left: str, right: str) -> int:
    left, right = _units(left), _units(right)
    return next((ord(a) - ord(b) for a, b in zip(left, right, strict=False) if a != b), len(left) - len(right))


@strict
def hash_text(text: str) -> int | None:
    code = 0
    for unit in _units(text):
        code = (code * 31 + ord(unit)) & 0xFFFFFFFF
    return int32.wrap(code)


@strict
def path_part(path: str, part: str) -> str:
    folder, name = posixpath.split(path)
    return {"name": name, "folder": folder, "extension": name.rpartition(".")[2] if "." in name else ""}[part]


def _digest(text: str, algorithm: str) -> str:
    data = text.encode()
    return (
        f"{zlib.crc32(data):x}" if algorithm == "CRC32" else hashlib.new(algorithm.replace("-", ""), data).hexdigest()
    )


digest = strict(_digest)
concat = strict(lambda *parts: "".join(parts))
length = strict(lambda text: len(_units(text)))
substring_from = strict(lambda text, begin: substring(text, begin, length(text)))
index_of = strict(lambda text, part, start=0: _units(text).find(_units(part), min(max(start, 0), len(_units(text)))))
last_index_of = strict(lambda text, part: _units(text).rfind(_units(part)))
upper = strict(str.upper)
lower = strict(str.lower)
fold_case = strict(lambda text: text.lower().replace("\u03c2", "\u03c3"))
trim = strict(lambda text: text.strip(CONTROL))
contains = strict(lambda text, part: part in text)
starts_with = strict(str.startswith)
ends_with = strict(str.endswith)
replace = strict(str.replace)
repeat = strict(lambda text, times: text * times)
translate = strict(lambda text, old, new: text.translate(str.maketrans(old, new)))
char_code = strict(lambda text: ord(_units(text)[0]) if text else 0)
from_char_code = strict(lambda code: chr(code & 0xFFFF))
split_quoted = strict(lambda text, separator, quote, escape: Quoting(separator, quote, escape).split(text))
join = strict(lambda items, separator: separator.join(item or "" for item in items))
concat_lists = strict(lambda first, second: [*first, *second])
parse_digits = strict(lambda digits, base: int(digits, base) if digits else None)
