"""Workflow definitions: that Databricks would take them, and that following them does what the job does."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
import yaml
from databricks.sdk.service.jobs import JobSettings

import talend
from harness import ROOT, Project, convert
from talend import Job, q

SETTINGS = """
time_zone = "Europe/Paris"
[workflows]
retries = 1
mail.on_failure = ["team@example.com"]
webhooks.on_success = ["0a1b"]
cluster = { node_type = "m5d.large", workers = 2 }
schedules.nightly = "0 30 2 * * ?"
"""


def jobs():
    child = Job("child", context={"word": "", "fails": ""})
    says = child.say("log", 'context.word + Numeric.sequence("calls", 1, 1)')
    says.link(
        child.node("tDie", MESSAGE=q("no"), CODE="4"), "RUN_IF", CONDITION="context.word.startsWith(context.fails)"
    )
    gated = Job("gated", context={"word": ""})
    reads = gated.node("tFileInputDelimited", "line", FILENAME=q("/in/gate.csv"), DIE_ON_ERROR=True)
    reads.show("gate")
    reads.then(gated.say("log", "context.word"))

    job = Job("nightly", context={"mode": "full", "fails": "-", "day": "", "key:Password": "enc:x"})

    def call(word):
        return job.call(child, {"word": word}, TRANSMIT_WHOLE_CONTEXT=True)

    prepare = job.java(
        'context.day = "mon"; globalMap.put("amount", new BigDecimal("1.50"));'
        ' globalMap.put("url", "db?" + context.key);'
    )
    job.node("tPrejob").link(prepare, "COMPONENT_OK")
    first = call(q("first"))
    first.link(call(q("extra")), "RUN_IF", CONDITION='context.mode.equals("full")').then(call(q("more")))
    first.link(job.say("log", q("handled")), "SUBJOB_ERROR")
    last = first.then(job.call(gated, {"word": 'context.day + globalMap.get("amount")'})).then(call(q("last")))
    last.then(job.say("url", 'globalMap.get("url")'))
    job.node("tPostjob").link(job.say("log", '"after " + context.day'), "COMPONENT_OK")
    job.files["/in/gate.csv"] = "open\n"

    outer = Job("outer", context={"mode": "full", "fails": "-"})
    outer.call(job, TRANSMIT_WHOLE_CONTEXT=True)
    keeps = Job("keeps")
    rows = keeps.rows("n:int", [1])
    rows.to("tHashOutput", KEYS_MANAGEMENT="KEEP_ALL")
    rows.then(keeps.call(gated)).then(keeps.call(gated))
    halts = Job("halts")
    halts.call(child, {"word": q("only"), "fails": q("-")}).then(
        halts.node("tDie", MESSAGE=q("stop"), CODE="0", EXIT_JVM=True)
    )
    halts.node("tPostjob").link(halts.say("log", q("after")), "COMPONENT_OK")
    retried = Job("retried")
    retried.say("log", q("checked")).then(retried.call(gated))
    return [job, child, gated, outer, keeps, halts, retried]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return convert(tmp_path_factory.mktemp("workflows"), *jobs())


def configured(folder, settings):
    talend.write(folder / "out", {"decant.toml": settings})
    return Project(folder / "out", talend.write(folder / "export", talend.project(*jobs())))


def definition(project, module):
    return yaml.safe_load((project.folder / f"resources/{module}.job.yml").read_text())["resources"]["jobs"][module]


def assert_valid(project, module):
    settings = definition(project, module)
    # The model drops what it does not know.
    assert JobSettings.from_dict(settings).as_dict() == settings
    tasks = {task["task_key"]: task for task in settings["tasks"]}
    assert len(tasks) == len(settings["tasks"]) <= 1000
    names = [parameter["name"] for parameter in settings["parameters"]]
    assert len(set(names)) == len(names) and all(re.fullmatch(r"[\w.-]+", name, re.A) for name in names)
    parents = {key: [parent["task_key"] for parent in task.get("depends_on", [])] for key, task in tasks.items()}
    assert set(TopologicalSorter(parents).static_order()) == set(tasks)
    for key, task in tasks.items():
        assert re.fullmatch(r"[\w-]{1,100}", key, re.A)
        assert len([field for field in task if field.endswith("_task")]) == 1
        assert len(set(parents[key])) == len(parents[key])
        for parent in task.get("depends_on", []):
            assert ("outcome" in parent) == ("condition_task" in tasks[parent["task_key"]])
        assert set(re.findall(r"\{\{tasks\.(\w+)\.", str(task))) <= set(parents[key])
        if notebook := task.get("notebook_task"):
            source = (project.folder / "resources" / notebook["notebook_path"]).read_text()
            assert source.startswith("# Databricks notebook source\n")
            assert not set(notebook.get("base_parameters", {})) & set(names)
            assert all(f'widgets.text("{name}"' in source for name in [*names, *notebook.get("base_parameters", {})])
            if "job_clusters" in settings:
                assert task["job_cluster_key"] == settings["job_clusters"][0]["job_cluster_key"] and task["libraries"]
            else:
                assert task["environment_key"] == settings["environments"][0]["environment_key"]
                assert task["disable_auto_optimization"]


def test_definitions_are_valid(project, tmp_path):
    for one in (project, configured(tmp_path, SETTINGS)):
        for job in jobs():
            assert_valid(one, job.name)


def test_each_call_is_a_task_unless_state_is_shared(project):
    keys = [task["task_key"] for task in definition(project, "nightly")["tasks"]]
    assert [key for key in keys if key.startswith(("run_child", "run_gated"))] == [
        "run_child",
        "run_child_2",
        "run_child_3",
        "run_gated",
        "run_child_4",
    ]
    assert len(definition(project, "keeps")["tasks"]) == 1


@pytest.mark.parametrize(
    ("parameter", "succeeds", "log"),
    [
        ("mode=full", True, "first1, extra2, more3, mon1.50, last4, after mon"),
        ("mode=quick", True, "first1, mon1.50, last2, after mon"),
        ("fails=first", False, "first1, handled, after mon"),
        ("fails=extra", False, "first1, extra2, after mon"),
    ],
)
def test_the_workflow_does_what_the_job_does_in_one_process(project, parameter, succeeds, log):
    for job in ("nightly", "outer"):
        run = project.run(job, "--param", parameter, succeeds=succeeds)
        assert ", ".join(run.shown("log")) == log
        assert ("task run_child: " in run.stderr) == (job == "nightly")


def test_a_failed_run_resumes_with_its_variables_and_stores_no_secret(project, monkeypatch):
    (secret,) = re.findall(r'Secret\("(.*?)"\)', project.source("nightly"))
    monkeypatch.setenv("DECANT_SECRET_" + re.sub(r"\W", "_", secret).upper(), "hunter2")
    gate = project.work / "in/gate.csv"
    gate.unlink()
    failed = project.run("nightly", succeeds=False)
    gate.write_text("open\n")
    assert failed.shown("log") == ["first1", "extra2", "more3", "after mon"]
    resumed = project.run("nightly", "--resume")
    assert resumed.shown("log") == ["mon1.50", "last4", "after mon"]
    assert resumed.shown("url") == ["db?hunter2"]
    saved = [file.read_text() for file in project.work.glob("workflow_runs/*/*.json")]
    assert saved and not any("hunter2" in text for text in saved)
    assert "no failed run" in project.run("nightly", "--resume", succeeds=False).stderr


NOTEBOOK_HOST = """
import os, runpy, sys
from types import SimpleNamespace as Space
from pyspark.sql import SparkSession

