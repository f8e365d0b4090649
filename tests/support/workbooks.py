"""Workbooks written from their specifications, [MS-XLS], [MS-XLSB] and OpenDocument, with as little as will do.

A cell is a value, or a value with its number format: a code, or the number of a built-in one.
"""

import io
from struct import pack
from zipfile import ZIP_DEFLATED, ZipFile

DIVISION_BY_ZERO = ZeroDivisionError()
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def rezipped(content, change):
    archive = ZipFile(io.BytesIO(content))
    return zipped({name: change(archive.read(name)) for name in archive.namelist()})


def _cells(rows, formats):
    """Each one's row, column, value and style. `formats` gains those of the styles."""
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            value, form = cell if isinstance(cell, tuple) else (cell, 0)
            if value is not None:
                yield row, column, value, formats.setdefault(form, len(formats))


def _numbered(formats):
    return [(form if isinstance(form, int) else 164 + style, form) for form, style in formats.items()]


def xlsb(**sheets):
    def record(kind, body=b""):
        def seven_bits(number):
            return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + seven_bits(number >> 7)

        return seven_bits(kind) + seven_bits(len(body)) + body

    def wide(text):
        return pack("<I", len(text.encode("utf-16-le")) // 2) + text.encode("utf-16-le")

    def cell(head, value):
        if value is DIVISION_BY_ZERO:
            return record(11, head + pack("<BHIBBI", 7, 0, 2, 0x1C, 7, 0))
        if isinstance(value, str | bool):
            return record(6, head + wide(value)) if isinstance(value, str) else record(4, head + bytes([value]))
        is_short = isinstance(value, int) and abs(value) < 2**29
        return record(2, head + pack("<i", value << 2 | 2)) if is_short else record(5, head + pack("<d", value))

    formats, parts, listed, links = {0: 0}, {}, b"", ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        data, last = [], None
        for row, column, value, style in _cells(rows, formats):
            data += [record(0, pack("<IIH3xI", row, 0, 300, 0))] * (row != last)
            data.append(cell(pack("<II", column, style), value))
            last = row
        area = record(148, pack("<4I", 0, max(len(rows) - 1, 0), 0, max([1, *map(len, rows)]) - 1))
        parts[f"xl/worksheets/sheet{number}.bin"] = b"".join(
            [record(129), area, record(145), *data, record(146), record(130)]
        )
        listed += record(156, pack("<II", 0, number) + wide(f"rId{number}") + wide(name))
        links += f'<Relationship Id="rId{number}" Type="{_OFFICE}/worksheet" Target="worksheets/sheet{number}.bin"/>'
    codes = [record(44, pack("<H", key) + wide(form)) for key, form in _numbered(formats) if isinstance(form, str)]
    styles = [record(47, pack("<HH12x", 0, key)) for key, _ in _numbered(formats)]
    parts["xl/styles.bin"] = b"".join(
        [
            *(record(278), record(615, pack("<I", len(codes))), *codes, record(616)),
            *(record(626, pack("<I", 1)), record(47, pack("<HH12x", 0xFFFF, 0)), record(627)),
            *(record(617, pack("<I", len(styles))), *styles, record(618), record(279)),
        ]
    )
    properties = record(153, pack("<II", 0, 0) + wide(""))
    parts["xl/workbook.bin"] = record(131) + properties + record(143) + listed + record(144) + record(132)
    links += f'<Relationship Id="rId0" Type="{_OFFICE}/styles" Target="styles.bin"/>'
    book = f'<Relationship Id="rId1" Type="{_OFFICE}/officeDocument" Target="xl/workbook.bin"/>'
    for name, inner in {"xl/_rels/workbook.bin.rels": links, "_rels/.rels": book}.items():
        parts[name] = f'<Relationships xmlns="{_PACKAGE}/relationships">{inner}</Relationships>'
    kinds = {"bin": "ms-excel.sheet.binary.macroEnabled.main", "rels": "openxmlformats-package.relationships+xml"}
    defaults = "".join(f'<Default Extension="{key}" ContentType="application/vnd.{it}"/>' for key, it in kinds.items())
    return zipped(parts | {"[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">{defaults}</Types>'})


def xls(**sheets):
    def record(kind, body=b""):
        return pack("<HH", kind, len(body)) + body

    def start(kind):
        return record(0x809, pack("<HHHHII", 0x600, kind, 0x0DBB, 0x07CC, 0, 6))

    def wide(text, length="<H"):
        return pack(length, len(text)) + b"\x01" + text.encode("utf-16-le")

    def cell(head, value):
        if value is DIVISION_BY_ZERO or isinstance(value, bool):
            return record(0x205, head + (bytes([value, 0]) if isinstance(value, bool) else b"\x07\x01"))
        return record(0x204, head + wide(value)) if isinstance(value, str) else record(0x203, head + pack("<d", value))

    formats, streams = {0: 0}, {}
    for name, rows in sheets.items():
        cells = (cell(pack("<HHH", row, column, style), value) for row, column, value, style in _cells(rows, formats))
        streams[name] = b"".join([start(0x10), *cells, record(0x0A)])
    codes = [record(0x41E, pack("<H", key) + wide(form)) for key, form in _numbered(formats) if isinstance(form, str)]
    styles = [record(0xE0, pack("<HH16x", 0, key)) for key, _ in _numbered(formats)]
    head = b"".join([start(5), record(0x42, pack("<H", 1200)), *codes, *styles])
    at = len(head) + sum(12 + 2 * len(name) for name in sheets) + 4
    for name, stream in streams.items():
        head += record(0x85, pack("<IH", at, 0) + wide(name, "<B"))
        at += len(stream)
    return compound("Workbook", head + record(0x0A) + b"".join(streams.values()))


def compound(name, stream):
    """[MS-CFB]: a header, one sector of the allocation table, one of the directory, and a stream of up to 63 KB."""

    def entry(name, kind, child, first, size):
        return pack("<64sHBBiii36xiQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, -1, -1, child, first, size)

    count = max(-(-len(stream) // 512), 8)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + pack("<16x5H6x9i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0)
    table = pack(f"<{count + 2}i", -3, -2, *range(3, count + 2), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry(name, 2, -1, 2, count * 512)
    sectors = [(header + bytes(4)).ljust(512, b"\xff"), table.ljust(512, b"\xff"), directory.ljust(512, b"\0")]
    return b"".join([*sectors, stream.ljust(count * 512, b"\0")])


def ods(table, styles="", manifest=""):
    """From the XML of its one sheet's columns and rows, and of its styles."""
    prefixes = {each: each for each in ("office", "table", "text", "style")} | {"number": "datastyle"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0"' for key, it in prefixes.items())
    body = f'<office:spreadsheet><table:table table:name="R&amp;D">{table}</table:table></office:spreadsheet>'
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>{body}</office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest>{manifest}</manifest:manifest>",
            "content.xml": f"<office:document-content {spaces}>{content}</office:document-content>",
        }
    )
