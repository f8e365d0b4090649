"""An uploaded file's rows, as they are written, within the limits of an import."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO

from tablegate.reading.columns import Column, OddRow
from tablegate.reading.files import Content, Request, TableFile, open_table
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.spelled import as_text
from tablegate.tables.exchange.formulas import unguarded
from tablegate.tables.exchange.uploads import Upload

MOST_IMPORT_ROWS = 100_000
MOST_IMPORT_CELLS = 2_000_000
# The column that a file of bad rows has more than its source.
FAULT_COLUMN = "Why not imported"


class Sheet:
    def __init__(self, file: TableFile, hints: Hints, odd: list[OddRow]) -> None:
        self.source, self.hints, self.odd = file.source, hints, odd
        self.content: Content = file.read(list(file.names.values()))
        self.lines = [line for lines in self.content.lines for line in lines]
        if not self.lines and not odd:
            raise bad_file("The file has a header, but no rows.", "Export it again.")

    @property
    def columns(self) -> list[Column]:
        return list(self.content.columns.values())

    def plain(self, text: str) -> str:
        """Only CSV needs guards against formulas, and so only there is an apostrophe one."""
        return unguarded(text) if self.source.separator else text

    @staticmethod
    def first_values(column: Column) -> list[str]:
        return [
            text for piece in column.pieces[:1] for text in as_text(piece, piece.values().drop_null()[:3]).to_pylist()
        ]

    @staticmethod
    def texts(column: Column) -> list[str | None]:
        return column.changed(as_text).to_list()


@contextmanager
def open_sheet(upload: Upload, hints: Hints, expected: Collection[str]) -> Iterator[Sheet]:
    odd: list[OddRow] = []
    with open_table(BytesIO(upload.content), upload.name, Request(hints, expected, None, _limit, odd.append)) as file:
        yield Sheet(file, hints, odd)


def _limit(rows: int, columns: int) -> None:
    if rows > (most := min(MOST_IMPORT_ROWS, MOST_IMPORT_CELLS // max(columns, 1))):
        message = (
            f"An import takes at most {MOST_IMPORT_ROWS:,} rows and {MOST_IMPORT_CELLS:,} cells, and this has more."
        )
        raise bad_file(message, f"Split it into files of up to {most:,} rows.")
