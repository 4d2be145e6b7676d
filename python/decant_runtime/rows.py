"""Operations on rows that keep the order and the edge cases of the original.

A DataFrame without the column `ROW` has its rows in their order. One with it may have them in any.
"""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Literal

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from . import columns as C
from . import settings
from .job import Job
from .types import ROW, spark_type

# Positions that agree but for this many low bits are numbered together.
_BUCKET_BITS = 20


def positioned(rows: DataFrame) -> DataFrame:
    """Records each row's position, before something moves the rows."""
    return rows if ROW in rows.columns else rows.withColumn(ROW, F.monotonically_increasing_id())


def in_order(rows: DataFrame) -> DataFrame:
    return rows.orderBy(ROW).drop(ROW) if ROW in rows.columns else rows


def stage(job: Job[Any], rows: DataFrame) -> DataFrame:
    """Computes the rows once, so that all who read them see the same."""
    rows, path = positioned(rows), str(job.platform.scratch())
    with job.action():
        rows.write.parquet(path)
        return job.spark.read.schema(rows.schema).parquet(path)
    return job.spark.createDataFrame([], rows.schema)


def constant_rows(
    job: Job[Any], types: Mapping[str, str], rows: Sequence[Sequence[Any]], times: int | None = 1
) -> DataFrame:
    def record(row: Sequence[Any]) -> Column:
        return F.struct(
            *(C.literal(value, kind).alias(name) for value, (name, kind) in zip(row, types.items(), strict=True))
        )

    passes = job.spark.range(max(times or 0, 0) if rows else 0, numPartitions=1)
    if not types:
        return job.spark.range(max(times or 0, 0) * len(rows), numPartitions=1).select()
    return passes.select(F.inline(F.array(*map(record, rows or [[None] * len(types)]))))


def keep(rows: DataFrame, condition: Column) -> DataFrame:
    """A filter whose condition can fail. Spark must evaluate it from left to right, so it may not take it apart."""
    return rows.filter(condition.eqNullSafe(True))


def evaluate(rows: DataFrame, *names: str) -> DataFrame:
    """Computes columns that nothing reads. They can fail the job, and Spark would skip them."""
    return rows.filter(C.pinned(C.then(F.struct(*names), True)))


def finish(job: Job[Any], component: str, rows: DataFrame, *, can_fail: bool = False) -> None:
    """Ends a flow whose rows go nowhere. They are computed only if one of them can fail the job."""
    job.platform.observe(component, in_order(rows))
    if can_fail:
        with job.action():
            rows.write.format("noop").mode("overwrite").save()


def count(job: Job[Any], *sources: DataFrame) -> int:
    with job.action():
        return sum(rows.count() for rows in sources)
    return 0


def sort(rows: DataFrame, *keys: Column) -> DataFrame:
    """Rows with equal keys keep their order."""
    return positioned(rows).orderBy(*keys, ROW).drop(ROW)


def union(*sources: DataFrame, interleaved: bool = False) -> DataFrame:
    """One source after the other, or for each position the rows of each in turn."""
    if not interleaved:
        return reduce(lambda a, b: a.unionByName(b), map(in_order, sources))
    marked = (rows.withColumn("_source", F.lit(index)) for index, rows in enumerate(sources))
    return reduce(lambda a, b: a.unionByName(b), marked).orderBy(ROW, "_source").drop(ROW, "_source")


def lookup(
    rows: DataFrame,
    reference: DataFrame,
    *,
    on: Sequence[tuple[Column | str, Column | str]],
    take: Sequence[str] | Mapping[str, str],
    matches: Literal["first", "last", "all"],
    how: Literal["left", "inner"],
    found: str | None = None,
    when: Column | None = None,
    null_keys_match: bool = True,
    ordered: bool = False,
) -> DataFrame:
    """Adds to each row the reference columns that `take` names: under its keys, if it is a mapping.

    `on` pairs a value of the row with one of the reference. The column `found` says whether the row has a
    match. Rows for which `when` is false match nothing.
    """
    pairs = [[F.col(side) if isinstance(side, str) else side for side in pair] for pair in on]
    take = take if isinstance(take, Mapping) else {name: name for name in take}
    keys = [f"_key{index}" for index in range(len(on))]
    wanted = [f"_wanted{index}" for index in range(len(on))]
    taken = [F.col(old).alias(new) for new, old in take.items()]
    reference = positioned(reference) if ordered or matches != "all" else reference.withColumn(ROW, F.lit(0))
    reference = reference.select(
        *(key.alias(name) for name, (_, key) in zip(keys, pairs, strict=True)), *taken, F.col(ROW).alias("_match")
    )
    if matches != "all":
        pick = F.min if matches == "first" else F.max
        picked = reference.groupBy(*keys).agg(pick(F.struct("_match", *take)).alias("_picked"))
        reference = picked.filter(F.col("_picked").isNotNull()).select(*keys, "_picked.*")

    rows = positioned(rows) if ordered else rows
    reached = F.lit(True) if when is None else F.col("_reached")
    if when is not None:
        rows = rows.withColumn("_reached", when)
    rows = (
        rows.withColumns({name: F.when(reached, value) for name, (value, _) in zip(wanted, pairs, strict=True)})
        if on
        else rows
    )
    equal = (
        F.col(a).eqNullSafe(F.col(b)) if null_keys_match else F.col(a) == F.col(b)
        for a, b in zip(wanted, keys, strict=True)
    )
    reference = F.broadcast(reference) if settings.BROADCAST_LOOKUPS else reference
    joined = rows.join(reference, reduce(operator.and_, equal, reached), how=how)
    if found:
        joined = joined.withColumn(found, F.col("_match").isNotNull())
    if ordered and matches == "all":
        joined = joined.orderBy(ROW, "_match").drop(ROW)
    return joined.drop(*keys, *wanted, "_match", "_reached")


