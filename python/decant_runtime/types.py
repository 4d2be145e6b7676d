"""The names of column types, and values on their way between Spark and Python.

The names are Spark's, and `bigdecimal`: a decimal in which each value has its own scale, so that 1.0 and 1.00 stay
apart. Spark has no such type, so a column holds its digits as text.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa

Row = dict[str, Any]

# The column that holds each row's position, once Spark may have moved the rows.
ROW = "_row"


def safe_name(name: str) -> str:
    """What a job calls a column. Spark and Delta refuse many characters, and a leading underscore is the runtime's."""
    safe = "".join(letter if letter.isalnum() else "_" for letter in name)
    return f"{bare}_" if (bare := safe.lstrip("_")) and bare != safe else bare or "column"


def spark_type(name: str) -> str:
    return name.replace("bigdecimal", "string")


def decimal_text(value: Decimal) -> str:
    """As a `bigdecimal` column holds it: with an exponent only for a negative scale."""
    value = value.copy_abs() if value.is_zero() else value
    return str(value) if int(value.as_tuple().exponent) > 0 else format(value, "f")


def stored(value: Any, type_name: str) -> Any:
    """A Python value as a column of this type holds it."""
    if isinstance(value, list):
        return [stored(item, type_name.removeprefix("array<").removesuffix(">")) for item in value]
    return decimal_text(value) if type_name == "bigdecimal" and value is not None else value


def rows_of(batch: pa.RecordBatch | pa.Table) -> Iterator[Row]:
    """Instants come in UTC, so that comparing them never depends on a change of the clocks."""
    in_utc = [
        column.cast(pa.timestamp("us", "UTC")) if pa.types.is_timestamp(column.type) else column
        for column in batch.columns
    ]
    values = [column.to_pylist() for column in in_utc]
    for index in range(batch.num_rows):
        yield {name: column[index] for name, column in zip(batch.schema.names, values, strict=True)}
