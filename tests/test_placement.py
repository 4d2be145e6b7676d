"""Where databases are placed, what that allows, and what a failed or killed load leaves behind."""

import os
import signal

import talend
from databases import Site, key, read_rows
from harness import Project, convert
from talend import Job, Lookup, Output, q


def placements(project):
    return {one["name"]: (one["placement"], one["written"], len(one["pins"])) for one in project.report["connections"]}


def at(job, role, name, schema="", **settings):
    return job.node(f"tMysql{role}", schema, **Site("mysql").login | {"DBNAME": q(name)} | settings)


def three_databases():
    job = Job("load")
    source = at(job, "Input", "crm", "id:int", QUERY=q("SELECT id FROM people WHERE id > 1"))
    source.link(at(job, "Output", "dw", "id:int", TABLE=q("people")))
    return job, at(job, "Row", "legacy", QUERY=q("CALL tidy_up()"))


def test_a_written_database_moves_unless_its_sql_pins_it(tmp_path):
    project = convert(tmp_path, three_databases()[0])
    expected = {"crm": ("outside", False, 0), "dw": ("lakehouse", True, 0), "legacy": ("outside", True, 1)}
    assert placements(project) == expected
    assert [(job["ok"], job["stubbed"]) for job in project.check()] == [(True, 1)]

    (tmp_path / "people.csv").write_text("id\n1\n2\n")
    tables = ["--table", "PEOPLE", tmp_path / "people.csv", "--rows", "tMysqlOutput_1", tmp_path / "written.csv"]
    assert "legacy has the statement CALL" in project.run("load", *tables, succeeds=False).stderr
    assert read_rows(tmp_path / "written.csv") == [("2",)]


def test_long_names_stay_apart_and_options_are_no_part_of_a_name(tmp_path):
    job, long = Job("load"), "warehouse_" * 7
    source = at(job, "Input", f"{long}a", "id:int", QUERY=q("SELECT `id` FROM people"))
    source.link(at(job, "Output", f"{long}b?useSSL=true", "id:int", TABLE=q("people")))
    source.then(at(job, "Row", f"{long}b", QUERY=q("DELETE FROM people")))
    project = convert(tmp_path, job)
    assert sorted(placements(project).values()) == [("lakehouse", True, 0), ("outside", False, 0)]
    assert [job["ok"] for job in project.check()] == [True]


def test_a_reloaded_lookup_is_manual_where_its_turns_can_be_told_apart(tmp_path):
    job, statuses = Job("load"), {}
    for name, query, value, status in [
        ("plain", "SELECT id FROM kinds", "1", "AUTO"),
        ("written", "SELECT id FROM people", "1", "MANUAL"),
        ("random", "SELECT rand()", "1", "MANUAL"),
        ("shared", "SELECT id FROM kinds", '(Integer) globalMap.get("shared")', "MANUAL"),
    ]:
        found = at(job, "Input", "dw", "id:int", QUERY=q(query)).named(name)
        lookup = Lookup(found, load="RELOAD", variables={name: "1"})
        rows = job.rows("n:int", (1,)).named(f"{name}_rows").map(Output("out", {"id:int": value}), lookups=[lookup])
        rows.link(at(job, "Output", "dw", "id:int", TABLE=q("people")))
        statuses[found.name] = status
    components = convert(tmp_path, job).components("load")
    assert {name: components[name]["status"] for name in statuses} == statuses


def test_a_recorded_placement_stays_and_sql_that_cannot_follow_is_manual(tmp_path):
    job, _ = three_databases()
    first = convert(tmp_path, job)
    recorded = (first.folder / "decant.toml").read_text()
    statement = at(job, "Row", "dw", QUERY=q("CALL rebuild()"))
    again = convert(tmp_path, job)
    assert (again.folder / "decant.toml").read_text() == recorded
    assert placements(again)["dw"] == ("lakehouse", True, 1)
    assert again.components("load")[statement.name]["status"] == "MANUAL"


def test_an_outside_database_is_not_written_until_its_host_is_named(tmp_path, postgres):
    db, job = Site("postgres", postgres.database()), Job("load")
    db.create(job, "people", "id:int", (1,))
    talend.write(tmp_path / "out", {"decant.toml": db.settings().replace(f'["{db.server.host}"]', "[]")})
    project = Project(tmp_path / "out", talend.write(tmp_path / "export", talend.project(job)))
    assert "add the host to its write_hosts" in db.start(project, "load").communicate()[1]
    assert db.server.run("SELECT to_regclass('people')") == [(None,)]