notebook, files, task = sys.argv[1:]
widgets = {"run.files": files, "run.id": "7", "run.task": task}
dbutils = Space(
    widgets=Space(text=widgets.setdefault, get=widgets.__getitem__),
    secrets=Space(get=lambda scope, name: "hunter2"),
    jobs=Space(taskValues=Space(set=lambda key, value: print(key, value))),
)
spark = SparkSession.builder.remote(os.environ["DECANT_ENGINE"]).create()
sys.modules["databricks.sdk.runtime"] = Space(dbutils=dbutils, spark=spark)
runpy.run_path(notebook)
"""


def test_the_notebook_runs_a_task_from_what_another_process_left(project, tmp_path):
    def task(key):
        command = [sys.executable, "-c", NOTEBOOK_HOST, project.folder / "notebooks/nightly.py", tmp_path, key]
        return subprocess.run(command, cwd=project.folder / "src", capture_output=True, text=True, check=True).stdout

    assert task("run_child") == "[log] first1\ncondition yes\n"
    assert task("run_child_2").startswith("[log] extra2\n")


def test_a_halt_ends_the_later_tasks(project):
    assert project.run("halts").shown("log") == ["only1"]


def test_settings(tmp_path):
    project = configured(tmp_path, SETTINGS)
    nightly = definition(project, "nightly")
    cron = {"quartz_cron_expression": "0 30 2 * * ?", "timezone_id": "Europe/Paris", "pause_status": "PAUSED"}
    assert nightly["schedule"] == cron and "schedule" not in definition(project, "child")
    assert nightly["email_notifications"] == {"on_failure": ["team@example.com"]}
    assert nightly["webhook_notifications"] == {"on_success": [{"id": "0a1b"}]}
    assert nightly["job_clusters"][0]["new_cluster"]["node_type_id"] == "m5d.large"
    assert [task.get("max_retries") for task in definition(project, "retried")["tasks"]] == [1, None]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('schedules.nightly = "30 2 * * *"', "Quartz"),
        ('schedules.weekly = "0 30 2 * * ?"', "weekly"),
        ('webhooks.on_start = ["a", "b", "c", "d"]', "3 destinations"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, setting, message):
    conversion = configured(tmp_path, f"[workflows]\n{setting}").conversion
    assert conversion.returncode != 0 and message in conversion.stderr


def test_nothing_uses_what_serverless_forbids(project):
    """The runtime holds every Spark call that a generated job does not make itself."""
    forbidden = {"rdd", "sparkContext", "_jvm", "_jdf", "_jsparkSession", "cache", "persist", "unpersist", "cacheTable"}
    forbidden |= {"checkpoint", "localCheckpoint", "createGlobalTempView", "createOrReplaceGlobalTempView"}
    settable = (
        r"spark\.sql\.(ansi\.enabled|session\.timeZone|legacy\.timeParserPolicy"
        r"|shuffle\.partitions|files\.maxPartitionBytes)"
    )
    files = [*project.folder.glob("src/**/*.py"), *project.folder.glob("notebooks/*.py")]
    assert len(files) > len(list(ROOT.glob("python/decant_runtime/**/*.py")))
    for file in files:
        nodes = list(ast.walk(ast.parse(file.read_text())))
        guards = [node for node in nodes if isinstance(node, ast.With) and "suppress(" in ast.unparse(node.items[0])]
        may_fail = {inner for guard in guards for inner in ast.walk(guard)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and ast.unparse(node) != "functools.cache":
                assert node.attr not in forbidden, f"{file}:{node.lineno}"
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("conf.set") and node not in may_fail:
                assert re.fullmatch(settable, ast.literal_eval(node.args[0])), f"{file}:{node.lineno}"
