"""The formats and the size of an .ods file's sheets. Like calamine, this goes by the prefixes that all programs use."""

import re
from bisect import bisect_right
from functools import lru_cache, partial
from html import unescape
from typing import IO, Any, NamedTuple

from tablegate.reading.numbers import unit_of
from tablegate.reading.workbooks.archives import Archive
from tablegate.reading.workbooks.cells import moment
from tablegate.reading.workbooks.formats import PLAIN, Format
from tablegate.reading.workbooks.ods_styles import OWN_MONEY, Styles
from tablegate.reading.workbooks.sheets import (
    MOST_CELLS,
    Book,
    has_password,
    limit_bytes,
    never_calculated,
    too_many_cells,
)
from tablegate.reading.workbooks.surveys import Survey, open_surveyed

_TAG = re.compile(rb'<table:(?:covered-)?table(-cell|-row|-column|(?=[\s/>]))((?:[^<>"]*+"[^"]*+")*+[^<>]*+)>')
# Without these, most cells of a column have the same attributes, which are then read once.
_VALUES = re.compile(rb' office:(?:date-)?value="[^"]*"')
_ATTRIBUTE = re.compile(r"""([-\w:]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_SPACES = re.compile(rb'text:c="([0-9]+)"')
_LENGTH = re.compile(r"(-?)P(?:([0-9]+)D)?T?(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?")
# LibreOffice keeps a boolean that came from Excel as a number with one of these.
_BOOLEANS = ("of:=TRUE()", "of:=FALSE()")
_PERCENT = Format("%")
# What a survey keeps for a cell of a repeated row.
_NOTE_BYTES = 100


class _Told(NamedTuple):
    """By the attributes of a sheet, a column, a row or a cell."""

    name: str
    # Of the cell, or of those in the row or the column that name none.
    style: str
    repeats: int
    kind: str
    formula: str
    time: str


def open_ods(file: IO[bytes], archive: Archive) -> Book:
    if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise has_password()
    surveyor = _Surveyor(Styles(archive))
    for piece in archive.rows("content.xml"):
        surveyor.take(_VALUES.sub(b"", piece))
    return open_surveyed(file, surveyor.surveys.__getitem__)


class _Surveyor:
    """Calamine loads every sheet on opening the file, with all repeats written out, so the limits are for them all."""

    def __init__(self, styles: Styles) -> None:
        self.surveys: dict[str, Survey] = {}
        self._styles, self._told = styles, lru_cache(4096)(_told)
        self._earlier_cells = self._bytes = 0
        self._survey = Survey()
        self._start_sheet("")

    def _start_sheet(self, name: str) -> None:
        self._earlier_cells += self._survey.height * self._survey.width
        self._survey = self.surveys[name] = Survey()
        self._line, self._row, self._place = 0, _told(b"", False), 0
        self._column_ends, self._column_styles = [0], ["", ""]

    def take(self, xml: bytes) -> None:
        self._hold(_spaces(xml))
        for found in _TAG.finditer(xml):
            tag, attributes = found.groups()
            told = self._told(attributes, tag == b"-cell")
            if tag == b"-cell":
                if told.kind or told.formula:
                    self._take_cell(told, found)
                self._place += told.repeats
            elif tag == b"-row":
                self._line, self._row, self._place = self._line + self._row.repeats, told, 0
            elif tag == b"-column":
                self._column_styles.insert(-1, told.style)
                self._column_ends.append(self._column_ends[-1] + told.repeats)
            else:
                self._start_sheet(told.name)

    def _take_cell(self, cell: _Told, found: re.Match[bytes]) -> None:
        survey, line, place, rows = self._survey, self._line, self._place, self._row.repeats
        if not cell.kind:
            # A formula that gives an empty text has an empty paragraph.
            if b"<text:p" not in _body(found):
                survey.fault = survey.fault or never_calculated(line, place)
            return
        if line + rows - 1 > survey.height or place + cell.repeats > survey.width:
            survey.height, survey.width = line + rows - 1, max(survey.width, place + cell.repeats)
            if self._earlier_cells + survey.height * survey.width > MOST_CELLS:
                raise too_many_cells()
        if copies := rows * cell.repeats - 1:
            body = _body(found) if cell.kind == "string" else b""
            self._hold(copies * (len(body) + _spaces(body)) + (rows - 1) * _NOTE_BYTES * (not body))
        if cell.kind not in ("string", "date", "boolean"):
            for each in range(place, place + cell.repeats):
                self._take_number(cell, found, each)

    def _take_number(self, cell: _Told, found: re.Match[bytes], place: int) -> None:
        style = cell.style or self._row.style or self._column_styles[bisect_right(self._column_ends, place)]
        form = _PERCENT if cell.kind == "percentage" else self._styles.format(style)
        if form is OWN_MONEY:
            form = Format(unit_of(re.sub("<[^<>]*>", "", _body(found).decode()).strip()) or "")
        mend = partial(_time, cell.time, form) if cell.time else bool if cell.formula in _BOOLEANS else None
        if mend or form is not PLAIN:
            for line in range(self._line, self._line + self._row.repeats):
                if mend:
                    self._survey.mends.setdefault(line, {})[place] = mend
                else:
                    self._survey.formats.setdefault(line, {})[place] = form

    def _hold(self, size: int) -> None:
        self._bytes += size
        limit_bytes(self._bytes)


def _told(attributes: bytes, is_cell: bool) -> _Told:
    told = {name: unescape(double or single) for name, double, single in _ATTRIBUTE.findall(attributes.decode())}
    return _Told(
        told.get("table:name", ""),
        told.get("table:style-name" if is_cell else "table:default-cell-style-name", ""),
        max(int(told.get("table:number-columns-repeated") or told.get("table:number-rows-repeated") or 1), 1),
        told.get("office:value-type", ""),
        told.get("table:formula", ""),
        told.get("office:time-value", ""),
    )


def _body(cell: re.Match[bytes]) -> bytes:
    """With its own tag, which may hold its text."""
    end = cell.end() if cell[2].endswith(b"/") else cell.string.index(b"</table:", cell.end())
    return cell.string[cell.start() : end]


def _spaces(xml: bytes) -> int:
    return sum(map(int, _SPACES.findall(xml)))


def _time(length: str, form: Format, _: Any) -> Any:
    """Calamine reads only those within a day."""
    if not (found := _LENGTH.fullmatch(length)):
        raise ValueError(length)
    days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    return moment((days + hours / 24 + minutes / 1440 + seconds / 86_400) * (-1 if found[1] else 1), form)
