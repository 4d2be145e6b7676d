"""Kettle jobs: the walk along their hops, variables, result rows, and the entries that act on files and tables."""

import zipfile
from itertools import pairwise

import pytest

import talend
from harness import assert_clean
from kettle_jobs import Job, fields, parameters
from pentaho import Transformation, convert, rows


def walks():
    handled = Job("handled")
    handled.chain(handled.test("no", False), on_failure=handled.trace("handler"))

    twice = Job("twice")
    twice.hop("START", twice.trace("a"), twice.trace("b"))
    twice.hop("a", twice.trace("c"))
    twice.hop("b", "c")

    sibling = Job("sibling")
    sibling.hop("START", sibling.test("no", False), sibling.trace("sibling"))
    sibling.hop("no", sibling.trace("never"), when=True)

    parallel = Job("parallel", parallel=True)
    parallel.hop("START", parallel.entry("fails", "WRITE_TO_FILE"), parallel.trace("sibling"))

    dummy = Job("dummy")
    dummy.hop("START", dummy.test("no", False), dummy.entry("nothing", "SPECIAL", dummy=True))

    aborted = Job("aborted")
    aborted.hop("START", aborted.entry("stop", "ABORT"), aborted.trace("never"))

    reported = Job("reported")
    reported.chain(reported.trace("a"), reported.test("no. really", False), reported.trace("never"), on_failure="tell")
    reported.hop(reported.trace("tell"), reported.entry("stop", "ABORT"))

    loop = Job("loop", {"SO_FAR": "x"})
    more = {"valuetype": "variable", "variablename": "SO_FAR", "successcondition": "different", "comparevalue": "xxxx"}
    loop.chain(
        loop.entry("more", "SIMPLE_EVAL", **more), loop.trace("${SO_FAR}"), loop.set("grow", SO_FAR="${SO_FAR}x")
    )
    loop.hop("grow", "more")
    loop.hop("more", loop.trace("done"), when=False)

    long = Job("long")
    steps = [long.trace(str(number)) for number in range(6)]
    long.chain(*steps, long.test("no", False), long.trace("never"), on_failure=long.trace("handler"))
    return [handled, twice, sibling, parallel, dummy, aborted, reported, loop, long]


def variables():
    shows = Transformation("shows", {"DECLARED": "default", "BOUND": "default"})
    text = "${DECLARED} ${BOUND} ${ONLY_GIVEN} ${NESTED} ${UNSET} ${Internal.Job.Name}"
    shows.step("get", "GetVariable", **fields({"name": "text", "variable": text, "type": "String"}))
    shows.step("set", "SetVariable", "get", **fields({"field_name": "text", "variable_name": "SEEN"}))

    inner = Job("inner", {"DECLARED": "inner default", "GIVEN": "inner default"})
    inner.chain(
        inner.trace("${DECLARED}, ${GIVEN}, ${PLAIN}"), inner.set("own", OWN="x"), inner.set("up", "ROOT_JOB", UP="up")
    )

    outer = Job("outer", {"DECLARED": "outer", "GIVEN": ""})
    outer.chain(
        outer.entry("file", "SET_VARIABLES", filename="/in/a.properties", file_variable_type="CURRENT_JOB"),
        outer.run("all", shows, **parameters(BOUND="bound")),
        outer.trace("all: ${SEEN}"),
        outer.run("none", shows, parameters={"pass_all_parameters": False}),
        outer.trace("none: ${SEEN}"),
        outer.run("child", inner),
        outer.trace("${OWN} ${UP}"),
    )
    return [shows, inner, outer]


def results():
    makes = Transformation("makes")
    makes.step("keep", "RowsToResult", makes.grid("rows", "id:Integer:00, name", (1, "a"), (2, "b"), (3, "c")))
    takes = Transformation("takes")
    takes.step("take", "RowsFromResult")
    takes.step("set", "SetVariable", "take", **fields({"field_name": "name", "variable_name": "NAME"}))
    each = Job("each", {"ID": ""})
    each.chain(each.run("takes", takes), each.trace("${ID}=${NAME}"), each.test("not two", "${ID}", "02", "different"))

    per_row = Job("per_row")
    bound = {"parameters": {"parameter": [{"name": "ID", "stream_name": "ID"}]}}
    first = {"valuetype": "field", "fieldname": "id", "fieldtype": "number", "comparevalue": "1.0"}
    per_row.chain(per_row.run("makes", makes))
    per_row.hop(
        "makes", per_row.run("each", each, exec_per_row=True, **bound), per_row.entry("first", "SIMPLE_EVAL", **first)
    )
    per_row.hop("first", per_row.run("too many", takes), when=True)
    per_row.hop("too many", per_row.trace("failed ${NAME}"), when=False)

    executes = Transformation("executes")
    bound = {"parameters": {"variablemapping": [{"variable": "ID", "field": "id"}]}}
    grid = executes.grid("rows", "id:Integer:00, name", (2, "y"), (7, "z"))
    executes.step("run", "JobExecutor", grid, filename="each.kjb", group_size=1, **bound)
    return [makes, takes, each, per_row, executes]


