"""What jobs import of this part of the runtime."""

from ..console import Cards, Lines, Table, show
from ..files.fields import Field, split_rejects
from ..files.json_input import read_json
from ..files.layouts import Delimited, FixedWidths, WholeLine
from ..files.reading import read_inline, read_text
from ..files.writing import all_or_nothing, write_text

__all__ = [
    "Cards",
    "Delimited",
    "Field",
    "FixedWidths",
    "Lines",
    "Table",
    "WholeLine",
    "all_or_nothing",
    "read_inline",
    "read_json",
    "read_text",
    "show",
    "split_rejects",
    "write_text",
]
