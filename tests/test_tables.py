"""Writes to tables. Each case runs in the lakehouse and on a real server, and must give the same rows on both.

The expected rows are those of sending one statement for each row, as Talend's templates do.
"""

from dataclasses import replace
from itertools import pairwise
from xml.etree.ElementTree import fromstring

import pytest

import talend
from databases import PREFIXES, Site, key
from harness import Run
from talend import Job, Lookup, Output, column, q

PEOPLE = [key("id:int"), "name:String(5)", "score:Integer"]
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def chain(*starts):
    for first, second in pairwise(starts):
        first.then(second)


def shown(db, job, table, schema="id:int, name, score:Integer", order="id"):
    names = ", ".join(one["name"] for one in talend.columns(schema))
    rows = db.query(job, schema, f"SELECT {names} FROM {table} ORDER BY {order}")
    rows.show(table)
    return rows


@case
def refused_rows_are_skipped_and_rejected(db, job):
    rows = job.rows(PEOPLE, (2, "bo", 1), (1, "again", 2), (3, "too long", 3), (3, "cy", 4), (2, "twice", 5))
    output = db.write(rows, "skipped")
    output.output("REJECT", "errorCode, errorMessage").to("tFilterColumns", "id:int, name").show("rejects")
    counts = " + ' ' + ".join(
        f'"" + globalMap.get("{output.name}_NB_LINE_{what}")' for what in ("INSERTED", "REJECTED")
    )
    chain(db.create(job, "skipped", PEOPLE, (1, "al", 0)), rows, shown(db, job, "skipped"), job.say("counts", counts))
    return {
        "skipped": ["1|al|0", "2|bo|1", "3|cy|4"],
        "rejects": ["1|again", "3|too long", "2|twice"],
        "counts": ["2 3"],
    }


@case
def an_upsert_keeps_the_last_row_of_a_key_and_inserts_null_keys(db, job):
    keyed = [key("id:Integer"), "name", "score:Integer"]
    rows = job.rows(keyed, (1, "x", 1), (2, "y", 2), (None, "n", 3), (2, "z", 4), (None, "m", 5), (1, "w", 6))
    db.write(rows, "upserted", "INSERT_OR_UPDATE")
    plain = "id:Integer, name:String(9), score:Integer"
    chain(db.create(job, "upserted", plain, (1, "old", 0)), rows, shown(db, job, "upserted", plain, "score"))
    return {"upserted": ["|n|3", "2|z|4", "|m|5", "1|w|6"]}


@case
def updates_and_deletes_go_by_their_keys(db, job):
    updates, deletes = job.rows(PEOPLE, (1, "x", 7), (9, "none", 8), (1, "y", None)), job.rows(PEOPLE, (2, None, None))
    db.write(updates, "changed", "UPDATE")
    db.write(deletes, "changed", "DELETE")
    statement = db.node(job, "Row", QUERY=q("UPDATE changed SET score = score + 1 WHERE id = 3"), DIE_ON_ERROR=True)
    first = db.create(job, "changed", PEOPLE, (1, "a", 0), (2, "b", 0), (3, "c", 0))
    chain(first, updates, deletes, statement, shown(db, job, "changed"))
    return {"changed": ["1|y|", "3|c|1"]}


@case
def a_lookup_sees_its_own_target_as_it_was(db, job):
    rows, known = job.rows(PEOPLE, (1, "a", 1), (2, "b", 2)), db.query(job, "id:int", "SELECT id FROM looked")
    values = {"id:int": "row.id", "name": "row.name", "score:Integer": "row.score"}
    lookups = [Lookup(known.named("known"), {"id": "row.id"}, inner=True)]
    new = rows.map(Output("new", values, reject_inner_join=True), lookups=lookups)
    db.write(new, "looked").show("added")
    chain(db.create(job, "looked", PEOPLE, (1, "old", 0)), rows, shown(db, job, "looked"))
    return {"looked": ["1|old|0", "2|b|2"], "added": ["2|b|2"]}


