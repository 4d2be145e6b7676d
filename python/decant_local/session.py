"""A session of its own on the engine that `decant` has started."""

import importlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import cloudpickle
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from decant_runtime import Definition


@contextmanager
def session() -> Iterator[SparkSession]:
    warnings.simplefilter("ignore")
    for noisy in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        PySparkLogger.getLogger(noisy).disabled = True
    spark = SparkSession.builder.remote(os.environ["DECANT_ENGINE"]).create()
    try:
        yield spark
    finally:
        spark.stop()


def load(package: str, module: str) -> Definition[Any]:
    definition: Definition[Any] = importlib.import_module(f"{package}.jobs.{module}").JOB
    # The engine's workers serve many projects and can import none, so scripts take their code with them.
    cloudpickle.register_pickle_by_value(sys.modules[package])  # type: ignore[no-untyped-call]
    return definition


def first_line(error: BaseException) -> str:
    """Spark's errors go on with a plan and a stack trace."""
    lines = [line for line in str(error).split("JVM stacktrace")[0].splitlines() if line.strip()]
    in_worker = "Traceback" in str(error) and bool(lines)
    return f"{type(error).__name__}: {lines[-1 if in_worker else 0].strip() if lines else ''}"
