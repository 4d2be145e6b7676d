"""Plain Python on rows, for what column expressions cannot say."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from .job import Job
from .rows import in_order, positioned
from .types import ROW, Row, rows_of, spark_type, stored

# Gives the new columns for each row that it is given, and may keep state in between.
Script = Callable[[Iterator[Row]], Iterator[Row]]


def compute(
    job: Job[Any],
    rows: DataFrame,
    script: Script,
    *,
    reads: Sequence[str],
    adds: Mapping[str, str],
    mode: Literal["parallel", "in_order", "on_driver"] = "parallel",
) -> DataFrame:
    """Adds the columns that the script computes from those that it `reads`.

    A script with state runs `in_order`, in one partition. One with effects runs `on_driver`, at once.
    """
    rows = rows if mode == "parallel" else positioned(rows)
    schema = rows.select("*", *(F.lit(None).cast(spark_type(kind)).alias(name) for name, kind in adds.items())).schema
    arrow = to_arrow_schema(schema)

    def extended(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        waiting: deque[Row] = deque()
        results = script(iter(waiting.popleft, None))
        for batch in batches:
            waiting.extend(rows_of(batch.select(list(reads))))
            new = [next(results) for _ in range(batch.num_rows)]
            added = [
                pa.array([stored(row.get(name), kind) for row in new], arrow.field(name).type)
                for name, kind in adds.items()
            ]
            yield pa.RecordBatch.from_arrays([*batch.columns, *added], names=arrow.names)

    if mode == "on_driver":
        with job.action():
            batches = [batch.cast(arrow) for batch in extended(rows.orderBy(ROW).toArrow().to_batches())]
            return job.spark.createDataFrame(pa.Table.from_batches(batches, arrow), schema)
        return job.spark.createDataFrame([], schema)
    return (rows if mode == "parallel" else rows.repartition(1).sortWithinPartitions(ROW)).mapInArrow(extended, schema)


def range_lookup(
    job: Job[Any],
    rows: DataFrame,
    reference: DataFrame,
    *,
    value: str,
    low: str,
    high: str,
    inclusive: tuple[bool, bool],
    take: str,
    into: Mapping[str, str],
) -> DataFrame:
    """A binary search among the ranges, sorted by their bounds: of ranges that overlap, the first one met wins."""
    ranges: list[Row] = []
    with job.action():
        ranges = list(
            rows_of(
                in_order(reference)
                .select(F.col(low).alias("low"), F.col(high).alias("high"), F.col(take).alias("take"))
                .toArrow()
            )
        )
    ranges.sort(key=lambda found: [(found[bound] is not None, found[bound]) for bound in ("low", "high")])
    (name,) = into

    def holds(found: Row, wanted: Any) -> bool:
        above = found["low"] is None or wanted > found["low"] or (inclusive[0] and wanted == found["low"])
        below = found["high"] is None or wanted < found["high"] or (inclusive[1] and wanted == found["high"])
        return above and below and (found["low"], found["high"]) != (None, None)

    def search(wanted: Any) -> Any:
        first, last = 0, len(ranges) - 1
        while wanted is not None and ranges:
            middle = int((first + last) / 2)
            found = ranges[middle]
            if holds(found, wanted):
                return found["take"]
            if first > last:
                break
            if found["low"] is not None and wanted > found["low"]:
                first = middle + 1
            else:
                last = middle - 1
        return None

    adds = {name: spark_type(into[name])}
    return compute(job, rows, lambda each: ({name: search(row[value])} for row in each), reads=[value], adds=adds)
