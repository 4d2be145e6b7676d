"""Triggers, loops, variables, child jobs and failures."""

import re

import pytest

from harness import batched, convert
from talend import Job, Output, q


def variable(kind, key):
    return f"(({kind}) globalMap.get({q(key)}))"


@batched
def test_triggers_are_followed_depth_first_and_every_true_condition_fires(job):
    start = job.say("order", '"start"')
    start.then(job.say("order", '"subjob"'))
    start.link(job.say("order", '"component"'), "COMPONENT_OK").then(job.say("order", '"nested"'))
    for condition in ("1 < 2", "1 > 2", "true"):
        start.link(job.say("order", q(condition)), "RUN_IF", CONDITION=condition)
    run = yield
    assert run.shown("order") == ["start", "component", "nested", "1 < 2", "true", "subjob"]


@batched
def test_a_failure_abandons_what_is_pending_and_calls_its_handler(job):
    start = job.say("order", '"start"')
    failing = start.link(job.java('Integer.parseInt("x");'), "COMPONENT_OK")
    failing.link(job.say("order", '"handler"'), "COMPONENT_ERROR")
    start.then(job.say("order", '"pending"'))
    job.say("order", '"unlinked"')
    run = yield
    assert run.shown("order") == ["start", "handler", "unlinked"]


@batched
def test_a_count_is_known_after_its_subjob(job):
    source = job.rows("n:int", [1], [2])
    source.show("rows")
    source.then(job.say("count", variable("Integer", f"{source.name}_NB_LINE")))
    run = yield
    assert run.shown("count") == ["2"]


@batched
def test_loops_include_their_upper_bound(job):
    counted = job.node("tLoop", FORLOOP=True, FROM=1, TO=5, STEP=2)
    counted.iterate(job.say("for", variable("Integer", f"{counted.name}_CURRENT_VALUE")))
    tested = job.node("tLoop", WHILELOOP=True, DECLARATION="int i = 0", CONDITION="i < 2", ITERATION="i++")
    tested.iterate(job.say("while", "i"))
    listed = job.node("tForeach", VALUES=[{"VALUE": q("b")}, {"VALUE": q("a")}])
    mapping = [{"SCHEMA_COLUMN": "name", "VALUE": variable("String", f"{listed.name}_CURRENT_VALUE")}]
    listed.iterate(job.node("tIterateToFlow", "name", MAPPING=mapping)).show("each")
    run = yield
    assert [run.shown(name) for name in ("for", "while", "each")] == [["1", "3", "5"], ["0", "1"], ["b", "a"]]


@batched
def test_each_row_iterates_and_a_file_keeps_only_the_last_iteration(job):
    loop = job.rows("name", ["a"], ["b"]).named("people").to("tFlowToIterate", DEFAULT_MAP=True)
    values = [{"SCHEMA_COLUMN": "name", "VALUE": variable("String", "people.name")}]
    rows = loop.iterate(job.node("tFixedFlowInput", "name", VALUES=values))
    rows.to("tFileOutputDelimited", FILENAME=q("/out/last")).to(
        "tFileOutputDelimited", FILENAME=q("/out/all"), APPEND=True
    )
    run = yield
    assert (run.file("/out/last"), run.file("/out/all")) == (b"b\n", b"a\nb\n")


@batched
def test_the_files_of_a_folder_are_united(job):
    job.files |= {"/in/b.csv": "3\n", "/in/a.csv": "1\n2\n", "/in/c.txt": "9\n"}
    files = job.node("tFileList", DIRECTORY=q("/in"), FILES=[{"FILEMASK": q("*.csv")}], ORDER_BY_FILENAME=True)
    source = job.node("tFileInputDelimited", "n:int", FILENAME=variable("String", f"{files.name}_CURRENT_FILEPATH"))
    named = Output("named", {"file": variable("String", f"{files.name}_CURRENT_FILE"), "n:int": "row.n"})
    files.iterate(source).map(named).link(job.node("tUnite", "file, n:int"), "MERGE").show("out")
    run = yield
    assert run.shown("out") == ["a.csv|1", "a.csv|2", "b.csv|3"]


@batched
def test_a_touched_file_has_properties_and_a_missing_one_has_none(job):
    job.files |= {"/seen/abc.txt": "abc"}
    last = job.node("tFileTouch", FILENAME=q("/seen/new/empty"), CREATEDIR=True)
    schema = "abs_path, dirname, basename, mode_string, size:Long, md5"
    for name in ("abc.txt", "new/empty", "none"):
        last = last.then(job.node("tFileProperties", schema, FILENAME=q(f"/seen/{name}"), MD5=True))
        last.show(name[:3])
    run = yield
    assert run.shown("abc") == ["/seen/abc.txt|/seen|abc.txt|rw|3|900150983cd24fb0d6963f7d28e17f72"]
    assert run.shown("new") == ["/seen/new/empty|/seen/new|empty|rw|0|d41d8cd98f00b204e9800998ecf8427e"]
    assert run.shown("non") == ["|||||"]


@batched
def test_a_chronometer_measures_from_its_starter_or_the_start_of_the_job(job):
    start = job.node("tChronometerStart")
    shown = {"DISPLAY": True, "DISPLAY_READABLE_DURATION": True, "CAPTION": q("took")}
    stop = job.node("tChronometerStop", SINCE_STARTER=True, STARTER=start.name, **shown)
    whole = job.node("tChronometerStop", SINCE_BEGINNING=True)
    taken, total = (variable("Long", f"{node.name}_DURATION") for node in (stop, whole))
    idle = job.node("tMysqlClose", CONNECTION="tMysqlConnection_9")
    start.then(job.node("tSleep", PAUSE=1)).then(stop).then(whole).then(idle).then(
        job.say("out", f"{taken} >= 1000 && {total} >= {taken}")
    )
    run = yield
    assert run.shown("out") == ["true"]
    assert re.search(r"^   \d+seconds   took  \d{4,} milliseconds$", run.stdout, re.M)


