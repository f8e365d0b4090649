"""The formats and the size of an .xlsb file's sheets. The records and their names are those of [MS-XLSB]."""

from collections.abc import Iterator
from struct import Struct, unpack_from
from typing import IO

from tablegate.reading.workbooks.archives import Archive
from tablegate.reading.workbooks.formats import Format, formats_by_style
from tablegate.reading.workbooks.packages import linked, links_of
from tablegate.reading.workbooks.sheets import Book, damaged
from tablegate.reading.workbooks.surveys import Survey, open_surveyed

_ROW_HDR, _FMT, _XF, _END_SHEET_DATA, _BUNDLE_SH, _BEGIN_CELL_XFS, _END_CELL_XFS = 0, 44, 47, 146, 156, 617, 618
# From BrtCellRk to BrtFmlaError, and BrtCellRString. Each starts with its column, and its style in 24 bits.
_FILLED_CELLS = frozenset([*range(2, 12), 62])
_CELL = Struct("<II")
_NO_TEXT = 0xFFFFFFFF


def open_xlsb(file: IO[bytes], archive: Archive, book: str) -> Book:
    links, ids, data = links_of(archive, book), {}, archive.read(book)
    for kind, start in _records(data):
        if kind == _BUNDLE_SH:
            link, after = _text(data, start + 8)
            ids[_text(data, after)[0]] = link
    formats = _formats(archive.read(styles)) if (styles := linked(archive, links, "styles")) else {}
    return open_surveyed(file, lambda name: _survey(archive.read(links[ids[name]].part), formats))


def _formats(data: bytes) -> dict[int, Format]:
    codes, styles, is_for_cells = {}, [], False
    for kind, start in _records(data):
        if kind == _FMT:
            codes[unpack_from("<H", data, start)[0]] = _text(data, start + 2)[0]
        elif kind in (_BEGIN_CELL_XFS, _END_CELL_XFS):
            is_for_cells = kind == _BEGIN_CELL_XFS
        elif kind == _XF and is_for_cells:
            styles.append(unpack_from("<H", data, start + 2)[0])
    return formats_by_style(styles, codes)


def _survey(data: bytes, formats: dict[int, Format]) -> Survey:
    survey, line = Survey(), 1
    for kind, start in _records(data):
        if kind in _FILLED_CELLS:
            place, style = _CELL.unpack_from(data, start)
            if line > survey.height:
                survey.height = line
            if place >= survey.width:
                survey.width = place + 1
            if form := formats.get(style & 0xFFFFFF):
                survey.formats.setdefault(line, {})[place] = form
        elif kind == _ROW_HDR:
            line = unpack_from("<I", data, start)[0] + 1
        elif kind == _END_SHEET_DATA:
            return survey
    raise damaged()


def _records(data: bytes) -> Iterator[tuple[int, int]]:
    """Each one's type, and where its body starts."""
    at, end = 0, len(data)
    while at < end:
        kind, size = data[at], data[at + 1]
        if (kind | size) < 0x80:
            at += 2
        else:
            kind, at = _number(data, at, 2)
            size, at = _number(data, at, 4)
        if at + size > end:
            raise damaged()
        yield kind, at
        at += size


def _number(data: bytes, at: int, most_bytes: int) -> tuple[int, int]:
    """Seven bits a byte, the lowest first. The eighth says that more follow."""
    number = 0
    for count, byte in enumerate(data[at : at + most_bytes]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise damaged()


def _text(data: bytes, at: int) -> tuple[str, int]:
    [length] = unpack_from("<I", data, at)
    end = at + 4 + (0 if length == _NO_TEXT else 2 * length)
    return data[at + 4 : end].decode("utf-16-le"), end
