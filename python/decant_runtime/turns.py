"""Steps that take the rows one by one on the driver, such as loops and console output."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pyspark.sql import DataFrame

from .job import Job
from .rows import in_order, positioned
from .types import ROW, Row, rows_of


def each_row(job: Job[Any], rows: DataFrame) -> Iterator[Row]:
    """The rows in their order. All are fetched first, so the loop may change what they came from."""
    return _fetched(job, in_order(rows))


def _fetched(job: Job[Any], rows: DataFrame) -> Iterator[Row]:
    batches = []
    with job.action():
        batches = (rows if rows.columns else positioned(rows)).toArrow().to_batches()
    return (row for batch in batches for row in rows_of(batch))


@dataclass
class Turn:
    rows: Iterator[Row]
    act: Callable[[Row], None]
    end: Callable[[], None]
    phase: int


def take_turn(
    job: Job[Any],
    rows: DataFrame,
    act: Callable[[Row], None],
    end: Callable[[], None] = lambda: None,
    *,
    phase: int = 0,
) -> None:
    """Calls `act` for each row, then `end`. Inside `in_turns` that waits for the other steps."""
    if job.turns is not None:
        job.turns.append(Turn(_fetched(job, positioned(rows).orderBy(ROW)), act, end, phase))
        return
    for row in each_row(job, rows):
        act(row)
    end()


@contextmanager
def in_turns(job: Job[Any]) -> Iterator[None]:
    """The steps inside take turns as in the original, where each row reaches all of them before the next is read.

    A later `phase` starts when the rows of the earlier ones have run out.
    """
    turns: list[Turn] = []
    job.turns = turns
    try:
        yield
    finally:
        job.turns = None
    for _, same_phase in groupby(sorted(turns, key=lambda turn: turn.phase), lambda turn: turn.phase):
        together = list(same_phase)
        for row, turn in heapq.merge(*map(_with_turn, together), key=lambda entry: entry[0][ROW]):
            turn.act(row)
        for turn in together:
            turn.end()


def _with_turn(turn: Turn) -> Iterator[tuple[Row, Turn]]:
    return ((row, turn) for row in turn.rows)
