"""Builds Talend exports for tests.

    job = Job("orders", context={"folder": "/in", "limit:Integer": "10"})
    orders = job.node("tFileInputDelimited", "id:int, name, day:Date yyyy-MM-dd", FILENAME=q("/in/orders.csv"))
    orders.to("tSortRow", CRITERIA=[{"COLNAME": "name", "SORT": "alpha", "ORDER": "asc"}]).show("sorted")

A setting is Java, as in Talend: `q` quotes a text. A list of dicts is a table.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

LINE_STYLES = {
    "FLOW": 0,
    "SUBJOB_OK": 1,
    "COMPONENT_OK": 3,
    "SUBJOB_ERROR": 4,
    "COMPONENT_ERROR": 5,
    "RUN_IF": 6,
    "ITERATE": 7,
    "LOOKUP": 8,
    "TABLE": 9,
    "MERGE": 10,
}


def q(text):
    """The text as a Java literal."""
    return json.dumps(text)


def column(spec, **attributes):
    """The attributes of `name[:Type[(length,scale)][ mask]]`. A primitive, such as `int`, is not nullable."""
    name, kind, length, scale, mask = re.fullmatch(
        r"(\w+)(?::([\w\[\]]+)(?:\((\d+)(?:,(\d+))?\))?(?: (.*))?)?", spec.strip()
    ).groups()
    kind = kind or "String"
    primitive = kind.isalpha() and kind.islower()
    boxed = {"int": "Integer", "char": "Character"}.get(kind, kind.capitalize()) if primitive else kind
    sizes = {"length": length, "precision": scale, "pattern": mask and q(mask)}
    return {"name": name, "type": f"id_{boxed}", "nullable": not primitive, **sizes, **attributes}


def columns(schema):
    """From specs between commas, or from a list of specs and of what `column` gives."""
    specs = re.split(r",\s+", schema) if isinstance(schema, str) else schema
    return [column(spec) if isinstance(spec, str) else spec for spec in specs if spec]


def _text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def _child(parent, tag, /, **attributes):
    return SubElement(parent, tag, {name: _text(value) for name, value in attributes.items() if value is not None})


def _settings(parent, settings):
    for name, value in settings.items():
        if isinstance(value, list):
            table = _child(parent, "elementParameter", field="TABLE", name=name)
            for key, cell in (entry for row in value for entry in row.items()):
                _child(table, "elementValue", elementRef=key, value=cell)
        else:
            kind = "CHECK" if isinstance(value, bool) else "PASSWORD" if name in ("PASS", "PASSWORD") else "TEXT"
            _child(parent, "elementParameter", field=kind, name=name, value=value)


def _document(root):
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


@dataclass(frozen=True)
class Node:
    """A component, seen from one of its outputs."""

    job: "Job"
    name: str
    element: Element
    schema: list
    connector: str = "FLOW"
    # Of the link that leaves it. Java calls the row by this name.
    label: str | None = None
    metadata: str | None = None

    def named(self, label):
        return replace(self, label=label)

    def output(self, connector, extra=""):
        """A further output, such as REJECT, with the component's columns and `extra`."""
        return self._with_metadata(connector, connector, self.schema + columns(extra))

    def _with_metadata(self, connector, name, schema):
        metadata = _child(self.element, "metadata", connector=connector, name=name)
        for attributes in schema:
            _child(metadata, "column", **attributes)
        return replace(self, schema=schema, connector=connector, metadata=name)

    def link(self, target, style="FLOW", order=None, **settings):
        """Links this to `target`, which it gives back. `style` is a key of `LINE_STYLES`."""
        carries_rows = style in ("FLOW", "LOOKUP", "MERGE", "TABLE")
        number = len(self.job.links) + 1
        attributes = {
            "connectorName": self.connector if carries_rows else style,
            "label": (self.label or f"row{number}") if carries_rows else f"{style.lower()}{number}",
            "lineStyle": LINE_STYLES[style],
            "metaname": self.metadata,
            "source": self.name,
            "target": target.name,
            "mergeOrder": order,
        }
        link = _child(Element("links"), "connection", **attributes)
        _settings(link, settings)
        self.job.links.append(link)
        return target

    def to(self, kind, schema=None, /, **settings):
        """A new component that these rows go to. Without a schema of its own, it has theirs."""
        return self.link(self.job.node(kind, self.schema if schema is None else schema, **settings))

    def show(self, name):
        """Prints the rows, for `Run.shown(name)`."""
        return self.to("tLogRow", UNIQUE_NAME=self.job.scope + name, PRINT_UNIQUE_NAME=True)

    def then(self, target):
        return self.link(target, "SUBJOB_OK")

    def iterate(self, target):
        return self.link(target, "ITERATE")

    def map(self, *outputs, lookups=(), variables=None, where=None, **settings):
        """A tMap. Gives a node for each output, or the only one. Expressions name the input by its label."""
        node, main = self.job.node("tMap", None, **settings), self if self.label else self.named("row")
        data = _child(node.element, "nodeData")
        main.link(node)
        _table(data, "inputTables", main.label, {}, where)
        for lookup in lookups:
            lookup.rows.link(node, "LOOKUP")
            options = {"matchingMode": lookup.mode, "lookupMode": lookup.load, "innerJoin": lookup.inner or None}
            table = _table(data, "inputTables", lookup.rows.label, lookup.keys, lookup.where, **options)
            for name, expression in lookup.variables.items():
                _child(table, "globalMapKeysValues", name=q(name), expression=expression)
        _table(data, "varTables", "Var", variables or {}, None)
        made = []
        for output in outputs:
            options = {
                "reject": output.reject or None,
                "rejectInnerJoin": output.reject_inner_join or None,
                "isErrorRejectTable": output.errors or None,
                "isJoinTableOf": output.joined_to,
            }
            _table(data, "outputTables", output.name, output.values, output.where, **options)
            if not output.joined_to:
                made.append(node._with_metadata("FLOW", output.name, columns(list(output.values))).named(output.name))
        return made[0] if len(made) == 1 else made


