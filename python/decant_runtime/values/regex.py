"""Java's regular expressions, respelt for Python's `re`."""

import re
import sys
import unicodedata
from itertools import groupby

from ..errors import JobError
from ..memo import remembered
from .core import strict

_POSIX = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "ASCII": r"\x00-\x7f",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~",
    "Graph": "!-~",
    "Print": " -~",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F",
    "Space": r"\s",
    "InCombiningDiacriticalMarks": r"\u0300-\u036f",
}
_LINE_ENDS = r"\n\r\x85\u2028\u2029"
_AT_END = rf"(?=(?:\r\n|[{_LINE_ENDS}])?\Z)"
_ESCAPES = {"z": r"\Z", "Z": _AT_END, "e": r"\x1b", "R": rf"(?:\r\n|[\v\f{_LINE_ENDS}])"}
_PIECE = re.compile(
    r"\\Q(.*?)(?:\\E|\Z)|\\([pP])(?:\{(\w+)\}|(\w))|\\x\{(\w+)\}|\\k<(\w+)>|\\.|\(\?<(?=\w)|\[\^?|&&|.", re.S
)


@remembered
def _members(name: str) -> str:
    """The characters of a `\\p{name}`, as they stand between brackets."""
    if name in _POSIX:
        return _POSIX[name]
    category = name.removeprefix("Is")
    if len(category) > 2:
        raise NotImplementedError(rf"the regular expression class \p{{{name}}} is not converted")
    runs = groupby(range(sys.maxunicode + 1), lambda code: unicodedata.category(chr(code)).startswith(category))
    return "".join(rf"\U{codes[0]:08x}-\U{codes[-1]:08x}" for inside, run in runs if inside and (codes := list(run)))


@remembered
def compiled(pattern: str) -> re.Pattern[str]:
    flags = found[1] if (found := re.match(r"\(\?([a-zA-Z]+)\)", pattern)) else ""
    parts, in_class = [], False
    for piece in _PIECE.finditer(pattern[found.end() :] if found else pattern):
        text = piece[0]
        if piece[1] is not None:
            text = re.escape(piece[1])
        elif piece[2] and not (in_class and piece[2] == "P"):
            members = _members(piece[3] or piece[4])
            text = members if in_class else f"[{'^' if piece[2] == 'P' else ''}{members}]"
        elif piece[5]:
            text = rf"\U{int(piece[5], 16):08x}"
        elif in_class and (text == "&&" or text.startswith(("[", r"\P"))):
            raise NotImplementedError("a regular expression with a class inside a class is not converted")
        elif text.startswith("[") or (in_class and text == "]"):
            in_class = text != "]"
        elif not in_class:
            simple = {
                "(?<": "(?P<",
                "$": "$" if "m" in flags else _AT_END,
                ".": "." if "s" in flags else f"[^{_LINE_ENDS}]",
            }
            text = f"(?P={piece[6]})" if piece[6] else simple.get(text) or _ESCAPES.get(text[1:], text)
        parts.append(text)
    try:
        return re.compile(f"(?{'u' if 'U' in flags else 'a'}{re.sub('[^imsx]', '', flags)}){''.join(parts)}")
    except re.error as error:
        raise ValueError(f"the regular expression {pattern!r} cannot be used: {error}") from error


def _replaced(text: str, pattern: str, replacement: str, count: int) -> str:
    regex = compiled(pattern)

    def expanded(match: re.Match[str]) -> str:
        def piece(found: re.Match[str]) -> str:
            if found[1] is not None:
                return found[1]
            if found[2]:
                return match[found[2]] or ""
            # A group's number takes as many digits as still name a group.
            ends = [end for end in range(len(found[3] or ""), 0, -1) if int(found[3][:end]) <= regex.groups]
            if not ends:
                raise JobError("replaceAll", "the replacement names no group")
            return (match[int(found[3][: ends[0]])] or "") + found[3][ends[0] :]

        return re.sub(r"\\(.)|\$\{(\w+)\}|\$(\d+)|[\\$]", piece, replacement, flags=re.S)

    if "$" not in replacement and "\\" not in replacement:
        return regex.sub(replacement, text, count)
    return regex.sub(expanded, text, count)


matches = strict(lambda text, pattern: compiled(pattern).fullmatch(text) is not None)
regex_group = strict(lambda text, pattern, group: (found := compiled(pattern).fullmatch(text)) and found[group])
regex_replace = strict(lambda text, pattern, replacement: _replaced(text, pattern, replacement, 0))
regex_replace_first = strict(lambda text, pattern, replacement: _replaced(text, pattern, replacement, 1))


@strict
def split(text: str, pattern: str, limit: int) -> list[str]:
    """A limit of 0 drops empty items from the end, and a positive one caps the number of items."""
    items: list[str] = []
    start = 0
    for match in compiled(pattern).finditer(text):
        if 0 < limit <= len(items) + 1:
            break
        if match.end() > 0:
            items.append(text[start : match.start()])
            start = match.end()
    if not items:
        return [text]
    items.append(text[start:])
    while limit == 0 and items and not items[-1]:
        items.pop()
    return items


@strict
def regex_find(text: str, pattern: str, group: int) -> str | None:
    return found[group] if (found := compiled(pattern).search(text)) else None
