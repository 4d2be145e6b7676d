"""What converted jobs need at run time. It is yours to change."""

from . import columns, errors, groups, values
from .actions.mail import send_mail
from .actions.programs import run_program, run_script
from .actions.texts import load_variables, read_statements
from .actions.transfers import (
    is_empty_folder,
    make_folder,
    measure_files,
    remove_files,
    transfer_files,
    unzip_files,
    write_file,
    zip_files,
)
from .actions.web import download, http_request
from .console import Cards, Lines, Table, log_rows, show
from .databases.dimensions import Dimension, load_dimension
from .databases.keyed import Versions, load_keyed
from .databases.model import Connection, Conventions, Database, Login, Sql, TableColumn, TableDefinition, Target
from .databases.mongo import read_collection
from .databases.numbering import insert_keyed
from .databases.operations import (
    accepted_rows,
    connect,
    refused_rows,
    run_sql,
    table_name,
    write_table,
)
from .databases.preparation import copy_tables, preflight
from .databases.queries import join_sql, read_sql, read_sql_for_each, read_sql_per_row, read_sql_with
from .errors import Abort, Halt, JobError, NotConverted
from .files.composing import Child, Elements, json_object, xml_element
from .files.documents import parse_documents, read_document
from .files.fields import Field, split_rejects
from .files.folders import delete_file, file_exists, file_property, list_files, same_files, touch_file
from .files.forms import TextForms
from .files.json_input import read_json
from .files.json_paths import JsonColumns
from .files.layouts import Delimited, FixedWidths, Slices, WholeLine
from .files.lines import LineFilter
from .files.listing import Place, find_files, for_each
from .files.plain_formats import FixedBytes, Properties, WholeFile, read_dbase
from .files.reading import read_inline, read_text
from .files.sheets_input import SheetRange, Sheets
from .files.sheets_output import Sheet, write_sheet
from .files.writing import all_or_nothing, write_each, write_text
from .files.xml_input import Markup, XmlEvents, XmlRecords
from .job import Definition, Job, placeholder, task
from .joins import lookup, merge
from .notebook import run_in_notebook
from .parameters import Environments, Parameter, Parameters, Secret
from .platform import Platform, normal_path
from .rows import (
    analysed,
    constant_rows,
    count,
    deduplicate,
    draw,
    evaluate,
    extend,
    finish,
    in_order,
    keep,
    number,
    positioned,
    runs,
    sample,
    sort,
    stage,
    store,
    stored_rows,
    union,
    union_by_position,
    within_groups,
)
from .scripts import compute, range_lookup
from .turns import each_row, in_turns, take_turn
from .types import ROW, Row
from .workflow import Workflow

__all__ = [
    "ROW",
    "Abort",
    "Cards",
    "Child",
    "Connection",
    "Conventions",
    "Database",
    "Definition",
    "Delimited",
    "Dimension",
    "Elements",
    "Environments",
    "Field",
    "FixedBytes",
    "FixedWidths",
    "Halt",
    "Job",
    "JobError",
    "JsonColumns",
    "LineFilter",
    "Lines",
    "Login",
    "Markup",
    "NotConverted",
    "Parameter",
    "Parameters",
    "Place",
    "Platform",
    "Properties",
    "Row",
    "Secret",
    "Sheet",
    "SheetRange",
    "Sheets",
    "Slices",
    "Sql",
    "Table",
    "TableColumn",
    "TableDefinition",
    "Target",
    "TextForms",
    "Versions",
    "WholeFile",
    "WholeLine",
    "Workflow",
    "XmlEvents",
    "XmlRecords",
    "accepted_rows",
    "all_or_nothing",
    "analysed",
    "columns",
    "compute",
    "connect",
    "constant_rows",
    "copy_tables",
    "count",
    "deduplicate",
    "delete_file",
    "download",
    "draw",
    "each_row",
    "errors",
    "evaluate",
    "extend",
    "file_exists",
    "file_property",
    "find_files",
    "finish",
    "for_each",
    "groups",
    "http_request",
    "in_order",
    "in_turns",
    "insert_keyed",
    "is_empty_folder",
    "join_sql",
    "json_object",
    "keep",
    "list_files",
    "load_dimension",
    "load_keyed",
    "load_variables",
    "log_rows",
    "lookup",
    "make_folder",
    "measure_files",
    "merge",
    "normal_path",
    "number",
    "parse_documents",
    "placeholder",
    "positioned",
    "preflight",
    "range_lookup",
    "read_collection",
    "read_dbase",
    "read_document",
    "read_inline",
    "read_json",
    "read_sql",
    "read_sql_for_each",
    "read_sql_per_row",
    "read_sql_with",
    "read_statements",
    "read_text",
    "refused_rows",
    "remove_files",
    "run_in_notebook",
    "run_program",
    "run_script",
    "run_sql",
    "runs",
    "same_files",
    "sample",
    "send_mail",
    "show",
    "sort",
    "split_rejects",
    "stage",
    "store",
    "stored_rows",
    "table_name",
    "take_turn",
    "task",
    "touch_file",
    "transfer_files",
    "union",
    "union_by_position",
    "unzip_files",
    "values",
    "within_groups",
    "write_each",
    "write_file",
    "write_sheet",
    "write_table",
    "write_text",
    "xml_element",
    "zip_files",
]
