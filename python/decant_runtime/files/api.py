"""What jobs import of this part of the runtime."""

from ..console import Cards, Lines, Table, log_rows, show
from ..files.composing import Child, Elements, json_object, xml_element
from ..files.documents import parse_documents, read_document
from ..files.fields import Field, split_rejects
from ..files.forms import TextForms
from ..files.json_input import read_json
from ..files.json_paths import JsonColumns
from ..files.layouts import Delimited, FixedWidths, Slices, WholeLine
from ..files.lines import LineFilter
from ..files.listing import Place, find_files, for_each
from ..files.plain_formats import FixedBytes, Properties, WholeFile, read_dbase
from ..files.reading import read_inline, read_text
from ..files.sheets_input import SheetRange, Sheets
from ..files.sheets_output import Sheet, write_sheet
from ..files.writing import all_or_nothing, write_each, write_text
from ..files.xml_input import Markup, XmlEvents, XmlRecords

__all__ = [
    "Cards",
    "Child",
    "Delimited",
    "Elements",
    "Field",
    "FixedBytes",
    "FixedWidths",
    "JsonColumns",
    "LineFilter",
    "Lines",
    "Markup",
    "Place",
    "Properties",
    "Sheet",
    "SheetRange",
    "Sheets",
    "Slices",
    "Table",
    "TextForms",
    "WholeFile",
    "WholeLine",
    "XmlEvents",
    "XmlRecords",
    "all_or_nothing",
    "find_files",
    "for_each",
    "json_object",
    "log_rows",
    "parse_documents",
    "read_dbase",
    "read_document",
    "read_inline",
    "read_json",
    "read_text",
    "show",
    "split_rejects",
    "write_each",
    "write_sheet",
    "write_text",
    "xml_element",
]