def files():
    job = Job("files")
    line = {"source_filefolder": "/f/in", "wildcard": r".*\.csv"}
    job.chain(
        job.entry("folder", "CREATE_FOLDER", foldername="/f/empty"),
        job.entry("is empty", "FOLDER_IS_EMPTY", foldername="/f/empty"),
        job.entry("exists", "FILE_EXISTS", filename="file:///f/in/a.csv"),
        job.entry(
            "copy", "COPY_FILES", include_subfolders=True, **fields(line | {"destination_filefolder": "/f/copy"})
        ),
        job.entry("zip", "ZIP_FILE", sourcedirectory="/f/copy", zipfilename="/f/all.zip", include_subfolders=True),
        job.entry("unzip", "UNZIP", zipfilename="/f/all.zip", targetdirectory="/f/out", wildcard="sub/.*"),
        job.entry("two", "EVAL_FILES_METRICS", evaluation_type="count", comparevalue=2, **fields(line)),
        job.entry("move", "MOVE_FILES", **fields(line | {"destination_filefolder": r"\f\moved"})),
        job.entry("delete", "DELETE_FILES", **fields({"name": "/f/copy", "filemask": "a.*"})),
        job.entry("remove", "DELETE_FOLDERS", **fields({"name": "/f/empty"})),
        job.entry("create", "CREATE_FILE", filename="/f/new/flag"),
        job.entry("again", "CREATE_FILE", filename="/f/new/flag", fail_if_file_exists=True),
    )
    job.hop("again", job.trace("refused"), when=False)
    return [job]


def scripts():
    job = Job("scripts", {"TRIES": "0"})
    count = 'var n = parseInt(parent_job.getVariable("TRIES")) + 1;\nparent_job.setVariable("TRIES", n);\n'
    job.chain(job.entry("fails", "WRITE_TO_FILE"))
    job.hop("fails", job.entry("errors", "EVAL", script="errors != 0"))
    job.hop("errors", job.entry("retry", "EVAL", script=count + "if (n < 3)\n true;\nelse\n false;"), when=True)
    job.hop("retry", job.trace("${TRIES}"), when=True)
    job.hop("${TRIES}", "retry")
    return [job]


def tables():
    store = {"name": "store", "type": "POSTGRESQL", "server": "db.invalid", "database": "store", "access": "Native"}
    job, on = Job("tables", {"LAST": "2"}, [store]), {"connection": "store"}
    script = "CREATE TABLE t (n INT); -- one;\nINSERT INTO t VALUES (1), (${LAST});"
    query = {"is_custom_sql": True, "custom_sql": "SELECT n FROM t WHERE n > 1", "add_rows_result": True}
    job.chain(
        job.entry("reachable", "CHECK_DB_CONNECTIONS", connections={"connection": {"name": "store"}}),
        job.entry("absent", "TABLE_EXISTS", tablename="t", **on),
    )
    job.hop("absent", job.entry("create", "SQL", sql=script, useVariableSubstitution="T", **on), when=False)
    later = [
        job.entry("present", "TABLE_EXISTS", tablename="t", **on),
        job.entry("one", "EVAL_TABLE_CONTENT", success_condition="rows_count_equal", limit=1, **query, **on),
        job.entry("its row", "SIMPLE_EVAL", valuetype="field", fieldname="n", comparevalue="2"),
        job.entry("truncate", "TRUNCATE_TABLES", **fields({"name": "t"}), **on),
        job.entry("none", "EVAL_TABLE_CONTENT", tablename="t", success_condition="rows_count_smaller", limit=1, **on),
        job.trace("through"),
    ]
    for source, target in pairwise(["create", *later]):
        job.hop(source, target, when=True)
    return [job]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    children, every = [*walks(), *scripts(), *tables()], Job("all")
    outcomes = {True: every.trace("true"), False: every.trace("false")}
    for child in children:
        every.hop("START", every.trace(f"@{child.name}"))
        every.hop(f"@{child.name}", every.run(child.name, child))
        for when, target in outcomes.items():
            every.hop(child.name, target, when=when)
    return convert(tmp_path_factory.mktemp("jobs"), every, *children, *variables(), *results(), *files())


def traced(project, job, *arguments):
    trace = project.work / "trace.txt"
    trace.unlink(missing_ok=True)
    project.run(job, *arguments)
    return trace.read_text().splitlines() if trace.exists() else []


