"""The formats and the size of an .xlsx file's sheets. An XML parser would take several times as long as the values."""

import re
from collections.abc import Iterator
from datetime import time
from functools import lru_cache, partial, reduce
from typing import IO, Any

from tablegate.reading.workbooks.archives import Archive
from tablegate.reading.workbooks.cells import moment
from tablegate.reading.workbooks.formats import PLAIN, Format, formats_by_style
from tablegate.reading.workbooks.packages import linked, links_of
from tablegate.reading.workbooks.sheets import Book, never_calculated
from tablegate.reading.workbooks.surveys import Survey, open_surveyed

_TAG = re.compile(
    # A row or a cell, its address if that comes first, as it mostly does, and its other attributes.
    rb'<(?:\w+:)?(c|row)(?=[\s/>])(?: r="([A-Z]*)([0-9]+)")?([^<>]*)>\s*'
    rb"(<(?:\w+:)?f\b[^<>]*>(?:[^<]*</(?:\w+:)?f>)?\s*)?"
    # After any formula: a value that is negative or 0, or the end with no value.
    rb"(?:<(?:\w+:)?v>(0|-[0-9]+(?:\.[0-9]+)?)<|(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?\s*(</))?"
)
_ATTRIBUTE = re.compile(rb"""\s([rst])\s*=\s*["']([A-Za-z]*)([0-9]*)""")


def open_xlsx(file: IO[bytes], archive: Archive, book: str) -> Book:
    links = links_of(archive, book)
    about = archive.tree(book)
    is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in about.iterfind("{*}calcPr"))
    ids = {
        sheet.attrib["name"]: value
        for sheet in about.iterfind("{*}sheets/{*}sheet")
        for name, value in sheet.items()
        if name.endswith("}id")
    }
    formats = _formats(archive, styles) if (styles := linked(archive, links, "styles")) else {}
    return open_surveyed(file, lambda name: _survey(archive.rows(links[ids[name]].part), formats, is_stale))


def _formats(archive: Archive, part: str) -> dict[int, Format]:
    styles = archive.tree(part)
    codes = {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}*")}
    return formats_by_style((int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")), codes)


def _survey(pieces: Iterator[bytes], formats: dict[int, Format], is_stale: bool) -> Survey:
    """`is_stale` if the file asks to be calculated on opening. Its writer may then have put 0 for every formula."""

    @lru_cache(4096)
    def told(attributes: bytes) -> tuple[tuple[bytes, bytes] | None, Format | None, bool, bool]:
        found = {name: (letters, digits) for name, letters, digits in _ATTRIBUTE.findall(attributes)}
        form = formats.get(int(found[b"s"][1] or 0) if b"s" in found else 0)
        # A formula may rightly give an empty text.
        return found.get(b"r"), form, attributes.endswith(b"/"), found.get(b"t") == (b"str", b"")

    survey, row, place, height, last = Survey(), 0, -1, 0, -1
    first_zero: tuple[int, int] | None = None
    for piece in pieces:
        for tag, letters, digits, attributes, formula, low, closes in _TAG.findall(piece):
            address, form, is_empty, is_text = told(attributes)
            if address:
                letters, digits = address
            # One that has no address follows the one before it.
            if tag == b"row":
                row, place = int(digits or row + 1), -1
                continue
            place = _place(letters) if letters else place + 1
            if is_empty or (closes and not formula):
                continue
            line = int(digits) if digits else row
            if line > height:
                height = line
            if place > last:
                last = place
            if form:
                survey.formats.setdefault(line, {})[place] = form
            if low and low != b"0" and attributes and not form:
                survey.mends.setdefault(line, {})[place] = partial(_early_day, low)
            if closes and not is_text:
                survey.fault = survey.fault or never_calculated(line, place)
            if formula and is_stale:
                is_stale, first_zero = low == b"0", first_zero or (line, place)
    if is_stale and first_zero:
        survey.fault = never_calculated(*first_zero)
    survey.height, survey.width = height, last + 1
    return survey


def _early_day(days: bytes, value: Any) -> Any:
    """LibreOffice writes a day before 1900 as a negative number, of which calamine gives only the time."""
    return moment(float(days), PLAIN) if isinstance(value, time) else value


@lru_cache(2**14)
def _place(letters: bytes) -> int:
    return reduce(lambda place, letter: place * 26 + letter - ord("A") + 1, letters[:8].upper(), 0) - 1
