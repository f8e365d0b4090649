"""Files as people have them."""

import io
from datetime import date, datetime
from pathlib import Path

from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

INPUTS = Path(__file__).parents[1] / "loading" / "inputs"


def text_of(response):
    """A workbook's is that of its cells."""
    if not response.content.startswith(b"PK\x03\x04"):
        return response.text
    rows = CalamineWorkbook.from_filelike(io.BytesIO(response.content)).get_sheet_by_index(0, load_merged_cells=False)
    cells = (cell for row in rows.to_python() for cell in row)
    return "\n".join(f"{cell:%Y-%m-%dT%H:%M:%S.000Z}" if isinstance(cell, datetime) else str(cell) for cell in cells)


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
