"""Runs a job from a Databricks notebook."""

from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from .errors import Halt
from .job import Definition
from .platform import Platform


def run_in_notebook(job: Definition[Any], spark: SparkSession, dbutils: Any) -> None:
    """Each parameter has a widget. One that is left blank keeps the value that the environment gives it."""
    widget = dbutils.widgets.get
    environment, files, scope = (widget(f"run.{name}") for name in ("environment", "files", "secret_scope"))
    given = {name: text for name in job.context.kinds() if (text := widget(name))}
    if not files:
        raise ValueError("set the widget run.files to the volume that holds the job's files")
    try:
        job.start(Platform(spark, Path(files), lambda name: str(dbutils.secrets.get(scope, name))), environment, given)
    except Halt as halt:
        if halt.code:
            raise RuntimeError(str(halt)) from None
