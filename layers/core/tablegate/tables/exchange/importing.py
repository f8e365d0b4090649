"""A file into a table: a preview, then one write. The good rows land together, and the bad ones come back by line."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NotRequired

from tablegate.cells.base import BadCell
from tablegate.errors import Refusal, counted, invalid, shown
from tablegate.stores.state import Key, Put, StateUnavailable
from tablegate.tables.activity.entries import activities_by_id
from tablegate.tables.columns.draft import Draft
from tablegate.tables.columns.editing import apply_edit
from tablegate.tables.exchange.bad_rows import bad_rows
from tablegate.tables.exchange.mapping import BUILT_IN, ID, Choices, Records
from tablegate.tables.exchange.sheet import Sheet, open_sheet
from tablegate.tables.exchange.uploads import Upload, keep_upload
from tablegate.tables.model.gate import Table, as_drafted, open_table
from tablegate.tables.rows.checking import Batch
from tablegate.tables.rows.inserting import match_rows, write_batch
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Activity, Head, Intent
from tablegate.tables.storage.layout import covering
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.shapes import MOST_OPTIONS, ChangeOptions, tidy_name
from tablegate.tools.verbs import Foreseen, WriteArgs

MOST_FAULTS_LISTED = 500
MOST_MATCHED_CELLS = 1_000_000
_SECONDS_TO_WRITE = 8


class Imported(Foreseen):
    inserted_count: int
    # The rows that matched, and those of them that changed.
    matched_count: NotRequired[int]
    changed_count: NotRequired[int]
    rejected_count: int
    # The first ones, each with its line, column and message, and how many there are in each column.
    faults: list[dict[str, Any]]
    fault_counts: dict[str, int]
    # The id of the upload that holds the rows which were left out.
    bad_rows: NotRequired[str]


@dataclass
class Preview:
    sheet: Sheet
    records: Records
    # By column: the options that the file has and the table lacks, where they could be added.
    new_options: dict[str, list[str]]
    # What must be settled first. Only without it is there a report.
    obstacle: Refusal | None = None
    report: Imported | None = None
    # The table as the rows would find it, and all of the faults.
    table: Table | None = None
    faults: list[dict[str, Any]] = field(default_factory=list)


def preview_import(call: Call, table: Table, sheet: Sheet, choices: Choices) -> Preview:
    records = Records(table, sheet, choices)
    preview = Preview(sheet, records, _addable(table, records))
    try:
        if choices.adds_options and preview.new_options:
            draft = Draft(table.structure, table.workspace, Head.load(table.head).next_slot)
            for change in _option_changes(preview.new_options):
                draft.apply(change)
            table = as_drafted(table, draft.structure())
        write, faults = _prepare(Turn(Intent(call, "import", is_dry_run=True), table), sheet, records, choices)
    except Refusal as refusal:
        if refusal.http_status >= 500:
            raise
        return replace(preview, obstacle=refusal)
    return replace(preview, report=write.answer, table=table, faults=faults)


def expected_names(table: Table) -> list[str]:
    return [*BUILT_IN, *(column.name for column in table.structure.columns)]


def earlier_import(call: Call, table: Table, upload: Upload, choices: Choices) -> tuple[str, Activity | None]:
    """The id of the last import of this content, and that write if it still stands."""
    item = call.state.get(_imported_key(table.id, upload, choices))
    entries = activities_by_id(call, [item.data["activity"]], table).values() if item else ()
    standing = (each.write for each in entries if not (each.write.undone_by or each.is_rolled_back))
    return item.data["activity"] if item else "", next(standing, None)


def import_rows(
    call: Call, table_id: str, upload: Upload, choices: Choices, after: str = "", changes: int | None = None
) -> Imported:
    """`after` is the earlier import that the person knows of: with the same one, the same import lands once.

    `changes` is how many existing rows their preview would have changed.
    """
    table, key = open_table(call, table_id, "rows"), _imported_key(table_id, upload, choices)
    once = WriteArgs(idempotency_key=hashlib.sha256(f"{key}{after}{choices}".encode()).hexdigest())
    description = f"From {upload.name[:200]}"
    with open_sheet(upload, choices.hints, expected_names(table)) as sheet:
        if choices.adds_options and (new := _addable(table, records := Records(table, sheet, choices))):
            records.require_settled()
            apply_edit(Intent(call, "import", description), table_id, _option_changes(new))
            call.see_through()

        def prepare(turn: Turn) -> Write[Imported]:
            last, standing = earlier_import(call, turn.table, upload, choices)
            if standing and last != after and choices.mode == "add":
                raise invalid("file", "This file has been imported meanwhile.", "Check the new preview.")
            write, faults = _prepare(turn, sheet, records := Records(turn.table, sheet, choices), choices)
            if changes is not None and write.answer.get("changed_count", 0) > changes:
                raise invalid("file", "More rows would change now than that preview said.", "Check this one.")
            if not write.rows:
                raise Refusal("INVALID_VALUE", "No row would be added or changed.", "Mend the file, or the choices.")
            if call.seconds_left < _SECONDS_TO_WRITE:
                raise Refusal("query_timeout", "The file couldn't be checked in time.", "Import it in smaller parts.")
            if faults:
                write.answer["bad_rows"] = keep_upload(call, table_id, bad_rows(upload.name, sheet, records, faults))
            return write

        answer = write_table(Intent(call, "import", description, once), table_id, prepare)
    # The rows have landed, whatever becomes of this.
    with suppress(StateUnavailable):
        call.state.commit(Put(key, {"activity": answer["activity_id"]}))
    return answer


def _imported_key(table_id: str, upload: Upload, choices: Choices) -> Key:
    digest = hashlib.sha256(upload.content)
    digest.update((choices.hints.sheet or "").encode())
    return Key("imported", f"{table_id}#{digest.hexdigest()}")


def _addable(table: Table, records: Records) -> dict[str, list[str]]:
    def is_name(word: str) -> bool:
        with suppress(ValueError):
            return bool(tidy_name(word))
        return False

    unknown = records.unknown_options() if table.allows("write") else {}
    room = {column.name: MOST_OPTIONS - len(column.options or ()) for column in table.structure.columns}
    named = {name: list(filter(is_name, words)) for name, words in unknown.items() if len(words) <= room[name]}
    return {name: words for name, words in named.items() if words}


def _option_changes(options: dict[str, list[str]]) -> list[ChangeOptions]:
    return [ChangeOptions(op="options", column=name, add=words) for name, words in options.items()]


def _prepare(turn: Turn, sheet: Sheet, records: Records, choices: Choices) -> tuple[Write[Imported], list[Any]]:
    records.require_settled()
    if choices.mode != "add" and len(sheet.lines) * len(records.written) > MOST_MATCHED_CELLS:
        message = f"An import that matches rows takes at most {MOST_MATCHED_CELLS:,} cells, and this has more."
        raise invalid("file", message, "Leave out the columns that don't change, or split the file.")
    batch = Batch(turn.call, turn.table, records, is_new=True)
    if choices.mode == "add":
        write = write_batch(turn, batch, None, None)
    else:
        write = write_batch(turn, batch, _matches(turn, batch, sheet, records, choices.key), choices.mode)
    done = write.answer
    faults: list[dict[str, Any]] = [{"line": each.line, "column": "", "message": each.fault[0]} for each in sheet.odd]
    faults += [
        {"line": sheet.lines[e["row"]], "column": e["column"], "message": e["message"]} for e in done["row_errors"]
    ]
    faults.sort(key=lambda fault: fault["line"])
    report = Imported(
        inserted_count=done["inserted_count"],
        rejected_count=len({fault["line"] for fault in faults}),
        faults=faults[:MOST_FAULTS_LISTED],
        fault_counts=dict(Counter(str(fault["column"]) for fault in faults)),
    )
    if choices.mode != "add":
        report["matched_count"] = done["updated_count"] + done.get("skipped_count", 0)
        report["changed_count"] = done["changed_count"]
    if turn.intent.is_dry_run:
        report["changes"] = done["changes"]
    summary = f"imported {counted(write.rows, 'row')}"
    summary += f", changing {changed:,} that were there" if (changed := done.get("changed_count")) else ""
    return Write(report, summary, write.rows, write.columns, write.patches), faults


def _matches(turn: Turn, batch: Batch, sheet: Sheet, records: Records, key: str) -> dict[int, int]:
    if key != ID:
        cell = next((each.cell for each in records.written if each.cell and each.cell.column.name == key), None)
        if not cell:
            raise invalid("key", "To match rows, a column of the file must be the key.", "Choose one under Match on.")
        return match_rows(turn, batch, [cell], lambda row: f"Line {sheet.lines[row]}")
    if not records.ids:
        raise invalid("key", "The file has no column id.", "Match on another column.")
    given = {row: text.lstrip("#") for row in batch.rows if (text := records.ids[row])}
    ids = {row: int(text) for row, text in given.items() if text.isascii() and text.isdigit() and len(text) < 16}
    found = turn.call.read(f"SELECT groupArray(id) FROM {sources.rows(turn.table, covering([0, *ids.values()]))}")
    live, firsts = set(found[0][0]), dict[int, int]()
    for row, text in given.items():
        if ids.get(row) not in live:
            message = f"The table has no record {shown(text)}, or it is archived. For a new one, leave the id empty."
            batch.reject(row, ID, BadCell("RECORD_NOT_FOUND", message))
        elif (first := firsts.setdefault(ids[row], row)) != row:
            batch.reject(row, ID, BadCell("INVALID_VALUE", f"Line {sheet.lines[first]} has the same id."))
    return {row: record_id for record_id, row in firsts.items()}
