"""Runs a job from a Databricks notebook."""

from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from .errors import Halt
from .job import Definition
from .platform import Platform
from .workflow import Workflow


def run_in_notebook(runs: Definition[Any] | Workflow[Any], spark: SparkSession, dbutils: Any) -> None:
    """Each parameter has a widget. One that is left blank keeps the value that the environment gives it.

    Of a Workflow, the widget `run.task` picks one stage. Left blank, the whole job runs.
    """
    job = runs.job if isinstance(runs, Workflow) else runs
    widget = dbutils.widgets.get
    environment, files, scope = (widget(f"run.{name}") for name in ("environment", "files", "secret_scope"))
    given = {name: text for name in job.context.kinds() if (text := widget(name))}
    if not files:
        raise ValueError("set the widget run.files to the volume that holds the job's files")
    if catalog := widget("run.catalog"):
        spark.catalog.setCurrentCatalog(catalog)
    platform = Platform(spark, Path(files), lambda name: str(dbutils.secrets.get(scope, name)))
    try:
        if isinstance(runs, Workflow) and widget("run.task"):
            values = runs.run_task(widget("run.task"), widget("run.id"), platform, environment, given)
            for key, value in values.items():
                dbutils.jobs.taskValues.set(key=key, value=value)
        else:
            job.start(platform, environment, given)
    except Halt as halt:
        if halt.code:
            raise RuntimeError(str(halt)) from None
