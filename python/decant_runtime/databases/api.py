"""What jobs import of this part of the runtime."""

from ..databases.dimensions import Dimension, load_dimension
from ..databases.keyed import Versions, load_keyed
from ..databases.model import Connection, Conventions, Database, Login, Sql, TableColumn, TableDefinition, Target
from ..databases.numbering import insert_keyed
from ..databases.operations import (
    accepted_rows,
    connect,
    refused_rows,
    run_sql,
    table_name,
    write_table,
)
from ..databases.preparation import copy_tables, preflight
from ..databases.queries import join_sql, read_sql, read_sql_for_each, read_sql_per_row, read_sql_with

__all__ = [
    "Connection",
    "Conventions",
    "Database",
    "Dimension",
    "Login",
    "Sql",
    "TableColumn",
    "TableDefinition",
    "Target",
    "Versions",
    "accepted_rows",
    "connect",
    "copy_tables",
    "insert_keyed",
    "join_sql",
    "load_dimension",
    "load_keyed",
    "preflight",
    "read_sql",
    "read_sql_for_each",
    "read_sql_per_row",
    "read_sql_with",
    "refused_rows",
    "run_sql",
    "table_name",
    "write_table",
]
