"""A job that runs as several tasks of a Workflow, each in a process of its own.

Each task leaves the job's parameters, variables and sequences in a file, and the next starts from the latest such
file. Task values would hold only 48 KiB, and would show the variables to all who can see the run. A task that runs
again starts from the same file as it did before, which is what lets a failed run be repaired.
"""

import functools
import json
import re
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic

from .errors import Halt, JobError
from .job import Definition, Job, P
from .parameters import Secret
from .platform import Platform

# The task that fails a run in which any task has failed.
FAILED = "keep_failure"
# Databricks keeps a run, and so lets it be repaired, for 60 days.
_KEPT_SECONDS = 61 * 24 * 3600


@dataclass(frozen=True)
class Workflow(Generic[P]):
    """The stages of a job by the keys of their tasks, in order. One that ends in a condition gives its value."""

    job: Definition[P]
    stages: Mapping[str, Callable[[Job[P]], object]]
    on_failure: Callable[[Job[P], JobError], None] | None = None

    def run_task(
        self, key: str, run_id: str, platform: Platform, environment: str | None, parameters: Mapping[str, str]
    ) -> dict[str, str]:
        """Runs one stage, and gives its task values."""
        if key == FAILED:
            raise JobError(self.job.name, "a task of this run has failed")
        if not re.fullmatch(r"\w+", run_id):
            raise ValueError("set run.id to the id of the Workflow's run")
        keys = list(self.stages)
        position = keys.index(key)
        files = [platform.files / "workflow_runs" / run_id / f"{key}.json" for key in keys]
        if position == 0:
            _forget_old_runs(files[0].parent.parent)
        for stale in files[position:]:
            stale.unlink(missing_ok=True)
        earlier = next((file for file in reversed(files[:position]) if file.exists()), None)
        state, holds = _State(platform), False

        # A job finds the jobs that it calls through the module of its `run`.
        @functools.wraps(self.job.run)
        def run(job: Job[P]) -> None:
            nonlocal holds
            halted = earlier is not None and state.load(job, earlier)
            try:
                if not halted:
                    with job.step(self.on_failure):
                        holds = bool(self.stages[key](job))
            except Halt:
                halted = True
                raise
            finally:
                state.save(job, halted, files[position])

        try:
            replace(self.job, run=run).start(platform, environment, parameters)
        except Halt as halt:
            if halt.code:
                raise
        finally:
            platform.secret = state.fetch
        return {"condition": "yes" if holds else "no"}


def _forget_old_runs(folder: Path) -> None:
    for run in folder.glob("*/"):
        with suppress(OSError):
            saved = [file.stat().st_mtime for file in run.iterdir()]
            if run.name.isdigit() and saved and time.time() - max(saved) > _KEPT_SECONDS:
                shutil.rmtree(run)


class _State:
    """What a job holds between stages, as JSON. A secret that was fetched is written as its name, wherever it is."""

    def __init__(self, platform: Platform) -> None:
        self.platform, self.fetch = platform, platform.secret
        self.secrets: dict[str, str] = {}
        platform.secret = self.secret

    def secret(self, name: str) -> str:
        value = self.fetch(name)
        if value:
            self.secrets[value] = name
        return value

    def save(self, job: Job[Any], halted: bool, file: Path) -> None:
        run = [job.pid, job.father_pid, job.root_pid, job.started_at]
        state = [halted, run, job.environment, job.context.held(), job.variables, self.platform.sequences]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(self.encoded(state)))

    def load(self, job: Job[Any], file: Path) -> bool:
        """Gives whether the run has been halted."""
        halted, run, job.environment, context, job.variables, sequences = self.decoded(json.loads(file.read_text()))
        job.pid, job.father_pid, job.root_pid, job.started_at = run
        job.context.hold(*context)
        self.platform.sequences = sequences
        return bool(halted)

    def encoded(self, value: Any) -> Any:
        match value:
            case str() if any(secret in value for secret in self.secrets):
                longest_first = sorted(self.secrets, key=len, reverse=True)
                parts = re.split(f"({'|'.join(map(re.escape, longest_first))})", value)
                return {"spliced": [self.secrets[part] if index % 2 else part for index, part in enumerate(parts)]}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self.encoded(item) for item in value]
            case tuple():
                return {"tuple": self.encoded(list(value))}
            case dict():
                return {"dict": self.encoded([list(entry) for entry in value.items()])}
            case Secret():
                return {"secret": value.name}
            case Decimal():
                return {"decimal": str(value)}
            case datetime():
                return {"instant": value.isoformat()}
            case bytes() | bytearray():
                return {"bytes": value.hex()}
        raise TypeError(f"a variable that holds a {type(value).__name__} cannot pass to the next task")

    def decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decoded(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind == "spliced":
            return "".join(self.secret(part) if index % 2 else part for index, part in enumerate(content))
        return _DECODERS[kind](self.decoded(content))


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "secret": Secret,
    "decimal": Decimal,
    "instant": datetime.fromisoformat,
    "bytes": bytes.fromhex,
}