def test_a_killed_load_leaves_nothing_half_written(tmp_path):
    db, job = Site(), Job("load", {"pause:Integer": "0"})
    connection, rows = db.node(job, "Connection"), job.rows([key("id:int")], (1,), (2,))
    db.write(rows, "people", via=connection, DIE_ON_ERROR=True)
    written = rows.then(job.java('System.err.println("written"); Thread.sleep(context.pause);'))
    copied = written.then(db.query(job, "id:int", "SELECT id FROM people ORDER BY id", via=connection))
    copied.to("tFileOutputDelimited", FILENAME=q("/out/people.csv"))
    copied.then(db.end(job, "Commit", connection))
    project = convert(tmp_path, job)

    running = db.start(project, "load", "--param", "pause=600000")
    assert any("written" in line for line in running.stderr)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait()
    assert not (project.work / "out").exists()

    again = project.run("load", "--rows", "people", tmp_path / "people.csv")
    assert "is now rolled back" in again.stderr
    assert (read_rows(tmp_path / "people.csv"), again.file("/out/people.csv")) == ([("1",), ("2",)], b"1\n2\n")
    assert [file.name for file in (project.work / "out").iterdir()] == ["people.csv"]


def test_an_outside_database_does_what_only_it_can(tmp_path, postgres):
    db = Site("postgres", postgres.database())
    db.server.run(
        "CREATE SEQUENCE numbers START 40",
        "CREATE TABLE people (id int, name text)",
        "CREATE PROCEDURE greet(who text) LANGUAGE SQL AS $$ INSERT INTO people VALUES (-7, 'hi ' || who) $$",
        "CREATE TABLE settings AS SELECT 'who' AS key, 'bo' AS value",
    )
    implicit = {f"{name}_IMPLICIT_CONTEXT": value for name, value in (db.login | {"DBTABLE": q("settings")}).items()}
    implicit["FROM_DATABASE_FLAG_IMPLICIT_CONTEXT"] = True
    job = Job("load", {"who": ""}, IMPLICIT_TCONTEXTLOAD=True, DB_TYPE_IMPLICIT_CONTEXT="tPostgresqlInput", **implicit)
    rows = job.rows("id:Integer, name", (None, "al"), (None, "100%"))
    drawn = [{"NAME": q("id"), "SQL": q("nextval('numbers')"), "POS": "REPLACE", "REFCOL": "id"}]
    db.write(rows, "people", ADD_COLS=drawn, DIE_ON_ERROR=True)
    names = job.node("tFixedFlowInput", "who", VALUES=[{"SCHEMA_COLUMN": "who", "VALUE": "context.who"}])
    names.link(db.node(job, "SP", "who", SP_NAME=q("greet"), SP_ARGS=[{"COLUMN": "who", "TYPE": "IN"}]))
    read = db.query(job, "id:int, name", "SELECT id, name FROM people")
    read.show("people")
    rows.then(names).then(read)
    talend.write(tmp_path / "out", {"decant.toml": db.settings() + "partitions = { id = 3 }\n"})
    project = Project(tmp_path / "out", talend.write(tmp_path / "export", talend.project(job)))
    stdout, stderr = db.start(project, "load").communicate()
    assert sorted(stdout.splitlines()) == ["[people] -7|hi bo", "[people] 40|al", "[people] 41|100%"], stderr


def test_a_new_column_is_added_only_with_schema_evolution(tmp_path):
    db, job = Site(), Job("load")
    wider = job.rows("id:int, name", (2, "bo"))
    db.write(wider, "people")
    db.create(job, "people", "id:int", (1,)).then(wider)
    assert "has no column name" in convert(tmp_path, job).run("load", succeeds=False).stderr
    talend.write(tmp_path / "out", {"decant.toml": "schema_evolution = true\n"})
    convert(tmp_path, job).run("load", "--rows", "people", tmp_path / "people.csv")
    assert read_rows(tmp_path / "people.csv") == [("1", ""), ("2", "bo")]
