"""Slowly changing dimensions, with the outcome of taking the rows one by one."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from .. import columns as C
from .. import values as V
from ..job import Job
from ..rows import number, positioned, stage
from ..types import ROW
from .model import Connection, Target
from .operations import as_one, refusals, write_table


@dataclass(frozen=True)
class Dimension:
    """The part that each of the target's columns plays."""

    # A column that counts on from the table's highest value.
    surrogate: str | None = None
    # Type 1: a change is written over all versions of the key, or only over the current one.
    overwrite: Sequence[str] = ()
    only_current: bool = False
    # Type 2: a change closes the current version and opens a new one.
    versioned: Sequence[str] = ()
    start: str | None = None
    # The column of the rows that dates a change. Without it, the time of the load does.
    changed_at: str | None = None
    end: str | None = None
    # What `end` holds in a current version.
    open_end: datetime | None = None
    active: str | None = None
    version: str | None = None
    # Type 3: for each of these columns, the one that keeps its value from before the last change.
    previous: Mapping[str, str] = field(default_factory=dict)


def _any(conditions: Sequence[Column]) -> Column:
    return reduce(operator.or_, conditions, F.lit(False))


def _by_own_names(target: Target) -> Target:
    return replace(target, columns=[replace(column, source=None) for column in target.columns])