def _table(data, tag, name, entries, where, **options):
    table = _child(data, tag, name=name, expressionFilter=where, activateExpressionFilter=where and True, **options)
    for spec, expression in entries.items():
        declared = {key: value for key, value in column(spec).items() if key in ("name", "type", "nullable")}
        _child(table, "mapperTableEntries", expression=expression, **declared)
    return table


@dataclass
class Lookup:
    """A lookup of a tMap. `rows` must be named, and `keys` gives an expression for each key column."""

    rows: Node
    keys: dict = field(default_factory=dict)
    mode: str = "UNIQUE_MATCH"
    inner: bool = False
    where: str | None = None
    load: str = "LOAD_ONCE"
    variables: dict = field(default_factory=dict)


@dataclass
class Output:
    """An output of a tMap. `values` gives an expression for each column spec."""

    name: str
    values: dict
    where: str | None = None
    reject: bool = False
    reject_inner_join: bool = False
    errors: bool = False
    joined_to: str | None = None


class Job:
    """`context` gives the default environment's text for each column spec; `environments` holds the others."""

    def __init__(self, name, context=None, environments=None, version="0.1", deleted=False, **settings):
        self.name, self.version, self.deleted, self.settings = name, version, deleted, settings
        self.context, self.environments = dict(context or {}), environments or {}
        self.nodes, self.links, self._counts = [], [], Counter()
        # What the job finds at these paths when it runs: text or bytes.
        self.files = {}
        # Put before the names that `show` and `say` print under, where several tests share the job.
        self.scope = ""

    def node(self, kind, schema="", /, **settings):
        self._counts[kind] += 1
        name = settings.pop("UNIQUE_NAME", f"{kind}_{self._counts[kind]}")
        element = Element("node", componentName=kind, posX=str(160 * len(self.nodes)), posY="96")
        _settings(element, {"UNIQUE_NAME": name, **settings})
        self.nodes.append(element)
        node = Node(self, name, element, [])
        return node if schema is None else node._with_metadata("FLOW", name, columns(schema))

    def rows(self, schema, *rows):
        """A tFixedFlowInput. A cell is a Python value, or in a column of dates or decimals its text."""
        schema = columns(schema)
        table = [{one["name"]: literal(cell, one) for one, cell in zip(schema, row, strict=True)} for row in rows]
        return self.node("tFixedFlowInput", schema, USE_INTABLE=True, INTABLE=table)

    def java(self, code):
        return self.node("tJava", CODE=code)

    def say(self, name, expression):
        """A tJava that prints the expression's value, for `Run.shown(name)`."""
        return self.java(f"System.out.println({q(f'[{self.scope}{name}] ')} + ({expression}));")

    def call(self, child, parameters=None, **settings):
        """A tRunJob. `parameters` gives Java for each of the child's context variables."""
        table = [{"PARAM_NAME_COLUMN": name, "PARAM_VALUE_COLUMN": code} for name, code in (parameters or {}).items()]
        named = {"PROCESS": child.name, "PROCESS:PROCESS_TYPE_PROCESS": f"_{child.name}"}
        return self.node("tRunJob", CONTEXTPARAMS=table, **named, **settings)

    def item(self):
        namespace = {"xmlns:talendfile": "platform:/resource/org.talend.model/model/TalendFile.xsd"}
        root = Element("talendfile:ProcessType", namespace, defaultContext="Default")
        for name, values in {"Default": self.context, **self.environments}.items():
            context = _child(root, "context", name=name)
            for spec, value in values.items():
                _child(context, "contextParameter", name=column(spec)["name"], type=column(spec)["type"], value=value)
        _settings(_child(root, "parameters"), self.settings)
        root.extend(self.nodes + self.links)
        return _document(root)

    def properties(self):
        root = Element(
            "xmi:XMI",
            {"xmlns:xmi": "http://www.omg.org/XMI", "xmlns:TalendProperties": "http://www.talend.org/properties"},
        )
        _child(root, "TalendProperties:Property", id=f"_{self.name}", label=self.name, version=self.version)
        _child(root, "TalendProperties:ItemState", path="", deleted=self.deleted or None)
        return _document(root)


