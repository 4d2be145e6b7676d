"""Rows as a sheet of a workbook, which is put together on the driver."""

import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, Literal
from zoneinfo import ZoneInfo

from pyspark.sql import DataFrame

from .. import settings
from ..errors import JobError
from ..job import Job
from ..rows import in_order
from ..turns import each_row
from .fields import Field
from .forms import TextForms, all_fields
from .reading import locate
from .sheets_input import workbook
from .writing import Existing, WithoutRows, check_target, publish, replacing

_DATE_FORMAT = "yyyy-mm-dd hh:mm:ss"

# A value, and the format of its cell.
Cell = tuple[Any, str | None]


@dataclass(frozen=True)
class Sheet:
    name: str | None
    # Whether the file is `.xls`, rather than `.xlsx`.
    binary: bool = False
    # The first cell, from 0.
    row: int = 0
    column: int = 0
    # The workbook that a new file starts from.
    template: str | None = None
    # What becomes of a sheet of this name that is there already.
    existing: Literal["replace", "overwrite", "append"] = "replace"
    header_once: bool = False
    activate: bool = False
    fit_columns: bool = False

    def placed(
        self, height: int, header: Sequence[Cell], rows: Iterable[Sequence[Cell]]
    ) -> Iterable[tuple[int, int, Cell]]:
        """Each cell with its row and column, on a sheet that has `height` rows."""
        appending = self.existing == "append" and height > 0
        lines = [header, *rows] if header and not (appending and self.header_once) else rows
        for row, cells in enumerate(lines, height if appending else self.row):
            yield from ((row, at, cell) for at, cell in enumerate(cells, self.column) if cell[0] is not None)


def _widths(cells: Iterable[tuple[int, int, Cell]]) -> dict[int, int]:
    widths: dict[int, int] = {}
    for _, column, (value, _) in cells:
        widths[column] = min(max(widths.get(column, 0), len(str(value)) + 1), 255)
    return widths


Placer = Callable[[int], list[tuple[int, int, Cell]]]


def _xlsx(sheet: Sheet, name: str, old: Path | None, place: Placer, out: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter

    book = openpyxl.load_workbook(io.BytesIO(old.read_bytes())) if old else openpyxl.Workbook()
    if not old:
        book.remove(book.active)
    page = next((page for page in book if page.title.lower() == name.lower()), None)
    if page is None or sheet.existing == "replace":
        index = None if page is None else book.index(page)
        if page is not None:
            book.remove(page)
        page = book.create_sheet(name, index)
    cells = place(page.max_row if next(page.rows, None) else 0)
    for row, column, (value, mask) in cells:
        cell = page.cell(row + 1, column + 1)
        cell.value = ILLEGAL_CHARACTERS_RE.sub("?", value) if isinstance(value, str) else value
        # Text that starts with `=` stays text.
        cell.data_type = "s" if isinstance(value, str) else cell.data_type
        cell.number_format = mask or cell.number_format
    for column, width in _widths(cells if sheet.fit_columns else []).items():
        page.column_dimensions[get_column_letter(column + 1)].width = width
    if sheet.activate:
        book.active = page
    book.save(out)


def _xls(sheet: Sheet, name: str, old: Path | None, place: Placer, out: IO[bytes]) -> None:
    """No library edits this format, so an old workbook keeps its values only."""
    import xlwt

    kept = workbook(old.read_bytes()) if old else None
    pages = {title: kept.get_sheet_by_name(title).to_python(False) for title in kept.sheet_names} if kept else {}
    name = next((title for title in pages if title.lower() == name.lower()), name)
    pages[name] = [] if sheet.existing == "replace" else pages.get(name, [])
    book, styles = xlwt.Workbook("utf-8"), {}
    for title, lines in pages.items():
        page = book.add_sheet(title, cell_overwrite_ok=True)
        cells: list[tuple[int, int, Cell]] = [
            (row, at, (value, None)) for row, line in enumerate(lines) for at, value in enumerate(line) if value != ""
        ]
        cells += place(len(lines)) if title == name else []
        for row, column, (value, mask) in cells:
            mask = mask or (_DATE_FORMAT if isinstance(value, date | time) else "General")
            if mask not in styles:
                styles[mask] = xlwt.easyxf(num_format_str=mask)
            page.write(row, column, value, styles[mask])
        for column, width in _widths(cells if sheet.fit_columns else []).items():
            page.col(column).width = 256 * width
    book.active_sheet = list(pages).index(name) if sheet.activate else 0
    book.save(out)


def _cell(value: Any, field: Field) -> Cell:
    if isinstance(value, datetime):
        return value.astimezone(ZoneInfo(settings.TIME_ZONE)).replace(tzinfo=None), field.format or _DATE_FORMAT
    if isinstance(value, bytes):
        return value.decode(errors="replace"), None
    is_decimal = isinstance(value, Decimal) or (field.type == "bigdecimal" and value is not None)
    return float(value) if is_decimal else value, field.format


def write_sheet(
    job: Job[Any],
    component: str,
    rows: DataFrame,
    path: str | None,
    fields: Sequence[Field],
    sheet: Sheet,
    *,
    others: TextForms | None = None,
    header: bool = False,
    footer: bool = False,
    existing: Existing = "replace",
    without_rows: WithoutRows = "header",
    create_folder: bool = True,
) -> None:
    """Each value is a cell of its type. To `append` keeps a workbook that is there. `others` writes all columns."""
    target, name = job.platform.output_path(path or "null"), (sheet.name or "Sheet1")[:31]
    fields = all_fields(rows, fields) if others else fields
    job.platform.observe(component, in_order(rows).select(*(one.value.alias(one.heading) for one in fields)))
    lines = [[_cell(row[one.name], one) for one in fields] for row in each_row(job, rows)]
    if not lines and without_rows == "nothing":
        return
    names: list[Cell] = [(one.heading, None) for one in fields] if lines or without_rows == "header" else []

    def place(height: int) -> list[tuple[int, int, Cell]]:
        return list(sheet.placed(height, names if header else [], [*lines, names] if footer else lines))

    def commit() -> None:
        old = target if existing == "append" and target.exists() else None
        if not old and sheet.template and not job.platform.is_trial:
            old = locate(job, component, sheet.template, missing_ok=False)
        with replacing(target) as out:
            (_xls if sheet.binary else _xlsx)(sheet, name, old, place, out)

    with job.action():
        if re.search(r"[][*?:/\\]", name):
            raise JobError(component, f"a sheet cannot be called {name}")
        check_target(component, path, target, existing, create_folder)
        publish(job, commit)