@batched
def test_a_variable_keeps_its_type_and_the_last_row_sets_it(job):
    source = job.rows("n:int", [1], [2]).named("numbers")
    source.to("tSetGlobalVar", VARIABLES=[{"KEY": q("last"), "VALUE": "numbers.n"}])
    source.then(job.say("out", variable("Integer", "last") + ' + 1 + "," + globalMap.get("unset")'))
    run = yield
    assert run.shown("out") == ["3,null"]


@batched
def test_a_context_is_loaded_from_rows(job):
    job.context |= {"city": "Oslo", "size:Integer": "1", "skipped": "kept"}
    source = job.rows("key, value", [" city ", " Rome"], ["size", "many"], ["#skipped", "lost"])
    source.to("tContextLoad")
    source.then(job.say("out", 'context.city + "," + context.size + "," + context.skipped'))
    run = yield
    assert run.shown("out") == [" Rome,1,kept"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    child = Job("child", {"name": "child", "size:Integer": "1", "code:Integer": "0"})
    shown = child.say("child", 'context.name + context.size + " " + Numeric.sequence("s", 1, 1)')
    shown.then(child.java('context.name = "changed";')).link(
        child.node("tDie", CODE="context.code"), "RUN_IF", CONDITION="context.code > 0"
    )

    parent = Job("parent", {"name": "parent", "size:Integer": "2"}, {"Prod": {"name": '"prod"', "size:Integer": "3"}})
    tolerated = parent.call(child, {"code": "7"}, DIE_ON_CHILD_ERROR=False)
    parent.call(child, {"size": "context.size * 10"}, TRANSMIT_WHOLE_CONTEXT=True).then(tolerated).then(
        parent.say("parent", "context.name + " + variable("Integer", f"{tolerated.name}_CHILD_RETURN_CODE"))
    )

    dying = Job("dying")
    dying.node("tPostjob").link(dying.say("order", '"post"'), "COMPONENT_OK")
    dying.node("tWarn", MESSAGE=q("careful"), CODE=42).then(dying.node("tDie", MESSAGE=q("stop"), CODE=5)).then(
        dying.say("order", '"never"')
    )
    dying.node("tPrejob").link(dying.say("order", '"pre"'), "COMPONENT_OK")
    dying.node("tLogCatcher", "type, origin, message, code:Integer", CATCH_TDIE=True, CATCH_TWARN=True).show("order")

    halting = Job("halting")
    halting.node("tDie", EXIT_JVM=True)
    halting.node("tPostjob").link(halting.say("order", '"post"'), "COMPONENT_OK")

    failing = Job("failing")
    failing.call(child, {"code": "7"}).then(failing.say("parent", '"never"'))

    implicit = {"IMPLICIT_TCONTEXTLOAD": True, "FROM_FILE_FLAG_IMPLICIT_CONTEXT": True, "FIELDSEPARATOR": q("=")}
    loading = Job("loading", {"a": "item", "b": "item"}, IMPLICIT_TCONTEXTLOAD_FILE=q("/etc/job.txt"), **implicit)
    loading.files["/etc/job.txt"] = "a=from=file\n"
    loading.say("out", 'context.a + "," + context.b + "," + Names.initial(context.b)')
    routine = """package routines;
        public class Names { public static String initial(String name) { return name.substring(0, 1) + "."; } }"""

    gap = Job("gap")
    gap.rows("n:int", [1]).to("tMadeUp").show("out")
    caller = Job("caller")
    caller.say("out", '"started"').then(caller.call(gap))
    jobs = child, parent, dying, halting, failing, loading, gap, caller
    return convert(tmp_path_factory.mktemp("control"), *jobs, routines={"Names": routine})


def test_a_child_gets_copies_of_the_context_and_shares_sequences(project):
    run = project.run("parent")
    assert (run.shown("child"), run.shown("parent")) == (["parent20 1", "child1 2"], ["parent7"])


def test_a_parameter_beats_its_environment(project):
    assert project.run("parent", "--environment", "Prod", "--param", "size=4").shown("child")[0] == "prod40 1"


def test_the_implicit_load_beats_a_parameter(project):
    assert project.run("loading", "--param", "a=given", "--param", "b=given").shown("out") == ["from=file,given,g."]


def test_messages_are_caught_at_once_and_the_postjob_runs_after_a_failure(project):
    run = project.run("dying", succeeds=False)
    assert run.shown("order") == ["pre", "tWarn|tWarn_1|careful|42", "tDie|tDie_1|stop|5", "post"]


def test_leaving_the_jvm_skips_the_postjob(project):
    assert project.run("halting", succeeds=False).stdout == ""


def test_a_child_that_dies_fails_its_parent(project):
    run = project.run("failing", succeeds=False)
    assert (run.shown("child"), run.shown("parent")) == (["child1 1"], [])


def test_a_job_that_can_reach_a_placeholder_does_not_start(project):
    run = project.run("caller", succeeds=False)
    assert run.stdout == ""
    assert "gap, tMadeUp_1: There is no converter" in run.stderr


def test_check_passes_all_but_the_jobs_with_placeholders(project):
    assert {job["id"] for job in project.check() if not job["ok"]} == {"SHOP/gap", "SHOP/caller"}
