"""Rows as an Excel workbook. Each cell has its type, so text is never a formula and needs no guard."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import IO, Any

from xlsxwriter import Workbook

from tablegate.cells.base import CellType
from tablegate.errors import Refusal, shown
from tablegate.sql.wire import wire_converter
from tablegate.tables.exchange.exporting import NUMBER_TYPE, calculated_text
from tablegate.tables.rows.selecting import iso_moment

MOST_WORKBOOK_CELLS = 1_500_000
_MOST_ROWS, _MOST_CHARACTERS, _EXACT_DIGITS = 1_048_575, 32_767, 15
_MOST_CHARACTERS_IN_ALL = 2**27
# Excel takes 1900 for a leap year, and other programs don't, so they disagree on the days before this.
_FIRST_DAY = date(1900, 3, 1)
_AS_CSV = "Export it as CSV, or in parts."
Write = Callable[[int, int, Any], object]


def require_room(rows: int, columns: int) -> None:
    if rows > min(_MOST_ROWS, MOST_WORKBOOK_CELLS // columns):
        raise Refusal("result_too_large", f"A workbook takes up to {MOST_WORKBOOK_CELLS:,} cells.", _AS_CSV)


def write_workbook(
    file: IO[bytes], name: str, columns: list[tuple[str, CellType | None, str]], chunks: Iterator[list[list[Any]]]
) -> int:
    with Workbook(file, {"constant_memory": True}) as book:
        sheet = _Sheet(book, name)
        writers = [sheet.writer(place, *each) for place, each in enumerate(columns)]
        count = 0
        for chunk in chunks:
            require_room(count + len(chunk), len(columns))
            for line, row in enumerate(chunk, count + 1):
                for place, value in enumerate(row):
                    if value is not None:
                        writers[place](line, place, value)
            count += len(chunk)
    return count


class _Sheet:
    def __init__(self, book: Workbook, name: str) -> None:
        self._sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", "_", name)[:31])
        self._sheet.freeze_panes(1, 0)
        forms = {"day": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:mm:ss", "amount": "#,##0.00##", "text": "@"}
        self._forms = {name: book.add_format({"num_format": form}) for name, form in forms.items()}
        self._bold, self._characters = book.add_format({"bold": True}), 0

    def writer(self, place: int, heading: str, cell: CellType | None, engine_type: str) -> Write:
        self._sheet.write_string(0, place, heading, self._bold)
        self._sheet.set_column(place, place, 20 if "DateTime" in engine_type else min(max(len(heading) + 2, 14), 40))
        read = cell.read if cell else wire_converter(engine_type) or (lambda value: value)
        if "DateTime" in engine_type:
            return lambda row, at, value: self._moment(row, at, datetime.fromisoformat(iso_moment(value)))
        if "Date" in engine_type:
            return lambda row, at, value: self._day(row, at, date.fromisoformat(value))
        if "Bool" in engine_type:
            return self._sheet.write_boolean  # type: ignore[no-any-return]
        if NUMBER_TYPE.search(engine_type):
            form = self._forms["amount"] if cell and cell.kind == "decimal" else None
            return lambda row, at, value: self._number(row, at, str(read(value)), form)
        as_text = cell.to_text if cell else calculated_text
        return lambda row, at, value: None if (its := read(value)) is None else self._text(row, at, as_text(its))

    def _text(self, row: int, place: int, text: str) -> None:
        self._characters += len(text)
        if len(text) > _MOST_CHARACTERS or self._characters > _MOST_CHARACTERS_IN_ALL:
            message = f"Row {row} has more text than a workbook takes, from {shown(text, 30)} on."
            raise Refusal("result_too_large", message, _AS_CSV)
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would take it for rich text, and write it as markup.
            self._sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], self._forms["text"])
        else:
            self._sheet.write_string(row, place, text, self._forms["text"])

    def _number(self, row: int, place: int, digits: str, form: object) -> None:
        """One that a spreadsheet would round goes as text."""
        is_short = (
            len(digits) <= _EXACT_DIGITS or len(bytes(Decimal(digits).as_tuple().digits).rstrip(b"\0")) <= _EXACT_DIGITS
        )
        if is_short and math.isfinite(number := float(digits)):
            self._sheet.write_number(row, place, number, form)
        else:
            self._text(row, place, digits)

    def _day(self, row: int, place: int, day: date) -> None:
        if day < _FIRST_DAY:
            self._text(row, place, day.isoformat())
        else:
            self._sheet.write_datetime(row, place, day, self._forms["day"])

    def _moment(self, row: int, place: int, moment: datetime) -> None:
        if (plain := moment.astimezone(UTC).replace(tzinfo=None)).date() < _FIRST_DAY:
            self._text(row, place, plain.isoformat(" "))
        else:
            self._sheet.write_datetime(row, place, plain, self._forms["moment"])