class _Load:
    def __init__(self, job: Job[Any], rows: DataFrame, table: DataFrame, target: Target, rules: Dimension) -> None:
        self.job, self.table, self.target, self.rules = job, table, _by_own_names(target), rules
        self.sources = {column.name: column.filled_by for column in target.columns}
        self.types = dict(table.dtypes)
        self.keys = [key.name for key in target.keys]
        self.key = Window.partitionBy(*self.keys).orderBy(ROW)
        self.whole_key = self.key.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
        self.open_end = C.literal(rules.open_end, "timestamp").cast(self.types[rules.end]) if rules.end else None
        self.rows = stage(job, self._with_changes(rows))

    def _differs(self, name: str) -> Column:
        """From the row before. Dates count only from a second apart, and not when the new one is null."""
        new, old = F.col(name), F.col("_before")[name]
        if self.types[name] != "timestamp":
            return ~new.eqNullSafe(old)
        return new.isNotNull() & (old.isNull() | (F.abs(F.unix_millis(new) - F.unix_millis(old)) > 999))

    def _with_changes(self, rows: DataFrame) -> DataFrame:
        rules = self.rules
        changed_at = F.col(rules.changed_at) if rules.changed_at else C.literal(V.now(), "timestamp")
        given = {
            name: F.col(source) if source in rows.columns else F.lit(None) for name, source in self.sources.items()
        }
        rows = positioned(rows).select(
            *(value.try_cast(self.types[name]).alias(name) for name, value in given.items()),
            changed_at.alias("_at"),
            ROW,
        )
        current = self.table
        if rules.end and self.open_end is not None:
            current = current.filter(F.col(rules.end).eqNullSafe(self.open_end))
        current = current.groupBy(*(F.col(key).alias(f"_{key}") for key in self.keys)).agg(
            F.last(F.struct(*self.types)).alias("_current")
        )
        same = reduce(operator.and_, (F.col(key).eqNullSafe(F.col(f"_{key}")) for key in self.keys))
        rows = rows.join(current, same, "left")
        rows = rows.withColumn("_before", F.coalesce(F.lag(F.struct(*self.types)).over(self.key), F.col("_current")))
        is_first = F.col("_before").isNull()
        return rows.withColumns(
            {
                "_opens": is_first | _any([self._differs(name) for name in rules.versioned]),
                "_overwrites": ~is_first & _any([self._differs(name) for name in rules.overwrite]),
                "_shifts": ~is_first & _any([self._differs(name) for name in rules.previous]),
            }
        ).withColumn("_version", F.sum(F.col("_opens").cast("int")).over(self.key))

    def _last(self, when: Column, values: Mapping[str, Column], window: Any) -> Column:
        return F.last(F.when(when, F.struct(*(value.alias(name) for name, value in values.items()))), True).over(window)

    def later_changes(self, of_current: bool) -> list[tuple[Column, list[str]]]:
        """For types 1 and 3: the last change that reaches a row's version, or the table's, and its columns."""
        rules = self.rules
        after = self.whole_key if of_current else self.key.rowsBetween(1, Window.unboundedFollowing)
        overwrites, reach = F.col("_overwrites"), after
        if rules.only_current:
            # A row overwrites the version that is current before it opens its own.
            changed = F.col("_version") - F.col("_opens").cast("int")
            if of_current:
                overwrites &= changed == 0
            else:
                own = Window.partitionBy(*self.keys).orderBy(F.col("_version") + changed)
                reach = own.rangeBetween(1, 2)
        shifted = {name: F.col(name) for name in rules.previous}
        shifted |= {kept: F.col("_before")[name] for name, kept in rules.previous.items()}
        changes = [
            (overwrites, {name: F.col(name) for name in rules.overwrite}, reach),
            (F.col("_shifts"), shifted, after),
        ]
        if rules.only_current and not of_current and rules.overwrite:
            latest = F.max(F.when(overwrites, F.struct(ROW, *rules.overwrite))).over(reach)
            return [(latest, list(rules.overwrite))] + [(self._last(*changes[1]), list(shifted))] * bool(shifted)
        return [(self._last(*change), list(change[1])) for change in changes if change[1]]

    def update(self, values: Mapping[str, str], current_only: bool) -> Target:
        """Sets each column of `values` from the column of the rows that it names."""
        by_name = {column.name: column for column in self.target.columns}
        keys = list(self.target.keys)
        if current_only and self.rules.end:
            keys.append(replace(by_name[self.rules.end], source="_open_end", key=True, null_matches=True))
        changed = [replace(by_name[name], source=source) for name, source in values.items()]
        return replace(self.target, columns=[*keys, *changed], mode="update", prepare="nothing")

    def updates(self) -> list[tuple[DataFrame, Target]]:
        """The changes to the rows that the table has already."""
        rules, steps = self.rules, []
        existing = self.rows.filter(F.col("_current").isNotNull())
        existing = existing if self.open_end is None else existing.withColumn("_open_end", self.open_end)
        kept = [*self.keys, *(["_open_end"] if rules.end else [])]
        for change, names in self.later_changes(of_current=True):
            changed = existing.withColumn("_change", change).filter(F.col("_change").isNotNull())
            only_current = rules.only_current and names == list(rules.overwrite)
            steps.append(
                (changed.select(*kept, "_change.*").distinct(), self.update({n: n for n in names}, only_current))
            )
        if rules.end:
            closing = existing.filter(F.col("_opens") & (F.col("_version") == 1))
            values = {rules.end: "_at"} | ({rules.active: "_inactive"} if rules.active else {})
            inactive = F.lit(False).cast(self.types.get(rules.active or "", "boolean")).alias("_inactive")
            steps.append((closing.select(*kept, "_at", inactive), self.update(values, current_only=True)))
        return steps

    def new_versions(self) -> DataFrame:
        rules, rows = self.rules, self.rows
        values: dict[str | None, Column] = {}
        for index, (change, names) in enumerate(self.later_changes(of_current=False)):
            rows, later = rows.withColumn(f"_later{index}", change), F.col(f"_later{index}")
            values |= {name: F.when(later.isNull(), F.col(name)).otherwise(later[name]) for name in names}
        rows = rows.filter("_opens")
        is_last = F.lead(ROW).over(self.key).isNull()
        values |= {rules.start: F.col("_at"), rules.active: is_last}
        values[rules.end] = F.when(is_last, self.open_end).otherwise(F.lead("_at").over(self.key))
        if rules.version:
            values[rules.version] = F.coalesce(F.col("_current")[rules.version], F.lit(0)) + F.col("_version")
        if rules.surrogate:
            highest = self.table.agg(F.max(rules.surrogate)).collect()[0][0] or 0
            rows, values[rules.surrogate] = number(self.job, rows, "_next"), F.col("_next") + highest
        return rows.select(
            *(values.get(name, F.col(name)).cast(kind).alias(name) for name, kind in self.types.items()), ROW
        )


def load_dimension(
    job: Job[Any], component: str, rows: DataFrame, connection: Connection, target: Target, dimension: Dimension
) -> None:
    """The target's keys tell which rows are versions of one another. All changes are made or none."""
    job.platform.writes(component, connection, target)
    with refusals(job, component):
        load = _Load(job, rows, stage(job, connection.rows(_by_own_names(target))).drop(ROW), target, dimension)
        with as_one(connection):
            steps = [step for step in load.updates() if job.platform.is_trial or not step[0].isEmpty()]
            for changes, update in [
                *steps,
                (load.new_versions(), replace(load.target, mode="insert", prepare="nothing")),
            ]:
                write_table(job, component, changes, connection, update)
