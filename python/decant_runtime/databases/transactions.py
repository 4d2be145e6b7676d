"""Transactions over Delta tables: each change is committed at once, and a rollback restores the version before.

A journal names those versions, so that the next run of a job that was killed can finish the rollback.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..platform import log
from .warehouse import Warehouse


class Transaction:
    def __init__(self, warehouse: Warehouse, journal: Path) -> None:
        self._warehouse, self._journal = warehouse, journal
        # For each table: its version before the transaction, and the latest that the transaction may have made.
        self.versions: dict[str, list[int]] = {}

    @staticmethod
    def recover(warehouse: Warehouse, journals: Path) -> None:
        """Rolls back what an earlier run left open."""
        for journal in sorted(journals.glob("*.json")):
            log.warning("an earlier run ended inside a transaction, which is now rolled back")
            left = Transaction(warehouse, journal)
            left.versions = json.loads(journal.read_text("utf-8"))
            left.rollback()

    def _record(self) -> None:
        self._journal.parent.mkdir(parents=True, exist_ok=True)
        partial = self._journal.with_name(f"{uuid.uuid4().hex}.partial")
        partial.write_text(json.dumps(self.versions), "utf-8")
        partial.replace(self._journal)

    @contextmanager
    def changing(self, table: str) -> Iterator[None]:
        """Around a step that makes at most one new version of the table."""
        version = self._warehouse.version(table)
        versions = self.versions.setdefault(table, [version, version])
        self._warehouse.uncommitted[table] = self, versions[0]
        is_alone = version == versions[1]
        versions[1] += is_alone
        self._record()
        try:
            yield
        finally:
            if is_alone:
                versions[1] = min(versions[1], self._warehouse.version(table))
                self._record()

    def commit(self) -> None:
        for table in self.versions:
            self._warehouse.uncommitted.pop(table, None)
        self.versions = {}
        self._journal.unlink(missing_ok=True)

    def rollback(self) -> None:
        for table, (before, latest) in list(self.versions.items()):
            version = self._warehouse.version(table) if self._warehouse.exists(table) else before
            if version > latest:
                raise RuntimeError(
                    f"{table} cannot be rolled back to version {before}, as something else has changed it since. "
                    f"Repair it by hand, then delete {self._journal}"
                )
            if version > before:
                self.versions[table][1] = version + 1
                self._record()
                self._warehouse.spark.sql(f"RESTORE TABLE {table} TO VERSION AS OF {before}")
        self.commit()
