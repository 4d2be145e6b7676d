"""`decant check`: every task of each job once, on generated rows."""

import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from decant_runtime import Connection, Database, Definition, Field, Halt, Job, JobError, Login, constant_rows, errors
from decant_runtime import values as V

from .databases import LocalDatabases
from .invention import Inventing, invented_type
from .session import first_line, load, session

ROWS = 3


def sample_value(type_name: str, number: int = 1) -> Any:
    """Text is a number too, as that is what jobs most often make of it."""
    if type_name == "timestamp":
        return datetime(2024, 1, 10 + number, 10, 30, tzinfo=UTC)
    if type_name.endswith("decimal") or type_name.startswith("decimal"):
        return Decimal(number)
    plain = {"string": str(number), "boolean": True, "float": float(number), "double": float(number), "binary": b"1"}
    return plain.get(type_name, number if type_name in ("byte", "short", "int", "long", "bigint") else None)


def _sample_text(field: Field, number: int) -> str:
    if field.type == "timestamp":
        return V.format_date(sample_value("timestamp", number), field.mask) or ""
    return str(number)


class Trial(LocalDatabases):
    """Lets the failures pass that the original would have too, and counts them."""

    is_trial = True

    def __init__(self, spark: SparkSession, request: dict[str, Any]) -> None:
        super().__init__(spark, request, lambda _: "secret")
        self.fields: Sequence[Field] = []
        self.tolerated: list[str] = []
        self.stubbed = 0
        self.task: Callable[..., None] | None = None
        self._passes = 0

    def output_path(self, written: str) -> Path:
        return self.scratch()

    def print(self, text: str) -> None:
        pass

    def observe(self, component: str, rows: DataFrame) -> None:
        _ = rows.schema

    def sample_rows(self, fields: Sequence[Field]) -> list[list[str]]:
        return [[_sample_text(field, number) for field in fields] for number in range(1, ROWS + 1)]

    def sample_value(self, type_name: str) -> Any:
        return sample_value(type_name)

    def stand_in(
        self, job: Job[Any], database: Database, name: str, schema: str, login: Callable[[], Login]
    ) -> Connection:
        login()
        return Inventing(job, database, name, schema, self)

    def expects(self, fields: Sequence[Field]) -> None:
        self.fields = fields

    def untranslated(self, database: Database, why: str) -> None:
        self.stubbed += 1

    def with_samples(self, job: Job[Any], rows: DataFrame, fields: Sequence[Field]) -> DataFrame:
        known = {name.lower(): kind.replace("bigint", "long") for name, kind in rows.dtypes}

        def kind(one: Field) -> str:
            own = known.get(one.name.lower(), "string") if one.type == "string" else one.type
            return invented_type(one) if own == "string" else own

        # A column that was invented as text becomes what the job takes it for.
        taken = [one for one in fields if one.likely and known.get(one.name.lower()) == "string"]
        rows = rows.withColumns({one.name: F.col(one.name).try_cast(kind(one)) for one in taken}) if taken else rows
        types = {one.name: kind(one) for one in fields}
        types |= {
            name: kind for name, kind in rows.dtypes if name.lower() not in map(str.lower, types) and name[0] != "_"
        }
        samples = [[sample_value(kind, number) for kind in types.values()] for number in range(1, ROWS + 1)]
        return rows.unionByName(constant_rows(job, types, samples), allowMissingColumns=True)

    def tolerates(self, error: JobError) -> bool:
        self.tolerated.append(str(error))
        return True

    def enters(self, task: Callable[..., None]) -> bool:
        return task is self.task

    def repeats(self) -> bool:
        self._passes += 1
        return self._passes % (ROWS + 1) != 0


def _try(definition: Definition[Any], trial: Trial) -> None:
    definition.refuse_gaps()
    job = Job(definition, trial, None)
    job.context.fill(lambda kind: job.get(None, kind))
    for task in definition.tasks:
        trial.task = task
        try:
            task(job)
        except Halt as halt:
            trial.tolerated.append(str(halt))
    # With no task to enter, this evaluates the conditions between them.
    trial.task = None
    job.run()
    if job.failure:
        raise job.failure


def _check(spark: SparkSession, request: dict[str, Any], job: dict[str, str]) -> dict[str, Any]:
    trial, error = Trial(spark, request | {"work": Path(request["work"], job["module"])}), ""
    errors.lets_pass[:] = [trial.tolerates]
    try:
        _try(load(request["package"], job["module"]), trial)
    except Exception as failure:
        if os.environ.get("DECANT_TRACE"):
            traceback.print_exc()
        error = " ".join(str(failure).split()) if isinstance(failure, errors.NotConverted) else first_line(failure)
    trial.close()
    if not request["json"]:
        notes = "".join(f"\n      tolerated {note}" for note in dict.fromkeys(trial.tolerated))
        print(f"{'FAILED' if error else 'ok':6}{job['id']}{': ' + error if error else ''}{notes}", flush=True)
    return {
        "id": job["id"],
        "ok": not error,
        "error": error or None,
        "tolerated": len(trial.tolerated),
        "stubbed": trial.stubbed,
    }


def main(request: dict[str, Any]) -> int:
    logging.disable(logging.ERROR)
    with session() as spark:
        jobs = [_check(spark, request, job) for job in request["jobs"]]
    if request["json"]:
        json.dump({"jobs": jobs}, sys.stdout)
        print()
    return int(not all(job["ok"] for job in jobs))
