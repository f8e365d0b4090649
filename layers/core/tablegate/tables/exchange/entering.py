"""What a person types or pastes into cells, as one write. It never replaces a value that they haven't seen."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tablegate.cells.base import CellType
from tablegate.cells.choices import MultiSelect
from tablegate.errors import Refusal, invalid
from tablegate.tables.exchange.typed import Typed, value_seen, values_of
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.checking import Batch
from tablegate.tables.rows.expecting import Digest, require_as_expected
from tablegate.tables.rows.inserting import write_batch
from tablegate.tables.rows.updating import prepare_update, require_records
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.verbs import MOST_RECORDS, Inserted

_TABLE_ID = re.compile(r"^The table tbl_\w+")
_GONE = "Its column has been dropped or retyped since the page showed it."
_ARCHIVED = "Its record has been archived."
_CHANGED = "Someone changed this cell meanwhile."


class Entered(NamedTuple):
    text: Typed
    # What the page showed, or the Digest of that.
    was: Typed = ""


class Row(NamedTuple):
    # None for a new one.
    record_id: int | None
    # By their columns' slots, which a rename keeps and a retype changes.
    cells: Mapping[int, Entered]


class Fault(NamedTuple):
    row: int
    slot: int
    message: str
    is_conflict: bool = False


class Landed(NamedTuple):
    activity_id: str
    added: list[int]


def enter(
    intent: Intent,
    table_id: str,
    rows: Sequence[Row],
    *,
    is_pasted: bool = False,
    spellings: Mapping[str, str] | None = None,
) -> Landed:
    """All of it lands, or a Refusal lists the `faults` of some cells."""
    ids = {place: row.record_id for place, row in enumerate(rows) if row.record_id is not None}
    if not 0 < len(rows) <= MOST_RECORDS or len(set(ids.values())) < len(ids) or not all(row.cells for row in rows):
        message = f"One write takes 1 to {MOST_RECORDS:,} rows, each once and with a value."
        raise invalid("rows", message, "Paste fewer, or import them as a file.")

    def prepare(turn: Turn) -> Write[Any]:
        cells = {cell.column.slot: cell for cell in turn.table.schema.cells}
        gone = [Fault(place, slot, _GONE) for place, row in enumerate(rows) for slot in row.cells if slot not in cells]
        if gone:
            raise invalid("columns", "A column that you changed has been dropped or retyped.", "", faults=gone)
        records, expected = _records(rows, cells, is_pasted, spellings or {}, merges=len(ids) == len(rows))
        try:
            if len(ids) == len(rows):
                return prepare_update(turn, list(zip(ids.values(), records, strict=True)), None, expected)
            return _with_new_rows(turn, records, ids, expected)
        except Refusal as refusal:
            refusal.details["faults"] = _faults(turn.table, rows, refusal)
            raise

    answer = write_table(intent, table_id, prepare)
    return Landed(answer["activity_id"], answer.get("inserted_ids", []))


def _records(
    rows: Sequence[Row], cells: Mapping[int, CellType], is_pasted: bool, spellings: Mapping[str, str], merges: bool
) -> tuple[list[dict[str, Any]], dict[int, dict[str, Any]]]:
    records: list[dict[str, Any]] = [{} for _ in rows]
    expected: dict[int, dict[str, Any]] = defaultdict(dict)
    for slot in dict.fromkeys(slot for row in rows for slot in row.cells):
        cell, given = cells[slot], {place: row.cells[slot] for place, row in enumerate(rows) if slot in row.cells}
        name, values = cell.column.name, values_of(cell, [each.text for each in given.values()], is_pasted, spellings)
        for (place, (text, was)), value in zip(given.items(), values, strict=True):
            seen = was if isinstance(was, Digest) else value_seen(cell, was)
            if merges and isinstance(cell, MultiSelect) and isinstance(text, list) and not isinstance(seen, str):
                # Ticks leave alone the options that someone else has ticked meanwhile.
                removed = [each for each in seen or () if each not in text and each in cell.choices]
                value = {"$add": [each for each in text if each not in (seen or ())], "$remove": removed}
            elif (record_id := rows[place].record_id) is not None:
                expected[record_id][name] = seen
            records[place][name] = value
    return records, expected


def _with_new_rows(
    turn: Turn, records: Sequence[Mapping[str, Any]], ids: Mapping[int, int], expected: Mapping[int, Mapping[str, Any]]
) -> Write[Inserted]:
    batch = Batch(turn.call, turn.table, records, is_new=True)
    batch.require_all_good()
    if ids:
        require_as_expected(turn.call, turn.table, expected)
        require_records(turn, ids.values())
    write = write_batch(turn, batch, ids or None, None)
    # Links between the new rows are found only there.
    batch.require_all_good()
    return write


def _faults(table: Table, rows: Sequence[Row], refusal: Refusal) -> list[Fault]:
    slots, details = {column.name: column.slot for column in table.structure.columns}, refusal.details
    places = {row.record_id: place for place, row in enumerate(rows)}
    archived = details["record_ids"] if refusal.code == "RECORD_NOT_FOUND" else ()
    bad = [(each["row"], slots[each["column"]], each["message"]) for each in details.get("row_errors", ())]
    if not bad and (slot := slots.get(details.get("column", ""))):
        bad = [(place, slot, refusal.message) for place, row in enumerate(rows) if slot in row.cells]
    return [
        *(Fault(place, slot, _TABLE_ID.sub("The linked table", message)) for place, slot, message in bad),
        *(Fault(places[each["id"]], slots[each["column"]], _CHANGED, True) for each in details.get("changed", ())),
        *(Fault(places[each], slot, _ARCHIVED) for each in archived for slot in rows[places[each]].cells),
    ]
