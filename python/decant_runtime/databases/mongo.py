"""The documents of a MongoDB collection as rows. They pass through the driver."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pyspark.sql import DataFrame

from .. import values as V
from ..errors import JobError
from ..files.documents import sample_records, table_of
from ..files.fields import Field
from ..job import Job
from .model import Login

_LOOSE = re.compile(r""""(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|([$\w.]+)(?=\s*:)""")


def _parsed(text: str | None) -> Any:
    """JSON as people write it for MongoDB, with bare keys and single quotes."""
    from bson import json_util

    def quoted(found: re.Match[str]) -> str:
        return found[0] if found.lastindex is None else '"' + found[found.lastindex].replace('"', '\\"') + '"'

    return json_util.loads(_LOOSE.sub(quoted, text)) if text and text.strip() else None


def _json(value: Any) -> str:
    from bson import json_util

    strict = json_util.LEGACY_JSON_OPTIONS.with_options(strict_number_long=True)
    return str(json_util.dumps(value, json_options=strict, ensure_ascii=False))


def _at(node: Any, path: str) -> Any:
    for name, index in re.findall(r"\.([^.\[]+)|\[(\d+)\]", path):
        if name:
            node = node.get(name) if isinstance(node, dict) else None
        else:
            node = node[int(index)] if isinstance(node, list) and int(index) < len(node) else None
    return node


def _text(value: Any) -> str | None:
    return _json(value) if isinstance(value, dict | list) else V.to_text(value)


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "string": _text,
    "long": lambda value: int(value if isinstance(value, int | float) else str(value)),
    "double": lambda value: float(str(value)),
    "bigdecimal": lambda value: Decimal(str(value)),
    "boolean": lambda value: value.lower() in ("y", "t", "1") if isinstance(value, str) else bool(value),
    "timestamp": lambda value: value if isinstance(value, datetime) else V.from_epoch_millis(value),
    "binary": lambda value: value if isinstance(value, bytes) else str(value).encode(),
}


def read_collection(
    job: Job[Any],
    component: str,
    fields: Sequence[Field],
    login: Login,
    database: str | None,
    collection: str | None,
    *,
    paths: Sequence[str] = (),
    query: str | None = None,
    projection: str | None = None,
    pipeline: bool = False,
    login_database: str | None = None,
) -> DataFrame:
    """A field for each of the `paths`, or without any one of the document's JSON. The host may be a whole URI."""
    if not job.platform.reaches("MongoDB"):
        return table_of(job, sample_records(job, fields) or [], fields)
    from pymongo import MongoClient, errors

    host = login.host or "localhost"
    given = {"username": login.user, "password": login.password, "authSource": login_database or database}
    options: dict[str, Any] = given if login.user else {}
    port = int(login.port) if login.port else None
    try:
        client: MongoClient[dict[str, Any]]
        with MongoClient(
            host if "://" in host else host.split(","), port, tz_aware=True, tzinfo=UTC, **options
        ) as client:
            source = client[database or ""][collection or ""]
            if pipeline:
                documents: Any = source.aggregate(_parsed(f"[{(query or '').strip().strip('[]')}]"))
            else:
                documents = source.find(_parsed(query), _parsed(projection))
            found = [[_at(document, path) for path in paths or ["$"]] for document in documents]
    except errors.PyMongoError as error:
        # The driver's message may quote the login.
        raise JobError(component, f"MongoDB refused: {type(error).__name__}") from None
    try:
        records = [
            [
                None if value is None else _CONVERSIONS[one.type](value)
                for value, one in zip(values, fields, strict=True)
            ]
            for values in found
        ]
    except (ValueError, TypeError, ArithmeticError):
        raise JobError(component, "a value does not fit the type of its field") from None
    return table_of(job, records, fields)
