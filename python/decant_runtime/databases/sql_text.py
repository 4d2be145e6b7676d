"""Turns the marked SQL in generated jobs into plain Spark SQL.

- `{orders}` or `{sales.orders}` is a table. Braces in a literal or a quoted name are only braces.
- `:v0` is a variable that the job spliced in outside quotes. It is read as one literal, or as a list after `IN`.
- `string(:v0)` is a variable that the job spliced in between quotes.
- `:p0` is a value that the job bound.
- `quotient(a, b)` is whole if both are integers.
- The functions in `_FUNCTIONS` stand for what depends on the source database, or on a type that only Spark knows.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from string import ascii_lowercase, ascii_uppercase
from typing import Any

# How the database compares text, where that is not by its bytes.
COLLATIONS = {"mysql": "UNICODE_CI_AI_RTRIM", "sqlserver": "UNICODE_CI_RTRIM"}

_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|`(?:[^`]|``)*`|\{[^{}]*\}|string\(:v\d+\)|IN \(:v\d+\)|:[vp]\d+|\w+|.", re.S)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.I | re.A)
_MYSQL_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_ACCENTED = "".join(c for c in map(chr, range(0xE0, 0x180)) if c.islower() and unicodedata.normalize("NFD", c)[0] < "~")
_UNACCENTED = "".join(unicodedata.normalize("NFD", c)[0] for c in _ACCENTED)


class NotALiteral(ValueError):
    """A variable holds SQL of its own, where the translation took it for a value."""


def split(text: str, separator: str) -> list[str]:
    """Cuts at a keyword or a comma, outside parentheses, quotes and markers."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token == "(") - (token == ")")
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def has_subquery(text: str) -> bool:
    return "SELECT" in _TOKEN.findall(text)


def parameter_markers(text: str) -> list[str]:
    return [token[1:] for token in _TOKEN.findall(text) if re.fullmatch(r":p\d+", token)]


def with_parameters(text: str, value: Callable[[str], str]) -> str:
    """With SQL in the place of each `:p0`. `value` gives that for `p0`."""
    return _TOKEN.sub(lambda token: value(token[0][1:]) if re.fullmatch(r":p\d+", token[0]) else token[0], text)


def table_name(marker: str) -> str:
    """A spliced name may bring its own quotes and catalog."""
    return ".".join(part.strip().strip('"`[]') for part in marker[1:-1].split(".")[-2:])


def _refuse(value: str, what: str) -> str:
    return (
        f"raise_error(concat('decant cannot give the result of the source database for ', typeof({value}), ' {what}'))"
    )


def _uncollated(value: str, dialect: str) -> str:
    return f"collate({value}, 'UTF8_BINARY')" if dialect in COLLATIONS else value


def _collated(value: str, dialect: str) -> str:
    return f"collate({value}, '{COLLATIONS[dialect]}')"


def _as_text(value: str, dialect: str) -> str:
    """Only the types that the database prints as Spark does."""
    text = _uncollated(f"string({value})", dialect)
    alike = "string|void|(tiny|small|big)?int$"
    if dialect == "oracle":
        shortest = f"regexp_replace(regexp_replace({text}, '([.][0-9]*[1-9])0+$|[.]0+$', '$1'), '^(-?)0[.]', '$1.')"
        other = f"if(typeof({value}) LIKE 'decimal%', {shortest}, {_refuse(value, 'as text')})"
    else:
        # A decimal(38,18) stands for a number whose scale varies from row to row.
        alike += "|date|decimal(?!.38,18)"
        other = _refuse(value, "as text")
    return _uncollated(f"if(typeof({value}) RLIKE '^({alike})', {text}, {other})", dialect)


def _only_text(value: str, dialect: str) -> str:
    return f"if(typeof({value}) RLIKE '^(string|void)', string({value}), {_refuse(value, 'added to text')})"


def _only_integer(value: str, dialect: str) -> str:
    is_whole = f"{value} IS NULL OR double({value}) = bigint({value})"
    return f"if({is_whole}, bigint({value}), {_refuse(value, 'as a count')})"


def _only_time(value: str, dialect: str) -> str:
    return f"if(typeof({value}) RLIKE '^(date|time|void)', {value}, {_refuse(value, 'as a date')})"


def _number(value: str, dialect: str) -> str:
    return f"if(typeof({value}) RLIKE '^(date|time|string)', {_refuse(value, 'in arithmetic')}, {value})"


def _as_number(value: str, dialect: str) -> str:
    return f"if(typeof({value}) RLIKE '^(date|time)', {_refuse(value, 'as a number')}, {value})"


def _whole(value: str, dialect: str) -> str:
    """A float's tie goes to the even neighbour, and a decimal's away from zero."""
    return f"if(typeof({value}) IN ('double', 'float'), bround({value}), round({value}))"


def _as_integer(value: str, dialect: str) -> str:
    if dialect in ("sqlserver", "sqlite"):
        return f"bigint({_as_number(value, dialect)})"
    return (
        f"CASE WHEN typeof({value}) IN ('double', 'float') THEN bigint(bround(double({value})))"
        f" WHEN typeof({value}) LIKE 'decimal%' THEN bigint(round(CAST({value} AS DECIMAL(38, 18))))"
        f" ELSE bigint({_as_number(value, dialect)}) END"
    )


def _upper_case(value: str, dialect: str) -> str:
    if dialect == "sqlite":
        return f"translate({value}, '{ascii_lowercase}', '{ascii_uppercase}')"
    # Spark would make SS of a sharp s. Its capital form passes through.
    return f"translate(upper(translate({value}, '\u00df', '\u1e9e')), '\u1e9e', '\u00df')"


