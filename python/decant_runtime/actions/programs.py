"""Other programs, run on the driver."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import Any

from ..errors import JobError
from ..job import Job
from .transfers import as_failure, real_path


def run_script(
    job: Job[Any],
    *,
    text: str | None = None,
    path: str | None = None,
    arguments: Sequence[str | None] | None = None,
    folder: str | None = None,
) -> None:
    """Runs a script, given as text or as a file, with the job's variables but its secrets in the environment."""
    if not job.platform.reaches("running a shell script"):
        return
    script = real_path(job, path) if text is None else job.platform.scratch()
    with as_failure("script"):
        if text is not None:
            script.touch(0o600)
            script.write_text(text.replace("\r", ""), "utf-8")
        # A volume cannot mark a file as executable, so its first line is followed here.
        first = script.read_bytes().partition(b"\n")[0].decode(errors="replace")
        interpreter = first[2:].strip().split(maxsplit=1) if first.startswith("#!") else ["/bin/sh"]
        done = subprocess.run(
            [*interpreter, str(script), *(argument or "" for argument in arguments or [])],
            cwd=real_path(job, folder) if folder else None,
            env=os.environ | {name: value for name, value in job.context.plain().items() if "=" not in name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    if done.stdout:
        job.log(done.stdout.decode(errors="replace").rstrip())
    if done.returncode:
        raise JobError("script", f"it ended with the status {done.returncode}")


def run_program(
    job: Job[Any],
    command: str | None,
    *,
    arguments: Sequence[str | None] | None = None,
    joined_by: str | None = "",
    strict: bool = False,
) -> list[str | None]:
    """The lines of its output, those of its errors, and its status. No shell is involved.

    Without `arguments` the command is split at blanks, whatever its quotes.
    """
    if not job.platform.reaches("running a program"):
        return ["1", "", "0"]
    if not command or not command.strip():
        raise JobError("program", "the command is empty")
    words = command.split() if arguments is None else [command, *(argument or "" for argument in arguments)]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError as error:
        message = f'Cannot run program "{words[0]}": error={error.errno}, {error.strerror}'
        if strict:
            raise JobError("program", message) from None
        return [None, message, "1"]
    if strict and done.returncode:
        raise JobError("program", f"{words[0]} ended with the status {done.returncode}")

    def lines(output: bytes) -> str:
        text = re.sub(r"\r\n?", "\n", output.decode(errors="replace"))
        return text.lstrip("\n").removesuffix("\n").replace("\n", joined_by or "")

    return [lines(done.stdout), lines(done.stderr), str(done.returncode)]
