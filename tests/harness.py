"""Converts exports and runs their jobs, through the command line alone."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import talend

ROOT = Path(__file__).parent.parent
BINARY = Path(os.environ.get("DECANT_BINARY", ROOT / "target/debug/decant")).absolute()


def decant(*arguments, **options):
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


@dataclass(frozen=True)
class Run:
    """What a run of a job left behind."""

    project: "Project"
    status: int
    stdout: str
    stderr: str
    scope: str = ""

    def shown(self, name):
        """The lines that `Node.show` or `Job.say` printed under this name."""
        return re.findall(rf"^\[{re.escape(self.scope + name)}\] (.*)$", self.stdout, re.M)

    def file(self, path):
        """The bytes that the job wrote at this path."""
        return (self.project.work / path.lstrip("/")).read_bytes()

    def within(self, scope):
        return replace(self, scope=scope)


class Project:
    """The result of `decant convert`."""

    def __init__(self, folder, *exports):
        self.folder, self.work = folder, folder / ".decant/work"
        self.conversion = decant("convert", *exports, "--to", "databricks", "--out", folder)

    @property
    def report(self):
        return json.loads((self.folder / "report/report.json").read_text())

    def job(self, name):
        """Its entry in the report."""
        (job,) = (job for job in self.report["jobs"] if job["name"] == name)
        return job

    def components(self, job):
        return {component["name"]: component for component in self.job(job)["components"]}

    def source(self, job):
        """Its Python module."""
        return (self.folder / self.job(job)["components"][0]["target"]["file"]).read_text()

    def run(self, job, *arguments, succeeds=True):
        """Unless `succeeds` is None, the run must succeed or fail as it says."""
        done = decant("run", self.folder, job, *arguments)
        assert succeeds in (None, done.returncode == 0), f"exit status {done.returncode}\n{done.stderr}"
        return Run(self, done.returncode, done.stdout, done.stderr)

    def check(self, *jobs):
        """What `decant check` says of each job."""
        done = decant("check", self.folder, *jobs, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)["jobs"]


def assert_clean(project):
    """The generated project passes its own linters."""
    # Only the engine's Python has PySpark.
    for command in ("ruff check", "ruff format --check", f"mypy --python-executable {os.environ['DECANT_PYTHON']}"):
        done = subprocess.run(command.split(maxsplit=2), cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def convert_files(folder, files):
    """Converts an export that holds these files, all of which must be readable."""
    project = Project(folder / "out", talend.write(folder / "export", files))
    assert project.conversion.returncode == 0, project.conversion.stderr
    return project


def convert(folder, *jobs, routines=None):
    """Converts a Talend project of these jobs, and puts their input files in place."""
    project = convert_files(folder, talend.project(*jobs, routines=routines))
    for job in jobs:
        talend.write(project.work, job.files)
    return project


def batched(case):
    """Makes a test of a generator, which adds subjobs to the job that it is given, and gets the `Run` from `yield`.

    The batched tests of a module share one job and one run. Each unlinked subjob runs whatever became of the others.
    """

    def test(batch):
        steps, run = batch[case]
        print(run.stderr[:4000])
        try:
            steps.send(run)
        except StopIteration:
            return
        raise AssertionError("a batched test yields once")

    test.case = case
    return test