def deduplicate(rows: DataFrame, *keys: Column | str, only_second: bool = False) -> tuple[DataFrame, DataFrame]:
    """The first row of each key, and the others."""
    ranked = positioned(rows).withColumn("_rank", F.row_number().over(Window.partitionBy(*keys).orderBy(ROW)))
    repeated = F.col("_rank") == 2 if only_second else F.col("_rank") > 1
    return ranked.filter(F.col("_rank") == 1).drop("_rank"), ranked.filter(repeated).drop("_rank")


def _sum_before(job: Job[Any], rows: DataFrame, weight: Column) -> tuple[DataFrame, Column, int]:
    """The rows, for each the sum of `weight` over the rows before it, and the sum over all. It stays parallel."""
    rows, bucket = stage(job, rows), F.shiftright(ROW, _BUCKET_BITS)
    starts, total = {-1: 0}, 0
    for key, size in sorted(rows.groupBy(bucket).agg(F.sum(weight)).collect()):
        starts[key], total = total, total + size
    start = F.create_map(*(F.lit(part).cast("long") for entry in starts.items() for part in entry))[bucket]
    earlier = Window.partitionBy(bucket).orderBy(ROW).rowsBetween(Window.unboundedPreceding, Window.currentRow)
    return rows, start + F.sum(weight).over(earlier) - weight, total


def number(job: Job[Any], rows: DataFrame, name: str) -> DataFrame:
    """Adds each row's place, from 1."""
    rows, before, _ = _sum_before(job, rows, F.lit(1))
    return rows.withColumn(name, (before + 1).cast("int"))


def draw(
    job: Job[Any],
    rows: DataFrame,
    sequence: str | None,
    start: int | None,
    step: int | None,
    into: Mapping[str, Column | bool],
) -> DataFrame:
    """Draws from a sequence, row by row: for each column of `into` in turn, where its condition holds."""
    marks = {
        f"_draws{index}": F.when(C.column(condition), 1).otherwise(0) for index, condition in enumerate(into.values())
    }
    weights = [F.col(mark) for mark in marks]
    rows, drawn, total = _sum_before(job, rows.withColumns(marks), reduce(operator.add, weights))
    first = job.sequence(sequence, start, step) if total else 0
    if total:
        job.reset_sequence(sequence, (first or 0) + (total - 1) * (step or 0))
    numbers = {}
    for name, weight in zip(into, weights, strict=True):
        numbers[name] = F.when(weight == 1, C.int32.wrap(drawn * C.column(step) + C.column(first)))
        drawn += weight
    return rows.withColumns(numbers).drop(*marks)


def runs(job: Job[Any], rows: DataFrame, *keys: str) -> DataFrame:
    """Adds `_run`, which together with the keys tells apart the runs of neighbouring rows with equal keys."""
    within_key = F.row_number().over(Window.partitionBy(F.lit(0), *keys).orderBy(ROW))
    return number(job, rows, "_run").withColumn("_run", F.col("_run") - within_key)


def store(job: Job[Any], name: str, rows: DataFrame) -> None:
    """Keeps the rows for a later task, after those that are kept under this name already."""
    path = job.platform.scratch()
    with job.action():
        positioned(rows).withColumn("_part", F.lit(len(job.stores.get(name, [])))).write.parquet(str(path))
        job.stores.setdefault(name, []).append(path)


def stored_rows(job: Job[Any], name: str, types: Mapping[str, str]) -> DataFrame:
    schema = ", ".join(
        f"`{column}` {spark_type(kind)}" for column, kind in {**types, "_part": "int", ROW: "long"}.items()
    )
    paths = job.stores.get(name)
    if not paths:
        samples = [[job.platform.sample_value(kind) for kind in types.values()]] if job.platform.is_trial else []
        return constant_rows(job, types, samples)
    return job.spark.read.schema(schema).parquet(*map(str, paths)).orderBy("_part", ROW).drop("_part", ROW)
