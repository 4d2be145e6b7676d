"""Real database servers for tests, on loopback and in temporary folders.

Ask for the `postgres`, `mariadb` or `mongodb` fixture. Each starts once a session.
For the first two, `server.database()` makes an empty database.
"""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg
import pymysql
import pytest

_numbers = itertools.count()


@dataclass(frozen=True)
class Server:
    dialect: str
    port: int
    password: str
    name: str
    user: str = "decant"
    host: str = "127.0.0.1"

    def connect(self):
        """A connection that commits each statement."""
        login = {"host": self.host, "port": self.port, "user": self.user, "password": self.password, "autocommit": True}
        if self.dialect == "postgres":
            return psycopg.connect(dbname=self.name, **login)
        return pymysql.connect(database=self.name, **login)

    def run(self, *statements):
        """Runs the statements, and gives the rows of the last."""
        with self.connect() as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else None

    def database(self):
        name = f"test_{next(_numbers)}"
        self.run(f"CREATE DATABASE {name}")
        return replace(self, name=name)


def _program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.fail(
        f"{name} is missing: scripts/test installs it"
    )


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _running(server, files, install, serve):
    """`{}` in a command stands for the server's folder. Neither server runs as root."""
    with tempfile.TemporaryDirectory(prefix="decant-db-") as folder, open(f"{folder}/log", "w") as log:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        options = {"cwd": folder, "stdout": log, "stderr": log}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        install, serve = ([_program(c[0]), *(word.format(folder) for word in c[1:])] for c in (install, serve))
        assert subprocess.run(install, **options).returncode == 0, Path(log.name).read_text()
        process = subprocess.Popen(serve, **options)
        try:
            deadline = time.monotonic() + 60
            while not _answers(server):
                assert process.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()
                time.sleep(0.1)
            yield server
        finally:
            # To PostgreSQL, SIGTERM means to wait for its clients.
            process.send_signal(2 if server.dialect == "postgres" else 15)
            process.wait()


def _answers(server):
    try:
        return bool(server.run("SELECT 1"))
    except (psycopg.OperationalError, pymysql.OperationalError):
        return False


@pytest.fixture(scope="session")
def postgres():
    server = Server("postgres", _free_port(), secrets.token_hex(12), "postgres")
    install = "initdb -D {}/data -U decant --pwfile={}/password -A scram-sha-256 -E UTF8 --locale=C.UTF-8 --no-sync"
    serve = f"postgres -D {{}}/data -h 127.0.0.1 -p {server.port} -k {{}} -F -c timezone=UTC"
    with _running(server, {"password": server.password}, install.split(), serve.split()):
        yield server


@pytest.fixture(scope="session")
def mariadb():
    server = Server("mysql", _free_port(), secrets.token_hex(12), "mysql")
    account = (
        f"CREATE USER decant@'127.0.0.1' IDENTIFIED BY '{server.password}';\nGRANT ALL ON *.* TO decant@'127.0.0.1';\n"
    )
    shared = "--no-defaults --datadir={}/data --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0"
    install = f"mariadb-install-db {shared} --skip-test-db"
    serve = (
        f"mariadbd {shared} --bind-address=127.0.0.1 --port={server.port} --socket={{}}/socket --skip-name-resolve"
        " --init-file={}/account.sql --character-set-server=utf8mb4 --default-time-zone=+00:00"
    )
    with _running(server, {"account.sql": account}, install.split(), serve.split()):
        yield server


@pytest.fixture(scope="session")
def mongodb(tmp_path_factory):
    """Its port. Clients wait until it answers."""
    port, folder = _free_port(), tmp_path_factory.mktemp("mongodb")
    program = shutil.which("mongod") or pytest.skip("mongod is missing: scripts/test installs it with micromamba")
    command = [program, "--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", str(port), "--nounixsocket"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        yield port
        process.terminate()
