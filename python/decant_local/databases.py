"""Databases on the local engine: all are Delta tables in the work folder, unless the run is live."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from decant_runtime import Connection, Database, Job, Login, NotConverted, Platform, Sql, TableDefinition, Target
from decant_runtime.databases.lakehouse import Lakehouse
from decant_runtime.databases.model import Written, plain_name
from decant_runtime.databases.warehouse import Warehouse

from .tables import load_csv


class Folders(Warehouse):
    """A folder for each table."""

    def __init__(self, spark: SparkSession, root: Path) -> None:
        super().__init__(spark)
        self.root = root

    def name(self, schema: str, table: str) -> str:
        return f"delta.`{self.root / schema / table}`"

    @staticmethod
    def _folder(table: str) -> Path:
        return Path(table.removeprefix("delta.").strip("`"))

    def exists(self, table: str) -> bool:
        return any((self._folder(table) / "_delta_log").glob("*.json"))

    def version(self, table: str) -> int:
        return max(int(commit.stem) for commit in (self._folder(table) / "_delta_log").glob("*[0-9].json"))

    def make_room(self, table: str) -> None:
        self._folder(table).parent.mkdir(parents=True, exist_ok=True)

    def drop(self, table: str) -> None:
        shutil.rmtree(self._folder(table), ignore_errors=True)


def _parts(name: str) -> list[str]:
    return [plain_name(part.strip('"`[] ')).lower() for part in name.split(".") if part]


def _is_alike(left: str, right: str) -> bool:
    """Whatever their case and quotes, and as far as both are qualified."""
    return all(a == b for a, b in zip(reversed(_parts(left)), reversed(_parts(right)), strict=False))


class LocalTables(Lakehouse):
    """Any database. The SQL of one that stays outside runs translated."""

    def __init__(self, job: Job[Any], database: Database, name: str, schema: str, local: "LocalDatabases") -> None:
        super().__init__(job, database, name, schema)
        self.local = local

    def provide(self, written: str, fallback: TableDefinition | None) -> str:
        table, waiting = self.locate(written), self.local.waiting
        if wanted := next((name for name in waiting if _is_alike(name, written)), None):
            load_csv(self.warehouse, table, waiting.pop(wanted), self.declared(written), fallback)
        return super().provide(written, fallback)

    def write(self, rows: DataFrame, target: Target, account: bool) -> Written:
        if any(column.sql for column in target.columns):
            self.local.untranslated(self.database, "an expression for a column")
            target = replace(target, columns=[column for column in target.columns if not column.sql])
        if any(_is_alike(name, target.table) for name in self.local.waiting):
            self.provide(target.table, self.described(target))
        return super().write(rows, target, account)

    def translated(self, sql: Sql) -> Sql | None:
        if self.database.placement == "lakehouse":
            return sql
        found = self.local.translations(self.job).get(sql.statements[0], "been changed since it was converted")
        if isinstance(found, str):
            self.local.untranslated(self.database, found)
            return None
        texts = (
            "".join(part if isinstance(part, str) else str(sql.values[f"v{part}"]) for part in parts) for parts in found
        )
        return Sql(*texts, **sql.values)

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        local = self.translated(sql)
        return super().query(local, types) if local else self.job.spark.range(0).select()

    def joined(self, sql: Sql, keys: DataFrame) -> DataFrame | None:
        local = None if self.local.is_trial else self.translated(sql)
        return super().joined(local, keys) if local else None

    def execute(self, sql: Sql, parameters: Sequence[Any]) -> None:
        if local := self.translated(sql):
            super().execute(local, parameters)


class LocalDatabases(Platform):
    def __init__(self, spark: SparkSession, request: dict[str, Any], secret: Callable[[str], str]) -> None:
        super().__init__(spark, Path(request["work"]), secret)
        self.live: bool = request.get("live", False)
        self.warehouse = self._folders = Folders(spark, self.files / "tables")
        # A table is loaded when the job first names it, as only then are its database and its types known.
        self.waiting = {name: Path(path) for name, path in request.get("tables", [])}
        self._project = Path(request["project"])
        self._written: dict[str, str] = {}

    def stand_in(
        self, job: Job[Any], database: Database, name: str, schema: str, login: Callable[[], Login]
    ) -> Connection | None:
        return None if self.live and database.placement == "outside" else LocalTables(job, database, name, schema, self)

    def translations(self, job: Job[Any]) -> dict[str, Any]:
        path = self._project / ".decant/sql" / f"{job.definition.run.__module__.rpartition('.')[2]}.json"
        return json.loads(path.read_text("utf-8")) if path.exists() else {}

    def untranslated(self, database: Database, why: str) -> None:
        raise NotConverted(f"SQL on the outside database {database.key} has {why}, so it runs only with --live")

    def writes(self, component: str, connection: Connection, target: Target) -> None:
        if isinstance(connection, LocalTables):
            self._written[component.lower()] = self._written[target.table] = connection.locate(target.table)

    def find_table(self, name: str) -> str | None:
        """By its name, or that of the component that wrote it."""
        known = [table for written, table in self._written.items() if _is_alike(name, written)]
        *schema, bare = _parts(name) or [""]
        folders = sorted(
            self._folders.root.glob(f"*/{bare}"), key=lambda path: not re.search("|".join(schema), path.parent.name)
        )
        found = [*known, *(self._folders.name(folder.parent.name, bare) for folder in folders)]
        return next(filter(self._folders.exists, found), None)
