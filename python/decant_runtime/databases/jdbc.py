"""JDBC addresses, and databases that only a JDBC driver reaches."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from ..rows import in_order, stage
from .model import Login, Sql
from .outside import Outside

_ADDRESS = re.compile(
    r"(?://|@(?://)?)(?P<host>[^:/;?]*)(?::(?P<port>\d+))?(?:(?P<sign>[:/])(?P<name>[^;?]*))?(?P<options>.*)"
)


def addressed(login: Login, name: str) -> tuple[Login, str]:
    """The login and the database's name, as the login's JDBC address has them."""
    found = _ADDRESS.search(login.address or "")
    if found is None:
        return login, (login.address or "").removeprefix("jdbc:sqlite:") or name
    option = re.search(r"(?i)[;?&](?:databaseName|database|db)=([^;&]*)", found["options"])
    login = replace(
        login, host=found["host"], port=found["port"], options=found["options"], is_service=found["sign"] == "/"
    )
    return login, option[1] if option else found["name"] or ""


class Jdbc(Outside):
    """Spark queries it, on compute that has the driver's jar. It can do nothing else."""

    def fetch(self, text: str, types: Sequence[str]) -> DataFrame:
        login = self._login
        given = {
            "url": login.address,
            "user": login.user,
            "password": login.password,
            "sessionInitStatement": login.setup,
        }
        reader = self.job.spark.read.format("jdbc").options(**{key: value for key, value in given.items() if value})
        rows = reader.option("query", text.strip().rstrip(";") + "\n").load()
        numbered = rows.toDF(*(f"c{index}" for index in range(len(rows.columns))))
        return in_order(stage(self.job, numbered)).toDF(*rows.columns)

    def query(self, sql: Sql, types: Sequence[str]) -> DataFrame:
        return self.fetch(sql.statements[0].format(**sql.values), types)

    def probe(self) -> None:
        self.fetch("SELECT 1 AS one", [])
