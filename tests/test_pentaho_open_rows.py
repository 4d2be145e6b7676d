"""Rows from a query, whose types and even columns only the run knows."""

import pentaho
import talend

DW = {
    "name": "dw",
    "type": "POSTGRESQL",
    "server": "db.invalid",
    "database": "dw",
    "password": "Encrypted 0123456789abcdef",
}
ORDERS = """id,amount,code,Ship City,placed
1,10,10,Oslo,2024-01-31
2,9,10,rome,2024-02-01
3,,x,Bern,
4,11,x,"",2024-03-01
"""


def compared(field, function, kind, text):
    return {"condition": {"leftvalue": field, "function": function, "value": {"type": kind, "text": text}}}


def test_steps_learn_the_types_from_the_table_and_other_columns_pass_through(tmp_path):
    flow = pentaho.Transformation(connections=[DW])
    orders, cities = (
        flow.step(name, "TableInput", connection="dw", sql=f"SELECT * FROM {name}") for name in ("orders", "cities")
    )
    flow.step("by_number", "FilterRows", orders, compare=compared("amount", ">", "String", 9))
    # `code` is text, in which "10" is less than 9.
    flow.step("by_text", "FilterRows", orders, compare=compared("code", ">", "Integer", 9))
    defaults = [{"name": "amount", "value": -1}, {"name": "ship_city", "value": "?"}]
    flow.step("filled", "IfNull", orders, selectFields=True, fields={"field": defaults})
    calculations = [
        {"field_name": "half", "calc_type": "DIVIDE", "field_a": "amount", "field_b": "id", "value_type": "Number"},
        {"field_name": "month", "calc_type": "MONTH_OF_DATE", "field_a": "placed", "value_type": "Integer"},
    ]
    flow.step("calculate", "Calculator", "filled", calculation=calculations)
    changes = {"remove": {"name": "placed"}, "meta": {"name": "code", "rename": "kind"}}
    flow.step("changed", "SelectValues", "calculate", fields=changes)
    key = {"field": {"name": "id", "ascending": True}}
    sides = [flow.step(f"sorted {name}", "SortRows", name, fields=key) for name in (orders, cities)]
    on = {"keys_1": {"key": "id"}, "keys_2": {"key": "id"}}
    flow.step("join", "MergeJoin", *sides, step1=sides[0], step2=sides[1], join_type="INNER", **on)
    flow.step("joined", "SelectValues", "join", fields={"field": [{"name": name} for name in ("id", "code", "code_1")]})

    project = pentaho.convert(tmp_path, flow)
    talend.write(tmp_path, {"orders.csv": ORDERS, "cities.csv": "id,code\n4,d\n2,b\n"})
    tables = [part for name in (orders, cities) for part in ("--table", name, tmp_path / f"{name}.csv")]
    found = pentaho.rows(project, "flow", ["by_number", "by_text", "changed", "joined"], *tables)
    assert [line[0] for line in found["by_number"][1:]] == ["1", "4"]
    assert [line[0] for line in found["by_text"][1:]] == ["3", "4"]
    assert found["changed"][0].lower() == "id,amount,kind,ship_city,half,month"
    assert found["changed"][1:] == ["1,10,10,Oslo,10.0,1", "2,9,10,rome,4.0,2", "3,-1,x,Bern,0.0,", "4,11,x,?,2.0,3"]
    assert found["joined"] == ["id,code,code_1", "2,10,b", "4,x,d"]
    assert [(job["error"], job["tolerated"]) for job in project.check()] == [(None, 0)]
    assert "0123456789abcdef" not in project.source("flow")


def test_a_lookup_key_takes_the_type_of_its_column_or_fails(tmp_path):
    def looking(name, fields, *keys):
        flow = pentaho.Transformation(name, connections=[DW])
        cities = flow.step("cities", "TableInput", connection="dw", sql="SELECT * FROM cities")
        lookup = {"key": {"name": "k", "field": "id"}, "value": {"name": "code", "rename": "code", "type": "String"}}
        flow.step("found", "StreamLookup", flow.grid("keys", fields, *keys), cities, from_=cities, lookup=lookup)
        return flow

    project = pentaho.convert(tmp_path, looking("rounded", "k:Number", "1.6", "3"), looking("bad", "k", "2", "x"))
    talend.write(tmp_path, {"cities.csv": "id,code\n4,d\n2,b\n"})
    table = ["--table", "cities", tmp_path / "cities.csv"]
    assert pentaho.rows(project, "rounded", ["found"], *table)["found"] == ["k,code", "1.6,b", "3.0,"]
    failed = project.run("bad", *table, "--rows", "found", tmp_path / "found.csv", succeeds=False)
    assert "the key of a lookup" in failed.stderr


def test_a_hand_built_dimension_is_named(tmp_path):
    flow, table = pentaho.Transformation(connections=[DW]), {"connection": "dw", "table": "cities"}
    key = {"name": "id", "field": "id", "condition": "="}
    lookup = {"table": "cities", "key": key, "value": {"name": "code", "rename": "old", "type": "String"}}
    flow.step("find", "DBLookup", flow.grid("rows", "id:Integer, code", (1, "a")), connection="dw", lookup=lookup)
    differs = {"condition": {"leftvalue": "code", "function": "<>", "rightvalue": "old"}}
    flow.step("changed", "FilterRows", "find", compare=differs)
    closing = {"table": "cities", "key": key, "value": {"name": "next_code", "rename": "code"}}
    flow.step("close", "Update", "changed", connection="dw", lookup=closing)
    flow.step("add", "TableOutput", "changed", **table)
    steps = pentaho.convert(tmp_path, flow).components("flow")
    assert {name: [one["code"] for one in step.get("patterns", [])] for name, step in steps.items()} == {
        "rows": [],
        "find": ["lookup-as-join"],
        "changed": [],
        "close": ["type-2-dimension", "lookup-then-write"],
        "add": ["lookup-then-write"],
    }
