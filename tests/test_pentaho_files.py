"""Kettle's steps for files and documents. Expected rows follow from Kettle's source and its recorded behaviour."""

import gzip
import io
import os
import re
import struct
import subprocess
import zipfile

import pytest

import pentaho
from harness import assert_clean

WORKBOOKS = """
import sys, python_calamine
book = python_calamine.CalamineWorkbook.from_path(sys.argv[1])
print({name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names})
"""


def grid(fields, **common):
    """Reads as "id:Integer, name, day:Date:yyyy-MM-dd"."""
    parts = ([*field.strip().split(":", 2), None, None] for field in fields.split(","))
    return {"field": [{"name": part[0], "type": part[1] or "String", "format": part[2]} | common for part in parts]}


def zipped(text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("entry.txt", text)
    return data.getvalue()


def dbase():
    columns = [(b"NAME", b"C", 4), (b"PRICE", b"N", 5)]
    head = b"".join(
        name.ljust(11, b"\0") + kind + bytes(4) + bytes([width]) + bytes(15) for name, kind, width in columns
    )
    return struct.pack("<B3xIHH20x", 3, 3, 33 + len(head), 10) + head + b"\r ab    1.5*gone    2 c        \x1a"


INPUTS = {
    "odd.csv": b'a,b\r\n"x\r\ny",1\r\n\r\n"p"q,2\r\n',
    "bad.csv": b"1\nx\n",
    "parts/b.txt": b"\nhead\n3;c\n",
    "parts/a.txt": b"head\n1;  \n#no\nx;b\n",
    "parts/a.skip": b"head\n9;z\n",
    "fixed.zip": zipped("ab 12\ncd\n"),
    "unix.txt": b"a\nb\n",
    "lazy.csv": b"007,1.50\n8,2\n",
    "doc.xml": b'<r xmlns="urn:a"><i n="1"><t> x </t></i><i n="2"/></r>',
    "app.properties": b"# note\na = 1\\\n  2\nb:\\u00e9\n",
    "table.dbf": dbase(),
}


def reading():
    flow = pentaho.Transformation("reading")
    csv = {"separator": ",", "enclosure": '"', "newline_possible": False}
    flow.step(
        "odd", "CsvInput", filename="/in/odd.csv", header=True, fields=grid("a, b:Integer"), rownum_field="n", **csv
    )
    flow.step("odd rows", "Dummy", "odd")
    flow.step("bad", "CsvInput", filename="/in/bad.csv", fields=grid("id:Integer"), **csv)
    flow.step("good rows", "Dummy", "bad")
    flow.on_error("bad", "bad rows", codes_valuename="code")
    flow.step(
        "parts",
        "TextFileInput",
        file={"name": "/in/parts", "filemask": r".*\.txt", "type": "CSV"},
        separator=";",
        header=True,
        noempty=True,
        fields=grid("id:Integer, name"),
        filters={"filter": {"filter_string": "Base64: Iw==", "filter_position": 0}},
        error_ignored=True,
        error_count_field="errors",
        rownum=True,
        rownum_field="n",
        shortFileFieldName="file",
    )
    flow.step("part rows", "Dummy", "parts")
    fields = [{"name": "a", "position": 0, "length": 2}, {"name": "b", "type": "Integer", "position": 3, "length": 2}]
    flow.step(
        "fixed",
        "TextFileInput",
        file={"name": "/in/fixed.zip", "type": "Fixed", "compression": "Zip"},
        fields={"field": fields},
    )
    flow.step("fixed rows", "Dummy", "fixed")

    flow.grid(
        "documents", "id:Integer, text", (1, '{"a": [{"x": 1.5, "y": {"u": "/"}}, {}, {"x": 2}]}'), (2, None), (3, "{")
    )
    fields = [{"name": "x", "type": "Number", "path": "$.a[*].x"}, {"name": "y", "path": "$.a[*].y"}]
    source = {"IsInFields": True, "valueField": "text", "removeSourceField": True}
    flow.step("json", "JsonInput", "documents", ignoreMissingPath=True, fields={"field": fields}, **source)
    flow.step("json rows", "Dummy", "json")
    flow.on_error("json", "not json")
    fields = [
        {"name": "n", "type": "Integer", "xpath": "n", "element_type": "attribut"},
        {"name": "t", "xpath": "t", "trim_type": "both"},
    ]
    flow.step(
        "xml",
        "getXMLData",
        file={"name": "/in/doc.xml"},
        loopxpath="/r/i",
        namespaceaware=True,
        fields={"field": fields},
    )
    flow.step("xml rows", "Dummy", "xml")
    fields = [{"name": "k", "column": "key"}, {"name": "v", "column": "value"}]
    flow.step("properties", "PropertyInput", file={"name": "/in/app.properties"}, fields={"field": fields})
    flow.step("entries", "Dummy", "properties")
    flow.step("table", "XBaseInput", file_dbf="/in/table.dbf")
    flow.step("table out", "TextFileOutput", "table", file={"name": "/out/table"}, separator=";", header=True)
    flow.step("names", "GetFileNames", file={"name": "/in/parts", "exclude_filemask": "b.*"})
    flow.step("load", "LoadFileInput", "names", IsInFields=True, DynamicFilenameField="filename", fields=grid("all"))
    flow.step("loaded", "SelectValues", "load", fields=grid("filename, size, extension, all", type=None))
    return flow


def writing():
    flow = pentaho.Transformation("writing")
    rows = flow.grid(
        "rows", "id:Integer, name, day:Date:yyyy-MM-dd", (1, 'a;"b/', "2021-01-31"), (2, "=<x>", None), (3, None, None)
    )
    text = {"separator": ";", "enclosure": '"', "enclosure_fix_disabled": False, "header": True}
    fields = [{"name": "id", "format": "00"}, {"name": "name", "length": 4}, {"name": "day", "nullif": "-"}]
    flow.step(
        "text",
        "TextFileOutput",
        rows,
        file={"name": "/out/a", "extention": "txt"},
        format="DOS",
        fields={"field": fields},
        **text,
    )
    flow.step(
        "each",
        "TextFileOutput",
        rows,
        fileNameInField=True,
        fileNameField="id",
        compression="GZip",
        fields=grid("name"),
    )
    flow.step(
        "zip", "TextFileOutput", rows, file={"name": "/out/z", "extention": "csv"}, compression="Zip", fields=grid("id")
    )
    members = {"field": [{"name": "name", "element": "b"}, {"name": "id", "element": "a"}]}
    json = {"jsonBloc": "data", "outputValue": "json", "fields": members}
    flow.step("blocks", "JsonOutput", rows, nrRowsInBloc=2, operation_type="outputvalue", **json)
    flow.step("json", "JsonOutput", rows, nrRowsInBloc=0, operation_type="writetofile", file={"name": "/out/j"}, **json)
    names = {"xml_main_element": "Rows", "xml_repeat_element": "Row"}
    flow.step("xml", "XMLOutput", rows, file={"name": "/out/x"}, fields=grid("id, name"), **names)
    fields = [{"name": "id", "attribute": True}, {"name": "name"}]
    element = {"valueName": "xml", "xml_repeat_element": "r", "file": {"omitXMLheader": True}}
    flow.step("add", "AddXML", rows, fields={"field": fields}, **element)
    flow.step("elements", "SelectValues", "add", fields={"field": {"name": "xml"}})
    flow.step("xls", "ExcelOutput", rows, header=True, file={"name": "/out/old", "extention": "xls", "sheetname": "s"})
    for name, start in (("first", "A1"), ("second", "B2")):
        file = {"name": "/out/new", "extention": "xlsx", "sheetname": name, "if_file_exists": "reuse"}
        flow.step(name, "TypeExitExcelWriterStep", rows, file=file, startingCell=start, fields=grid("name"))
    flow.step(
        "log", "WriteToLog", rows, loglevel="log_level_basic", displayHeader=True, limitRows=True, limitRowsNumber=1
    )
    return flow


def rereading():
    flow = pentaho.Transformation("rereading")
    sheet = {"file": {"name": "/out/old.xls"}, "header": True, "noempty": True, "sheetrownumfield": "n"}
    flow.step("cells", "ExcelInput", fields=grid("id, name, day:String:dd.MM.yyyy"), **sheet)
    # Taking a text for a date later must not change how the cells become that text.
    flow.step("again", "ExcelInput", fields=grid("id"), file=sheet["file"], header=True)
    change = {"name": "id", "type": "Date", "conversion_mask": "d.S"}
    flow.step("days", "SelectValues", "again", fields={"meta": change})
    flow.step("all cells", "Dummy", "cells")
    return flow


def copying():
    flow = pentaho.Transformation("copying")
    fields = grid("id:Integer:#, price:Number:#.#", group="_")
    flow.step("in", "CsvInput", filename="/in/lazy.csv", separator=",", lazy_conversion=True, fields=fields)
    flow.step("renamed", "SelectValues", "in", fields={"field": [{"name": "price", "rename": "p"}, {"name": "id"}]})
    flow.step("copy", "TextFileOutput", "renamed", file={"name": "/out/copy"}, separator=";")
    fields = grid("id:Integer:#, price:Number:0.000", group="_")
    flow.step("masked", "TextFileOutput", "in", file={"name": "/out/masked"}, separator=";", fields=fields)
    flow.step("sort", "SortRows", "in", fields=grid("id", type=None, ascending=True))
    flow.step("sorted", "TextFileOutput", "sort", file={"name": "/out/sorted"}, separator=";")
    return flow


def refused():
    flow = pentaho.Transformation("refused")
    flow.step("path", "JsonInput", file={"name": "/a.json"}, fields=grid("a", path="$.a[1:3]"))
    flow.step(
        "function",
        "getXMLData",
        "path",
        file={"name": "/a.xml"},
        loopxpath="/a",
        fields=grid("a", xpath="lower-case(a)"),
    )
    flow.step("remote", "TextFileOutput", "function", file={"name": "sftp://host/a"})
    return flow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    dos = pentaho.Transformation("dos")
    dos.step("lines", "TextFileInput", file={"name": "/in/unix.txt"}, format="DOS", separator=";", fields=grid("a"))
    project = pentaho.convert(
        tmp_path_factory.mktemp("files"), reading(), writing(), rereading(), copying(), refused(), dos
    )
    for name, data in INPUTS.items():
        (project.work / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (project.work / "in" / name).write_bytes(data)
    return project


def test_files_and_documents_are_read(project):
    expected = {
        # A quoted line break is data, an empty line after CR LF is a row, and a field loses its last character.
        "odd rows": ["a,b,n", '"x', 'y",1,1', ",,2", '"p""",2,3'],
        "good rows": ["id", "1"],
        "bad rows": ["id,code", ",CSVINPUT001"],
        "part rows": ["id,name,errors,n,file", '1,"",0,1,a.txt', ",b,1,2,a.txt", "3,c,0,3,b.txt"],
        "fixed rows": ["a,b", "ab,12", "cd,"],
        "json rows": ["id,x,y", r'1,1.5,"{""u"":""\/""}"', "1,2.0,", "2,,"],
        "not json": ["id,text", "3,{"],
        "xml rows": ["n,t", "1,x", '2,""'],
        "entries": ["k,v", "a,12", "b,é"],
        "loaded": [
            "filename,size,extension,all",
            *('/in/parts/a.skip,9,skip,"head', "9;z", '"'),
            *('/in/parts/a.txt,18,txt,"head', "1;  ", "#no", "x;b", '"'),
        ],
    }
    assert pentaho.rows(project, "reading", expected) == expected
    assert (project.work / "out/table").read_text() == "NAME;PRICE\nab;1.5\nc;\n"


def test_lazy_fields_keep_their_text_unless_their_mask_changes(project):
    run = project.run("copying")
    assert run.file("/out/copy") == b"1.50;007\n2;8\n"
    assert run.file("/out/masked") == b"007;1.500\n8;2.000\n"
    assert [flag["code"] for flag in project.components("copying")["sorted"]["review"]] == ["lazy-text"]


def test_files_and_documents_are_written(project):
    blocks, elements = project.folder / "blocks.csv", project.folder / "elements.csv"
    run = project.run("writing", "--rows", "blocks", blocks, "--rows", "elements", elements)
    assert run.file("/out/a.txt") == b'id;name;day\r\n01;"a;""b";2021-01-31\r\n02;=<x>;-\r\n03;    ;-\r\n'
    assert [gzip.decompress(run.file(f"{id}.gz")) for id in (2, 3)] == [b"=<x>\n", b"\n"]
    assert zipfile.ZipFile(io.BytesIO(run.file("/out/z.zip"))).read("z.csv") == b"1\n2\n3\n"
    assert run.file("/out/j") == rb'{"data":[{"a":1,"b":"a;\"b\/"},{"a":2,"b":"=<x>"},{"a":3,"b":null}]}'
    assert [line[:12] for line in blocks.read_text().splitlines()] == ["id,name,day,", '2,=<x>,,"{""', ',,,"{""data"']
    assert run.file("/out/x").decode().splitlines()[1:] == [
        "<Rows>",
        '<Row><id>1</id> <name>a;"b/</name></Row>',
        "<Row><id>2</id> <name>=&lt;x&gt;</name></Row>",
        "<Row><id>3</id> <name/></Row>",
        "</Rows>",
    ]
    assert elements.read_text().splitlines()[2:] == [
        '"<r id=""2""><name>=&lt;x&gt;</name></r>"',
        '"<r id=""3""><name/></r>"',
    ]
    assert re.findall(r"^id = \d", run.stderr, re.M) == ["id = 1"] and run.stdout == ""

    shown = subprocess.check_output(
        [os.environ["DECANT_PYTHON"], "-c", WORKBOOKS, project.work / "out/new.xlsx"], text=True
    )
    assert shown.strip() == str({"first": [['a;"b/'], ["=<x>"]], "second": [["", ""], ["", 'a;"b/'], ["", "=<x>"]]})
    cells = ["id,name,day,n", '1.0,"a;""b/",31.01.2021,2', "2.0,=<x>,,3", "3.0,,,4"]
    days = ["id", *(f"1970-01-0{day} 00:00:00" for day in (1, 2, 3))]
    assert pentaho.rows(project, "rereading", ["all cells", "days"]) == {"all cells": cells, "days": days}


def test_a_dos_file_must_have_dos_line_ends(project):
    assert "must have DOS line ends" in project.run("dos", succeeds=False).stderr


def test_what_cannot_be_exact_is_refused(project):
    assert {name: one["status"] for name, one in project.components("refused").items()} == dict.fromkeys(
        ("path", "function", "remote"), "MANUAL"
    )
    assert {one["status"] for job in ("reading", "writing") for one in project.components(job).values()} == {"AUTO"}


def test_the_project_is_clean_and_lists_its_packages(project):
    assert [job["error"] for job in project.check("reading", "rereading")] == [None, None]
    needed = re.search(r"^dependencies = (.*)", (project.folder / "pyproject.toml").read_text(), re.M)[1]
    assert re.findall(r'"([\w-]+)', needed) == ["lxml", "openpyxl", "python-calamine", "xlwt"]
    assert_clean(project)
