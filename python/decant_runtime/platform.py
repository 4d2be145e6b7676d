"""Where a job runs: its Spark session, files, secrets and console."""

import logging
import posixpath
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession

from . import settings
from .databases.model import Connection, Database, Login, Target
from .databases.warehouse import Warehouse
from .errors import JobError

if TYPE_CHECKING:
    from .files.fields import Field
    from .job import Job

log = logging.getLogger("job")


def normal_path(path: str) -> str:
    """With forward slashes, and without `.` and `..`. A `file:` URL gives its path."""
    path = path.replace("\\", "/")
    if url := re.match(r"(?i)file:/+(\w:)?", path):
        path = (url[1] or "/") + unquote(path[url.end() :])
    return posixpath.normpath(path)


class Platform:
    """One run of a job and of the jobs that it calls."""

    def __init__(self, spark: SparkSession, files: Path, secret: Callable[[str], str]) -> None:
        """`files` is the folder under which the paths of the old machines lie."""
        self.spark, self.files, self.secret = spark, files, secret
        self.environment: str | None = None
        # The job that the run is for, then each that is being called.
        self.running: list[Job[Any]] = []
        self.sequences: dict[str, int] = {}
        self._scratch = files / "scratch" / uuid.uuid4().hex
        self.warehouse = Warehouse(spark)
        # The connections that all jobs of the run share, and where open transactions are recorded.
        self.connections: dict[str, Connection] = {}
        self.journals, self.has_recovered = files / "transactions", False
        spark.conf.set("spark.sql.session.timeZone", settings.TIME_ZONE)
        spark.conf.set("spark.sql.ansi.enabled", "true")

    def path(self, written: str) -> Path:
        """Where a path of the job really is: `C:/in/a.csv` is `C/in/a.csv` under the folder of files."""
        path = normal_path(written)
        if path.startswith("/Volumes/") and self.files.is_relative_to("/Volumes"):
            return Path(path)
        return self.files.joinpath(*(part.replace(":", "") for part in path.split("/") if part not in ("", ".", "..")))

    def output_path(self, written: str) -> Path:
        return self.path(written)

    def scratch(self) -> Path:
        """A new path for what only this run needs. Spark can reach it too."""
        self._scratch.mkdir(parents=True, exist_ok=True)
        return self._scratch / uuid.uuid4().hex

    def close(self) -> None:
        while self.connections:
            self.connections.popitem()[1].close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def print(self, text: str) -> None:
        sys.stdout.write(text)

    # A local run or a trial run overrides the rest.

    is_trial = False
    stubbed = 0

    def started(self, job: "Job[Any]") -> None:
        """Sees the job that the run is for."""

    def reaches(self, what: str) -> bool:
        """Whether to really send a request or a mail, or to run a command. If not, a result is made up."""
        self.stubbed += self.is_trial
        return not self.is_trial

    def stand_in(
        self, job: "Job[Any]", database: Database, name: str, schema: str, login: Callable[[], Login]
    ) -> Connection | None:
        """What to use instead of the database."""
        return None

    def expects(self, fields: Sequence["Field"]) -> None:
        """Sees the fields that the next statement is to give."""

    def with_samples(self, job: "Job[Any]", rows: DataFrame, fields: Sequence["Field"]) -> DataFrame:
        """The rows of a query, and any that are to be added."""
        return rows

    def writes(self, component: str, connection: Connection, target: Target) -> None:
        """Sees each table that a component writes."""

    def observe(self, component: str, rows: DataFrame) -> None:
        """Sees the rows with which a component ends a flow."""

    def sample_rows(self, fields: Sequence["Field"]) -> list[list[str]] | None:
        """Texts to read instead of a file."""
        return None

    def sample_value(self, type_name: str) -> Any:
        """What stands for a variable that is not set."""
        return None

    def tolerates(self, error: JobError) -> bool:
        return False

    def enters(self, task: Callable[..., None]) -> bool:
        return True

    def repeats(self) -> bool:
        return True
