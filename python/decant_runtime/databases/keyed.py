"""Tables in which rows find their surrogate key, and are added when they find none."""

import itertools
import operator
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from .. import columns as C
from .. import values as V
from ..job import Job
from ..rows import free_names, stage
from ..types import ROW, Row
from .conventions import assigned, bound_column, bound_rows, compared
from .model import Connection, Target
from .numbering import insert_numbered, is_left_to_database
from .operations import as_one, refusals, write_table

_BATCH = 10_000


@dataclass(frozen=True)
class Versions:
    """A row meets the version of its key that is valid `at` its date. A change in a column overwrites that version,
    unless the column is `versioned`, which opens the next one, or is written `everywhere`, over all versions.
    """

    # The table's columns for a version's number and its time of validity.
    number: str
    start: str
    end: str
    at: Column
    first_start: Column
    open_end: Column
    # The start of a later version and the end of the one before, if these are not `at`.
    later_start: Column | None = None
    closed_end: Column | None = None
    # Whether a version without a start is valid from the beginning of time, rather than never.
    open_start: bool = False
    versioned: Sequence[str] = ()
    everywhere: Sequence[str] = ()
    updated_at: Sequence[str] = ()
    is_last: Sequence[str] = ()
    # The surrogate key of the row for what is unknown.
    unknown: int = 0
    # Whether a version that has been overwritten then meets its key's rows of any date, as in the original's cache.
    remembers: bool = False


