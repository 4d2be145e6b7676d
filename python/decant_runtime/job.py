"""A running job: its variables, its tasks, its failures and the jobs that it calls."""

import functools
import importlib
import re
import secrets
import socket
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, TypeVar, overload

from pyspark.sql import DataFrame, SparkSession

from . import values as V
from .databases.model import Connection, plain_name
from .errors import Abort, JobError, NotConverted, as_job_error
from .parameters import Environments, Parameters
from .platform import Platform, log

P = TypeVar("P", bound=Parameters)
T = TypeVar("T")

_TYPE_NAMES = {
    str: "string",
    int: "int",
    float: "double",
    bool: "boolean",
    Decimal: "bigdecimal",
    datetime: "timestamp",
}


@dataclass(frozen=True)
class Definition(Generic[P]):
    """A job, ready to be run."""

    name: str
    context: type[P]
    run: Callable[["Job[P]"], None]
    tasks: Sequence[Callable[["Job[P]"], None]]
    environments: Environments = field(default_factory=dict)
    # The modules of the jobs that it calls.
    calls: Sequence[str] = ()
    # For the preflight: what gives each of its connections, and the paths of the files that it needs.
    connections: Sequence[Callable[["Job[P]"], Connection]] = ()
    inputs: Callable[["Job[P]"], Sequence[str | None]] = lambda _: ()
    # Its placeholders, each with the reason. Remove an entry once its code is written.
    gaps: Mapping[str, str] = field(default_factory=dict)

    def called(self, module: str) -> "Definition[Any]":
        try:
            return importlib.import_module(f"..{module}", self.run.__module__).JOB  # type: ignore[no-any-return]
        except ModuleNotFoundError as error:
            raise NotConverted(f"{self.name} calls {module}, which was not converted") from error

    def refuse_gaps(self) -> None:
        """Fails if this job, or one that it can call, holds a placeholder."""
        reached: list[Definition[Any]] = [self]
        for job in reached:
            reached += [child for child in map(job.called, job.calls) if all(child is not seen for seen in reached)]
        gaps = [f"\n  {job.name}, {component}: {reason}" for job in reached for component, reason in job.gaps.items()]
        if gaps:
            raise NotConverted(f"{self.name} does not start, as these parts are not converted:{''.join(gaps)}")

    def start(
        self, platform: Platform, environment: str | None = None, parameters: Mapping[str, str] | None = None
    ) -> None:
        """Runs the job, and raises its failure if it has one."""
        self.refuse_gaps()
        if environment and self.environments and environment not in self.environments:
            log.warning("%s has no environment %s, so it uses its default one", self.name, environment)
        job = Job(self, platform, environment)
        job.take(parameters or {})
        platform.environment = environment
        platform.journals = platform.files / "transactions" / plain_name(self.run.__module__)
        platform.started(job)
        try:
            job.run()
        finally:
            platform.close()
        if job.failure:
            raise job.failure


