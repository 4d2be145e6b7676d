"""Follows a job's Workflow definition by the rules that Databricks documents, one task at a time."""

import json
import re
import sys
import time
from collections.abc import Callable
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import yaml

from decant_runtime import Definition, Halt, Platform, Workflow

Task = dict[str, Any]

# Whether a task runs, given how those that it depends on ended. One that was excluded counts as a success.
_RULES: dict[str, Callable[[list[bool]], bool]] = {
    "ALL_SUCCESS": lambda failed: not any(failed),
    "NONE_FAILED": lambda failed: not any(failed),
    "AT_LEAST_ONE_SUCCESS": lambda failed: not all(failed),
    "ALL_DONE": lambda failed: True,
    "AT_LEAST_ONE_FAILED": any,
    "ALL_FAILED": all,
}
_FAILURES = ("failed", "upstream failed")


def _parents(task: Task) -> list[str]:
    return [parent["task_key"] for parent in task.get("depends_on", [])]


class Run:
    """One run of a Workflow. Its record stays in the work folder until the job runs again."""

    def __init__(self, definition: Definition[Any], platform: Platform, request: dict[str, Any]) -> None:
        self.definition, self.platform, self.request = definition, platform, request
        module = request["module"]
        bundle = yaml.safe_load(Path(request["project"], f"resources/{module}.job.yml").read_text("utf-8"))
        (settings,) = bundle["resources"]["jobs"].values()
        self.tasks: dict[str, Task] = {task["task_key"]: task for task in settings["tasks"]}
        self.record = platform.files / "workflow_runs" / f"{module}.json"
        self.id = str(time.time_ns())
        self.results: dict[str, str] = {}
        self.values: dict[str, dict[str, str]] = {}
        self.failures: list[BaseException] = []

    def follow(self) -> None:
        """Raises the first failure, if the run as a whole has failed."""
        if self.request.get("resume"):
            self.resume()
        repeated: set[str] = set()
        for key in TopologicalSorter({key: _parents(task) for key, task in self.tasks.items()}).static_order():
            if self.results.get(key, "failed") in _FAILURES or repeated.intersection(_parents(self.tasks[key])):
                repeated.add(key)
                self.results[key] = self.skipped(self.tasks[key]) or self.attempted(self.tasks[key])
                if len(self.tasks) > 1:
                    print(f"task {key}: {self.results[key]}", file=sys.stderr)
                    self.record.parent.mkdir(parents=True, exist_ok=True)
                    self.record.write_text(json.dumps([self.id, self.results, self.values]))
        leaves = set(self.tasks).difference(*map(_parents, self.tasks.values()))
        if any(self.results[key] in _FAILURES for key in leaves):
            raise self.failures[0]

    def resume(self) -> None:
        """As a repair does: the tasks that did not succeed run again, and so do those that depend on them."""
        if self.record.exists():
            self.id, self.results, self.values = json.loads(self.record.read_text())
        if not self.results or all(self.results.get(key, "failed") not in _FAILURES for key in self.tasks):
            raise ValueError("there is no failed run of several tasks to resume")

    def skipped(self, task: Task) -> str | None:
        """Why the task does not run."""
        ends = []
        for parent in task.get("depends_on", []):
            result = self.results[parent["task_key"]]
            ends.append("excluded" if result in ("true", "false") and result != parent.get("outcome") else result)
        rule = task.get("run_if", "ALL_SUCCESS")
        if ends and all(end == "excluded" for end in ends):
            return "excluded"
        if not ends or _RULES[rule]([end in _FAILURES for end in ends]):
            return None
        return "excluded" if rule in ("AT_LEAST_ONE_FAILED", "ALL_FAILED") else "upstream failed"

    def attempted(self, task: Task) -> str:
        """Retries do not wait."""
        if task.get("condition_task", {}).get("op") == "EQUAL_TO":
            left, right = (self.resolved(task["condition_task"][side]) for side in ("left", "right"))
            return str(left == right).lower()
        if not task.get("notebook_task", {}).get("notebook_path", "").endswith(f"/{self.request['module']}.py"):
            raise NotImplementedError(f"the task {task['task_key']} is of a kind that does not run locally")
        for retries_left in range(max(task.get("max_retries", 0), 0), -1, -1):
            try:
                self.values[task["task_key"]] = self.notebook(task["notebook_task"].get("base_parameters", {}))
                return "succeeded"
            except (Exception, Halt) as failure:
                if isinstance(failure, Halt) and not failure.code:
                    return "succeeded"
                if not retries_left:
                    self.failures.append(failure)
        return "failed"

    def notebook(self, widgets: dict[str, str]) -> dict[str, str]:
        """What the job's notebook does."""
        given = self.platform, self.request["environment"], dict(self.request["parameters"])
        self.platform.sequences = {}
        if "run.task" not in widgets:
            self.definition.start(*given)
            return {}
        workflow: Workflow[Any] = sys.modules[self.definition.run.__module__].WORKFLOW
        return workflow.run_task(widgets["run.task"], self.resolved(widgets["run.id"]), *given)

    def resolved(self, text: str) -> str:
        text = text.replace("{{job.run_id}}", self.id)
        return re.sub(r"\{\{tasks\.([\w-]+)\.values\.(\w+)\}\}", lambda found: self.values[found[1]][found[2]], text)
