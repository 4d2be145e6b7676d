"""Loads `--table` files."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv
from pyspark.sql import functions as F

from decant_runtime import TableColumn, TableDefinition
from decant_runtime.databases.model import plain_name
from decant_runtime.databases.warehouse import Warehouse

# Only text that reads back the same, so that 007 stays text.
_TYPES = {
    "long": r"0|-?[1-9]\d{0,17}",
    "double": r"-?(0|[1-9]\d*)(\.\d+)?(E-?\d+)?",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?)?",
    "boolean": "true|false",
}


def _type_of(cells: Sequence[str | None]) -> str:
    texts = {cell for cell in cells if cell is not None}
    kind = next(
        (kind for kind, form in _TYPES.items() if texts and all(re.fullmatch(form, text) for text in texts)), "string"
    )
    scales = {len(text.partition(".")[2]) for text in texts}
    is_fixed = kind == "double" and len(scales) == 1 and not any("E" in text for text in texts)
    return f"decimal(38,{min(scales)})" if is_fixed else kind


def load_csv(
    warehouse: Warehouse, table: str, path: Path, declared: TableDefinition | None, described: TableDefinition | None
) -> None:
    """The table is typed by its DDL, else by the job's description, else by its rows."""
    parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    names = csv.open_csv(path, parse_options=parsing).schema.names
    as_text = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    cells = csv.read_csv(path, parse_options=parsing, convert_options=as_text)
    known = {column.name.lower(): column for column in (described.columns if described else [])}
    columns = [known.pop(name.lower(), TableColumn(name, _type_of(cells[name].to_pylist()))) for name in names]
    warehouse.create(table, declared or TableDefinition([*columns, *known.values()]))
    if not cells.num_rows:
        return
    given = {plain_name(name).lower(): f"_{index}" for index, name in enumerate(names)}
    rows = warehouse.spark.createDataFrame(cells.rename_columns(list(given.values()))).coalesce(1)
    fields = warehouse.spark.table(table).schema
    values = (
        (F.col(given[name]) if (name := plain_name(one.name).lower()) in given else F.lit(None)).cast(one.dataType)
        for one in fields
    )
    rows.select(*values).write.insertInto(table)
