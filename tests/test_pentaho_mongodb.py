"""MongoDB Input, against a real server on loopback."""

import os
import subprocess

import pytest

from pentaho import Transformation, convert, rows

SEED = """
import sys, pymongo
pymongo.MongoClient("127.0.0.1", int(sys.argv[1])).shop.orders.insert_many([
    {"_id": 1, "who": {"name": "Ada"}, "items": [{"n": 2}, {"n": 5}], "paid": True},
    {"_id": 2, "who": {"name": "Bo"}, "items": [], "paid": True},
    {"_id": 3, "who": {"name": "Cy"}, "paid": False},
])
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    flow = Transformation("orders")
    server = {"hostname": "127.0.0.1", "port": "${PORT}", "db_name": "shop", "collection": "orders"}
    paths = [("name", "String", "$.who.name"), ("second", "Integer", "$.items[1].n")]
    fields = {"mongo_field": [{"field_name": n, "field_type": t, "field_path": p} for n, t, p in paths]}
    flow.step("paid", "MongoDbInput", json_query="{paid: true}", output_json=False, mongo_fields=fields, **server)
    pipeline = {"json_query": "{$match: {'who.name': 'Cy'}}, {$project: {paid: 1}}", "query_is_pipeline": True}
    flow.step("whole", "MongoDbInput", json_field_name="json", **pipeline, **server)
    flow.step("named", "Dummy", "paid")
    flow.step("documents", "Dummy", "whole")
    return convert(tmp_path_factory.mktemp("mongodb"), flow)


def test_documents_become_rows(project, mongodb):
    subprocess.run([os.environ["DECANT_PYTHON"], "-c", SEED, str(mongodb)], check=True)
    assert rows(project, "orders", ["named", "documents"], "--live", "--param", f"PORT={mongodb}") == {
        "named": ["name,second", "Ada,5", "Bo,"],
        "documents": ["json", '"{""_id"": 3, ""paid"": false}"'],
    }


def test_the_server_is_reached_only_when_live(project):
    assert "MongoDB happens only with --live" in project.run("orders", succeeds=False).stderr
    assert [(job["error"], job["stubbed"]) for job in project.check("orders")] == [(None, 2)]
