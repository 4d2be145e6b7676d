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

    @property
    def plain(self) -> str:
        """What stands before the next separator."""
        separator = re.escape(self.separator)
        return f"[^{separator}]*+" if len(self.separator) == 1 else f"(?:(?!{separator}).)*+"

    def _field(self) -> str:
        quote, rest = re.escape(self.quote), self.plain
        return f"(?:{quote}{self.inside}{quote}{rest}|(?!{quote}){rest})"

    @property
    def fields(self) -> str:
        """Finds each field, with its quotes, in a record that has a separator put before it."""
        return f"(?s){re.escape(self.separator)}({self._field()}|.*+)"

    @property
    def fields_up_to_quote(self) -> str:
        """The same, where a closing quote ends its field and whatever follows is taken for the separator."""
        quote = re.escape(self.quote)
        return f"(?s).{{{len(self.separator)}}}({quote}{self.inside}{quote}|(?!{quote}){self.plain}|.*+)"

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
