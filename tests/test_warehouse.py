"""The example warehouse, loaded twice with changed input: in the lakehouse, and on PostgreSQL."""

import pytest

from databases import Site, read_rows
from harness import ROOT, assert_clean

EXAMPLE = ROOT / "examples/warehouse"
TABLES = {
    "dim_customer": [
        ("1", "1", "Aurora Books", "Leipzig", "2024-01-31", "2024-02-29", "false"),
        ("2", "2", "Café Olé", "Sevilla", "2024-01-31", "", "true"),
        ("3", "1", "Aurora Books", "Dresden", "2024-02-29", "", "true"),
        ("4", "3", "Northwind Tools", "Bergen", "2024-02-29", "", "true"),
    ],
    "fact_sale": [
        ("100", "1", "59.97", "EUR"),
        ("101", "2", "90.00", "EUR"),
        ("102", "4", "17.00", "EUR"),
        ("103", "3", "20.00", "EUR"),
    ],
    "rejected_sale": [("104", "unknown customer 9")],
}


def run(db, project, job, *arguments):
    running = db.start(project, job, *arguments)
    stdout, stderr = running.communicate()
    return running.returncode, stdout, stderr


def load(db, project, *arguments):
    for month, day in (("january", "2024-01-31"), ("february", "2024-02-29")):
        given = ["--file", "/data/warehouse/in", EXAMPLE / "data" / month, "--param", f"load_day={day}"]
        status, _, stderr = run(db, project, "LoadWarehouse", *given, *arguments)
        assert status == 0, stderr


def rows_into(folder):
    return [part for table in TABLES for part in ("--rows", table, folder / f"{table}.csv")]


def test_in_the_lakehouse(tmp_path):
    project = Site().convert(tmp_path, EXAMPLE)
    assert [(one["name"], one["placement"], one["tables_without_ddl"]) for one in project.report["connections"]] == [
        ("warehouse", "lakehouse", [])
    ]
    assert_clean(project)
    load(Site(), project, *rows_into(tmp_path))
    assert {table: read_rows(tmp_path / f"{table}.csv") for table in TABLES} == TABLES


@pytest.fixture(scope="module")
def loaded(postgres, tmp_path_factory):
    """The example's database on PostgreSQL after both loads, and the export as it is for that server."""
    db, folder = Site("postgres", postgres.database()), tmp_path_factory.mktemp("outside")
    db.server.run((EXAMPLE / "schema.sql").read_text())
    login = {"localhost": db.server.host, "5432": db.server.port, "warehouse": db.server.name, "loader": db.server.user}
    for file in (file for file in EXAMPLE.rglob("*") if file.is_file()):
        text = file.read_text()
        for old, new in login.items():
            text = text.replace(f'value="{old}"', f'value="{new}"')
        copy = folder / "export" / file.relative_to(EXAMPLE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
    project = db.convert(folder, folder / "export")
    assert_clean(project)
    load(db, project)
    return db, project, folder / "export"


def test_on_postgres(loaded):
    def cell(value):
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    found = {table: loaded[0].server.run(f"SELECT * FROM {table} ORDER BY 1") for table in TABLES}
    assert {table: [tuple(map(cell, row)) for row in rows] for table, rows in found.items()} == TABLES


def test_the_present_rows_are_copied_to_the_lakehouse(loaded, tmp_path):
    db, _, export = loaded
    status, _, stderr = run(db, Site().convert(tmp_path, export), "copy_tables", *rows_into(tmp_path))
    assert status == 0, stderr
    assert {table: read_rows(tmp_path / f"{table}.csv") for table in TABLES} == TABLES


def test_the_preflight_names_what_is_missing(loaded, tmp_path):
    db, project, _ = loaded
    (tmp_path / "customers.csv").touch()
    status, stdout, _ = run(db, project, "preflight", "--file", "/data/warehouse/in", tmp_path)
    assert (status, stdout.splitlines()) == (
        1,
        [
            "ok     secret Default.db_password",
            "ok     LoadCustomers: dw_connection",
            "ok     LoadCustomers: file /data/warehouse/in/customers.csv",
            "ok     LoadSales: dw_connection",
            "FAILED LoadSales: file /data/warehouse/in/sales.csv: it is missing",
        ],
    )
