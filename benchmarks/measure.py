"""Times `convert`, `check` and `run` on small and large generated inputs. See docs/figures.md."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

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


def convert(folder: Path, *jobs: Job) -> float:
    export = talend.write(folder / "export", talend.project(*jobs))
    return seconds(BINARY, "convert", export, "--to", "databricks", "--out", folder / "out")


def main(folder: Path) -> None:
    for count in (1, 2000):
        taken = convert(folder / f"jobs{count}", *(enrich(f"job{number}") for number in range(count)))
        print(f"convert, {count} jobs: {taken:.2f} s", flush=True)
    for count in (1000, 1_000_000):
        place = folder / f"rows{count}"
        convert(place, enrich("enrich"), upsert())
        days = [f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in range(84)]
        sales = "".join(f"{n};{n % 997};{days[n % 84]};item {n % 5003};{n % 811}.25\n" for n in range(count))
        shops = "".join(f"{n};city {n}\n" for n in range(990))
        data = talend.write(place / "in", {"sales.csv": sales, "shops.csv": shops})
        for job in ("enrich", "upsert"):
            taken = seconds(BINARY, "run", place / "out", job, "--file", "/in", data)
            by_hand = seconds(os.environ["DECANT_PYTHON"], Path(__file__).with_name("by_hand.py"), job, data)
            print(f"run {job}, {count} rows: {taken:.1f} s, by hand {by_hand:.1f} s", flush=True)
    print(f"check, both jobs: {seconds(BINARY, 'check', place / 'out'):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
