"""The rows of a workbook. Each cell has a type of its own, from which it is converted to that of its field."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal
from zoneinfo import ZoneInfo

from .. import settings
from .. import values as V
from .documents import BadDocument, Format, Record
from .fields import Field
from .forms import TextForms
from .plain_formats import as_bytes

_NUMBERS: dict[str, Any] = {"long": V.int64, "double": V.float64, "bigdecimal": V.big}
# Beside text, the fields that a strict sheet lets each kind of cell into.
_FITTING = {bool: ["boolean"], datetime: ["timestamp"], str: ["bigdecimal"], float: list(_NUMBERS)}
_DAY_ZERO = datetime(1899, 12, 31)
# How an xls file starts, and the size of an entry of its directory.
_COMPOUND_FILE, _ENTRY = b"\xd0\xcf\x11\xe0", 128

Value = str | bool | float | datetime


def _alone(data: bytes) -> bytes:
    """An xls file whose directory lists only its workbook. JExcel writes one whose entries are out of order."""
    name, none = "Workbook\0".encode("utf-16-le"), b"\xff" * 4
    root = (int.from_bytes(data[48:52], "little") + 1) << int.from_bytes(data[30:32], "little")
    start = next((at for at in range(root, len(data), _ENTRY) if data.startswith(name, at)), root)
    mended = bytearray(data)
    mended[root + _ENTRY : root + 2 * _ENTRY] = data[start : start + 68] + none * 3 + data[start + 80 : start + _ENTRY]
    mended[root + 76 : root + 80] = (1).to_bytes(4, "little")
    return bytes(mended)


def workbook(data: bytes) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        if not data.startswith(_COMPOUND_FILE):
            raise BadDocument(f"it is no workbook: {error}") from None
        return CalamineWorkbook.from_filelike(io.BytesIO(_alone(data)))


def _value(cell: Any) -> Value | None:
    """A cell holds text, a Boolean, a double or a time on the project's clock."""
    if isinstance(cell, timedelta):
        cell = _DAY_ZERO + cell
    elif isinstance(cell, time):
        cell = datetime.combine(_DAY_ZERO, cell)
    elif isinstance(cell, date) and not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=ZoneInfo(settings.TIME_ZONE)).astimezone(UTC)
    return float(cell) if type(cell) is int else None if cell == "" else cell


@dataclass(frozen=True)
class SheetRange:
    """The first cell, from 0, of the sheet of this name or else of each."""

    sheet: str | None = None
    row: int = 0
    column: int = 0


@dataclass(frozen=True)
class Sheets(Format):
    ranges: Sequence[SheetRange]
    # For fields without a format.
    forms: TextForms
    skip_empty_rows: bool = False
    stop_at_empty_row: bool = False
    # Whether a cell of another kind than its field is bad.
    strict: bool = False
    bad_cells: Literal["fail", "null", "drop_row"] = "fail"
    # Whether the last two fields hold the name of the sheet and the number of the row, from 1.
    placed: bool = False

    def _as_text(self, value: Value, field: Field) -> str | None:
        if isinstance(value, bool):
            return self.forms.booleans[value]
        if isinstance(value, datetime):
            return V.format_date(value, field.format or self.forms.date)
        grouping, point = field.separators or (",", ".")
        return V.translate(V.format_number(value, field.format or self.forms.float), ".,", f"{point}{grouping}")

    def _parsed(self, text: str, field: Field) -> Any:
        if field.type == "timestamp":
            return V.parse_date(text, field.format or self.forms.date, "prefix", False)
        if field.type == "boolean":
            return text.lower() in ("y", "yes", "true", "1")
        grouping, point = field.separators or (",", ".")
        return _NUMBERS[field.type].parse_masked(text, field.format or "", point, grouping)

    def _converted(self, value: Value, field: Field) -> Any:
        """None if it has no such form."""
        if field.type == "string":
            return value if isinstance(value, str) else self._as_text(value, field)
        if isinstance(value, str):
            return self._parsed(value, field)
        if field.type == "timestamp":
            return (
                V.from_epoch_millis(int(value))
                if type(value) is float
                else value
                if isinstance(value, datetime)
                else None
            )
        if field.type == "boolean":
            return None if isinstance(value, datetime) else int(value) != 0
        number = V.epoch_millis(value) if isinstance(value, datetime) else int(value) if value is bool(value) else value
        if field.type == "long":
            return V.round_(number) if isinstance(number, float) else number
        return float(number or 0) if field.type == "double" else Decimal(str(V.to_text(number)))

    def _record(self, cells: Sequence[Any], fields: Sequence[Field], where: str) -> list[Any] | None:
        record: list[Any] = []
        for index, field in enumerate(fields):
            value = _value(cells[index]) if index < len(cells) else None
            value = V.trim(value) if field.trim and isinstance(value, str) else value
            if value is None or (value == "" and field.type != "string"):
                record.append(None)
                continue
            record.append(self._converted(value, field))
            if record[-1] is None or (self.strict and field.type not in ["string", *_FITTING[type(value)]]):
                if self.bad_cells == "fail":
                    raise BadDocument(f"{where}: cannot read '{value}' as the {field.type} {field.heading}")
                if self.bad_cells == "drop_row":
                    return None
        return record

    def _rows(
        self, name: str, lines: Sequence[Sequence[Any]], at: SheetRange, fields: Sequence[Field]
    ) -> Iterator[Record]:
        for number, cells in enumerate(lines[at.row :], at.row + 1):
            is_empty = all(cell == "" for cell in cells)
            if not (is_empty and self.skip_empty_rows):
                record = self._record(cells[at.column :], fields, f"{name}, row {number}")
                if record is not None:
                    yield [*record, name, number]
            if is_empty and self.stop_at_empty_row:
                return

    def records(self, document: bytes | str | None, fields: Sequence[Field]) -> Iterable[Record]:
        book = workbook(as_bytes(document))
        for at in self.ranges:
            for name in book.sheet_names:
                if at.sheet is None or at.sheet.lower() == name.lower():
                    lines = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                    yield from self._rows(name, lines, at, fields[:-2] if self.placed else fields)
