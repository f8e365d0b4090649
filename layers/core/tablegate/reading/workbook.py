"""Workbooks. A cell's own type decides: a date is a date in any language, and text stays text."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from tablegate.errors import shown
from tablegate.reading.arrays import flags, nullable, without_nulls
from tablegate.reading.cell_formats import PADDED, STYLES, cell_formats, spans_more_than
from tablegate.reading.columns import Batch, Native, OddRow, Source
from tablegate.reading.header import SAMPLE_RECORDS, Record, open_header
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.names import name_key

MOST_UNPACKED_BYTES = 256 * 2**20
_MOST_CELLS = 20_000_000
_BATCH_ROWS = 20_000


def open_workbook(file: IO[bytes], hints: Hints, expected: Collection[str]) -> Source:
    archive = _archive(file)
    try:
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible or each.name == hints.sheet]
        opened = (each for each in names if hints.sheet in (None, each))
        if archive and any(spans_more_than(archive, each, _MOST_CELLS) for each in opened):
            raise _too_many_cells()
        name = _chosen(book, names, hints, set(map(name_key, expected)))
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        formats = cell_formats(archive, name) if archive else {}
    except (KeyError, ParseError, BadZipFile, StopIteration):
        raise _damaged() from None
    except PasswordError:
        raise bad_file("The workbook has a password.", "Save a copy without one.") from None
    except CalamineError as error:
        if "limit" in str(error):
            raise _too_many_cells() from None
        raise _damaged() from None
    if sheet.height * sheet.width > _MOST_CELLS:
        raise _too_many_cells()
    rows = _rows(sheet, formats, hints)
    sample = list(islice(rows, SAMPLE_RECORDS + (hints.header_line or 0)))
    header = open_header(sample, hints, expected)
    body = chain((each for each in sample if each.line > header.record.line), rows)
    height = (sheet.end or (0, 0))[0] + 1
    notes = [f"Read from the sheet {shown(name)}."] * (len(names) > 1) + header.notes
    return Source(
        header.names,
        lambda _: _batches(body, header.names, height, hints),
        notes,
        has_own_types=True,
        sheets=[name, *(each for each in names if each != name)],
        hides_formats=archive is None,
    )


def _damaged() -> Exception:
    return bad_file("The file is no workbook, or it is damaged.", "Unpack it, or save it again as .xlsx.")


def _archive(file: IO[bytes]) -> ZipFile | None:
    """None for the formats other than .xlsx."""
    with suppress(BadZipFile):
        archive = ZipFile(file)
        if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
            message = f"The workbook unpacks to more than {MOST_UNPACKED_BYTES // 2**20} MiB."
            raise bad_file(message, "Save the sheet on its own, or as CSV.")
        return archive if STYLES in archive.namelist() else None
    return None


def _chosen(book: Any, names: list[str], hints: Hints, expected: set[str]) -> str:
    """The only one with any cell, or with the expected names."""
    filled = names
    if names[1:] and not hints.sheet:
        tops = {each: book.get_sheet_by_name(each, load_merged_cells=False).to_python(nrows=30) for each in names}
        known = [each for each in names if any(len(expected & {name_key(str(c)) for c in r}) > 1 for r in tops[each])]
        filled = known if len(known) == 1 else [each for each in names if tops[each]]
    if hints.sheet in names or (len(filled) < 2 and not hints.sheet):
        return hints.sheet or (filled or names or [""])[0]
    message = f"The workbook has no sheet {shown(hints.sheet)}." if hints.sheet else "The workbook has several sheets."
    choices = " or ".join(hints.option("sheet", shown(each)) for each in filled[:10])
    raise bad_file(message, f"Say which with {choices}.", sheets=filled)


def _too_many_cells() -> Exception:
    message = f"The sheet's used area is over {_MOST_CELLS:,} cells."
    return bad_file(message, "Delete any stray cell far below or beside the table, or save it as CSV.")


def _rows(sheet: Any, formats: dict[int, dict[int, str]], hints: Hints) -> Iterator[Record]:
    line, left = 0, (sheet.start or (0, 0))[1]
    try:
        for line, values in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.end else (), 1):
            cells = list(map(_as_text, values))
            for place, form in formats.get(line, {}).items():
                if 0 <= place - left < len(cells):
                    cells[place - left] = _as_text(values[place - left], form)
            if any(map(str.strip, cells)) and line not in hints.skip_lines:
                yield Record(line, cells)
    except (OverflowError, ValueError):
        raise bad_file(f"Line {line + 1} has a date or a time that is out of all range.", "Mend or empty it.") from None


def _as_text(value: Any, form: str = "") -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return Native("true" if value else "false")
    if isinstance(value, int | float):
        return _number(value, form)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.isoformat() if isinstance(value, date | time) else str(value.value)


def _number(value: float, form: str) -> str:
    """To 15 digits, as a spreadsheet shows it: beyond them lies only the noise of its sums."""
    digits = str(int(value)) if abs(value) <= 2**53 and value == int(value) else f"{value:.15g}"
    if form == "%":
        return Native(f"{Decimal(digits).scaleb(2):f}%")
    if form and PADDED.fullmatch(form) and digits.isdigit() and len(digits) <= form.count("0"):
        padded = iter(digits.zfill(form.count("0")))
        return "".join(next(padded) if each == "0" else each for each in form)
    return Native(f"{digits} {form}" if form and not PADDED.fullmatch(form) else digits)


def _batches(rows: Iterator[Record], names: list[str], height: int, hints: Hints) -> Iterator[Batch]:
    while some := list(islice(rows, _BATCH_ROWS)):
        beyond = [each for each in some if any(each.cells[len(names) :])]
        odd = [OddRow(*each, (f"Line {each.line} has a cell in a column with no name.", "Name it")) for each in beyond]
        fitting = [each for each in some if not any(each.cells[len(names) :])] if odd else some
        columns = {name: [cells[place] for _, cells in fitting] for place, name in enumerate(names)}
        values = {name: without_nulls(nullable(cells), hints.nulls) for name, cells in columns.items()}
        native = {name: flags([type(cell) is Native for cell in cells]) for name, cells in columns.items()}
        yield Batch([each.line for each in fitting], values, some[-1].line / height, native, odd)
