"""Java expressions, each with the value that Talend's own routines give, in both of decant's spellings.

In a tMap an expression is spelt on Spark columns, and in a tFixedFlowInput as plain Python.
"""

import csv
import json
import re
import struct
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from harness import convert
from talend import Job, Output, column, literal, q

MASK = "yyyy-MM-dd HH:mm:ss.SSS"
PER_QUERY = 30


@dataclass(frozen=True, eq=False)
class Vector:
    name: str
    expr: str
    inputs: dict
    expect: dict

    @property
    def fails(self):
        return "error" in self.expect

    @property
    def result(self):
        """The spec of the column that takes the value."""
        return f"{self.name}:{self.expect.get('type', 'id_String').removeprefix('id_')}"

    @property
    def columns(self):
        """Each input's column spec and value."""
        specs = (
            f"{self.name}_{name.removeprefix('row1.')}:{given['type'].removeprefix('id_')} {MASK}"
            for name, given in self.inputs.items()
        )
        return {spec: given["value"] for spec, given in zip(specs, self.inputs.values(), strict=True)}

    def java(self, read):
        """The expression, with `read(column)` in the place of each input."""
        code = self.expr
        for name, spec in zip(self.inputs, self.columns, strict=True):
            code = re.sub(rf"{re.escape(name)}\b", read(column(spec)), code)
        return f'"" + ({code})' if self.fails else code


LINES = Path(__file__).with_name("vectors").joinpath("talend.jsonl").read_text(encoding="utf-8").splitlines()
VECTORS = [
    Vector(f"line{number}", entry["expr"], entry["inputs"], entry["expect"])
    for number, entry in enumerate(map(json.loads, LINES), 1)
]


def on_columns(job, vectors):
    inputs = {spec: value for vector in vectors for spec, value in vector.columns.items()} or {"nothing": None}
    source = job.rows(list(inputs), list(inputs.values()))
    values = {vector.result: vector.java(lambda read: f"row.{read['name']}") for vector in vectors}
    return source.map(Output("out", values)).to("tFilterColumns")


def on_values(job, vectors):
    """The inputs go by way of `globalMap`, so that the compiler cannot work out the result itself."""
    inputs = [(column(spec), value) for vector in vectors for spec, value in vector.columns.items()]
    start = job.java("".join(f"globalMap.put({q(one['name'])}, {literal(value, one)});" for one, value in inputs))
    cells = {
        vector.name: vector.java(
            lambda read: f"(({read['type'].removeprefix('id_')}) globalMap.get({q(read['name'])}))"
        )
        for vector in vectors
    }
    source = job.node("tFixedFlowInput", [vector.result for vector in vectors], USE_INTABLE=True, INTABLE=[cells])
    start.then(source)
    return source


def run_batches(folder, spelling, batches):
    """For each vector, its cell as `--rows` writes it, or the failure of its batch."""
    job, arguments = Job("vectors"), []
    for number, batch in enumerate(batches):
        job.java(f'System.err.println("batch {number}");')
        end = spelling(job, batch)
        arguments += ["--rows", end.name, folder / f"{number}.csv"]
    logs = re.split(r"vectors: batch \d+\n", convert(folder, job).run("vectors", *arguments, succeeds=None).stderr)
    assert len(logs) == len(batches) + 1, logs
    outcomes = {}
    for number, (batch, log) in enumerate(zip(batches, logs[1:], strict=True)):
        if log.startswith("vectors: "):
            outcomes |= dict.fromkeys(batch, RuntimeError(log[:3000]))
        elif batch[0].fails:
            outcomes[batch[0]] = "no failure"
        else:
            outcomes |= zip(batch, cells_of(folder / f"{number}.csv"), strict=True)
    return outcomes


def cells_of(path):
    """Of the one row. An empty cell without quotes is None."""
    row = path.read_bytes().decode().split("\n", 1)[1]
    cells = re.findall(r'("(?:[^"]|"")*"|[^,\n]*)[,\n]', row)
    return [next(csv.reader([cell]))[0] if cell.startswith('"') else cell or None for cell in cells]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A project with a job for each vector, to see what becomes of each."""
    jobs = [Job(vector.name) for vector in VECTORS]
    for job, vector in zip(jobs, VECTORS, strict=True):
        on_columns(job, [vector])
    return convert(tmp_path_factory.mktemp("alone"), *jobs)


@pytest.fixture(scope="module")
def refusals(alone):
    reasons = {job["name"]: part.get("reason") for job in alone.report["jobs"] for part in job["components"][1:2]}
    return {vector: reasons[vector.name] for vector in VECTORS if reasons[vector.name]}


@pytest.fixture(scope="module")
def in_python(alone):
    """The vectors that have no spelling on columns. One of them would take all its batch to Python."""
    return {vector for vector in VECTORS if "compute(" in (alone.folder / f"src/etl/jobs/{vector.name}.py").read_text()}


@pytest.fixture(scope="module", params=[on_columns, on_values])
def outcomes(request, refusals, in_python, tmp_path_factory):
    taken = [vector for vector in VECTORS if vector not in refusals]
    batches = [[vector] for vector in taken if vector.fails]
    for is_apart in (False, True):
        alike = [vector for vector in taken if not vector.fails and (vector in in_python) == is_apart]
        batches += [alike[start : start + PER_QUERY] for start in range(0, len(alike), PER_QUERY)]
    found = run_batches(tmp_path_factory.mktemp("vectors"), request.param, batches)
    # Where a batch has failed, the vector that is to blame shows on its own.
    again = [[vector] for vector in taken if not vector.fails and isinstance(found[vector], Exception)]
    return found | (run_batches(tmp_path_factory.mktemp("again"), request.param, again) if again else {})


READERS = {
    "id_Boolean": lambda value: str(value).lower(),
    "id_Double": lambda value: repr(float(value)),
    "id_Float": lambda value: struct.pack("f", float(value)),
    "id_BigDecimal": lambda value: Decimal(value).as_tuple(),
    "id_Date": datetime.fromisoformat,
}


def holds(vector, outcome):
    if vector.fails or isinstance(outcome, Exception):
        # The failure must be the job's own or that of a bad pattern, not a fault in the generated code.
        return vector.fails and bool(re.match(r"vectors: \s*(\[at |.*(?i:regular expression|regexp))", str(outcome)))
    wanted, read = vector.expect["value"], READERS.get(vector.expect["type"], str)
    return outcome == wanted if None in (outcome, wanted) else read(outcome) == read(wanted)


def test_each_vector_that_is_converted_holds(outcomes):
    wrong = [
        f"{vector.name}: {vector.expr} on {list(vector.columns.values())} gives {outcome!r}, not {vector.expect}"
        for vector, outcome in outcomes.items()
        if not holds(vector, outcome)
    ]
    assert not wrong, "\n".join(wrong)


def test_few_are_refused_and_each_by_name(refusals):
    print(*(f"{vector.expr}: {reason['message']}" for vector, reason in refusals.items()), sep="\n")
    assert len(refusals) <= 0.05 * len(VECTORS)
    for vector, reason in refusals.items():
        assert re.search("`(.*?)[(`]", reason["message"])[1] in vector.expr


def test_few_need_python_in_a_map(in_python):
    print(*sorted(vector.expr for vector in in_python), sep="\n")
    assert len(in_python) <= 0.1 * len(VECTORS)
