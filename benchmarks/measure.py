"""Times `convert`, `check` and `run` on small and large generated inputs. See docs/figures.md."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import pentaho
import talend
from harness import BINARY
from talend import Job, Lookup, Output, column, q

SALES = [column("id:int", key=True), "shop:int", "day:Date yyyy-MM-dd", "item", "amount:double"]


def seconds(*command: object) -> float:
    """The second of two runs, so that the engine is warm."""
    for _ in range(2):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def enrich(name: str) -> Job:
    job = Job(name)
    shops = job.node("tFileInputDelimited", "shop:int, city", FILENAME=q("/in/shops.csv")).named("shops")
    values = {
        "id:int": "row.id",
        "city": "shops.city",
        "day:Date dd/MM/yyyy": "row.day",
        "item": "StringHandling.UPCASE(row.item)",
        "gross:double": "row.amount * 1.2",
    }
    sales = job.node("tFileInputDelimited", SALES, FILENAME=q("/in/sales.csv"))
    rows = sales.map(Output("out", values, "row.amount > 1"), lookups=[Lookup(shops, {"shop:int": "row.shop"})])
    rows.to("tFileOutputDelimited", FILENAME=q("/out/sales.csv"))
    return job


def upsert() -> Job:
    job = Job("upsert")
    actions = {"DATA_ACTION": "INSERT_OR_UPDATE", "TABLE_ACTION": "CREATE_IF_NOT_EXISTS"}
    sales = job.node("tFileInputDelimited", SALES, FILENAME=q("/in/sales.csv"))
    sales.to("tPostgresqlOutput", HOST=q("db.invalid"), DBNAME=q("dw"), TABLE=q("sales"), **actions)
    return job


def kettle_enrich(name: str) -> dict[str, str]:
    """The same as `enrich`, as the files of a Pentaho export."""

    def grid(*fields: str) -> dict[str, object]:
        return {"field": [dict(zip(("name", "type", "format"), one.split(":"), strict=False)) for one in fields]}

    flow = pentaho.Transformation(name)
    columns = grid("id:Integer", "shop:Integer", "day:Date:yyyy-MM-dd", "item", "amount:Number")
    csv = {"separator": ";", "enclosure": '"', "newline_possible": False}
    flow.step("sales", "CsvInput", filename="/in/sales.csv", fields=columns, **csv)
    flow.step("shops", "CsvInput", filename="/in/shops.csv", fields=grid("shop:Integer", "city"), **csv)
    lookup = {"key": {"name": "shop", "field": "shop"}, "value": {"name": "city", "type": "String"}}
    flow.step("cities", "StreamLookup", "sales", "shops", from_="shops", lookup=lookup)
    above = {"leftvalue": "amount", "function": ">", "value": {"type": "Number", "text": 1}}
    flow.step("paid", "FilterRows", "cities", compare={"condition": above})
    script = {"jsScript": {"jsScript_type": 0, "jsScript_script": "var loud = upper(item), gross = amount * 1.2"}}
    flow.step(
        "script",
        "ScriptValueMod",
        "paid",
        jsScripts=script,
        compatible=False,
        fields=grid("loud:String", "gross:Number"),
    )
    written = grid("id", "city", "day:Date:dd/MM/yyyy", "loud", "gross")
    flow.step("out", "TextFileOutput", "script", file={"name": "/out/sales.csv"}, separator=";", fields=written)
    return flow.files()


def convert(folder: Path, files: dict[str, str]) -> float:
    export = talend.write(folder / "export", files)
    return seconds(BINARY, "convert", export, "--to", "databricks", "--out", folder / "out")


def main(folder: Path) -> None:
    for count in (1, 2000):
        names = [f"job{number}" for number in range(count)]
        kettle = {path: text for name in names for path, text in kettle_enrich(name).items()}
        for tool, files in (("Talend", talend.project(*map(enrich, names))), ("Pentaho", kettle)):
            print(f"convert, {count} {tool} jobs: {convert(folder / f'{tool}{count}', files):.2f} s", flush=True)
    for count in (1000, 1_000_000):
        place = folder / f"rows{count}"
        convert(place, talend.project(enrich("enrich"), upsert()) | kettle_enrich("kettle_enrich"))
        days = [f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in range(84)]
        sales = "".join(f"{n};{n % 997};{days[n % 84]};item {n % 5003};{n % 811}.25\n" for n in range(count))
        shops = "".join(f"{n};city {n}\n" for n in range(990))
        data = talend.write(place / "in", {"sales.csv": sales, "shops.csv": shops})
        for job in ("enrich", "kettle_enrich", "upsert"):
            taken = seconds(BINARY, "run", place / "out", job, "--file", "/in", data)
            script = Path(__file__).with_name("by_hand.py")
            by_hand = seconds(os.environ["DECANT_PYTHON"], script, job.removeprefix("kettle_"), data)
            print(f"run {job}, {count} rows: {taken:.1f} s, by hand {by_hand:.1f} s", flush=True)
    print(f"check, three jobs: {seconds(BINARY, 'check', place / 'out'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
