"""Database components for test jobs, and one way to look at a table wherever its database is placed."""

import csv
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import talend
from harness import BINARY, Project
from servers import Server
from talend import column, q

PREFIXES = {"postgres": "tPostgresql", "mysql": "tMysql"}


def key(spec, **attributes):
    return column(spec, key=True, **attributes)


@dataclass
class Site:
    """A database. Without a server, it moves to the lakehouse."""

    dialect: str = "postgres"
    server: Server | None = None

    @property
    def login(self):
        server = self.server or Server(self.dialect, 5432, "unused", "dw", host="db.invalid")
        texts = {"HOST": server.host, "PORT": str(server.port), "DBNAME": server.name, "USER": server.user}
        return {name: q(text) for name, text in texts.items()} | {"PASS": "ZW5jcnlwdGVk"}

    def node(self, job, role, schema="", via=None, **settings):
        login = {"USE_EXISTING_CONNECTION": True, "CONNECTION": via.name} if via else self.login
        return job.node(PREFIXES[self.dialect] + role, schema, **login, **settings)

    def write(self, rows, table, action="INSERT", prepare="NONE", **settings):
        settings |= {"TABLE": q(table), "DATA_ACTION": action, "TABLE_ACTION": prepare}
        return rows.link(self.node(rows.job, "Output", rows.schema, **settings))

    def create(self, job, table, schema, *rows, **settings):
        """Gives the start of a subjob that makes the table with these rows."""
        start = job.rows(schema, *rows)
        self.write(start, table, prepare="DROP_IF_EXISTS_AND_CREATE", **settings)
        return start

    def query(self, job, schema, text, **settings):
        return self.node(job, "Input", schema, QUERY=q(text), **settings)

    def end(self, job, role, connection, **settings):
        return job.node(PREFIXES[self.dialect] + role, CONNECTION=connection.name, **settings)

    def settings(self):
        """The entry for `decant.toml`."""
        if self.server is None:
            return ""
        source = f"{self.dialect}://localhost/{self.server.name}"
        return f'[databases.dw]\nsource = "{source}"\nplacement = "outside"\nwrite_hosts = ["{self.server.host}"]\n'

    def convert(self, folder, export):
        talend.write(folder / "out", {"decant.toml": self.settings()})
        project = Project(folder / "out", export)
        assert project.conversion.returncode == 0, project.conversion.stderr
        return project

    def start(self, project, job, *arguments):
        """A run in the background. It is live only against the test's own server."""
        names = (
            "DECANT_SECRET_" + "".join(c if c.isalnum() else "_" for c in name) for name in project.report["secrets"]
        )
        secrets = {name.upper(): self.server.password for name in names} if self.server else {}
        command = [BINARY, "run", project.folder, job, *map(str, arguments), *(["--live"] if self.server else [])]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, env=os.environ | secrets, start_new_session=True, **pipes)


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return sorted(map(tuple, list(csv.reader(file))[1:]))