@case
def only_what_is_committed_lasts(db, job):
    connection = db.node(job, "Connection")
    kept, undone, forgotten = (job.rows(PEOPLE, (number, "new", 0)) for number in (2, 3, 4))
    for rows in (kept, undone, forgotten):
        db.write(rows, "pending", via=connection)
    own, other = (db.query(job, "n:int", "SELECT count(*) FROM pending", via=via) for via in (connection, None))
    own.show("own")
    other.show("other")
    commit, rollback = (db.end(job, role, connection, CLOSE=False) for role in ("Commit", "Rollback"))
    first = db.create(job, "pending", PEOPLE, (1, "old", 0))
    close = db.end(job, "Close", connection)
    chain(first, connection, kept, commit, undone, own, other, rollback, forgotten, close, shown(db, job, "pending"))
    return {"pending": ["1|old|0", "2|new|0"], "own": ["3"], "other": ["2"]}


def dimension(db, job, table, schema, rows, **settings):
    names = {name: [{"NAME": one} for one in settings.pop(name, [])] for name in ("L1_FIELDS", "L2_FIELDS")}
    fixed = {"SURROGATE_KEY": "sk", "SK_CREATION": "TABLE_MAX", "SOURCE_KEYS": [{"NAME": "id"}], "USE_L1": True}
    rows.link(
        db.node(job, "SCD", schema, TABLE=q(table), TABLE_ACTION="CREATE_IF_NOT_EXISTS", **fixed, **names, **settings)
    )
    return rows


def versions(db, job, table, **settings):
    day = "Date yyyy-MM-dd"
    schema = f"sk:int, id:int, phone:String(9), city:String(9), since:{day}, till:{day}, live:Boolean, v:Integer"
    settings |= {"L1_FIELDS": ["phone"], "L2_FIELDS": ["city"], "USE_L2": True, "L2_ENDDATE_FIELD": "till"}
    settings |= {"L2_STARTDATE_FIELD": "since", "L2_STARTDATE_VALUE": "INPUT_FIELD", "L2_STARTDATE_INPUT_FIELD": "day"}
    settings |= {"USE_L2_ACTIVE": True, "L2_ACTIVE_FIELD": "live", "USE_L2_VERSION": True, "L2_VERSION_FIELD": "v"}
    loads = [
        [(1, "p1", "Ulm", "2024-01-01"), (2, "q1", "Rom", "2024-01-01")],
        [(1, "p2", "Ulm", "2024-02-01"), (1, "p3", "Bern", "2024-03-01"), (1, "p4", "Linz", "2024-04-01")],
    ]
    starts = (job.rows(f"id:int, phone, city, day:{day}", *rows) for rows in loads)
    chain(
        *(dimension(db, job, table, schema, rows, **settings) for rows in starts), shown(db, job, table, schema, "sk")
    )


@case
def type_2_opens_a_version_for_each_change_and_type_1_reaches_all(db, job):
    versions(db, job, "every")
    first, later = "1|1|p4|Ulm|2024-01-01|2024-03-01|false|1", "3|1|p4|Bern|2024-03-01|2024-04-01|false|2"
    return {"every": [first, "2|2|q1|Rom|2024-01-01||true|1", later, "4|1|p4|Linz|2024-04-01||true|3"]}


@case
def type_1_can_reach_the_current_version_only(db, job):
    versions(db, job, "latest", ONLY_UPDATE_ACTIVE=True)
    first, later = "1|1|p3|Ulm|2024-01-01|2024-03-01|false|1", "3|1|p4|Bern|2024-03-01|2024-04-01|false|2"
    return {"latest": [first, "2|2|q1|Rom|2024-01-01||true|1", later, "4|1|p4|Linz|2024-04-01||true|3"]}


@case
def type_3_keeps_the_value_before_the_last_change(db, job):
    schema, kept = "sk:int, id:int, pay:Integer, old:Integer", [{"CURRENT_VALUE": "pay", "PREV_VALUE": "old"}]
    loads = (
        job.rows("id:int, pay:Integer", (1, 10), (2, 5), (2, 6)),
        job.rows("id:int, pay:Integer", (1, 20), (1, 30), (1, 30)),
    )
    starts = (dimension(db, job, "third", schema, rows, USE_L3=True, L3_FIELDS=kept) for rows in loads)
    chain(*starts, shown(db, job, "third", schema, "sk"))
    return {"third": ["1|1|30|20", "2|2|6|5"]}


