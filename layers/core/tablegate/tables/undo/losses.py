"""The values that an edit lost. They are still in their old slots, for an undo and for those who could make one."""

from typing import Any, NamedTuple

from tablegate.cells.base import CellType
from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.tables.columns.converting import Conversion, chunks, convert
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import label_links
from tablegate.tables.storage.journal import Activity
from tablegate.tables.undo.earlier import column_before
from tablegate.tools.call import Call

MOST_LOSSES = 50
_SECONDS_TO_SHOW = 15


class Loss(NamedTuple):
    record_id: int
    cell: CellType
    value: Any


def losses_of(call: Call, table: Table, write: Activity, after_id: int = 0) -> tuple[list[Loss], bool]:
    """A page of them by record, and whether there may be more."""
    # Format 1 didn't count them.
    pairs = [each for each in (write.edit["columns"] if write.edit else ()) if each["before"] and each.get("lost", 1)]
    columns = [(Column.load(each["before"]), each["after"] and Column.load(each["after"])) for each in pairs]
    columns = [(old, new) for old, new in columns if not new or new.slot != old.slot]
    losses: list[Loss] = []
    has_more = False
    for chunk in chunks(call, table, len(columns) * (write.verb == "db.edit" and table.allows("write"))):
        if has_more := bool(losses and call.seconds_left < _SECONDS_TO_SHOW) or len(losses) > MOST_LOSSES:
            break
        for old, new in columns:
            losses += _lost(call, table, write.revision, old, new, f"{chunk} AND id > {after_id:d}")
    ids = sorted({each.record_id for each in losses})
    most = max(MOST_LOSSES // (len(columns) or 1), 1)
    losses = sorted((each for each in losses if each.record_id <= ids[:most][-1]), key=lambda each: each.record_id)
    label_links(call, (each.value for each in losses))
    call.note(columns=[old.name for old, _ in columns] or None, rows=len(ids[:most]) or None)
    return losses, has_more or len(ids) > most


def _lost(call: Call, table: Table, revision: int, old: Column, new: Column | None, among: str) -> list[Loss]:
    shown = "held.2 IS NOT NULL" + " AND NOT archived" * (not table.shows_archived)
    rows = f"({column_before(table, old, revision, among)}) WHERE {shown}"
    found = call.read(f"SELECT held.1 AS value, groupArraySorted({MOST_LOSSES + 1})(id) FROM {rows} GROUP BY value")
    if new:
        outcomes = convert(call, table, Conversion(old, new), [value for value, _ in found], False)
        found = [group for group, (_, is_whole) in zip(found, outcomes, strict=True) if not is_whole]
    cell = cell_type(old, table.workspace)
    return [Loss(record_id, cell, cell.read(value)) for value, ids in found for record_id in ids]
