"""The example that the README converts."""

import pytest

from harness import ROOT, Project, assert_clean

SHOP = ROOT / "examples/shop"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("shop"), SHOP)


def test_the_generated_project_is_clean(project):
    assert_clean(project)


def test_it_prices_the_orders(project):
    run = project.run("Nightly", "--file", "C:/shop/in", SHOP / "data")
    assert run.file("C/shop/out/priced_orders.csv").decode().splitlines() == [
        "order_id;month;customer;country;net;vat",
        "1001;2024-01;Aurora Books;DE;59.97;11.99",
        "1002;2024-01;Café Olé;ES;45.00;9.00",
        "1005;2024-01;Aurora Books;DE;0.33;0.07",
        "1006;2024-02;Northwind Tools;??;48.40;9.68",
        "1007;2024-02;Café Olé;ES;112.50;22.50",
    ]
    assert run.file("C/shop/out/orphans.csv") == b"order_id;customer_id\n1004;9\n"
    assert [line.replace(" ", "") for line in run.stdout.splitlines() if line.startswith("|2024")] == [
        "|2024-01|DE|2|60.30|12.06|",
        "|2024-01|ES|1|45.00|9.00|",
        "|2024-02|ES|1|112.50|22.50|",
        "|2024-02|??|1|48.40|9.68|",
    ]
    assert run.stdout.endswith("Priced the orders in C:/shop\n")


def test_it_stops_when_no_orders_have_arrived(project):
    assert (
        "No orders have arrived in D:/etl/shop"
        in project.run("Nightly", "--environment", "Production", succeeds=False).stderr
    )


def test_the_pentaho_example_totals_the_rentals(tmp_path):
    rentals = ROOT / "examples/rentals"
    project = Project(tmp_path, rentals)
    assert_clean(project)
    run = project.run("nightly", "--file", "/data/in", rentals / "data")
    # The sort ignores case, so the grouping after it does too.
    assert (
        run.file("data/out/stations.csv").decode().lower()
        == "station;rentals;income\nharbour;3;2.00\nold town;1;0.50\n"
    )
    patterns = project.components("report_stations")["Sort by station"]["patterns"]
    assert [pattern["code"] for pattern in patterns] == ["sort-removed"]
