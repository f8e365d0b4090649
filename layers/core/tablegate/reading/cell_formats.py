"""What an .xlsx file says of its cells beyond their values, which the workbook reader doesn't give."""

import re
from collections.abc import Iterator
from functools import cache, reduce
from posixpath import normpath
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from tablegate.reading.hints import bad_file
from tablegate.reading.numbers import CURRENCY_SIGNS

STYLES = "xl/styles.xml"
PADDED = re.compile("0[-0 ]*0")
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_SIGNS = {sign for signs in CURRENCY_SIGNS.values() for sign in signs}
_NEVER_CALCULATED = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>/]*>')
_CELL = re.compile(rb'<c r="([A-Z]+[0-9]+)"([^>]*)')


def cell_formats(archive: ZipFile, sheet: str) -> dict[int, dict[int, str]]:
    """By line and place, for the cells that show more than they hold: "%", a currency's sign, or zeros to pad to."""
    styles = fromstring(archive.read(STYLES))
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind(".//{*}numFmt")
    }
    shown = (_shown(codes.get(each.get("numFmtId", ""), "")) for each in styles.iterfind("{*}cellXfs/{*}xf"))
    telling = {str(style).encode(): form for style, form in enumerate(shown) if form}
    cells = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>]*? s="(%s)"' % b"|".join(telling))
    formats: dict[int, dict[int, str]] = {}
    for rows in _rows_of(archive, sheet):
        _require_calculated(rows)
        for letters, line, style in cells.findall(rows) if telling else ():
            formats.setdefault(int(line), {})[_place(letters)] = telling[style]
    return formats


def spans_more_than(archive: ZipFile, sheet: str, most_cells: int) -> bool:
    """From A1 to its farthest value. The workbook reader takes memory for all of that, however empty."""
    width = height = 0
    for rows in _rows_of(archive, sheet):
        # What the sheet says of itself also counts cells that have only a format, so it settles only a no.
        if (told := _DIMENSION.search(rows, 0, 4096)) and (_place(told[1]) + 1) * int(told[2]) <= most_cells:
            return False
        for letters, line in _FILLED.findall(rows):
            width, height = max(width, _place(letters) + 1), max(height, int(line))
    return width * height > most_cells


def _shown(code: str) -> str:
    positive = code.partition(";")[0]
    bare = re.sub(r'"[^"]*"|\[[^]]*\]|\\%|\\', "", positive)
    if "%" in bare or PADDED.fullmatch(bare):
        return "%" if "%" in bare else bare
    literals = re.findall(r'\[\$([^-\]]+)|"\s*([^"]+?)\s*"', positive)
    signs = [*("".join(each).strip() for each in literals), *re.findall("[$€£¥₹]", bare)]
    return next((each for each in signs if each in _SIGNS), "")


def _rows_of(archive: ZipFile, sheet: str) -> Iterator[bytes]:
    """The sheet's XML, in pieces that end between rows."""
    entry = next(
        e for e in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet") if e.get("name") == sheet
    )
    [link] = (value for name, value in entry.items() if name.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    with archive.open(target[1:] if target.startswith("/") else normpath(f"xl/{target}")) as xml:
        rest = b""
        while block := xml.read(2**22):
            rows, _, rest = (rest + block).rpartition(b"row>")
            yield rows


def _require_calculated(rows: bytes) -> None:
    for found in _NEVER_CALCULATED.finditer(rows) if b"<f" in rows else ():
        cell = _CELL.match(rows, rows.rfind(b"<c ", 0, found.start()))
        # A formula may rightly give an empty text.
        if cell and b't="str"' not in cell[2]:
            message = f"The formula in {cell[1].decode()} has never been calculated, so the file has no value for it."
            raise bad_file(message, "Open the workbook in a spreadsheet, and save it.")


@cache
def _place(letters: bytes) -> int:
    return reduce(lambda place, letter: place * 26 + letter - ord("A") + 1, letters, 0) - 1