@case
def values_are_stored_as_their_columns_hold_them(db, job):
    day = column("day:Date yyyy-MM-dd HH:mm", sourceType="DATE")
    schema = ["id:int", column("price:BigDecimal(6,2)", sourceType="DECIMAL"), day]
    read = "id:int, price, day:Date yyyy-MM-dd HH:mm"
    chain(db.create(job, "typed", schema, (1, "1.005", "2024-03-01 10:30")), shown(db, job, "typed", read))
    return {"typed": ["1|1.01|2024-03-01 00:00"]}


@case
def a_table_is_made_anew_with_other_columns_whatever_their_names(db, job):
    pages = [key("id:int"), "url:String(5)"]
    again = db.create(job, "pages", pages, (1, "short"), (2, "too long"))
    chain(db.create(job, "pages", PEOPLE, (7, "al", 0)), again, shown(db, job, "pages", "id:int, url"))
    return {"pages": ["1|short"]}


@case
def a_reloaded_lookup_queries_with_the_values_of_each_row(db, job):
    text = q("SELECT id, name FROM ranked WHERE score >= ") + ' + globalMap.get("least") + ' + q(" ORDER BY score")
    found = db.node(job, "Input", "id:int, name", QUERY=text).named("found")
    lookup = Lookup(found, mode="ALL_ROWS", load="RELOAD", variables={"least": "row.n"})
    rows = job.rows("n:int", (5,), (99,), (1,), (5,))
    rows.map(Output("best", {"n:int": "row.n", "name": "found.name"}), lookups=[lookup]).show("best")
    db.create(job, "ranked", PEOPLE, (1, "al", 9), (2, "bo", 1), (3, "cy", 5)).then(rows)
    return {"best": ["5|cy", "5|al", "99|", "1|bo", "1|cy", "1|al", "5|cy", "5|al"]}


@case
def elt_components_make_one_statement(db, job):
    prefix = f"tELT{PREFIXES[db.dialect][1:]}"
    source, mapping = job.node(f"{prefix}Input", "id:int"), job.node(f"{prefix}Map", None, **db.login)
    mapping.element.append(
        fromstring(
            """<nodeData>
            <InputTables name="a" alias="a" tableName="staff" joinType="NO_JOIN"/>
            <InputTables name="b" alias="b" tableName="staff" joinType="INNER_JOIN">
              <DBMapperTableEntries name="id" operator="=" expression="a.score" join="true"/>
            </InputTables>
            <OutputTables name="out">
              <DBMapperTableEntries name="id" expression="a.id + 10"/>
              <DBMapperTableEntries name="name" expression="b.name"/>
              <FilterEntries expression="a.id > 1"/>
            </OutputTables></nodeData>"""
        )
    )
    source.link(mapping, "TABLE")
    output = job.node(f"{prefix}Output", "id:int, name", DATA_ACTION="INSERT")
    replace(mapping, metadata="out", label="staff").link(output, "TABLE")
    filled = db.create(job, "staff", PEOPLE, (1, "al", 1), (2, "bo", 1), (3, "cy", 9))
    filled.then(mapping).then(shown(db, job, "staff"))
    return {"staff": ["1|al|1", "2|bo|1", "3|cy|9", "12|al|"]}


@pytest.fixture(scope="module", params=["lakehouse", "postgres", "mariadb"])
def outcome(request, tmp_path_factory):
    server = None if request.param == "lakehouse" else request.getfixturevalue(request.param).database()
    db, job, expected = Site(server.dialect if server else "postgres", server), Job("tables"), {}
    for name, build in CASES.items():
        expected[name] = build(db, job)
    folder = tmp_path_factory.mktemp("tables")
    project = db.convert(folder, talend.write(folder / "export", talend.project(job)))
    assert project.report["connections"][0]["placement"] == ("outside" if server else "lakehouse")
    running = db.start(project, "tables")
    stdout, stderr = running.communicate()
    return Run(project, running.returncode, stdout, stderr), expected


@pytest.mark.parametrize("name", CASES)
def test_table(outcome, name):
    run, expected = outcome
    assert {label: run.shown(label) for label in expected[name]} == expected[name], run.stderr
