"""Kettle's database steps. One transformation runs in the lakehouse and on a real server, and must give the same rows.

The expected rows are those of sending one statement for each row, as the steps' source does.
"""

import pytest

import pentaho
import talend
from databases import Site
from harness import assert_clean
from pentaho import Transformation

SETUP = """
CREATE TABLE src (n int, id int, name varchar(9), price decimal(6,2), day date);
INSERT INTO src VALUES (1, 1, 'a;', 1.5, '2020-01-01'), (2, 2, '', 2.25, '2020-01-01'), (3, 1, 'b', 3, '2020-02-01'),
  (4, NULL, 'c', NULL, '2020-03-01'), (5, NULL, 'c', 5, '2020-03-01');
-- What the steps write; each has a table of its own.
CREATE TABLE copied (k serial, day date, price decimal(6,2), name varchar(9), id int, n int);
CREATE TABLE merged (id int, first_n int, "last n" int);
CREATE TABLE changed AS SELECT n, n AS id FROM src WHERE n < 2;
CREATE TABLE thinned AS SELECT n FROM src;
CREATE TABLE junk (tk int, id int);
INSERT INTO junk VALUES (7, 2);
CREATE TABLE dim (tk serial, version int, since timestamp, until timestamp, id int, name text, n int, latest char(1));
INSERT INTO dim (version, since, until, id, name, n, latest) VALUES (1, '1900-01-01', '2199-01-01', 1, 'a;', 0, 'Y')
"""
DIMENSION = {
    "key": {"name": "id", "lookup": "id"},
    "date": {"name": "day", "from": "since", "to": "until"},
    "return": {"name": "tk", "creation_method": "autoinc", "version": "version"},
}
EXPECTED = {
    "keyed": ['2,2,"",2.25,2020-01-01 00:00:00,1', "1,1,a;,1.5,2020-01-01 00:00:00,2"],
    "read copied": ["1,1,a;,1.5,2020-01-01 00:00:00", "2,2,,2.25,2020-01-01 00:00:00"],
    # The first row of a key fills what is not updated, and a null key meets nothing.
    "read merged": ["1,1,3", "2,2,2", ",4,4", ",5,5"],
    "not changed": ["2,UPD001", "4,UPD001", "5,UPD001"],
    "read changed": ["3,1"],
    "read thinned": ["1", "2"],
    "looked up": ["1,1,3", "2,2,2", "3,1,3", "4,,-1", "5,,-1"],
    "in range": ["1,1,2", "2,2,3", "3,1,4", "4,,5"],
    "joined": ["1,1,3", "2,2,2", "3,1,3", "4,,", "5,,"],
    "counted": ["1,1,2,3", "2,2,1,2", "3,1,2,3", "4,,0,", "5,,0,"],
    "bound": ["2", "3", "4"],
    "per row": ["2", "1", "3", "1"],
    "combined": ["1,8", "2,7", "3,8", "4,9", "5,9"],
    "versioned": ["1,1,a;,2020-01-01 00:00:00,1", '2,2,"",2020-01-01 00:00:00,2', "3,1,b,2020-02-01 00:00:00,3"],
    "read dim": [
        "0,1,,,,,",
        "1,1,1900-01-01 00:00:00,2020-02-01 00:00:00,a;,3,N",
        "2,1,1900-01-01 00:00:00,2199-12-31 23:59:59.999000,,2,Y",
        "3,2,2020-02-01 00:00:00,2199-12-31 23:59:59.999000,b,3,Y",
    ],
    "valid": ["1,2020-01-01 00:00:00,1,a;", "1,2020-02-01 00:00:00,3,b", ",2020-03-01 00:00:00,0,"],
}


