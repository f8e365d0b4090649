"""What a dry run shows: the first rows that a write would change, before and after."""

from collections.abc import Sequence
from typing import Any

from tablegate.cells.base import CellType
from tablegate.tables.rows.links import label_links
from tablegate.tables.storage.patches import Patches
from tablegate.tools.call import Call
from tablegate.tools.verbs import CellChange, ForeseenChange

PREVIEWED_ROWS = 20
# For all of its texts together, and the least for each.
_CHARACTERS, _LEAST_CHARACTERS = 30_000, 40


def preview(call: Call, patches: Patches, cells: Sequence[CellType]) -> list[ForeseenChange]:
    sides = "".join(f", {cell.sql()}, {cell.sql('new_')}" for cell in cells)
    rows = f"({patches.select}) WHERE notEmpty(changed) OR edits = 0 ORDER BY edits = 0, id LIMIT {PREVIEWED_ROWS}"
    changes = []
    for record_id, is_new, changed, *values in call.read(
        f"SELECT id, edits = 0, changed{sides} FROM {rows} SETTINGS join_use_nulls = 0"
    ):
        entries = [
            CellChange(column=cell.column.name, before=_read(cell, before), after=_read(cell, after))
            for cell, before, after in zip(cells, values[::2], values[1::2], strict=True)
            if cell.column.slot in changed and not (is_new and _read(cell, after) is None)
        ]
        changes.append(
            ForeseenChange(action="inserted", cells=entries)
            if is_new
            else ForeseenChange(record_id=record_id, action="updated", cells=entries)
        )
    entries = [entry for change in changes for entry in change["cells"]]
    shorten(entries, max(_CHARACTERS // (len(entries) or 1), _LEAST_CHARACTERS))
    label_links(call, (value for entry in entries for value in entry.values()))
    call.note(columns=[cell.column.name for cell in cells], rows=len(changes))
    return changes


def shorten(entries: Sequence[CellChange], characters: int) -> None:
    for entry in entries:
        for side in ("before", "after"):
            if isinstance(entry[side], str) and len(entry[side]) > characters:
                entry[side], entry["shortened"] = entry[side][:characters] + "…", True


def _read(cell: CellType, value: Any) -> Any:
    return None if value is None else cell.read(value)