@pytest.fixture(scope="module")
def walked(project):
    """The trace of each job that the job `all` runs, ending in its outcome."""
    sections = " ".join(traced(project, "all")).split("@")[1:]
    return dict(section.strip().split(" ", 1) for section in sections)


@pytest.mark.parametrize(
    ("job", "trace"),
    [
        ("handled", "handler true"),
        ("twice", "a c b c true"),
        ("sibling", "sibling true"),
        ("parallel", "sibling false"),
        ("dummy", "true"),
        ("aborted", "false"),
        ("reported", "a tell false"),
        ("loop", "x xx xxx done true"),
        ("long", "0 1 2 3 4 5 handler true"),
        ("scripts", "1 2 false"),
        ("tables", "through true"),
    ],
)
def test_the_walk(walked, job, trace):
    assert walked[job] == trace


def test_variables_pass_down_and_are_set_up_the_calls(project):
    talend.write(project.work, {"in/a.properties": "# note\nPLAIN : pl\\\n  ain\nNESTED=<${PLAIN}>\n"})
    assert traced(project, "outer", "--param", "ONLY_GIVEN=given", "--param", "GIVEN=passed") == [
        "all: outer bound given <plain> ${UNSET} outer",
        "none: default default given <plain> ${UNSET} outer",
        # A job passes on the value that a parameter was given, but not its default.
        "inner default, passed, plain",
        "${OWN} up",
    ]


def test_each_row_until_one_fails_and_the_sibling_has_all_rows(project):
    assert traced(project, "per_row") == ["01=a", "02=b", "failed a"]


def test_an_executor_goes_on_after_a_failure(project):
    assert traced(project, "executes") == ["02=y", "07=z"]


def test_files(project):
    talend.write(
        project.work,
        {f"f/in/{name}": name for name in ("a.csv", "b.csv", "c.txt", "sub/d.csv")} | {"f/moved/b.csv": "old"},
    )
    assert traced(project, "files") == ["refused"]
    top = project.work / "f"
    left = {path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()}
    assert left == {
        *("in/b.csv", "in/c.txt", "in/sub/d.csv", "moved/a.csv", "moved/b.csv"),
        *("copy/b.csv", "copy/sub/d.csv", "all.zip", "out/sub/d.csv", "new/flag"),
    }
    assert (top / "moved/b.csv").read_text() == "old"
    assert not (top / "empty").exists()
    assert zipfile.ZipFile(top / "all.zip").namelist() == ["a.csv", "b.csv", "sub/d.csv"]


def test_a_chain_of_calls_is_a_task_for_each_unless_it_passes_rows(project):
    def tasks(job):
        return (project.folder / f"resources/{job}.job.yml").read_text().count("notebook_task")

    assert (tasks("outer"), tasks("per_row")) == (7, 1)


def test_all_is_converted_checked_and_clean(project):
    assert {one["status"] for job in project.report["jobs"] for one in job["components"]} == {"AUTO"}
    assert [job["error"] for job in project.check("loop", "per_row", "files", "takes", "tables")] == [None] * 5
    assert_clean(project)


def test_system_info_and_abort(tmp_path):
    flow = Transformation("facts")
    kinds = ["command line argument 1", "transformation name", "yesterday end", "today start", "this year start"]
    flow.step("facts", "SystemInfo", **fields(*({"name": f"f{at}", "type": kind} for at, kind in enumerate(kinds))))
    flow.step("guard", "Abort", "facts", row_threshold="${MOST}")
    project = convert(tmp_path, flow)
    cells = rows(project, "facts", ["guard"], "--param", "Argument.1=one", "--param", "MOST=1")["guard"][1].split(",")
    assert cells[:2] == ["one", "facts"]
    assert [cells[2][10:], cells[3][10:], cells[4][4:]] == [" 23:59:59.999000", " 00:00:00", "-01-01 00:00:00"]
    assert "too many rows" in project.run("facts", succeeds=False).stderr


def test_what_cannot_run_is_refused(tmp_path):
    job = Job("gaps")
    job.chain(
        job.entry("missing", "TRANS", filename="${Internal.Entry.Current.Directory}/absent.ktr"),
        job.entry("batch", "SHELL", filename="C:\\etl\\load.bat"),
        job.entry("remote", "FILE_EXISTS", filename="sftp://host/a"),
        job.trace("round"),
    )
    job.hop("round", "missing", job.trace("afterwards"))
    job.entry("unlinked", "SFTP")
    project = convert(tmp_path, job)
    found = project.components("gaps")
    assert [found[name]["status"] for name in ("missing", "batch", "remote", "round")] == ["MANUAL"] * 4
    assert not found["unlinked"]["enabled"]
    assert "does not start" in project.run("gaps", succeeds=False).stderr
