"""Files as people have them."""

import io
from datetime import date
from pathlib import Path
from zipfile import ZipFile

from xlsxwriter import Workbook

INPUTS = Path(__file__).parents[1] / "loading" / "inputs"


def text_of(response):
    """A workbook's is that of its sheet, which unlike the whole has no time of saving in it."""
    if not response.content.startswith(b"PK\x03\x04"):
        return response.text
    return ZipFile(io.BytesIO(response.content)).read("xl/worksheets/sheet1.xml").decode()


def workbook(**sheets):
    """A cell is a value, or a value with its number format."""
    file = io.BytesIO()
    with Workbook(file, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                for place, cell in enumerate(row):
                    value, form = (
                        cell if isinstance(cell, tuple) else (cell, "d/m/yy" if isinstance(cell, date) else "")
                    )
                    sheet.write(line, place, value, book.add_format({"num_format": form}) if form else None)
    return file.getvalue()
