"""What jobs import of this part of the runtime."""

from ..databases.dimensions import Dimension, load_dimension
from ..databases.model import Connection, Database, Login, Sql, TableColumn, TableDefinition, Target
from ..databases.operations import (
    accepted_rows,
    connect,
    read_sql,
    read_sql_for_each,
    refused_rows,
    run_sql,
    table_name,
    write_table,
)
from ..databases.preparation import copy_tables, preflight

__all__ = [
    "Connection",
    "Database",
    "Dimension",
    "Login",
    "Sql",
    "TableColumn",
    "TableDefinition",
    "Target",
    "accepted_rows",
    "connect",
    "copy_tables",
    "load_dimension",
    "preflight",
    "read_sql",
    "read_sql_for_each",
    "refused_rows",
    "run_sql",
    "table_name",
    "write_table",
]
