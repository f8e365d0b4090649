"""From a workbook of any kind to the table on one of its sheets."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from tablegate.errors import Refusal, shown
from tablegate.reading.arrays import flags, nullable, without_nulls
from tablegate.reading.columns import Batch, Native, OddRow, Source
from tablegate.reading.header import SAMPLE_RECORDS, Record, open_header
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.names import name_key
from tablegate.reading.workbooks.archives import Archive
from tablegate.reading.workbooks.ods import open_ods
from tablegate.reading.workbooks.packages import linked, links_of
from tablegate.reading.workbooks.sheets import Book, Sheet, damaged, limit_bytes, refusing_damage
from tablegate.reading.workbooks.xlsb import open_xlsb
from tablegate.reading.workbooks.xlsx import open_xlsx

_BATCH_ROWS = 20_000
_TOP_ROWS = 30


def open_workbook(file: IO[bytes], hints: Hints, expected: Collection[str]) -> Source:
    with refusing_damage():
        book = _book(file)
        names = [name for name, is_visible in book.sheets.items() if is_visible or name == hints.sheet]
        name, sheet = _chosen(book, names, hints, set(map(name_key, expected)))
    if sheet.fault:
        raise sheet.fault
    rows = (each for each in _filled_rows(sheet) if each.line not in hints.skip_lines)
    sample = list(islice(rows, SAMPLE_RECORDS + (hints.header_line or 0)))
    header = open_header(sample, hints, expected)
    body = chain((each for each in sample if each.line > header.record.line), rows)
    notes = [f"Read from the sheet {shown(name)}."] * (len(names) > 1) + header.notes
    return Source(
        header.names,
        lambda _: _batches(body, header.names, sheet.height, hints),
        notes,
        has_own_types=True,
        sheets=[name, *(each for each in names if each != name)],
    )


def _book(file: IO[bytes]) -> Book:
    """By what is in the file, whatever it is called."""
    file.seek(0)
    if file.read(2) != b"PK":
        from tablegate.reading.workbooks.xls import open_xls

        return open_xls(file)
    archive = Archive(file)
    if "mimetype" in archive and b"opendocument.spreadsheet" in archive.read("mimetype"):
        return open_ods(file, archive)
    if not (part := linked(archive, links_of(archive, ""), "officeDocument")):
        raise damaged()
    return (open_xlsb if part.endswith(".bin") else open_xlsx)(file, archive, part)


def _chosen(book: Book, names: list[str], hints: Hints, expected: set[str]) -> tuple[str, Sheet]:
    """The only one with any cell, or with the expected names."""
    if hints.sheet in names or (len(names) == 1 and not hints.sheet):
        return (name := hints.sheet or names[0]), book.load(name)
    filled: list[str] = []
    known: list[str] = []
    # Only the one that may yet be chosen stays in memory.
    best = "", Sheet()
    for name in () if hints.sheet else names:
        sheet = book.load(name)
        if (top := _top_keys(sheet)) != []:
            filled.append(name)
            # One that can't be read may have the names.
            known += [name] * any(len(expected & keys) > 1 for keys in top or [expected])
            best = (name, sheet) if [name] in (filled, known) else best
    if not hints.sheet and (len(known) == 1 or len(filled) < 2):
        return best
    message = f"The workbook has no sheet {shown(hints.sheet)}." if hints.sheet else "The workbook has several sheets."
    choices = " or ".join(hints.option("sheet", shown(each)) for each in (filled or names)[:10])
    raise bad_file(message, f"Say which with {choices}.", sheets=filled or names)


def _top_keys(sheet: Sheet) -> list[set[str]] | None:
    """Of each of its first rows. None if they can't be read, which is a fault only in the sheet that is chosen."""
    with suppress(Refusal):
        top = [set(map(name_key, cells)) for _, cells in islice(_filled_rows(sheet), _TOP_ROWS)]
        return top or (None if sheet.fault else [])
    return None


def _filled_rows(sheet: Sheet) -> Iterator[Record]:
    size = 0
    with refusing_damage():
        for record in sheet.rows():
            text = "".join(record.cells)
            # A file holds a text once, however many cells have it.
            limit_bytes(size := size + len(text))
            if text.strip():
                yield record


def _batches(rows: Iterator[Record], names: list[str], height: int, hints: Hints) -> Iterator[Batch]:
    while some := list(islice(rows, _BATCH_ROWS)):
        beyond = [each for each in some if any(each.cells[len(names) :])]
        odd = [OddRow(*each, (f"Line {each.line} has a cell in a column with no name.", "Name it")) for each in beyond]
        fitting = [each for each in some if not any(each.cells[len(names) :])] if odd else some
        columns = {name: [cells[place] for _, cells in fitting] for place, name in enumerate(names)}
        values = {name: without_nulls(nullable(cells), hints.nulls) for name, cells in columns.items()}
        native = {name: flags([type(cell) is Native for cell in cells]) for name, cells in columns.items()}
        yield Batch([each.line for each in fitting], values, some[-1].line / height, native, odd)
