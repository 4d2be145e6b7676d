"""JSON files as rows, chosen by JSONPath. A document is read whole, on the driver, as the original reads it."""

import json
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from .. import values as V
from ..errors import JobError
from ..job import Job
from . import charsets
from .fields import BadRows, Field
from .json_paths import select
from .reading import locate, parse_texts


def _compact(node: Any) -> str:
    if isinstance(node, dict):
        return "{" + ",".join(f"{_compact(key)}:{_compact(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list):
        return f"[{','.join(map(_compact, node))}]"
    return json.dumps(node, ensure_ascii=False) if node is None or isinstance(node, str) else str(V.to_text(node))


def read_json(
    job: Job[Any],
    component: str,
    path: str | None,
    fields: Sequence[Field],
    *,
    rows: str,
    values: Sequence[str],
    encoding: str | None = "UTF-8",
    missing_ok: bool = False,
    bad_rows: BadRows = "fail",
) -> DataFrame:
    """One row for each node that `rows` finds. An object or a list becomes its JSON text."""
    if (samples := job.platform.sample_rows(fields)) is not None:
        return parse_texts(job, component, samples, fields, bad_rows)
    nodes: Any = []
    document = None
    if real := locate(job, component, path, missing_ok):
        try:
            document = json.loads(
                real.read_text(charsets.codec(encoding).replace("utf-8", "utf-8-sig"), "replace"), strict=False
            )
        except json.JSONDecodeError as error:
            # The original's parser takes some text that is not JSON, so this must not pass for an empty file.
            raise ValueError(f"{component}: {path} is not JSON: {error}") from error
        nodes = select(rows, document, document)
    if nodes is None and not missing_ok:
        raise JobError(component, f"{path} has nothing at {rows}")
    found = (
        [select(value, document, node) for value in values]
        for node in (nodes if isinstance(nodes, list) else [nodes] if nodes is not None else [])
    )
    texts = [[cell if cell is None or isinstance(cell, str) else _compact(cell) for cell in row] for row in found]
    return parse_texts(job, component, texts, fields, bad_rows)
