"""The statements that write rows to a table of an outside database."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .drivers import Driver
from .model import TableColumn, Target


@dataclass(frozen=True)
class Statement:
    text: str
    # The column of the rows for each of its markers.
    values: Sequence[str]


class Statements:
    def __init__(self, driver: Driver, target: Target) -> None:
        self._driver, self.target = driver, target
        self.table = ".".join(driver.quoted(part) for part in target.table.split(".") if part)

    def _names(self, columns: Sequence[TableColumn]) -> str:
        return ", ".join(self._driver.quoted(column.name) for column in columns)

    def _statement(self, text: str, *columns: TableColumn) -> Statement:
        return Statement(
            self._driver.with_markers(text), [column.filled_by for column in columns if column.takes_value]
        )

    @cached_property
    def _where(self) -> tuple[str, list[TableColumn]]:
        def equal(key: TableColumn) -> str:
            name = self._driver.quoted(key.name)
            return (
                f"({name} = ? OR ({name} IS NULL AND COALESCE(?, {name}) IS NULL))"
                if key.null_matches
                else f"{name} = ?"
            )

        keys = self.target.keys
        return " AND ".join(map(equal, keys)), [key for key in keys for _ in range(1 + key.null_matches)]

    def select(self) -> str:
        return f"SELECT {self._names(self.target.columns)} FROM {self.table}"

    def preparation(self, exists: bool) -> list[str]:
        def declared(column: TableColumn) -> str:
            rules = [self._driver.generated] * column.generated + ["NOT NULL"] * (column.required or column.primary)
            return " ".join([self._driver.quoted(column.name), column.native or column.type, *rules])

        primary = [column for column in self.target.columns if column.primary]
        parts = [*map(declared, self.target.columns), *([f"PRIMARY KEY ({self._names(primary)})"] if primary else [])]
        create = f"CREATE TABLE {self.table} ({', '.join(parts)})"
        return {
            "nothing": [],
            "create": [create],
            "create_missing": [] if exists else [create],
            "replace": [f"DROP TABLE {self.table}"] * exists + [create],
            "clear": [f"DELETE FROM {self.table}"],
            "truncate": [f"{'DELETE FROM' if self._driver.module == 'sqlite3' else 'TRUNCATE TABLE'} {self.table}"],
        }[self.target.prepare]

    @cached_property
    def insert(self) -> Statement:
        columns = self.target.inserted
        markers = ", ".join(column.sql or "?" for column in columns)
        return self._statement(f"INSERT INTO {self.table} ({self._names(columns)}) VALUES ({markers})", *columns)

    @cached_property
    def insert_missing(self) -> Statement:
        columns, (where, keys) = self.target.inserted, self._where
        row = f"SELECT {', '.join(column.sql or '?' for column in columns)}{self._driver.no_table}"
        absent = f"NOT EXISTS (SELECT 1 FROM {self.table} WHERE {where})"
        return self._statement(
            f"INSERT INTO {self.table} ({self._names(columns)}) {row} WHERE {absent}", *columns, *keys
        )

    @cached_property
    def update(self) -> Statement:
        columns, (where, keys) = self.target.updated, self._where
        changes = ", ".join(f"{self._driver.quoted(column.name)} = {column.sql or '?'}" for column in columns)
        return self._statement(f"UPDATE {self.table} SET {changes} WHERE {where}", *columns, *keys)

    @cached_property
    def delete(self) -> Statement:
        return self._statement(f"DELETE FROM {self.table} WHERE {self._where[0]}", *self._where[1])

    def bulk(self) -> list[Statement] | None:
        """Statements that, each run on all rows in turn, give the outcome of taking the rows one by one."""
        mode, updated = self.target.mode, self.target.updated
        if mode in ("insert", "delete"):
            return [self.insert if mode == "insert" else self.delete]
        inserted = {(column.name, column.filled_by) for column in self.target.inserted if not column.sql}
        if self.target.must_match or (
            mode == "upsert" and not {(one.name, one.filled_by) for one in updated} <= inserted
        ):
            return None
        inserts = [] if mode == "update" else [self.insert_missing]
        return inserts + ([self.update] if updated and mode != "insert_missing" else [])
