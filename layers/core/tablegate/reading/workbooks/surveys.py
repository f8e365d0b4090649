"""Calamine reads the values of a zipped workbook, and a survey of each sheet gives what it doesn't tell."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tablegate.errors import Refusal
from tablegate.reading.header import Record
from tablegate.reading.workbooks.cells import as_text
from tablegate.reading.workbooks.formats import Format
from tablegate.reading.workbooks.sheets import MOST_CELLS, Book, Sheet, out_of_range, too_many_cells


@dataclass
class Survey:
    """A sheet's cells, but for their values."""

    # From A1 to the farthest value. Calamine takes memory for all of that, however empty.
    height: int = 0
    width: int = 0
    # By line and place, those that aren't plain.
    formats: dict[int, dict[int, Format]] = field(default_factory=dict)
    # Likewise, for those that calamine misreads: from its value to the right one.
    mends: dict[int, dict[int, Callable[[Any], Any]]] = field(default_factory=dict)
    fault: Refusal | None = None


def open_surveyed(file: IO[bytes], survey_of: Callable[[str], Survey]) -> Book:
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)

    def load(name: str) -> Sheet:
        survey = survey_of(name)
        if survey.height * survey.width > MOST_CELLS:
            return Sheet(fault=too_many_cells())
        values = book.get_sheet_by_name(name, load_merged_cells=False)
        return Sheet(lambda: _rows(values, survey), survey.height, survey.fault)

    worksheets = (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet)
    return Book({each.name: each.visible == SheetVisibleEnum.Visible for each in worksheets}, load)


def _rows(sheet: CalamineSheet, survey: Survey) -> Iterator[Record]:
    line, left = 0, (sheet.start or (0, 0))[1]
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.end else []
    try:
        for line, values in enumerate(rows, 1):
            for place, mend in survey.mends.get(line, {}).items():
                values[place - left] = mend(values[place - left])
            for place, form in survey.formats.get(line, {}).items():
                if 0 <= place - left < len(values):
                    values[place - left] = as_text(values[place - left], form)
            yield Record(line, list(map(as_text, values)))
    except (OverflowError, ValueError):
        raise out_of_range(line + 1) from None
