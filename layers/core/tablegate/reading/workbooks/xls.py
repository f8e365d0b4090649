"""An .xls file. Calamine has no formats, and would take memory for the whole area of every sheet on opening it."""

from collections.abc import Iterator
from io import SEEK_END, StringIO
from typing import IO, Any

import xlrd
from olefile import OleFileIO

from tablegate.reading.header import Record
from tablegate.reading.workbooks.cells import as_text, moment
from tablegate.reading.workbooks.formats import PLAIN, Format, formats_by_style
from tablegate.reading.workbooks.sheets import Book, Sheet, damaged, has_password, limit_bytes, out_of_range

_BLANKS = bytes([xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK])


def open_xls(file: IO[bytes]) -> Book:
    try:
        book = xlrd.open_workbook(
            file_contents=_stream(file), logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        raise has_password() if "encrypted" in str(error) else damaged() from None
    codes = {each.format_key: each.format_str for each in book.format_list}
    formats = formats_by_style((each.format_key for each in book.xf_list), codes)

    def load(name: str) -> Sheet:
        sheet = book.sheet_by_name(name)
        book.unload_sheet(name)
        return Sheet(lambda: _rows(sheet, formats, bool(book.datemode)), sheet.nrows)

    # xlrd's public way to this loads every sheet.
    hidden = book._sheet_visibility
    return Book({name: not hidden[place] for place, name in enumerate(book.sheet_names())}, load)


def _stream(file: IO[bytes]) -> bytes:
    """xlrd can take it out of the compound file too, but never ends if damage has made a ring of its sectors."""
    limit_bytes(size := file.seek(0, SEEK_END))
    compound = OleFileIO(file)
    # This is how the newer formats are kept when they have a password.
    if compound.exists("EncryptedPackage"):
        raise has_password()
    name = "Workbook" if compound.exists("Workbook") else "Book"
    if not 0 < compound.get_size(name) <= size or compound.root.size > size:
        raise damaged()
    return bytes(compound.openstream(name).read())


def _rows(sheet: Any, formats: dict[int, Format], from_1904: bool) -> Iterator[Record]:
    def text(row: int, place: int, kind: int, value: Any) -> str:
        if kind == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(value, "#ERROR!"))
        if kind == xlrd.XL_CELL_BOOLEAN:
            return as_text(bool(value))
        form = formats.get(sheet.cell_xf_index(row, place), PLAIN)
        is_time = kind == xlrd.XL_CELL_DATE or form.is_elapsed
        return as_text(moment(value, form, from_1904) if is_time else value, form)

    # A cell that has only a format is no part of the table.
    kinds = {row: each for row in range(sheet.nrows) if (each := bytes(sheet.row_types(row)).rstrip(_BLANKS))}
    left = min((len(each) - len(each.lstrip(_BLANKS)) for each in kinds.values()), default=0)
    width = max(map(len, kinds.values()), default=0)
    for row, its in kinds.items():
        try:
            cells = [
                value if isinstance(value, str) else text(row, place, its[place], value)
                for place, value in enumerate(sheet.row_values(row, left, len(its)), left)
            ]
        except (OverflowError, ValueError):
            raise out_of_range(row + 1) from None
        yield Record(row + 1, cells + [""] * (width - len(its)))
