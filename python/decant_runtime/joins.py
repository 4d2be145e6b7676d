"""Joins that keep the order and the edge cases of the original."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any, Literal

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from . import columns as C
from . import settings
from .job import Job
from .rows import data_columns, free_names, positioned, stage
from .types import ROW

Keys = Sequence[tuple[Column | str, Column | str]]


def _pairs(on: Keys) -> list[tuple[Column, Column]]:
    return [
        (F.col(own) if isinstance(own, str) else own, F.col(its) if isinstance(its, str) else its) for own, its in on
    ]


def _taken(take: Sequence[str] | Mapping[str, str], present: Sequence[str]) -> dict[str, str]:
    """Each new column under a free name, with the one that it copies."""
    return dict(zip(free_names(take, present), take.values() if isinstance(take, Mapping) else take, strict=True))


def _key_like(value: Column, has: T.DataType, wanted: T.DataType) -> Column:
    """A float is rounded to meet whole numbers, and text that is no such value fails."""
    if isinstance(has, T.DoubleType) and isinstance(wanted, T.IntegralType):
        return C.retyped(value, has, T.LongType(), exact=True)
    key = C.retyped(value, has, T.LongType() if isinstance(wanted, T.IntegralType) else wanted, exact=False)
    can_fail = isinstance(has, T.StringType) and not isinstance(wanted, T.StringType)
    return F.when(F.trim(value) != "", C.required(key, "the key of a lookup")) if can_fail else key


def _like(
    rows: DataFrame,
    other: DataFrame,
    pairs: Sequence[tuple[Column, Column]],
    convert: Callable[[Column, T.DataType, T.DataType], Column],
) -> list[Column]:
    """The first of each pair, a value of `rows`, in the type of the second, one of `other`."""
    own, its = (
        (C.types_of(side, *values) for side, values in zip((rows, other), zip(*pairs, strict=True), strict=False))
        if pairs
        else ([], [])
    )
    return [convert(value, has, wanted) for (value, _), has, wanted in zip(pairs, own, its, strict=True)]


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
    where: Callable[[DataFrame], Column] | None = None,
    align: bool = False,
    open: bool = False,
    ordered: bool = False,
) -> DataFrame:
    """Adds to each row the reference columns that `take` names: under its keys, if it is a mapping.

    `on` pairs a value of the row with one of the reference. The column `found` says whether the row has a
    match. Rows for which `when` is false match nothing, and `where` is what else a joined row must meet. With
    `align`, a row's keys take the types of the reference's. If the rows are `open`, a new name may be taken.
    """
    pairs, take = _pairs(on), _taken(take, rows.columns if open else [])
    if align:
        pairs = list(zip(_like(rows, reference, pairs, _key_like), (key for _, key in pairs), strict=True))
    keys = [f"_key{index}" for index in range(len(on))]
    wanted = [f"_wanted{index}" for index in range(len(on))]
    taken = [F.col(old).alias(new) for new, old in take.items()]
    reference = positioned(reference) if ordered or matches != "all" else reference.withColumn(ROW, F.lit(0))
    reference = reference.select(
        *(key.alias(name) for name, (_, key) in zip(keys, pairs, strict=True)), *taken, F.col(ROW).alias("_match")
    )
    if matches != "all" and where is None:
        pick = F.min if matches == "first" else F.max
        picked = reference.groupBy(*keys).agg(pick(F.struct("_match", *take)).alias("_picked"))
        reference = picked.filter(F.col("_picked").isNotNull()).select(*keys, "_picked.*")

    rows = positioned(rows) if ordered or where else rows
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
    if where:
        reached &= where(rows.crossJoin(reference))
    joined = rows.join(reference, reduce(operator.and_, equal, reached), how=how)
    if where and matches != "all":
        best = Window.partitionBy(ROW).orderBy(F.asc("_match") if matches == "first" else F.desc("_match"))
        joined = joined.withColumn("_place", F.row_number().over(best)).filter("_place = 1").drop("_place")
    if found:
        joined = joined.withColumn(found, F.col("_match").isNotNull())
    if ordered and matches == "all":
        joined = joined.orderBy(ROW, "_match").drop(ROW)
    return joined.drop(*keys, *wanted, "_match", "_reached")


def _order(keys: Sequence[Column], descending: Sequence[bool]) -> list[Column]:
    return [key.desc() if down else key.asc() for key, down in zip(keys, descending, strict=True)]


def _is_sorted(rows: DataFrame, keys: Sequence[str], descending: Sequence[bool]) -> bool:
    before = Window.partitionBy(F.lit(0)).orderBy(ROW)
    now = F.struct(*keys)
    pairs = rows.select(now.alias("now"), F.lag(now).over(before).alias("before")).filter("before IS NOT NULL")
    falls = F.lit(False)
    for key, down in reversed(list(zip(keys, descending, strict=True))):
        first, second = (F.array(F.col(side)[key]) for side in ("before", "now"))
        falls = F.when(first == second, falls).otherwise(first < second if down else first > second)
    return pairs.filter(falls).isEmpty()


def _walk(
    left: list[Any], right: list[Any], descending: Sequence[bool], pairwise: bool
) -> Iterator[tuple[int | None, int | None]]:
    """The positions that meet when two lists of rows, each its keys and then its position, are walked side by side."""

    def precedes(own: Any, its: Any) -> bool:
        for a, b, down in zip(own, its, descending, strict=False):
            if a != b:
                return bool((a is None or (b is not None and a < b)) != down)
        return False

    def run_end(rows: list[Any], start: int) -> int:
        later = (at for at in range(start + 1, len(rows)) if pairwise or rows[at][:-1] != rows[start][:-1])
        return next(later, len(rows))

    i = j = 0
    while i < len(left) or j < len(right):
        if j == len(right) or (i < len(left) and precedes(left[i], right[j])):
            yield left[i][-1], None
            i += 1
        elif i == len(left) or precedes(right[j], left[i]):
            yield None, right[j][-1]
            j += 1
        else:
            ends = run_end(left, i), run_end(right, j)
            yield from ((own[-1], its[-1]) for own in left[i : ends[0]] for its in right[j : ends[1]])
            i, j = ends


def merge(
    job: Job[Any],
    left: DataFrame,
    right: DataFrame,
    *,
    on: Keys,
    take: Sequence[str] | Mapping[str, str],
    how: Literal["inner", "left", "right", "full"] = "inner",
    descending: Sequence[bool] = (),
    found: tuple[str, str] | None = None,
    take_rest: bool = False,
    pairwise: bool = False,
    as_they_come: bool = False,
    ordered: bool = False,
) -> DataFrame:
    """A join in the order of its keys, in which null keys match. `found` names columns that say which sides a row has.

    If `pairwise`, the rows of one key pair off one by one. With `as_they_come`, the inputs are walked side by side
    without being sorted, so that rows which are out of order lose their matches, as they do in the original.
    """
    copied = dict(take) if isinstance(take, Mapping) else {name: name for name in take}
    if take_rest:
        renamed = {old.lower(): new for new, old in copied.items()}
        copied = {renamed.get(name.lower(), name): name for name in data_columns(right)}
    copied, pairs, descending = _taken(copied, left.columns), _pairs(on), descending or [False] * len(on)
    keys, others = ([f"_{side}{index}" for index in range(len(on))] for side in ("key", "other"))
    aligned = _like(right, left, [(its, own) for own, its in pairs], partial(C.retyped, exact=False))
    left = positioned(left).select("*", *(own.alias(name) for name, (own, _) in zip(keys, pairs, strict=True)))
    right = positioned(right).select(
        *(its.alias(name) for name, its in zip(others, aligned, strict=True)),
        *(F.col(old).alias(new) for new, old in copied.items()),
        ROW,
    )
    if as_they_come:
        left, right = stage(job, left), stage(job, right)
    if as_they_come and not (_is_sorted(left, keys, descending) and _is_sorted(right, others, descending)):
        sides = (rows.select(*names, ROW).orderBy(ROW).collect() for rows, names in ((left, keys), (right, others)))
        met = _walk(next(sides), next(sides), descending, pairwise)
        kept = (pair for pair in met if None not in pair or how in ("full", "right" if pair[0] is None else "left"))
        steps = job.spark.createDataFrame(
            [(*pair, at) for at, pair in enumerate(kept)], f"{ROW} long, _match long, _step long"
        )
        joined = steps.join(left, ROW, "left").join(right.withColumnRenamed(ROW, "_match"), "_match", "left")
        order = [F.col("_step")]
    else:
        if pairwise:
            left = left.withColumn("_key", F.row_number().over(Window.partitionBy(F.lit(0), *keys).orderBy(ROW)))
            right = right.withColumn("_other", F.row_number().over(Window.partitionBy(F.lit(0), *others).orderBy(ROW)))
            keys, others, descending = [*keys, "_key"], [*others, "_other"], [*descending, False]
        both = [(F.col(own), F.col(its)) for own, its in zip(keys, others, strict=True)]
        equal = reduce(operator.and_, (own.eqNullSafe(its) for own, its in both), F.lit(True))
        joined = left.join(right.withColumnRenamed(ROW, "_match"), equal, how)
        order = [*_order([F.coalesce(*sides) for sides in both], descending), F.col(ROW), F.col("_match")]
    if found:
        joined = joined.withColumns({found[0]: F.col(ROW).isNotNull(), found[1]: F.col("_match").isNotNull()})
    return (joined.orderBy(*order) if ordered else joined).drop(*keys, *others, ROW, "_match", "_step")
