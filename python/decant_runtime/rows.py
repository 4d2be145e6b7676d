"""Operations on rows that keep the order and the edge cases of the original.

A DataFrame without the column `ROW` has its rows in their order. One with it may have them in any.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from . import columns as C
from .job import Job
from .types import ROW, safe_name, spark_type

# Positions that agree but for this many low bits are numbered together.
_BUCKET_BITS = 20


def positioned(rows: DataFrame) -> DataFrame:
    """Records each row's position, before something moves the rows."""
    return rows if ROW in rows.columns else rows.withColumn(ROW, F.monotonically_increasing_id())


def analysed(rows: DataFrame) -> DataFrame:
    """The same rows. Spark gives up on a long plan that it must resolve at once, so this has it resolve a part."""
    return rows.drop()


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


def union_by_position(first: DataFrame, *others: DataFrame) -> DataFrame:
    """One source after the other, in the names and types of the first."""
    names = data_columns(first)
    united = in_order(first).select(*names)
    for rows in others:
        own = data_columns(rows)
        values = [F.col(name) for name in own[: len(names)]] + [F.lit(None)] * (len(names) - len(own))
        typed = (value.try_cast(field.dataType) for value, field in zip(values, united.schema, strict=True))
        united = united.union(in_order(rows).select(*typed))
    return united


def data_columns(rows: DataFrame) -> list[str]:
    """Without the position and other helpers."""
    return [name for name in rows.columns if not name.startswith("_")]


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """A name that is taken gets `_1`, or the next free number."""
    used, names = {name.lower() for name in taken}, []
    for name in wanted:
        candidates = (f"{name}_{number}" if number else name for number in itertools.count())
        names.append(next(free for free in candidates if free.lower() not in used))
        used.add(names[-1].lower())
    return names


def extend(rows: DataFrame, columns: Mapping[str, Column]) -> DataFrame:
    """Adds columns to rows whose own were not known beforehand, and replaces none of those."""
    return rows.withColumns(dict(zip(free_names(columns, rows.columns), columns.values(), strict=True)))


def safely_named(rows: DataFrame) -> DataFrame:
    """Under the names by which jobs know undeclared columns. `titles` gives the original ones."""
    originals = free_names(rows.columns, [])
    names = free_names(map(safe_name, originals), [])
    if names == rows.columns:
        return rows
    titled = (F.col(name).alias(name, metadata={"title": title}) for name, title in zip(names, originals, strict=True))
    return rows.toDF(*names).select(*titled)


def titles(rows: DataFrame) -> dict[str, str]:
    """The original name of each column but the helpers."""
    return {one.name: one.metadata.get("title", one.name) for one in rows.schema if not one.name.startswith("_")}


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


def within_groups(
    job: Job[Any],
    rows: DataFrame,
    keys: Sequence[Column | str],
    columns: Mapping[str, Callable[[WindowSpec], Column]],
    *,
    adjacent: bool = False,
) -> DataFrame:
    """Adds columns over the rows with equal keys, or if `adjacent` over the runs of such rows."""
    values = {f"_group{index}": F.col(key) if isinstance(key, str) else key for index, key in enumerate(keys)}
    rows, helpers = positioned(rows).withColumns(values or {"_group": F.lit(0)}), list(values) or ["_group"]
    if adjacent:
        rows, helpers = runs(job, rows, *helpers), [*helpers, "_run"]
    group = Window.partitionBy(*helpers).orderBy(ROW)
    return rows.withColumns({name: function(group) for name, function in columns.items()}).drop(*helpers)


def _java_random(seed: int) -> Iterator[float]:
    """The doubles of `java.util.Random`."""
    state = seed ^ 0x5DEECE66D
    while True:
        high = state = (state * 0x5DEECE66D + 11) % 2**48
        state = (state * 0x5DEECE66D + 11) % 2**48
        yield (((high >> 22) << 27) + (state >> 21)) / 2**53


def sample(job: Job[Any], rows: DataFrame, *, size: int | None, seed: int | None) -> DataFrame:
    """A reservoir sample. A size of 0 keeps all rows, and a negative one none."""
    if not size or size < 0:
        return positioned(rows).limit(0) if size else positioned(rows)
    rows, before, total = _sum_before(job, rows, F.lit(1))
    # The original throws its first hundred numbers away.
    chances, chosen = itertools.islice(_java_random(seed or 0), 100, None), list(range(min(size, total)))
    for place in range(size, total):
        if next(chances) < size / place:
            chosen[int(size * next(chances))] = place
    slots = job.spark.createDataFrame(list(enumerate(chosen)), f"{ROW} long, _place long")
    return rows.withColumn("_place", before).drop(ROW).join(slots, "_place").drop("_place")


def store(job: Job[Any], name: str, rows: DataFrame, *, replace: bool = False) -> None:
    """Keeps the rows for a later task, after those that are kept under this name already."""
    kept = stage(job, rows)
    job.stores[name] = [*([] if replace else job.stores.get(name, [])), in_order(kept).select(*data_columns(kept))]


def stored_rows(job: Job[Any], name: str, types: Mapping[str, str], *, open: bool = False) -> DataFrame:
    """If `open`, they have the columns that they were stored with, and `types` only serves when there are none."""
    parts = job.stores.get(name)
    if not parts or (open and job.platform.is_trial):
        samples = [[job.platform.sample_value(kind) for kind in types.values()]] if job.platform.is_trial else []
        return constant_rows(job, {safe_name(column): kind for column, kind in types.items()}, samples)
    if open:
        return union_by_position(*parts)

    def declared(rows: DataFrame) -> DataFrame:
        has = {column.lower() for column in rows.columns}
        values = {column: F.col(column) if column.lower() in has else F.lit(None) for column in types}
        return rows.select(*(values[column].cast(spark_type(kind)).alias(column) for column, kind in types.items()))

    return union(*map(declared, parts))
