"""Bytes, escapes and JSON."""

import base64
import math
import re
from decimal import Decimal
from json import dumps, loads
from typing import Any
from urllib.parse import quote

from .core import strict

to_bytes = strict(lambda text: text.encode("utf-8", "replace"))
from_bytes = strict(lambda data: bytes(data).decode("utf-8", "replace"))
to_base64 = strict(base64.b64encode)
percent_encode = strict(lambda text, kept: quote(text, safe=kept))


@strict
def from_base64(data: bytes) -> bytes:
    """Takes the alphabet for URLs too, skips other characters, and ends at the padding."""
    digits = re.sub(rb"(?s)=.*|[^A-Za-z0-9+/]", b"", bytes(data).translate(bytes.maketrans(b"-_", b"+/")))
    return base64.b64decode((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")


@strict
def unescape(text: str) -> str:
    """`%E9` and `%u00E9` each stand for one UTF-16 code unit."""
    units = re.sub(r"%u([0-9a-fA-F]{4})|%([0-9a-fA-F]{2})", lambda found: chr(int(found[1] or found[2], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@strict
def shortest_text(value: float) -> str:
    """As JavaScript writes a number: 3 for 3.0, and with an exponent only below 1e-6 and from 1e21."""
    if not math.isfinite(value):
        return str(Decimal(value))
    digits = Decimal(repr(value + 0.0)).normalize()
    return format(digits, "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")


def _written(value: Any) -> str:
    if isinstance(value, float):
        return str(shortest_text(value)) if math.isfinite(value) else "null"
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_written(key)}:{_written(item)}" for key, item in value.items()) + "}"
    return dumps(value, ensure_ascii=False)


to_json = strict(_written)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join("" if item is None else _shown(item) for item in value)
    return value if isinstance(value, str) else "[object Object]" if isinstance(value, dict) else _written(value)


def _tagged(value: Any) -> str:
    tag = {str: "s", float: "n", bool: "b"}.get(type(value), "j")
    return "0" if value is None else tag + (value if isinstance(value, str) else _written(value))


def _loaded(text: str) -> Any:
    # `int` refuses NaN and Infinity, which Python would take.
    return loads(text, parse_int=float, parse_constant=int)


@strict
def json(text: str, question: str, key: str) -> str | None:
    """The `value` of JSON text behind a tag (`s`, `n`, `b`, `0`, `j`), or such a value's `member`, `text` or `json`."""
    if question == "value":
        try:
            return _tagged(_loaded(text))
        except ValueError:
            return None
    value = text[1:] if text[0] == "s" else _loaded(text[1:])
    if question != "member":
        return _shown(value) if question == "text" else _written(value)
    if isinstance(value, list | str):
        value = {str(index): item for index, item in enumerate(value)} | {"length": float(len(value))}
    return _tagged(value[key]) if isinstance(value, dict) and key in value else None
