"""The ways in which a job fails."""

import re
from collections.abc import Callable

NO_VALUE = "a value is null, or has no valid result"


class JobError(Exception):
    """A failure that the original job has too, such as a bad date or a missing file."""

    def __init__(self, origin: str, message: str | None = None, code: int | None = 1) -> None:
        self.origin, _, detail = origin.partition(": ")
        self.message = message or detail or NO_VALUE
        self.code = code or 0
        self.component = self.origin.partition(".")[0]
        super().__init__(marked(self.origin, self.message))


class Abort(JobError):
    """A failure that the job's author asked for."""


class Halt(BaseException):
    """Ends the whole run at once: no handler and no later step runs, here or in a calling job."""

    def __init__(self, origin: str, message: str | None, code: int | None) -> None:
        super().__init__(marked(origin, message or ""))
        self.code = code


class NotConverted(Exception):
    """A part of the job is a placeholder."""


def marked(origin: str, message: str) -> str:
    """A message that is still recognised after Spark has wrapped it in an error of its own."""
    return f"[at {origin}] {message}"


def as_job_error(error: BaseException) -> JobError | None:
    """The job's own failure inside an error, if that is what it is."""
    if isinstance(error, JobError):
        return error
    found = re.search(r"(?:USER_RAISED_EXCEPTION\]|JobError:) \[at (.*?)\] (.*?)(?: SQLSTATE.*)?$", str(error), re.M)
    return JobError(found[1], found[2]) if found else None


class _Hooks(list[Callable[[JobError], bool]]):
    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Spark's workers get none."""
        return list, ()


# Asked before `required` raises on the driver. A trial run puts a function here that notes the failure and goes on.
lets_pass = _Hooks()
