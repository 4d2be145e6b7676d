"""The parts of PowerCenter and SSIS that are converted."""

from pathlib import Path

import pytest

import talend
from harness import convert_files


def converted(folder, name, old="", new=""):
    """The fixture, with one edit."""
    text = Path(__file__).with_name("fixtures").joinpath(name).read_text()
    assert old in text
    return convert_files(folder, {name: text.replace(old, new)})


def placeholders(project):
    parts = (part for job in project.report["jobs"] for part in job["components"])
    return {part["name"]: part["status"] for part in parts if "reason" in part and part["enabled"]}


def test_a_variable_port_sees_the_row_before_and_a_row_that_fails_is_dropped(tmp_path):
    project = converted(tmp_path, "m_visits.xml")
    talend.write(project.work, {"visits": "city,x\nOslo,5\nLisbon,5\nRome,many\n,7\nBern,0\n"})
    assert project.run("m_visits").file("streaks") == b"0.00;1;in Oslo;3\n5.00;2;in Lisb;3\n5.00;1;in ;2\n"


def test_an_error_output_takes_the_rows_that_do_not_convert(tmp_path):
    project = converted(tmp_path, "LoadStock.dtsx")
    talend.write(project.work, {"C/stock.csv": "count,item\r\n007,nut\r\nmany,bolt\r\n,pin, long\r\n"})
    run = project.run("LoadStock")
    assert run.file("C/good.csv") == b"item,count\r\nnut,7\r\npin, long,\r\n"
    assert run.file("C/bad.csv") == b"count,code\r\nmany,-1071607681\r\n"

    for line, said in {"1,a very long name": "would be truncated", "1.5,nut": "only plain digits"}.items():
        talend.write(project.work, {"C/stock.csv": f"count,item\r\n{line}\r\n"})
        assert said in project.run("LoadStock", succeeds=False).stderr


WORKFLOW = """<WORKFLOW NAME="wf"><SESSION NAME="s" MAPPINGNAME="m_visits"/>
    <TASKINSTANCE NAME="s" TASKNAME="s" TASKTYPE="Session"/></WORKFLOW></FOLDER>"""


@pytest.mark.parametrize(
    ("name", "old", "new", "refused"),
    [
        ("m_visits.xml", "12.5 / x", "SQRT(x)", {"EXP_streak": "MANUAL"}),
        ("m_visits.xml", 'Distinct" VALUE ="NO"', 'Distinct" VALUE ="YES"', {"SQ_visits": "MANUAL"}),
        ("m_visits.xml", '="Expression"', '="Rank"', {"EXP_streak": "UNSUPPORTED"}),
        ("m_visits.xml", "</FOLDER>", WORKFLOW, {"visits": "MANUAL", "streaks": "MANUAL", "s": "UNSUPPORTED"}),
        ("LoadStock.dtsx", "Microsoft.DataConvert", "Microsoft.Lookup", {"Convert": "UNSUPPORTED"}),
        (
            "LoadStock.dtsx",
            'lineageId="Convert.Columns[ErrorCode]"/>',
            'lineageId="Convert.Columns[ErrorColumn]"/>',
            {"Keep bad": "MANUAL"},
        ),
        (
            "LoadStock.dtsx",
            "</DTS:Executables>",
            "</DTS:Executables><DTS:PrecedenceConstraint/>",
            {"Load stock": "MANUAL"},
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_converted_is_a_placeholder(tmp_path, name, old, new, refused):
    assert placeholders(converted(tmp_path, name, old, new)) == refused
