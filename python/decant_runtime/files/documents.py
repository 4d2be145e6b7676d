"""Documents as rows. One in a file is read on the driver, and those in a column are read in parallel."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from .. import columns as C
from ..errors import JobError
from ..job import Job
from ..rows import in_order
from ..types import spark_type, stored
from .fields import ERROR, BadRows, Field
from .reading import locate, sample_texts

Record = Sequence[Any]

_ARROW = {"long": pa.int64(), "double": pa.float64(), "boolean": pa.bool_(), "binary": pa.binary()}
_ARROW |= {"int": pa.int32(), "timestamp": pa.timestamp("us", "UTC"), "string": pa.string()}

# More records than this go to Spark as a file, not as a part of the plan.
_MOST_IN_PLAN = 20_000


class BadDocument(ValueError):
    """The original cannot read it either."""


class Format:
    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        """A value for each field. A file is given as bytes."""
        raise NotImplementedError


def _arrays(records: Sequence[Record], fields: Sequence[Field]) -> list[pa.Array]:
    return [
        pa.array([stored(record[index], one.type) for record in records], _ARROW[spark_type(one.type)])
        for index, one in enumerate(fields)
    ]


def table_of(job: Job[Any], records: Sequence[Record], fields: Sequence[Field]) -> DataFrame:
    table = pa.Table.from_arrays(_arrays(records, fields), names=[one.name for one in fields])
    schema = ", ".join(f"`{one.name.replace('`', '``')}` {spark_type(one.type)}" for one in fields)
    if len(records) <= _MOST_IN_PLAN:
        return job.spark.createDataFrame(table, schema)
    import pyarrow.parquet

    path = str(job.platform.scratch())
    pyarrow.parquet.write_table(table, path)
    return job.spark.read.schema(schema).parquet(path)


def check_names(rows: DataFrame, fields: Sequence[Field]) -> None:
    """Rows whose columns were not known beforehand may have one that is called like a new field."""
    if both := {name.lower() for name in rows.columns} & {one.name.lower() for one in fields}:
        raise NotImplementedError(f"the rows have a column {min(both)} already; rename it, or the new field")


def sample_records(job: Job[Any], fields: Sequence[Field]) -> list[Record] | None:
    """What a trial reads instead of a document."""
    if (samples := sample_texts(job, fields)) is None:
        return None
    return [
        [
            text if one.type == "string" else job.platform.sample_value(one.type)
            for text, one in zip(texts, fields, strict=True)
        ]
        for texts in samples
    ]


def read_document(
    job: Job[Any],
    component: str,
    path: str | None,
    fields: Sequence[Field],
    form: Format,
    *,
    missing_ok: bool = False,
    skip_empty: bool = False,
) -> DataFrame:
    """The records of a file, in their order."""
    if (samples := sample_records(job, fields)) is not None:
        return table_of(job, samples, fields)
    real = locate(job, component, path, missing_ok)
    if real is None or (skip_empty and real.stat().st_size == 0):
        return table_of(job, [], fields)
    try:
        return table_of(job, list(form.records(real.read_bytes(), fields)), fields)
    except BadDocument as error:
        raise JobError(component, f"{path}: {error}") from None


def parse_documents(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    column: str,
    fields: Sequence[Field],
    form: Format,
    *,
    bad_rows: BadRows = "fail",
) -> DataFrame:
    """Each row once for each record of the text in its column. A rejected row stays, with why in the column `ERROR`."""
    added = [*fields, Field(ERROR)] if bad_rows == "reject" else list(fields)
    samples = sample_records(job, fields)
    blank: Record = [None] * len(fields)
    rows = in_order(rows)
    check_names(rows, fields)
    values = [*(samples[0] if samples else blank), None]
    sampled = rows.select(
        "*", *(C.literal(value, one.type).alias(one.name) for value, one in zip(values, added, strict=False))
    )
    if samples:
        return sampled
    schema = sampled.schema
    arrow = to_arrow_schema(schema)

    def records(document: str | None) -> list[Record]:
        try:
            return [[*record, None] for record in form.records(document, fields)]
        except BadDocument as error:
            if bad_rows == "fail":
                raise JobError(component, str(error)) from None
            return [[*blank, str(error)]] if bad_rows == "reject" else []

    def parsed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            found = [records(document) for document in batch.columns[-1].to_pylist()]
            repeated = batch.take(pa.array([index for index, own in enumerate(found) for _ in own], pa.int64()))
            new = _arrays([record for own in found for record in own], added)
            yield pa.RecordBatch.from_arrays([*repeated.columns[:-1], *new], names=arrow.names)

    return rows.select("*", F.col(column).cast("string").alias("_document")).mapInArrow(parsed, schema)