class Job(Generic[P]):
    """One run of one job."""

    def __init__(
        self, definition: Definition[P], platform: Platform, environment: str | None, parent: "Job[Any] | None" = None
    ) -> None:
        self.definition, self.platform, self.parent = definition, platform, parent
        # The parameters that it was started with, and whether it counts as a part of the job that calls it.
        self.given: Mapping[str, str] = {}
        self.is_part = False
        environments = definition.environments
        self.environment = (
            environment if environment and environment in environments else next(iter(environments), "Default")
        )
        self.context = definition.context(environments.get(self.environment, {}), platform.secret)
        self.pid = secrets.token_hex(3)
        self.father_pid: str = parent.pid if parent else self.pid
        self.root_pid: str = parent.root_pid if parent else self.pid
        self.started_at = time.time_ns() // 1_000_000
        self.host = socket.gethostname()
        self.variables: dict[str | None, Any] = {}
        # Rows that are kept for later tasks: for each name the parts, each of which is in order.
        self.stores: dict[str, list[DataFrame]] = {}
        # While a flow defers them: what publishes each of its files, and what takes each turn at its rows.
        self.commits: list[Callable[[], None]] | None = None
        self.turns: list[Any] | None = None
        self.connections: dict[str, Connection] = {}
        self.failure: Exception | None = None
        self.exit_code = 0

    def __getstate__(self) -> dict[str, Any]:
        """What a script needs on Spark's workers."""
        kept = ("context", "variables", "environment", "pid", "father_pid", "root_pid", "started_at", "host")
        return {name: getattr(self, name) for name in kept}

    @property
    def spark(self) -> SparkSession:
        return self.platform.spark

    def run(self) -> None:
        self.platform.running.append(self)
        try:
            self.definition.run(self)
        finally:
            self.platform.running.pop()
            self.disconnect()

    def disconnect(self) -> None:
        while self.connections:
            self.connections.popitem()[1].close()

    def take(self, parameters: Mapping[str, str]) -> None:
        self.given = parameters
        for name, text in parameters.items():
            if name == "pid" and not self.context.kind(name):
                self.pid = self.father_pid = self.root_pid = text
            elif not self.context.load(name, text):
                raise ValueError(f"the parameter {name} cannot be {text!r}")

    @overload
    def get(self, key: str | None) -> Any: ...
    @overload
    def get(self, key: str | None, kind: type[T]) -> T | None: ...
    def get(self, key: str | None, kind: type | None = None) -> Any:
        """A job variable, or None if it is not set."""
        value = self.variables.get(key)
        if value is None and hasattr(self, "platform"):
            return self.platform.sample_value(_TYPE_NAMES.get(kind or str, ""))
        if kind and value is not None and not isinstance(value, kind):
            raise JobError(key or "variable", f"it holds a {type(value).__name__}, not a {kind.__name__}")
        return value

    def put(self, key: str | None, value: Any) -> None:
        self.variables[key] = value

    def variable(self, name: str) -> str:
        """The text of a parameter, with those that it names filled in. One that is not set stays as it is written."""
        return self.expand(f"${{{name}}}") or ""

    def expand(self, text: str | None) -> str | None:
        """Fills in each `${name}` and `%%name%%` that is set, also within the values."""

        def filled(text: str, within: tuple[str, ...]) -> str:
            def value(found: re.Match[str]) -> str:
                name = found[1] or found[2]
                known = None if name in within else self.context.variable(name)
                return found[0] if known is None else filled(known, (*within, name))

            return re.sub(r"\$\{(.+?)\}|%%(.+?)%%", value, text)

        return text and filled(text, ())

    def set_variable(self, name: str | None, text: str | None, callers: int = 0) -> None:
        """Sets a parameter here and in so many of the calling jobs, or with -1 in all. None unsets it."""
        if not name:
            raise JobError("variable", "it has no name")
        job = self
        job.context.load(name, text)
        while (callers or job.is_part) and job.parent:
            callers -= not job.is_part
            job = job.parent
            job.context.load(name, text)
        if callers > 0 and not self.platform.is_trial:
            raise JobError(name, "there is no calling job to set this variable in")

    def secret(self, name: str) -> str:
        return self.platform.secret(name)

    def load_parameter(self, name: str | None, text: str | None) -> None:
        if name is not None and not self.context.load(name, text):
            log.warning("the value for the parameter %s does not fit its type, and is ignored", name)

    def sequence(self, name: str | None, start: int | None, step: int | None) -> int | None:
        """The next value of a counter that this job shares with the jobs it calls."""
        last = self.platform.sequences.get(name or "")
        value = start if last is None else V.int32.add(last, step)
        self.reset_sequence(name, value)
        return value

    def reset_sequence(self, name: str | None, value: int | None = None) -> None:
        self.platform.sequences.pop(name or "", None)
        if value is not None:
            self.platform.sequences[name or ""] = value

    def clear_store(self, name: str) -> None:
        self.stores.pop(name, None)

    def copy_store(self, name: str, to: str, *, row: int | None = None, append: bool = False) -> None:
        """Copies the rows of one store, or only the one at this position from 1, over or after those of another."""
        parts = self.stores.get(name, [])
        if row is not None:
            position = row - 1
            while len(parts) > 1 and position >= (size := parts[0].count()):
                parts, position = parts[1:], position - size
            parts = [part.offset(position).limit(1) for part in parts[:1]]
        self.stores[to] = [*(self.stores.get(to, []) if append else []), *parts]

    def print(self, text: str | None, end: str = "\n") -> None:
        """Writes to the job's console output."""
        self.platform.print(f"{text}{end}")

    def log(self, message: str | None) -> None:
        log.warning("%s: %s", self.definition.name, message)

    def sleep(self, seconds: float | None) -> None:
        time.sleep(0 if self.platform.is_trial else seconds or 0)

    def repeats(self, condition: bool | None) -> bool:
        """Whether a loop over tasks makes another pass."""
        return bool(condition) and self.platform.repeats()

    @contextmanager
    def action(self) -> Iterator[None]:
        """Around each step that makes Spark work, to tell the job's own failures from Spark's."""
        try:
            yield
        except Exception as error:
            own = as_job_error(error)
            if own is None:
                raise
            if not self.platform.tolerates(own):
                raise own from None

    @contextmanager
    def step(self, on_failure: Callable[["Job[P]", JobError], None] | None = None) -> Iterator[None]:
        """A failure inside marks the job as failed, and what follows still runs."""
        try:
            yield
        except Exception as error:
            own = as_job_error(error)
            failure = own or JobError(getattr(error, "component", ""), str(error))
            log.error("%s: %s", self.definition.name, str(error).partition("\nJVM stacktrace")[0])
            # A fault of the conversion or the platform must never be hidden behind a failure that callers may ignore.
            if self.failure is None or isinstance(self.failure, JobError):
                self.failure = own or error
            self.exit_code = failure.code
            if not isinstance(failure, Abort):
                self.put(f"{failure.component}_ERROR_MESSAGE", failure.message)
            if on_failure:
                with self.step():
                    on_failure(self, failure)

    def conclude(self, name: str, succeeded: bool | None, errors: int | None = 0) -> None:
        """Records how a part has ended, in the variable `name` and as the latest outcome."""
        self.variables |= {name: bool(succeeded), "result": bool(succeeded), "errors": errors}

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """Concludes whether what is inside succeeds, and goes on either way. An abort or a fault is not caught."""
        self.variables.pop(name, None)
        try:
            with self.action():
                yield
        except Abort:
            raise
        except JobError as error:
            log.error("%s: %s", self.definition.name, error)
            self.conclude(name, False, 1)
        if name not in self.variables:
            self.conclude(name, True)

    def call(
        self,
        component: str,
        module: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        environment: str | None = None,
        inherit: bool = False,
        ignore_failure: bool = False,
    ) -> int:
        """Runs another job and gives its exit code. With `inherit`, it first takes this job's parameters."""
        child = Job(self.definition.called(module), self.platform, environment, self)
        if inherit:
            child.context.inherit(self.context)
        for name, value in (parameters or {}).items():
            child.context.give(name, value)
        return self._await(component, child, ignore_failure)

    def call_sharing(
        self,
        component: str,
        module: str,
        parameters: Mapping[str, str | None] | None = None,
        *,
        own: Collection[str] = (),
        forward: bool = False,
        as_part: bool = False,
        ignore_failure: bool = False,
    ) -> int:
        """Runs another job, which starts with this one's variables and shares its stored rows.

        It keeps its defaults for the names in `own`, unless `forward` passes on what this job was given for them.
        """
        child = Job(self.definition.called(module), self.platform, self.environment, self)
        child.stores, child.is_part = self.stores, as_part
        child.context.share(self.context, own)
        given = {name: text for name, text in self.given.items() if forward and name in own}
        child.given = given | {name: text or given.get(name, "") for name, text in (parameters or {}).items()}
        for name, text in child.given.items():
            child.context.offer(name, text)
        return self._await(component, child, ignore_failure)

    def _await(self, component: str, child: "Job[Any]", ignore_failure: bool) -> int:
        if not self.platform.is_trial:
            child.run()
        if child.failure and not isinstance(child.failure, JobError):
            raise child.failure
        if child.failure and not ignore_failure:
            raise JobError(component, f"{child.definition.name} failed: {child.failure}")
        return child.exit_code


def task(*components: str) -> Callable[[Callable[[Job[P]], None]], Callable[[Job[P]], None]]:
    """Marks a function as a task made of these components. The first answers for a failure that names none."""

    def decorate(function: Callable[[Job[P]], None]) -> Callable[[Job[P]], None]:
        @functools.wraps(function)
        def run(job: Job[P]) -> None:
            if not job.platform.enters(run):
                return
            try:
                with job.action():
                    function(job)
            except Exception as error:
                if not hasattr(error, "task"):
                    named = getattr(error, "component", None)
                    vars(error).update(task=run, component=named if named in components else components[0])
                raise

        return run

    return decorate


def placeholder(component: str, *_inputs: object) -> Any:
    """Stands where a component was not converted."""
    raise NotConverted(f"{component} is not converted")
