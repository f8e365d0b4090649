"""A CSV file into a table, as one write. The good rows land together, and the bad ones come back by their lines."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import Any

from tablegate.cells.base import CellType
from tablegate.cells.column import key_of
from tablegate.cells.numeric import Currency, Number, Progress
from tablegate.cells.plain import Checkbox, Date
from tablegate.errors import Refusal, counted, did_you_mean, shown
from tablegate.reading import Hints, Sheet, choose_spelling, open_sheet
from tablegate.reading.choosing import Kind
from tablegate.reading.hints import bad_file
from tablegate.reading.numbers import PADDED
from tablegate.reading.sheet import Row
from tablegate.tables.exchange.formulas import unguarded
from tablegate.tables.model.gate import Table
from tablegate.tables.model.schema import BUILT_IN_FIELDS, Schema
from tablegate.tables.rows.checking import Batch
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.patches import RowPatch, for_new_rows
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.verbs import WriteArgs, Written

MOST_IMPORT_ROWS = 100_000
MOST_IMPORT_CELLS = 600_000
MOST_FAULTS_LISTED = 500
_BUILT_IN = [field.name for field in BUILT_IN_FIELDS]
_KEPT_AS_WRITTEN = re.compile(f"{PADDED}|[^−]*[eE].*")
_SECONDS_TO_WRITE = 8


@dataclass(frozen=True)
class Submission:
    file_name: str
    content: bytes
    hints: Hints
    # New with each showing of the form. The same file under the same one is imported once.
    form_id: str
    skips_unknown_columns: bool = False


class Imported(Written):
    inserted_count: int
    rejected_count: int
    # The first ones, each with its line, column and message, and how many there are in each column.
    faults: list[dict[str, Any]]
    fault_counts: dict[str, int]
    notes: list[str]


def import_rows(call: Call, table_id: str, submission: Submission) -> Imported:
    """When no row is good, nothing is written, and the Refusal has the same counts and faults in its details."""

    def prepare(turn: Turn) -> Write[Imported]:
        file = _File(turn.table, submission)
        batch = Batch(call, turn.table, file.records)
        report = file.report(batch)
        if not batch.rows:
            message = "No row could be imported." if report["faults"] else "The file has a header, but no rows."
            raise Refusal("INVALID_VALUE", message, "Mend the file, then import it again.", **report)
        if call.seconds_left < _SECONDS_TO_WRITE:
            raise Refusal("query_timeout", "The file couldn't be checked in time.", "Import it in smaller parts.")
        rows = zip(turn.take_ids(len(batch.rows)), batch.rows.values(), strict=True)
        patches = for_new_rows([RowPatch(record_id, cells) for record_id, cells in rows])
        count = len(batch.rows)
        return Write(report, f"imported {counted(count, 'row')}", count, batch.column_names, patches)

    digest = hashlib.sha256(
        f"{submission.hints}{submission.skips_unknown_columns}".encode() + submission.content
    ).hexdigest()
    once = WriteArgs(idempotency_key=f"import {table_id[:40]} {submission.form_id[:40]} {digest}")
    return write_table(Intent(call, "import", f"From {submission.file_name[:200]}", once), table_id, prepare)


class _File:
    """The file's rows as records that an insert takes."""

    def __init__(self, table: Table, submission: Submission) -> None:
        expected = [*_BUILT_IN, *(column.name for column in table.structure.columns)]
        sheet = open_sheet(BytesIO(submission.content), submission.hints, expected)
        self._notes = list(sheet.notes)
        self._ragged: list[dict[str, Any]] = []
        columns = self._match_columns(table.schema, sheet, submission.skips_unknown_columns)
        rows = self._read_rows(sheet)
        self._lines = [line for line, _ in rows]
        self.records: list[dict[str, Any]] = [{} for _ in rows]
        for place, cell in columns.items():
            read, name = _reader(cell, [(line, cells[place]) for line, cells in rows], sheet.hints), cell.column.name
            for record, (_, cells) in zip(self.records, rows, strict=True):
                if text := cells[place]:
                    record[name] = read(text)

    def report(self, batch: Batch) -> Imported:
        faults = self._ragged + [
            {"line": self._lines[error["row"]], "column": error["column"], "message": error["message"]}
            for error in batch.errors()
        ]
        return {
            "inserted_count": len(batch.rows),
            "rejected_count": len(self._ragged) + len(self.records) - len(batch.rows),
            "faults": sorted(faults, key=lambda fault: fault["line"])[:MOST_FAULTS_LISTED],
            "fault_counts": dict(Counter(fault["column"] for fault in faults)),
            "notes": self._notes,
        }

    def _match_columns(self, schema: Schema, sheet: Sheet, skips_unknown: bool) -> dict[int, CellType]:
        """The column that each place in a row is written to."""
        columns: dict[int, CellType] = {}
        read_only, unknown = [], []
        for place, name in enumerate(map(unguarded, sheet.names)):
            cell = schema.find(name) or schema.find(key_of(name))
            if cell and cell in columns.values():
                raise bad_file(f"The file has the column {shown(cell.column.name)} twice.", "Remove one of them.")
            if cell and not cell.column.managed:
                columns[place] = cell
            elif cell or key_of(name) in _BUILT_IN:
                read_only.append(name)
            else:
                unknown.append(name)
        writable = [cell.column.name for cell in schema.cells if not cell.column.managed]
        if unknown and not (skips_unknown and columns):
            message = f"The table has no column {_listed(unknown)}.{did_you_mean(unknown[0], writable)}"
            remedy = f"Its columns are {_listed(writable)}. Rename the heading"
            raise bad_file(message, f"{remedy}, or import the rest with {sheet.hints.option('skip-unknown')}.")
        if not columns:
            raise bad_file("The file has no column that can be written.", f"Add some of {_listed(writable)}.")
        if read_only:
            self._notes.append(f"Left out, because Tablegate or a task system fills them in: {_listed(read_only)}.")
        if unknown:
            self._notes.append(f"Left out, because the table doesn't have them: {_listed(unknown)}.")
        return columns

    def _read_rows(self, sheet: Sheet) -> list[Row]:
        rows: list[Row] = []
        most_rows = min(MOST_IMPORT_ROWS, MOST_IMPORT_CELLS // len(sheet.names))

        def require_room() -> None:
            if len(rows) + len(self._ragged) >= most_rows:
                limits = f"{MOST_IMPORT_ROWS:,} rows and {MOST_IMPORT_CELLS:,} cells"
                message = f"An import takes at most {limits}, and the file has more."
                raise bad_file(message, f"Split it into files of up to {most_rows:,} rows.")

        def on_ragged(line: int, refusal: Refusal) -> None:
            require_room()
            self._ragged.append({"line": line, "column": "", "message": refusal.message})

        for row in sheet.rows(on_ragged):
            require_room()
            rows.append(row)
        return rows


def _reader(cell: CellType, column: list[tuple[int, str | None]], hints: Hints) -> Callable[[str], Any]:
    """From a cell's text to its written form. What can't be understood is left for the insert to refuse."""
    kind = _kind_of(cell)
    if kind is None:
        return lambda text: cell.from_text(unguarded(text))

    def bare(text: str) -> str:
        text = unguarded(text).strip()
        return text.removesuffix("%").rstrip() if isinstance(cell, Progress) else text

    first_lines: dict[str, int] = {}
    for line, text in column:
        if text:
            first_lines.setdefault(text, line)
    spelling = choose_spelling(kind, cell.column.name, ((at, bare(text)) for text, at in first_lines.items()), hints)

    @cache
    def read(given: str) -> Any:
        text = bare(given)
        plain = spelling.canonical(text)
        if plain is None:
            # Under a decimal comma, 1.5 must not be taken for a number after all.
            return cell.from_text(text) if spelling.name != "comma" else f"{text} (with a decimal comma)"
        # As plain digits, the code 01234 would lose its zero, and 1e20 would be too long for a whole number.
        if kind == "number" and _KEPT_AS_WRITTEN.fullmatch(text):
            return text.replace(",", ".")
        return cell.from_text(plain)

    return read


def _kind_of(cell: CellType) -> Kind | None:
    if isinstance(cell, Number | Currency):
        return "number"
    return "date" if isinstance(cell, Date) else "boolean" if isinstance(cell, Checkbox) else None


def _listed(names: list[str]) -> str:
    return ", ".join(map(shown, names[:30])) + (f" and {len(names) - 30:,} more" if len(names) > 30 else "")