def transformation(site):
    login = {name: text.strip('"') for name, text in site.login.items()}
    letters = {"attribute": {"code": "SUPPORTS_BOOLEAN_DATA_TYPE", "attribute": "N"}}
    connection = {
        "name": "dw",
        "type": "POSTGRESQL",
        "access": "Native",
        "password": "Encrypted 2be9",
        "attributes": letters,
    }
    connection |= {
        "server": login["HOST"],
        "port": login["PORT"],
        "database": login["DBNAME"],
        "username": login["USER"],
    }
    flow = Transformation(parameters={"SOURCE": "src"}, connections=[connection])

    def step(name, kind, *sources, **settings):
        return flow.step(name, kind, *sources, connection="dw", **settings)

    def query(sql, *after, name=None, **settings):
        return step(
            name or f"query {len(flow.steps)}", "TableInput", *after, sql=sql, variables_active=True, **settings
        )

    def keyed(table, *keys, **settings):
        tests = [dict(zip(("field", "condition", "name"), key.split(), strict=True)) for key in keys]
        return {"table": table, "key": tests} | settings

    flow.step("set up", "Dummy", step("create", "ExecSQL", sql=SETUP))
    every = query("SELECT N, s.id FROM ${SOURCE} s ORDER BY n")

    numbered = {"truncate": True, "return_keys": True, "return_field": "key"}
    copy = step(
        "copy", "TableOutput", query("SELECT * FROM src WHERE n < 3 ORDER BY n DESC"), table="Copied", **numbered
    )
    flow.step("keyed", "Dummy", copy)
    query("SELECT n, id, name, price, day FROM copied ORDER BY n", copy, name="read copied")
    values = [{"name": "id"}, {"name": "First_N", "rename": "n", "update": False}, {"name": "last n", "rename": "n"}]
    merge = step("merge", "InsertUpdate", every, lookup=keyed("merged", "id = id", value=values))
    query("SELECT * FROM merged ORDER BY first_n", merge, name="read merged")
    change = step("change", "Update", every, lookup=keyed("changed", "id = id", value={"name": "n"}))
    flow.step(
        "not changed",
        "SelectValues",
        flow.on_error(change, "missing", codes_valuename="code"),
        fields={"remove": {"name": "id"}},
    )
    query("SELECT * FROM changed", change, name="read changed")
    thin = step("thin", "Delete", query("SELECT 2 AS most"), lookup=keyed("thinned", "n > most"))
    query("SELECT n FROM thinned ORDER BY n", thin, name="read thinned")

    last = {"name": "n", "rename": "last", "default": "-1", "type": "Integer"}
    step("looked up", "DBLookup", every, lookup=keyed("src", "id = id", orderby="n DESC", value=last))
    step("in range", "DBLookup", every, lookup=keyed("src", "n > n", orderby="n", value=last, eat_row_on_failure=True))
    latest = "SELECT n FROM src WHERE id = ? ORDER BY n DESC"
    step("joined", "DBJoin", every, sql=latest, rowlimit=1, outer_join=True, parameter={"field": {"name": "id"}})
    counted = "SELECT count(*) AS many, max(n) AS most FROM src WHERE id = ?"
    step("counted", "DBJoin", every, sql=counted, parameter={"field": {"name": "id"}})
    bounds = query("SELECT n FROM src WHERE n IN (2, 4) ORDER BY n")
    query("SELECT n FROM src WHERE n BETWEEN ? AND ? ORDER BY n", bounds, name="bound", lookup=bounds)
    two = query("SELECT n FROM src WHERE n IN (2, 3) ORDER BY n")
    nested = "SELECT * FROM (SELECT n FROM src WHERE n IN (1, ?)) t ORDER BY n DESC"
    query(nested, two, name="per row", lookup=two, execute_each_row=True)

    fields = {"key": DIMENSION["key"], "return": {"name": "tk", "creation_method": "tablemax"}}
    step("combined", "CombinationLookup", every, table="junk", fields=fields, replace=True)
    columns = [
        {"name": "name", "lookup": "name", "update": "Insert"},
        {"name": "n", "lookup": "n", "update": "Punch through"},
        {"lookup": "latest", "update": "LastVersion"},
    ]
    changes = query("SELECT n, id, name, day FROM src WHERE n < 4 ORDER BY n")
    load = step("load", "DimensionLookup", changes, table="dim", update=True, fields=DIMENSION | {"field": columns})
    flow.step("versioned", "Dummy", load)
    query("SELECT tk, version, since, until, name, n, latest FROM dim ORDER BY tk", load, name="read dim")
    facts = query("SELECT id, day FROM src WHERE n IN (1, 3, 4) ORDER BY n", load)
    step(
        "valid", "DimensionLookup", facts, table="dim", fields=DIMENSION | {"field": {"name": "name", "lookup": "name"}}
    )
    return flow


@pytest.fixture(scope="module", params=["lakehouse", "postgres"])
def outcome(request, tmp_path_factory):
    site = Site(server=None if request.param == "lakehouse" else request.getfixturevalue(request.param).database())
    folder = tmp_path_factory.mktemp("databases")
    project = site.convert(folder, talend.write(folder / "export", transformation(site).files()))
    assert project.report["connections"][0]["placement"] == ("outside" if site.server else "lakehouse")
    running = site.start(project, "flow", *(part for name in EXPECTED for part in ("--rows", name, folder / name)))
    _, errors = running.communicate()
    assert running.returncode == 0, errors
    return project


@pytest.mark.parametrize("name", EXPECTED)
def test_rows(outcome, name):
    assert (outcome.folder.parent / name).read_text().splitlines()[1:] == EXPECTED[name]


def test_the_project_is_clean(tmp_path):
    project = pentaho.convert(tmp_path, transformation(Site()))
    assert {component["status"] for component in project.components("flow").values()} == {"AUTO"}
    assert_clean(project)


def test_connections_are_found_by_name_and_by_address(tmp_path):
    generic = {
        "attribute": {
            "code": "CUSTOM_URL",
            "attribute": "jdbc:sqlserver://erp:1433;databaseName=sales;password=hunter22",
        }
    }
    connections = [
        {"name": "by url", "type": "GENERIC", "access": "Native", "attributes": generic},
        {"name": "by jndi", "type": "MYSQL", "access": "JNDI", "database": "mart"},
    ]
    flow = Transformation(connections=connections)
    for name in ("by url", "by jndi", "shared"):
        flow.step(f"end {name}", "Dummy", flow.step(name, "TableInput", connection=name, sql="SELECT 1 AS one"))
    shared = {"name": "shared", "type": "ORACLE", "access": "Native", "server": "ora", "database": "/hr"}
    files = {
        "shared.xml": pentaho.xml({"sharedobjects": {"connection": shared}}),
        "simple-jndi/jdbc.properties": "mart/url=jdbc:mysql://bi/marts?useSSL=true\nmart/password=hunter22",
    }
    project = pentaho.convert(tmp_path, flow, files=files)
    sources = {connection["source"] for connection in project.report["connections"]}
    assert sources == {"sqlserver://erp/sales", "mysql://bi/marts", "oracle://ora/hr"}
    assert "hunter22" not in project.source("flow")


def test_a_product_without_a_python_driver_is_read_through_jdbc(tmp_path):
    """Spark brings Derby, which needs no server."""
    address = {"attribute": {"code": "CUSTOM_URL", "attribute": "jdbc:derby:memory:test;create=true"}}
    flow = Transformation(connections=[{"name": "derby", "type": "GENERIC", "attributes": address}])
    flow.step("read", "TableInput", connection="derby", sql="SELECT 7 AS n, ibmreqd AS s FROM sysibm.sysdummy1")
    assert pentaho.rows(pentaho.convert(tmp_path, flow), "flow", ["read"], "--live") == {"read": ["n,s", "7,Y"]}
