"""Files that tell a job what to do: Java properties, and SQL."""

import re
from collections.abc import Iterator
from typing import Any

from ..job import Job
from .transfers import as_failure, real_path

_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def _unescaped(text: str) -> str:
    def meant(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    units = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.?))", meant, text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    lines = (line.lstrip(" \t\f") for line in text.split("\n"))
    for line in lines:
        if line[:1] in ("", "#", "!"):
            continue
        whole = line
        while (len(whole) - len(whole.rstrip("\\"))) % 2:
            whole = whole[:-1] + next(lines, "")
        if found := re.fullmatch(r"((?:\\.|[^\\=: \t\f])+)[ \t\f]*[=:]?[ \t\f]*(.*)", whole):
            yield _unescaped(found[1]), _unescaped(found[2])


def load_variables(job: Job[Any], path: str | None, *, callers: int = 0, expand: bool = False) -> None:
    """Sets each variable of the file. With `expand`, the variables in its names and values are filled in first."""
    if not path or job.platform.is_trial:
        return
    with as_failure("variables"):
        text = real_path(job, path).read_text("utf-8", "replace")
    for name, value in _pairs(text):
        job.set_variable(job.expand(name) if expand else name, job.expand(value) if expand else value, callers)


def read_statements(job: Job[Any], path: str | None, *, whole: bool = False, expand: bool = False) -> list[str]:
    """The statements between the semicolons of a file, without those that hold only comments."""
    if job.platform.is_trial:
        return ["SELECT 1"]
    with as_failure("SQL"):
        text = real_path(job, path).read_text("utf-8", "replace")
    text = (expand and job.expand(text)) or text
    comment = r"--[^\n]*|/\*(?!!).*?\*/"
    parts = [text] if whole else re.findall(rf"""(?s)(?:{comment}|'[^']*'|"[^"]*"|`[^`]*`|[^;])+""", text)
    return [part.strip() for part in parts if re.sub(f"(?s){comment}", "", part).strip()]
