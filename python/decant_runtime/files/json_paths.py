"""JSONPath, as far as names, indexes, wildcards, descent and a test for equality go."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .. import values as V
from .documents import BadDocument, Format, Record
from .fields import Field

_TEST = r"\?\(\s*@\.(?P<key>\w+)\s*==\s*'(?P<value>[^']*)'\s*\)"
_STEP = re.compile(rf"""(\.\.|\.?)(?:\[(?:'(.*?)'|"(.*?)"|(-?\d+)|\*|{_TEST})\]|\*|(?P<name>[^.\[\]]+))""")

# What Java's JSON libraries escape by a letter, and what by its code.
ESCAPES = {"\\": "\\\\", '"': '\\"', "/": "\\/", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
BY_CODE = r"[\u0000-\u001f\u007f-\u009f\u2000-\u20ff]"
_SPECIAL = re.compile(rf'["\\/]|{BY_CODE}')

# A number with more characters than this keeps all its digits.
_LONGEST_DOUBLE = 18


def _children(node: Any) -> list[Any]:
    return list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []


def _descendants(node: Any) -> Iterator[Any]:
    yield node
    for child in _children(node):
        yield from _descendants(child)


def _find(steps: Sequence[re.Match[str]], start: Any, absent_is_null: bool = False) -> list[Any]:
    nodes = [start]
    for step in steps:
        name = step[2] or step[3] or step["name"]
        if step[1] == "..":
            nodes = [below for node in nodes for below in _descendants(node)]
            if not name and step is not steps[-1]:
                # Java's library then applies the step to the items of a list, and not to the list.
                nodes = [item for node in nodes for item in (node if isinstance(node, list) else [node])]
        if name:
            always = absent_is_null and step is steps[-1]
            nodes = [node.get(name) for node in nodes if isinstance(node, dict) and (always or name in node)]
        elif step[4]:
            index = int(step[4])
            nodes = [node[index] for node in nodes if isinstance(node, list) and -len(node) <= index < len(node)]
        elif step["key"]:
            tested = (item for node in nodes for item in (node if isinstance(node, list) else [node]))
            nodes = [
                item for item in tested if isinstance(item, dict) and _text(item.get(step["key"])) == step["value"]
            ]
        else:
            nodes = [child for node in nodes for child in _children(node)]
    return nodes


def select(path: str, document: Any, row: Any) -> Any:
    """What the path finds from `$` or `@`: a list if it could find several things, else the one thing or None."""
    steps = list(_STEP.finditer(path[1:]))
    nodes = _find(steps, document if path.startswith("$") else row)
    several = any(step[1] == ".." or not (step[2] or step[3] or step[4] or step["name"]) for step in steps)
    return nodes if several else next(iter(nodes), None)


def as_json(node: Any) -> str:
    if isinstance(node, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list):
        return f"[{','.join(map(as_json, node))}]"
    if isinstance(node, str):
        return '"' + _SPECIAL.sub(lambda found: ESCAPES.get(found[0], f"\\u{ord(found[0]):04X}"), node) + '"'
    return "null" if node is None else str(V.to_text(node))


def _text(node: Any) -> str | None:
    return node if node is None or isinstance(node, str) else as_json(node)


def _number(digits: str) -> float | Decimal:
    return Decimal(digits) if len(digits) > _LONGEST_DOUBLE else float(digits)


def _steps(path: str) -> list[re.Match[str]]:
    path = path.strip()
    rest = path[1:] if path.startswith(("$", "@")) else f".{path}"
    steps = list(_STEP.finditer(rest))
    if "".join(step[0] for step in steps) != rest or any("(" in (step["name"] or "") for step in steps):
        raise NotImplementedError(f"the JSONPath {path} is not converted")
    return steps


@dataclass(frozen=True)
class JsonColumns(Format):
    """Each path finds a list, and the lists are the columns. Where nothing is found there is one record of nulls."""

    paths: Sequence[str | None]
    # Whether an object that lacks the last name of a path gives a null, rather than nothing.
    absent_is_null: bool = False
    # Whether each path must find a value.
    required: bool = False
    # Whether, among several records, those of only nulls are dropped.
    skip_null_records: bool = False

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        text = document.decode("utf-8-sig", "replace") if isinstance(document, bytes) else document
        try:
            root = {} if text is None else json.loads(text.strip() or '""', strict=False, parse_float=_number)
        except json.JSONDecodeError as error:
            raise BadDocument(f"the text is not JSON: {error}") from None
        columns = [_find(_steps(path or ""), root, self.absent_is_null) for path in self.paths]
        for path, found in zip(self.paths, columns, strict=True):
            if self.required and all(node is None for node in found):
                raise BadDocument(f"there is nothing at {path}")
        sizes = sorted({len(found) for found in columns if found}) or [1]
        if len(sizes) > 1:
            raise BadDocument(f"one path finds {sizes[0]} values, and another {sizes[-1]}")
        records = [[_text(found[index]) if found else None for found in columns] for index in range(sizes[0])]
        if self.skip_null_records and len(records) > 1:
            return [record for record in records if any(value is not None for value in record)]
        return records
