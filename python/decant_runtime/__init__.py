"""What converted jobs need at run time. It depends on PySpark alone, and is yours to change."""

from . import columns, errors, groups, values
from .actions import *  # noqa: F403
from .databases.api import *  # noqa: F403
from .databases.mongo import read_collection
from .files.api import *  # noqa: F403
from .joins import lookup, merge
from .rows import (
    analysed,
    constant_rows,
    count,
    deduplicate,
    draw,
    evaluate,
    extend,
    finish,
    in_order,
    keep,
    number,
    positioned,
    runs,
    sample,
    sort,
    stage,
    store,
    stored_rows,
    union,
    union_by_position,
    within_groups,
)
from .scripts import compute, range_lookup
from .turns import each_row, in_turns, take_turn
from .types import ROW, Row

__all__ = [
    "ROW",
    "Row",
    "analysed",
    "columns",
    "compute",
    "constant_rows",
    "count",
    "deduplicate",
    "draw",
    "each_row",
    "errors",
    "evaluate",
    "extend",
    "finish",
    "groups",
    "in_order",
    "in_turns",
    "keep",
    "lookup",
    "merge",
    "number",
    "positioned",
    "range_lookup",
    "read_collection",
    "runs",
    "sample",
    "sort",
    "stage",
    "store",
    "stored_rows",
    "take_turn",
    "union",
    "union_by_position",
    "values",
    "within_groups",
]
