"""The outcome of writing rows one by one, as one append or MERGE."""

import operator
import re
import uuid
from collections.abc import Sequence
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, StringType

from ..job import Job
from ..rows import number, positioned, stage
from ..types import ROW
from .conventions import FOLDING, assigned, compared
from .model import NO_MATCH, REFUSAL, Refused, TableColumn, Target, Written, plain_name
from .warehouse import Rules, quoted


def _all(conditions: Sequence[Column]) -> Column:
    return reduce(operator.and_, conditions, F.lit(True))


class DeltaWrite:
    """`present` are the rows that count as being in the table: none if the write empties it first."""

    def __init__(self, job: Job[Any], dialect: str, table: str, rules: Rules, target: Target, emptied: bool) -> None:
        self.job, self.dialect, self.table, self.rules, self.target = job, dialect, table, rules, target
        self.emptied = emptied
        self.whole = job.spark.table(table).toDF(*rules.fields)
        self.present = self.whole.limit(0) if emptied else self.whole
        inserts, updates = target.mode in ("insert", "upsert", "insert_missing"), target.mode in ("update", "upsert")
        self.keys = [] if target.mode == "insert" else target.keys
        self.inserted = target.inserted if inserts else []
        self.updated = target.updated if updates else []
        self.used = list(dict.fromkeys([*self.keys, *self.inserted, *self.updated]))
        # Whether a later row with the same key meets the one that a row inserts.
        self.meets_own = not inserts or {*map(self._name, self.keys)} <= {*map(self._name, self.inserted)}
        for column in self.used:
            if self._name(column) not in rules.fields:
                raise Refused(f"the table {target.table} has no column {column.name}")

    @staticmethod
    def _name(column: TableColumn) -> str:
        return plain_name(column.name).lower()

    def _slot(self, column: TableColumn) -> str:
        """The helper column that holds its value in the table's type."""
        return f"_value{self.used.index(column)}"

    def _stored(self, name: str, value: Column, source_type: str) -> Column:
        """Null where the value does not fit the column."""
        kind = self.rules.fields[name].dataType
        if self.dialect == "oracle" and source_type == "string":
            value = F.nullif(value, F.lit(""))
        if source_type == "double" and isinstance(kind, StringType) and self.dialect not in ("h2", "sqlite"):
            # A whole number is printed without a fraction.
            is_whole = (F.abs(value) < 1e15) & (value == F.round(value))
            value = F.when(is_whole, value.try_cast("long").cast("string")).otherwise(value.cast("string"))
        value = assigned(value, source_type, kind)
        if bound := re.fullmatch(r"(?i)(var)?char\((\d+)\)", self.rules.lengths.get(name, "")):
            length = int(bound[2])
            fitted = F.substring(value, 1, length)
            if not bound[1]:
                fitted = F.rtrim(fitted) if self.dialect == "mysql" else F.rpad(fitted, length, " ")
            value = F.when(F.length(F.rtrim(value)) <= length, fitted)
        return value

    def _folds(self, name: str) -> bool:
        return self.dialect in FOLDING and isinstance(self.rules.fields[name].dataType, StringType)

    def _compared(self, name: str, value: Column) -> Column:
        return compared(value, self.rules.fields[name].dataType, self.dialect)

    def _typed(self, rows: DataFrame) -> tuple[DataFrame, list[Column]]:
        """The rows with their values as the table would hold them, and the reasons for refusing one."""
        types = {name.lower(): kind for name, kind in rows.dtypes}
        slots, reasons = {}, []
        for column in self.used:
            name, given, stored = self._name(column), F.col(column.filled_by), F.col(self._slot(column))
            field, kind = self.rules.fields[name], types[column.filled_by.lower()]
            # A decimal may come as its digits.
            if kind == "string" and column.type.startswith("decimal") and isinstance(field.dataType, IntegralType):
                slots[self._slot(column)] = self._stored(name, given.try_cast(column.type), column.type)
            else:
                slots[self._slot(column)] = self._stored(name, given, kind)
            if column not in self.inserted and column not in self.updated:
                continue
            if kind != field.dataType.simpleString() or name in self.rules.lengths:
                is_given = given != "" if self.dialect == "oracle" and kind == "string" else given.isNotNull()
                reasons.append(F.when(is_given & stored.isNull(), f"the value does not fit {column.name}"))
            if not field.nullable and not self._generates(name):
                reasons.append(F.when(stored.isNull(), f"{column.name} may not be null"))
        return rows.withColumns(slots) if slots else rows, reasons

    def _generates(self, name: str) -> bool:
        """Only MySQL and SQLite also make a key for a null that is given."""
        is_given = any(self._name(column) == name for column in self.inserted)
        return name in self.rules.generated and (not is_given or self.dialect in ("mysql", "sqlite"))

    def _is_present(self, rows: DataFrame, keys: Sequence[TableColumn]) -> DataFrame:
        """Adds `_matches`: how many rows of the table have the row's key."""
        theirs = [
            self._compared(self._name(key), F.col(self._name(key))).alias(f"_key{i}") for i, key in enumerate(keys)
        ]
        counted = self.present.groupBy(*theirs).agg(F.count("*").alias("_matches"))
        ours = [self._compared(self._name(key), F.col(self._slot(key))) for key in keys]
        equal = [
            value.eqNullSafe(F.col(f"_key{i}")) if key.null_matches else value == F.col(f"_key{i}")
            for i, (key, value) in enumerate(zip(keys, ours, strict=True))
        ]
        joined = rows.join(counted, _all(equal), "left").drop(*(f"_key{i}" for i in range(len(keys))))
        return joined.withColumn("_matches", F.coalesce("_matches", F.lit(0)))

    def _group(self, keys: Sequence[TableColumn]) -> list[Column]:
        """Rows that meet the same row of the table. One with a null key meets none."""
        lone = ~_all([F.col(self._slot(key)).isNotNull() for key in keys if not key.null_matches])
        return [*(self._compared(self._name(key), F.col(self._slot(key))) for key in keys), F.when(lone, F.col(ROW))]

    def _is_new(self, keys: Sequence[TableColumn], among: Column) -> Column:
        place = F.row_number().over(Window.partitionBy(*self._group(keys), among).orderBy(ROW))
        return among & (place == 1) & (F.col("_matches") == 0)

    def _unique_keys(self) -> list[list[TableColumn]]:
        """Those that an inserted row can break."""
        given = {self._name(column): column for column in self.inserted}
        matched_by = {self._name(key) for key in self.keys}
        keys = (names for names in self.rules.unique if set(names) <= set(given) and set(names) != matched_by)
        return [[given[name] for name in names] for names in keys]

    def judge(self, rows: DataFrame, account: bool) -> Written:
        """Adds `REFUSAL`, and `_new` for the rows that are inserted."""
        rows, reasons = self._typed(rows)
        rows = rows.withColumn(REFUSAL, F.coalesce(*reasons, F.lit(None).cast("string")))
        accepted = F.col(REFUSAL).isNull()
        # Otherwise MERGE alone finds out which rows are new.
        must_know_new = bool(account or self._unique_keys() or self.rules.generated)
        must_know_new = must_know_new or self.target.must_match or not self.meets_own
        if not (reasons or self.keys or must_know_new):
            return Written(rows.withColumn("_new", F.lit(True)))
        rows = positioned(rows)
        if self.keys and must_know_new:
            rows = self._is_present(rows, self.keys)
            is_new = self._is_new(self.keys, accepted) if self.meets_own else accepted & (F.col("_matches") == 0)
            rows = rows.withColumn("_new", is_new).withColumnRenamed("_matches", "_met")
            if self.target.must_match:
                rows = rows.withColumn(REFUSAL, F.coalesce(F.when(F.col("_met") == 0, NO_MATCH), REFUSAL))
        else:
            rows = rows.withColumns({"_new": accepted, "_met": F.lit(0)})
        for keys in self._unique_keys():
            breaks = F.col("_new") & ~self._is_new(keys, F.col("_new"))
            reason = F.when(breaks, f"the key ({', '.join(key.name for key in keys)}) is there already")
            rows = self._is_present(rows, keys).withColumn(REFUSAL, F.coalesce(REFUSAL, reason)).drop("_matches")
            rows = rows.withColumn("_new", F.col("_new") & accepted)
        rows = stage(self.job, rows)
        met_again = F.when(accepted & ~F.col("_new"), F.greatest("_met", F.lit(int(self.target.mode == "upsert"))))
        [totals] = rows.agg(
            F.count_if("_new"), F.sum(met_again), F.count(REFUSAL), F.min_by(REFUSAL, F.when(~accepted, F.col(ROW)))
        ).collect()
        inserted, met = totals[0] if self.inserted else 0, totals[1] or 0
        return Written(rows, inserted, met if self.updated else 0, 0, totals[2], totals[3])

    def _new_rows(self, rows: DataFrame) -> tuple[DataFrame, dict[str, Column]]:
        """What each column of the table gets in a row that is inserted."""
        values = {name: F.expr(self.rules.defaults.get(name, "NULL")) for name in self.rules.fields}
        values |= {self._name(column): F.col(self._slot(column)) for column in self.inserted}
        for name in filter(self._generates, self.rules.generated):
            keeps_counting = self.target.prepare == "clear" or not self.emptied
            source = self.whole if keeps_counting else self.present
            highest = source.agg(F.max(name)).collect()[0][0] or 0
            wanted = rows.filter(F.col("_new") & values[name].isNull()).select(ROW)
            rows = rows.join(number(self.job, wanted, f"_next_{name}"), ROW, "left")
            values[name] = F.coalesce(values[name], F.col(f"_next_{name}").cast("long") + highest)
        return rows, {name: value.cast(self.rules.fields[name].dataType) for name, value in values.items()}

    def apply(self, written: Written) -> None:
        """Makes one new version of the table."""
        rows, values = written.rows.filter(F.col(REFUSAL).isNull()), dict[str, Column]()
        if self.inserted:
            rows, values = self._new_rows(rows)
        if not self.keys:
            new = rows.select(*(value.alias(name) for name, value in values.items()))
            (new.orderBy(rows[ROW]) if ROW in rows.columns else new).write.insertInto(self.table, self.emptied)
            return
        if self.target.mode == "update" and not self.updated:
            return
        # One row for each key: inserted as the first, then updated by the last.
        apart = [] if self.meets_own else [F.when(F.col("_new"), F.col(ROW))]
        group = Window.partitionBy(*self._group(self.keys), *apart).orderBy(ROW)
        whole = group.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
        last = {self._name(column): F.last(self._slot(column)).over(whole) for column in self.updated}
        repeated = F.count("*").over(whole) > 1
        values |= {name: F.when(repeated, value).otherwise(values[name]) for name, value in last.items() if values}
        source = rows.select(
            *(self._slot(key) for key in self.keys),
            *(value.alias(f"_set_{name}") for name, value in last.items()),
            *(value.alias(f"_new_{name}") for name, value in values.items()),
            F.row_number().over(group).alias("_place"),
        ).filter("_place = 1")
        view = f"changes_{uuid.uuid4().hex}"
        source.createTempView(view)
        metrics = self.job.spark.sql(self._merge(view, list(last), list(values))).collect()
        written.deleted = metrics[0]["num_deleted_rows"] if self.target.mode == "delete" else 0

    def _merge(self, view: str, updated: list[str], inserted: list[str]) -> str:
        def own(name: str) -> str:
            return quoted(self.rules.fields[name].name)

        def equal(key: TableColumn) -> str:
            name = self._name(key)
            sides = [
                f"lower(rtrim({side}))" if self._folds(name) else side
                for side in (f"t.{own(name)}", f"s.{self._slot(key)}")
            ]
            return (" <=> " if key.null_matches else " = ").join(sides)

        clauses = [f"MERGE INTO {self.table} t USING {view} s ON {' AND '.join(map(equal, self.keys))}"]
        if self.target.mode == "delete":
            clauses.append("WHEN MATCHED THEN DELETE")
        if updated:
            clauses.append(
                f"WHEN MATCHED THEN UPDATE SET {', '.join(f'{own(name)} = s.`_set_{name}`' for name in updated)}"
            )
        if inserted:
            names, values = (
                ", ".join(map(own, inserted)),
                ", ".join(f"s.`_new_{name}`" for name in inserted),
            )
            clauses.append(f"WHEN NOT MATCHED THEN INSERT ({names}) VALUES ({values})")
        return " ".join(clauses)