def literal(value, declared):
    """Java for a value of this column."""
    kind = declared["type"].removeprefix("id_")
    if value is None:
        return "null"
    if kind == "Date":
        return f"TalendDate.parseDate({declared['pattern'] or q('yyyy-MM-dd')}, {q(value)})"
    if kind == "Character":
        return f"(char) {ord(value)}"
    if kind == "BigDecimal":
        return f"new BigDecimal({q(value)})"
    if kind in ("Integer", "Boolean"):
        return _text(value)
    return q(value) if kind in ("String", "Object") else f"{kind}.valueOf({q(str(value))})"


def project(*jobs, name="SHOP", routines=None):
    """The files of a project, by path. `routines` gives the Java source of each class."""
    root = Element(
        "xmi:XMI", {"xmlns:xmi": "http://www.omg.org/XMI", "xmlns:TalendProperties": "http://www.talend.org/properties"}
    )
    _child(root, "TalendProperties:Project", label=name.title(), technicalLabel=name)
    files = {f"{name}/talend.project": _document(root)}
    for job in jobs:
        stem = f"{name}/process/{job.name}_{job.version}"
        files |= {f"{stem}.item": job.item(), f"{stem}.properties": job.properties()}
    return files | {f"{name}/code/routines/{label}_0.1.item": code for label, code in (routines or {}).items()}


def write(folder, files):
    """Writes text or bytes at each path under `folder`, which it gives back."""
    for path, content in files.items():
        target = Path(folder, path.lstrip("/"))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)
