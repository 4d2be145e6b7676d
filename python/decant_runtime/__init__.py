"""What converted jobs need at run time. It depends on PySpark alone, and is yours to change."""

from . import columns, errors, groups, values
from .console import Cards, Lines, Table, show
from .databases.dimensions import Dimension, load_dimension
from .databases.model import Connection, Database, Login, Sql, TableColumn, TableDefinition, Target
from .databases.operations import (
    accepted_rows,
    connect,
    read_sql,
    read_sql_for_each,
    refused_rows,
    run_sql,
    table_name,
    write_table,
)
from .databases.preparation import copy_tables, preflight
from .errors import Abort, Halt, JobError, NotConverted
from .files.fields import Field, split_rejects
from .files.folders import delete_file, file_exists, file_property, list_files, same_files, touch_file
from .files.json_input import read_json
from .files.layouts import Delimited, FixedWidths, WholeLine
from .files.reading import read_inline, read_text
from .files.writing import all_or_nothing, write_text
from .job import Definition, Job, placeholder, task
from .notebook import run_in_notebook
from .parameters import Environments, Parameter, Parameters, Secret
from .platform import Platform, normal_path
from .rows import (
    constant_rows,
    count,
    deduplicate,
    draw,
    evaluate,
    finish,
    in_order,
    keep,
    lookup,
    number,
    positioned,
    runs,
    sort,
    stage,
    store,
    stored_rows,
    union,
)
from .scripts import compute, range_lookup
from .turns import each_row, in_turns, take_turn
from .types import ROW, Row
from .workflow import Workflow

__all__ = [
    "ROW",
    "Abort",
    "Cards",
    "Connection",
    "Database",
    "Definition",
    "Delimited",
    "Dimension",
    "Environments",
    "Field",
    "FixedWidths",
    "Halt",
    "Job",
    "JobError",
    "Lines",
    "Login",
    "NotConverted",
    "Parameter",
    "Parameters",
    "Platform",
    "Row",
    "Secret",
    "Sql",
    "Table",
    "TableColumn",
    "TableDefinition",
    "Target",
    "WholeLine",
    "Workflow",
    "accepted_rows",
    "all_or_nothing",
    "columns",
    "compute",
    "connect",
    "constant_rows",
    "copy_tables",
    "count",
    "deduplicate",
    "delete_file",
    "draw",
    "each_row",
    "errors",
    "evaluate",
    "file_exists",
    "file_property",
    "finish",
    "groups",
    "in_order",
    "in_turns",
    "keep",
    "list_files",
    "load_dimension",
    "lookup",
    "normal_path",
    "number",
    "placeholder",
    "positioned",
    "preflight",
    "range_lookup",
    "read_inline",
    "read_json",
    "read_sql",
    "read_sql_for_each",
    "read_text",
    "refused_rows",
    "run_in_notebook",
    "run_sql",
    "runs",
    "same_files",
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
    "union",
    "values",
    "write_table",
    "write_text",
]