@dataclass(frozen=True)
class _Replay:
    """Takes the rows of one key one by one. It runs on Spark's workers, and knows columns by their slots."""

    surrogate: str
    number: str
    start: str
    end: str
    values: Sequence[str]
    versioned: Sequence[str]
    everywhere: Sequence[str]
    updated_at: Sequence[str]
    open_start: bool
    remembers: bool

    def _is_valid(self, version: Row, at: Any) -> bool:
        start, end = version[self.start], version[self.end]
        return (self.open_start if start is None else start <= at) and end is not None and at < end

    def _meet(self, row: Row, versions: list[Row], met: Row) -> Row:
        """Gives the version that the row ends up with."""
        new, closing = row["new"], row["closing"]
        changed = {name for name in self.values if new[name] != met[name]}
        if changed.intersection(self.versioned):
            for version in versions:
                version.update(closing if version[self.number] == met[self.number] else {})
            met = new | {self.number: met[self.number] + 1, "_born": row[ROW]}
            versions.append(met)
        elif changed:
            met.update({name: new[name] for name in self.values} | dict.fromkeys(self.updated_at, row["at"]))
        if changed.intersection(self.everywhere):
            for version in versions:
                version.update({name: new[name] for name in self.everywhere})
                version.update({name: closing[name] for name in self.updated_at})
        return met

    def of_key(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The table's versions come first. Gives what each row met, then the versions that are new or changed."""
        versions: list[Row] = []
        before: list[Row] = []
        cached, for_any_date = None, False
        for row in rows:
            if not row["_offered"]:
                versions.append(row["new"] | {"_born": None})
                before.append(dict(versions[-1]))
                continue
            if cached is None or not (for_any_date or self._is_valid(cached, row["at"])):
                cached, for_any_date = next((one for one in versions if self._is_valid(one, row["at"])), None), False
            if cached is None:
                met = row["new"] | {self.number: 1, self.start: row["first_start"], "_born": row[ROW]}
                versions.append(met)
            else:
                was = dict(cached)
                met = self._meet(row, versions, cached)
                for_any_date = met is cached and (for_any_date or met != was)
                cached = met if self.remembers else None
            yield {ROW: row[ROW], "_found": met[self.surrogate], "_born": met["_born"]}
        for version, old in itertools.zip_longest(versions, before):
            if version != old:
                yield {"_born": version["_born"], "version": version}


class _Load:
    def __init__(
        self, job: Job[Any], component: str, connection: Connection, rows: DataFrame, target: Target, surrogate: str
    ) -> None:
        self.job, self.component, self.connection, self.rows = job, component, connection, rows
        self.slots = {column.name: f"_slot{index}" for index, column in enumerate(target.columns)}
        self.surrogate = next(column for column in target.columns if column.name == surrogate)
        self.sources = {column.name: column.filled_by for column in target.columns if column.update}
        self.values = [column.name for column in target.columns if column.update and not column.key]
        self.target = replace(target, columns=[replace(one, source=self.slots[one.name]) for one in target.columns])
        self.table = stage(job, connection.rows(self.target))
        self.types = {name: self.table.schema[slot].dataType for name, slot in self.slots.items()}

    def stored(self, name: str, value: Column, kind: str) -> Column:
        """As the table holds it, but that a date is an instant."""
        fitted = assigned(value, kind, self.types[name])
        return self.instant(name, F.when(value.isNotNull(), C.required(fitted, f"{self.component}.{name}")))

    def instant(self, name: str, value: Column) -> Column:
        return value.cast("timestamp") if isinstance(self.types[name], T.DateType | T.TimestampNTZType) else value

    def given(self, inserted_at: Sequence[str]) -> dict[str, Column]:
        kinds, now = {name.lower(): kind for name, kind in self.rows.dtypes}, C.literal(V.now(), "timestamp")
        values = {
            name: self.stored(name, F.col(source), kinds[source.lower()]) for name, source in self.sources.items()
        }
        return values | {name: self.stored(name, now, "timestamp") for name in inserted_at}

    def key(self, values: Mapping[str, Column]) -> Column:
        dialect, keys = self.connection.database.dialect, self.target.keys
        return F.struct(
            *(compared(values[key.name], self.types[key.name], dialect).alias(key.filled_by) for key in keys),
            F.lit(0).alias("_"),
        )

    def present(self) -> dict[str, Column]:
        return {name: self.instant(name, F.col(slot)) for name, slot in self.slots.items()}

    def _target(self, names: Collection[str], update: bool) -> Target:
        columns = [
            replace(
                column,
                key=update and column.name == self.surrogate.name,
                update=True,
                places=None,
                generated=False,
                sql=None,
            )
            for column in self.target.columns
            if column.name in names
        ]
        return replace(self.target, columns=columns, mode="update" if update else "insert")

    def write(self, rows: DataFrame, names: Collection[str], *, update: bool = False) -> None:
        write_table(self.job, self.component, rows, self.connection, self._target(names, update))

    def insert(self, new: DataFrame, names: Iterable[str]) -> DataFrame:
        target = self._target([*names, self.surrogate.name], update=False)
        surrogate = replace(self.surrogate, source=self.slots[self.surrogate.name])
        return insert_numbered(self.job, self.component, new, self.connection, target, surrogate)

    def combinations(self, given: Mapping[str, Column]) -> DataFrame:
        """Gives for each `ROW` the key that it `_found`, or the row with which its own was `_born`."""
        first = F.min_by(self.slots[self.surrogate.name], ROW).alias("_found")
        known = self.table.groupBy(self.key(self.present()).alias("_key")).agg(first)
        values = (value.alias(self.slots[name]) for name, value in given.items())
        met = self.rows.select(self.key(given).alias("_key"), ROW, *values).join(known, "_key", "left")
        born = F.when(F.col("_found").isNull(), F.min(ROW).over(Window.partitionBy("_key")))
        met = stage(self.job, met.withColumn("_born", born).drop("_key"))
        return self._numbered(met, self.insert(met.filter(F.col("_born") == F.col(ROW)), given))

    def _numbered(self, met: DataFrame, made: DataFrame) -> DataFrame:
        key = F.coalesce(F.col("_found").cast("long"), "_made").alias("_surrogate")
        return met.join(made, "_born", "left").select(ROW, key)

    def _record(self, values: Mapping[str, Column]) -> Column:
        return F.struct(*(value.alias(self.slots[name]) for name, value in values.items()))

    def _offered(self, given: Mapping[str, Column], rules: Versions) -> DataFrame:
        def date(name: str, value: Column | None) -> Column:
            return self.stored(name, (rules.at if value is None else value).cast("timestamp"), "timestamp")

        def marks(truth: bool) -> dict[str, Column]:
            letter = bound_column(F.lit(truth), "boolean", self.connection.conventions, self.surrogate)
            return {name: self.stored(name, F.lit(truth) if letter is None else letter, "") for name in rules.is_last}

        blank = {name: self.instant(name, F.lit(None).cast(kind)) for name, kind in self.types.items()}
        dates = {rules.start: date(rules.start, rules.later_start), rules.end: date(rules.end, rules.open_end)}
        closing = {name: date(name, C.literal(V.now(), "timestamp")) for name in rules.updated_at}
        closing |= {rules.end: date(rules.end, rules.closed_end)} | marks(False)
        # A null key meets nothing.
        is_lone = reduce(operator.or_, (given[key.name].isNull() for key in self.target.keys), F.lit(False))
        return self.rows.select(
            self.key(given).alias("_key"),
            F.when(is_lone, F.col(ROW)).alias("_lone"),
            F.lit(True).alias("_offered"),
            ROW,
            self._record(blank | dict(given) | dates | marks(True)).alias("new"),
            self._record(closing).alias("closing"),
            C.required(rules.at, f"{self.component}: the date of a row is null").alias("at"),
            date(rules.start, rules.first_start).alias("first_start"),
        )

    def _replayed(self, given: Mapping[str, Column], rules: Versions) -> DataFrame:
        offered, present = self._offered(given, rules), self.present()
        known = self.table.select(self.key(present).alias("_key"), ROW, self._record(present).alias("new"))
        known = known.join(offered.select("_key"), "_key", "left_semi").withColumn("_offered", F.lit(False))
        slots = self.slots
        replay = _Replay(
            surrogate=slots[self.surrogate.name],
            number=slots[rules.number],
            start=slots[rules.start],
            end=slots[rules.end],
            values=[slots[name] for name in self.values],
            versioned=[slots[name] for name in rules.versioned],
            everywhere=[slots[name] for name in rules.everywhere],
            updated_at=[slots[name] for name in rules.updated_at],
            open_start=rules.open_start,
            remembers=rules.remembers,
        )
        nothing = F.lit(None).cast("long")
        found = F.col("new")[replay.surrogate].alias("_found")
        schema = offered.select(
            nothing.alias(ROW), found, nothing.alias("_born"), F.when(F.lit(False), F.col("new")).alias("version")
        ).schema
        arrow = to_arrow_schema(schema)

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            rows = (row for batch in batches for row in batch.to_pylist())
            groups = itertools.groupby(rows, operator.itemgetter("_key", "_lone"))
            results = (result for _, group in groups for result in replay.of_key(group))
            while batch := list(itertools.islice(results, _BATCH)):
                yield pa.RecordBatch.from_pylist(batch, arrow)

        together = offered.unionByName(known, allowMissingColumns=True).repartition("_key", "_lone")
        return stage(self.job, together.sortWithinPartitions("_key", "_lone", "_offered", ROW).mapInArrow(run, schema))

    def _add_unknown(self, rules: Versions) -> None:
        slot = self.slots[self.surrogate.name]
        if self.table.filter(F.col(slot) == rules.unknown).isEmpty():
            row = self.job.spark.range(1).select(
                F.lit(rules.unknown).alias(slot), F.lit(1).alias(self.slots[rules.number])
            )
            # SQL Server takes no value for an identity column.
            is_identity = self.surrogate.generated and is_left_to_database(self.connection, self.surrogate)
            is_refused = is_identity and self.connection.database.dialect == "sqlserver"
            self.write(row, [rules.number] if is_refused else [self.surrogate.name, rules.number])

    def versions(self, given: Mapping[str, Column], rules: Versions) -> DataFrame:
        replayed = self._replayed(given, rules)
        if not self.rows.isEmpty():
            self._add_unknown(rules)
        versions = replayed.filter(F.col("version").isNotNull())
        changed = versions.filter(F.col("_born").isNull()).select("version.*")
        if not changed.isEmpty():
            may_change = [*self.values, rules.end, *rules.updated_at, *rules.is_last]
            self.write(changed, [self.surrogate.name, *may_change], update=True)
        new = versions.filter(F.col("_born").isNotNull()).select("version.*", F.col("_born").alias(ROW))
        made = self.insert(new, self.slots)
        return self._numbered(replayed.filter(F.col("version").isNull()), made)


def load_keyed(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    connection: Connection,
    target: Target,
    *,
    surrogate: str,
    into: str,
    inserted_at: Sequence[str] = (),
    versions: Versions | None = None,
) -> DataFrame:
    """Adds to each row, as `into`, the `surrogate` key of the table's row with its keys. The outcome is that of taking
    the rows one by one, and all changes are made or none.

    The rows fill the target's columns that are to be updated. Without `versions`, null keys match.
    """
    job.platform.writes(component, connection, target)
    rows = stage(job, rows)
    (into,) = free_names([into], rows.columns)
    with refusals(job, component), as_one(connection):
        load = _Load(job, component, connection, *bound_rows(rows, target, connection.conventions), surrogate)
        given = load.given(inserted_at)
        keys = load.versions(given, versions) if versions else load.combinations(given)
        return rows.join(keys, ROW).select(*rows.columns, F.col("_surrogate").alias(into))
    return rows.withColumn(into, F.lit(1).cast("long"))
