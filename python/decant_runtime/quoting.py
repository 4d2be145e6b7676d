"""The grammar of a CSV record, as regular expressions that Python and Spark both take.

A quote counts only at the start of a field, and what follows the closing quote is lost.
"""

import re
from dataclasses import dataclass

# What a letter means after a backslash. Any other character stands for itself.
ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "e": "\x1b", "v": "\v", "a": "\a"}


@dataclass(frozen=True)
class Quoting:
    separator: str
    quote: str
    escape: str

    @property
    def by_backslash(self) -> bool:
        return self.escape == "\\"

    @property
    def inside(self) -> str:
        """What stands between the quotes of a field."""
        quote = re.escape(self.quote)
        return rf"(?:[^{quote}\\]++|\\.)*+" if self.by_backslash else rf"(?:[^{quote}]++|{quote}{quote})*+"

    def _field(self, stop: str = "") -> str:
        quote, rest = re.escape(self.quote), f"[^{re.escape(self.separator)}{stop}]*+"
        return f"(?:{quote}{self.inside}{quote}{rest}|(?!{quote}){rest})"

    @property
    def fields(self) -> str:
        """Finds each field, with its quotes, in a record that has a separator put before it."""
        return f"(?s){re.escape(self.separator)}({self._field()}|.*+)"

    @property
    def closed(self) -> str:
        """Matches the start of a line as far as its quotes are closed."""
        return f"(?s){self._field()}(?:{re.escape(self.separator)}{self._field()})*+"

    @property
    def content(self) -> str:
        """Captures the text of a quoted field."""
        return f"(?s)^{re.escape(self.quote)}({self.inside})"

    def unquoted(self, field: str) -> str:
        found = re.match(self.content, field)
        if not found:
            return field
        if self.by_backslash:
            return re.sub(r"(?s)\\(.)", lambda escape: ESCAPED.get(escape[1], escape[1]), found[1])
        return found[1].replace(self.quote * 2, self.quote)

    def split(self, record: str) -> list[str]:
        return [self.unquoted(field) for field in re.findall(self.fields, self.separator + record)]
