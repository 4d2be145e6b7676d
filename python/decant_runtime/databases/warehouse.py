"""Delta tables. Delta enforces no keys, so those of the old database are kept as table properties."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyspark.sql import SparkSession
from pyspark.sql.types import StructField

from .model import TableColumn, TableDefinition, plain_name, unquoted

MAPPING = "'delta.columnMapping.mode' = 'name'"


@dataclass(frozen=True)
class Rules:
    """What a table demands of a row, and what it fills in. Names are plain and in lower case."""

    fields: dict[str, StructField]
    unique: list[list[str]]
    generated: list[str]
    defaults: dict[str, str]
    # varchar(n) or char(n).
    lengths: dict[str, str]


def is_bounded(type_name: str) -> bool:
    return re.fullmatch(r"(?i)(var)?char\(\d+\)", type_name) is not None


def quoted(name: str) -> str:
    """For SQL. Spark would substitute a `${...}` even in a name."""
    return "`" + name.replace("`", "``").replace("${", "__") + "`"


def mapping_for(names: Iterable[str]) -> list[str]:
    """The table property without which Delta refuses some characters in these names, if they have any."""
    return [MAPPING] if re.search(r"[ ,;{}()\n\t=]", "".join(names)) else []


def _layout(definition: TableDefinition) -> str:
    return ", ".join(
        f"{quoted(unquoted(column.name))} {'string' if is_bounded(column.type) else column.type}"
        + (" NOT NULL" if column.required or column.primary else "")
        for column in definition.columns
    )


def table_properties(spark: SparkSession, table: str) -> dict[str, str]:
    # SHOW TBLPROPERTIES hides a value that names a column such as `url` or `password`.
    return dict(spark.sql(f"DESCRIBE DETAIL {table}").collect()[0]["properties"])


def _properties(definition: TableDefinition) -> dict[str, str]:
    columns = {plain_name(column.name): column for column in definition.columns}
    return {
        "key": ",".join(name for name, column in columns.items() if column.primary),
        "unique": ";".join(",".join(map(plain_name, names)) for names in definition.unique),
        "generated": ",".join(name for name, column in columns.items() if column.generated),
        "defaults": json.dumps({name: column.default for name, column in columns.items() if column.default}),
        "lengths": json.dumps({name: column.type for name, column in columns.items() if is_bounded(column.type)}),
    }


def _fingerprint(definition: TableDefinition) -> str:
    return hashlib.sha256(json.dumps([_layout(definition), _properties(definition)]).encode()).hexdigest()[:16]


class Warehouse:
    """The schemas of the current catalog."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        # For each table that an open transaction has changed: that transaction, and the version before it.
        self.uncommitted: dict[str, tuple[object, int]] = {}

    def name(self, schema: str, table: str) -> str:
        return f"`{schema}`.`{table}`"

    def exists(self, table: str) -> bool:
        return self.spark.catalog.tableExists(table)

    def make_room(self, table: str) -> None:
        self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {table.rpartition('.')[0]}")

    def drop(self, table: str) -> None:
        self.spark.sql(f"DROP TABLE IF EXISTS {table}")

    def version(self, table: str) -> int:
        return int(self.spark.sql(f"DESCRIBE HISTORY {table} LIMIT 1").collect()[0]["version"])

    def create(self, table: str, definition: TableDefinition) -> None:
        """Replaces a table of that name, and keeps its history."""
        self.make_room(table)
        layout = _layout(definition)
        properties = _properties(definition) | {"layout": _fingerprint(definition)}
        # `$` is escaped, or Spark would substitute `${...}`.
        listed = (
            f"'decant.{name}' = {json.dumps(value)}".replace("$", r"\u0024") for name, value in properties.items()
        )
        mapping = mapping_for(column.name for column in definition.columns)
        # On a table that goes by its path, CREATE OR REPLACE refuses other columns.
        verb = "REPLACE" if self.exists(table) else "CREATE"
        self.spark.sql(f"{verb} TABLE {table} ({layout}) USING DELTA TBLPROPERTIES ({', '.join([*listed, *mapping])})")

    def add_columns(self, table: str, columns: Sequence[TableColumn]) -> None:
        layout = _layout(TableDefinition([TableColumn(column.name, column.type) for column in columns]))
        if mapping_for(column.name for column in columns):
            self.spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ({MAPPING})")
        self.spark.sql(f"ALTER TABLE {table} ADD COLUMNS ({layout})")

    def holds(self, table: str, definition: TableDefinition) -> bool:
        """Whether the table is still as `create` would make it, so that replacing it is just an overwrite."""
        return (
            self.exists(table)
            and table_properties(self.spark, table).get("decant.layout") == _fingerprint(definition)
            and self.spark.table(table).columns == [unquoted(column.name) for column in definition.columns]
        )

    def rules(self, table: str) -> Rules:
        found = table_properties(self.spark, table)

        def names(text: str) -> list[str]:
            return [plain_name(name).lower() for name in text.split(",") if name]

        def by_column(name: str) -> dict[str, str]:
            return {plain_name(key).lower(): value for key, value in json.loads(found.get(name, "{}")).items()}

        keys: Sequence[str] = [found.get("decant.key", ""), *found.get("decant.unique", "").split(";")]
        return Rules(
            {plain_name(field.name).lower(): field for field in self.spark.table(table).schema},
            [names(key) for key in keys if key],
            names(found.get("decant.generated", "")),
            by_column("decant.defaults"),
            by_column("decant.lengths"),
        )