def _lower_case(value: str, dialect: str) -> str:
    return f"translate({value}, '{ascii_uppercase}', '{ascii_lowercase}')" if dialect == "sqlite" else f"lower({value})"


def _folded(value: str, dialect: str) -> str:
    """For LIKE, which Spark has under none of the collations above."""
    lower = _lower_case(_uncollated(value, dialect), dialect)
    return f"translate({lower}, '{_ACCENTED}', '{_UNACCENTED}')" if dialect == "mysql" else lower


def _like_pattern(value: str, dialect: str) -> str:
    if dialect in ("postgres", "redshift", "mysql", "vertica", "h2"):
        return value
    plain = rf"replace({value}, '\\', '\\\\')"
    brackets = _refuse(value, "with brackets as a LIKE pattern")
    return f"if(contains({value}, '['), {brackets}, {plain})" if dialect == "sqlserver" else plain


_FUNCTIONS: dict[str, Callable[[str, str], str]] = {
    "as_integer": _as_integer,
    "as_number": _as_number,
    "as_text": _as_text,
    "collated": _collated,
    "folded": _folded,
    "like_pattern": _like_pattern,
    "lower_case": _lower_case,
    "number": _number,
    "only_integer": _only_integer,
    "only_time": _only_time,
    "only_text": _only_text,
    "uncollated": _uncollated,
    "upper_case": _upper_case,
    "whole": _whole,
}


class Expansion:
    """Expands the parts of one statement, and gathers the values that Spark is to bind."""

    def __init__(self, values: Mapping[str, Any], dialect: str, relation: Callable[[str], str]) -> None:
        self.values, self.dialect, self.relation = values, dialect, relation
        self.arguments: dict[str, Any] = {}
        # For the operands of each `quotient`, inner ones first: whether they are taken for integers.
        self.quotients: dict[str, bool] = {}
        self._body = r"(?:[^'\\]|''|\\.)*" if dialect == "mysql" else r"(?:[^']|'')*"

    def expand(self, text: str) -> str:
        # For each open parenthesis: the function of ours that it belongs to, and the text so far.
        levels: list[tuple[str | None, list[str]]] = [(None, [])]
        for token in _TOKEN.findall(text):
            written = levels[-1][1]
            if token == "(":
                levels.append((written.pop() if written and written[-1] in (*_FUNCTIONS, "quotient") else None, []))
            elif token == ")":
                function, inner = levels.pop()[0], "".join(written)
                if function == "quotient":
                    levels[-1][1].append(self._quotient(inner))
                else:
                    levels[-1][1].append(_FUNCTIONS[function](inner, self.dialect) if function else f"({inner})")
            else:
                written.append(self._token(token))
        return "".join(levels[0][1])

    def _quotient(self, operands: str) -> str:
        """Spark accepts `| 0` only on integers, and the other form fails on them."""
        left, right = split(operands, ",")
        if self.quotients.setdefault(operands, False):
            return f"((({left}) | 0) div (({right}) | 0))"
        return f"if(typeof(({left}) * ({right})) LIKE '%int', {_refuse(left, 'in a quotient')}, ({left}) / ({right}))"

    def _token(self, token: str) -> str:
        if token[0] == "{":
            return self.relation(table_name(token))
        marker = re.fullmatch(r"(string\(|IN \(|):([vp]\d+)\)?", token)
        if not marker:
            return token
        place, name = marker.groups()
        value = self.values[name]
        if name[0] == "p":
            return self._bind(name, value)
        if place == "string(":
            return f"string({self._bind(name, self._unquote(name, _spliced(value)))})"
        if place:
            items = re.findall(rf"(?:^|,)((?:'{self._body}'|[^,])*)", _spliced(value), re.S)
            return f"IN ({', '.join(self._literal(f'{name}_{index}', item) for index, item in enumerate(items))})"
        return self._literal(name, _spliced(value))

    def _bind(self, name: str, value: Any) -> str:
        if isinstance(value, Decimal):
            return f"({value:f}BD)"
        self.arguments[name] = value
        return f"nullif(:{name}, '')" if self.dialect == "oracle" and isinstance(value, str) else f":{name}"

    def _literal(self, name: str, text: str) -> str:
        text = text.strip()
        if _NUMBER.fullmatch(text) or text.lower() in ("null", "true", "false"):
            exact = "e" in text.lower() and _NUMBER.fullmatch(text) and self.dialect not in (*COLLATIONS, "sqlite")
            return f"({text}{'BD' if exact else ''})"
        if len(text) > 1 and text[0] == text[-1] == "'":
            return self._bind(name, self._unquote(name, text[1:-1]))
        raise NotALiteral(f"the variable :{name} stands where a value belongs, and does not hold one SQL literal")

    def _unquote(self, name: str, text: str) -> str:
        if not re.fullmatch(self._body, text, re.S):
            raise NotALiteral(f"the variable :{name} ends the quotes that it stands in")
        escape = r"''|\\(.)" if self.dialect == "mysql" else "''"
        return re.sub(escape, lambda m: "'" if m[0] == "''" else _MYSQL_ESCAPES.get(m[1], m[1]), text, flags=re.S)


def _spliced(value: Any) -> str:
    """The text that concatenation made of a value."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str | int | float | Decimal):
        return str(value)
    raise NotALiteral(f"a {type(value).__name__} cannot be spliced into SQL")
