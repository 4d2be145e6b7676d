"""`decant run`: one job, on local files."""

import os
import re
import sys
import traceback
from base64 import b64encode
from datetime import datetime
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from decant_runtime import Definition, Halt, Job, JobError, NotConverted, normal_path

from .databases import LocalDatabases
from .session import first_line, load, session
from .workflow import Run


def local_secret(name: str) -> str:
    return os.environ.get("DECANT_SECRET_" + re.sub(r"\W", "_", name).upper(), "")


def _cell(value: Any) -> str:
    """Null is an empty cell, and empty text a quoted one."""
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"' if value == "" or re.search('[",\r\n]', value) else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes | bytearray):
        return "base64:" + b64encode(value).decode()
    return "" if value is None else value.isoformat(" ") if isinstance(value, datetime) else str(value)


def write_rows(rows: DataFrame, path: Path) -> None:
    """Floats go by way of their text, and instants by the time on the project's clock."""
    shown = {"float": "string", "double": "string", "timestamp": "timestamp_ntz"}
    local = rows.toDF(*(f"c{index}" for index in range(len(rows.columns))))
    local = local.select(*(local[name].cast(shown.get(kind, kind)) for name, kind in local.dtypes))
    with path.open("w", encoding="utf-8", newline="") as out:
        out.write(",".join(map(_cell, rows.columns)) + "\n")
        out.writelines(",".join(map(_cell, row)) + "\n" for row in local.toLocalIterator())


class Local(LocalDatabases):
    """Paths lie under the work folder, unless they are bound to others or the run is live."""

    def __init__(self, spark: SparkSession, request: dict[str, Any]) -> None:
        super().__init__(spark, request, local_secret)
        self.bindings: list[tuple[str, str]] = request["files"]
        self.wanted = {name.lower(): Path(path) for name, path in request["rows"]}
        self.unseen = set(self.wanted)
        self.job: Job[Any] | None = None
        self.matched: set[str] = set()
        self.unbound: set[str] = set()

    def started(self, job: Job[Any]) -> None:
        self.job = job

    def reaches(self, what: str) -> bool:
        if not self.live:
            raise NotImplementedError(f"{what} happens only with --live")
        return True

    def _expanded(self, written: str, job: Job[Any] | None) -> str:
        """With the variables that it names, as `${name}` or as `context.name`, at their present values."""

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            if job is None or not job.context.kind(name):
                return job.pid if job and name == "pid" else found[0]
            value = job.context.value(name)
            return found[0] if value is None else str(value)

        if re.fullmatch(r'(?:\s*(?:"[^"]*"|context\.\w+|pid)\s*\+?)+', written):
            written = "".join(
                text or f"${{{name}}}" for text, name in re.findall(r'"([^"]*)"|(?:context\.)?(\w+)', written)
            )
        written = re.sub(r"\$\{(.*?)\}|\bcontext\.(\w+)", value, written)
        return normal_path((job and job.expand(written)) or written)

    def path(self, written: str) -> Path:
        path = normal_path(written)
        jobs = [self.job, *self.running[1:]]
        bound = [(self._expanded(start, job).rstrip("/"), local) for start, local in self.bindings for job in jobs]
        matching = [(start, local) for start, local in bound if f"{path}/".lower().startswith(f"{start}/".lower())]
        if matching:
            start, local = max(matching, key=lambda binding: len(binding[0]))
            self.matched.add(local)
            return Path(local, path[len(start) :].lstrip("/"))
        self.unbound.add(path)
        return Path(path).absolute() if self.live else super().path(written)

    def near_miss(self) -> str | None:
        """A binding that matched nothing, while the job used another path to a file of that name."""
        for written in (written for written, local in self.bindings if local not in self.matched):
            name = self._expanded(written, self.job).rpartition("/")[2]
            if used := sorted(path for path in self.unbound if path.endswith(f"/{name}")):
                return f"--file {written} matches no path of the job, which used {used[0]}"
        return None

    def write_tables(self) -> None:
        for name in sorted(self.unseen):
            if table := self.find_table(name):
                self.observe(name, self.spark.table(table))

    def output_path(self, written: str) -> Path:
        path = self.path(written)
        if path.is_relative_to(self.files):
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def print(self, text: str) -> None:
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))

    def observe(self, component: str, rows: DataFrame) -> None:
        if path := self.wanted.get(component.lower()):
            write_rows(rows, path)
            self.unseen.discard(component.lower())


def _run(definition: Definition[Any], platform: Local, request: dict[str, Any]) -> str | None:
    """What went wrong, if anything did."""
    try:
        Run(definition, platform, request).follow()
    except Halt as halt:
        return str(halt) if halt.code else None
    except (JobError, NotConverted) as error:
        return str(error)
    except Exception as error:
        if os.environ.get("DECANT_TRACE"):
            traceback.print_exc()
        return first_line(error)
    finally:
        platform.write_tables()
    if platform.unseen:
        return f"no table or flow-ending component is called {min(platform.unseen)}"
    return platform.near_miss()


def main(request: dict[str, Any]) -> int:
    definition = load(request["package"], request["module"])
    with session() as spark:
        failure = _run(definition, Local(spark, request), request)
    sys.stdout.flush()
    if failure:
        print(f"error: {definition.name} failed: {failure}", file=sys.stderr)
    return int(failure is not None)
