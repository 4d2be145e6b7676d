"""Expressions with the values that Kettle gave for them, in its five languages, its conversions and its conditions."""

import json
import math
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

import pentaho

VECTORS = [json.loads(line) for line in (Path(__file__).parent / "vectors/pentaho.jsonl").read_text().splitlines()]
# Each chain of steps is one query. Spark takes longer over few long chains than over many short ones.
CHAIN = 6

# The vectors that are placeholders, each with what its reason must name. Kettle itself fails on the first four.
REFUSED = {
    "var r = a.length();": "`length`",
    "var r = a.getFullYear();": "`getFullYear`",
    "var r = trunc(a);": "`trunc`",
    "var r = a.getString().length;": "`length`",
    'var r = date2str(a,"MMMM","pt");': "locale `pt`",
}


def is_refused(vector):
    is_mistyped = (vector["lang"], vector["expr"], vector["result_type"]) == ("kettle-janino", "a/b", "Number")
    return "does not take" if is_mistyped else REFUSED.get(vector["expr"])


def is_branch(vector):
    """Whether its outcome is that a row takes a hop, rather than a value."""
    return vector["lang"] == "kettle-condition" or "error" in vector["expect"]


def grid(flow, name, fields):
    """One row. Its fields keep no mask of their own, but for dates."""

    def cell(field):
        value = field["value"]
        return (
            "NY"[value]
            if isinstance(value, bool)
            else repr(value).upper().replace("+", "")
            if isinstance(value, float)
            else value
        )

    declared = [
        {"name": name, "type": field["type"], "set_empty_string": field["value"] == ""}
        for name, field in fields.items()
    ]
    cells = [cell(field) for field in fields.values()]
    cells = [
        text.replace("-", "/") if field["type"] == "Date" and text else text
        for text, field in zip(cells, fields.values(), strict=True)
    ]
    return flow.step(name, "DataGrid", fields={"field": declared}, data={"line": {"item": cells}})


def inputs(index):
    return {f"{name}{index}": field for name, field in VECTORS[index]["inputs"].items()}


def add_step(flow, index, source):
    """Adds the vector's step. Its result is the field `r<index>`."""
    vector, name, result = VECTORS[index], f"v{index}", f"r{index}"
    language, kind, options = vector["lang"].removeprefix("kettle-"), vector["result_type"], vector.get("options", {})
    code = re.sub(
        r'"(?:\\.|[^"\\])*"|/a/g|\b([abc])\b', lambda found: found[0] + (str(index) if found[1] else ""), vector["expr"]
    )
    if language.startswith("js"):
        script = {"jsScript": {"jsScript_type": 0, "jsScript_script": code}}
        fields = {"field": {"name": "r", "rename": result, "type": kind}}
        return flow.step(name, "ScriptValueMod", source, compatible=language != "js", jsScripts=script, fields=fields)
    if language in ("formula", "janino"):
        formula = {"field_name": result, "formula_string": code, "value_type": kind}
        return flow.step(name, language.title(), source, formula=formula)
    if language == "calculator":
        function, *operands = re.findall(r"\w+", code)
        line = {"field_name": result, "calc_type": function, "value_type": kind}
        line |= {f"field_{letter}": operand for letter, operand in zip("abc", operands, strict=False)}
        return flow.step(name, "Calculator", source, calculation=line | options)
    if language == "convert":
        meta = {"name": code, "rename": result, "type": kind, "length": -2, "precision": -2} | options
        return flow.step(name, "SelectValues", source, fields={"meta": meta})
    negated, left, function, right = re.fullmatch(r"(NOT )?(\w+) (.+?)(?: (b\d+))?", code).groups()
    condition = {"negated": bool(negated), "leftvalue": left, "function": function, "rightvalue": right}
    return flow.step(name, "FilterRows", source, compare={"condition": condition})


def only(flow, name, source, fields):
    return flow.step(name, "SelectValues", source, fields={"field": [{"name": field} for field in fields]})


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """By the vector's index: its cell, whether its row took the hop, or why it is a placeholder."""
    flow, refused, ends, hops = pentaho.Transformation(), pentaho.Transformation("refused"), [], []
    running = [index for index, vector in enumerate(VECTORS) if not is_refused(vector)]
    for index in set(range(len(VECTORS))) - set(running):
        add_step(refused, index, grid(refused, f"row{index}", inputs(index)))
    valued = [index for index in running if not is_branch(VECTORS[index])]
    for first in range(0, len(valued), CHAIN):
        chain = valued[first : first + CHAIN]
        last = grid(flow, f"row{chain[0]}", {name: field for index in chain for name, field in inputs(index).items()})
        for index in chain:
            last = add_step(flow, index, last)
        ends.append(only(flow, f"end{first}", last, [f"r{index}" for index in chain]))
    for index in (index for index in running if is_branch(VECTORS[index])):
        step = add_step(
            flow, index, grid(flow, f"row{index}", {"id": {"type": "Integer", "value": index}} | inputs(index))
        )
        if "error" in VECTORS[index]["expect"]:
            step = flow.on_error(step, f"error{index}")
        hops.append(only(flow, f"id{index}", step, ["id"]))
    flow.step("taken", "Dummy", *hops)

    project = pentaho.convert(tmp_path_factory.mktemp("vectors"), flow, refused)
    assert [
        (name, part["review"]) for name, part in project.components("flow").items() if part["status"] != "AUTO"
    ] == []
    tables = pentaho.rows(project, "flow", [*ends, "taken"])
    found = {index: str(index) in tables["taken"] for index in running}
    for header, line in (tables[end] for end in ends):
        cells = re.findall(r',("(?:[^"]|"")*"|[^,]*)', f",{line}")
        found |= {int(name[1:]): cell for name, cell in zip(header.split(","), cells, strict=True)}
    reasons = {name: part["reason"] for name, part in project.components("refused").items() if part["status"] != "AUTO"}
    return found | {int(name[1:]): reason["message"] for name, reason in reasons.items()}


def read(text, kind):
    """In a form that is equal only for the same value."""
    if text is None or kind == "String":
        return text
    if kind == "Number":
        return "NaN" if math.isnan(float(text)) else float(text)
    readers = {"Integer": int, "BigNumber": lambda digits: Decimal(digits).as_tuple(), "Date": datetime.fromisoformat}
    return readers.get(kind, lambda truth: str(truth).lower())(text)


@pytest.mark.parametrize("index", range(len(VECTORS)), ids=lambda index: f"{index} {VECTORS[index]['expr']}")
def test_vector(outcomes, index):
    vector, outcome = VECTORS[index], outcomes.get(index)
    if reason := is_refused(vector):
        assert reason in outcome
    elif is_branch(vector):
        assert outcome == vector["expect"].get("value", True)
    else:
        text = outcome[1:-1].replace('""', '"') if outcome.startswith('"') else outcome or None
        assert read(text, vector["result_type"]) == read(vector["expect"]["value"], vector["result_type"])


def test_nearly_all_are_converted():
    assert sum(bool(is_refused(vector)) for vector in VECTORS) <= len(VECTORS) * 0.05
