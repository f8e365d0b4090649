"""What writes changed, from what to what.

An assistant is shown only values that the table could still hold. A person also sees those of a column's earlier
types, and if they may change columns, those of dropped ones.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from tablegate.cells.base import CellType
from tablegate.cells.types import cell_type
from tablegate.tables.activity.timeline import Past
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.rows.links import label_links
from tablegate.tables.rows.previewing import shorten
from tablegate.tables.rows.selecting import iso_moment
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Activity
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SLOT, CELL_SHEET, FIRST_COLUMN_SLOT, MAP_TYPES
from tablegate.tables.storage.patches import Patches
from tablegate.tools.call import Call
from tablegate.tools.verbs import CellChange

_ANSWER_BYTES = 400_000
# Room for the longest body, before and after.
_PAGE_BYTES = 600_000
_FORESEEN_ROWS = 20


@dataclass(frozen=True)
class RowChange:
    record_id: int
    activity_id: str
    revision: int
    at: str
    action: Literal["inserted", "updated", "archived", "restored"]
    cells: list[CellChange] = field(default_factory=list)
    # For each cell: its type when it was written. A body has none.
    types: list[CellType | None] = field(default_factory=list)


class _Slot(NamedTuple):
    then: CellType
    name: str
    # For an assistant: the column as it is now, which must allow the values.
    now: CellType | None = None


def changes_of_write(call: Call, table: Table, write: Activity, after_id: int = 0) -> tuple[list[RowChange], bool]:
    """A page of a write's rows by id, and whether there are more."""
    among = f"revision = {write.revision:d} AND id > {after_id:d}"
    return _changes(call, table, lambda also: sources.history(table, f"{among} AND {also}"), "id", 50, write)


def changes_of_record(
    call: Call, table: Table, record_id: int, before_revision: int | None = None, limit: int = 50
) -> tuple[list[RowChange], bool]:
    """A page of a record's history, newest first, and whether there is more."""
    among = f"id = {record_id:d}" + ("" if before_revision is None else f" AND revision < {before_revision:d}")
    return _changes(call, table, lambda also: sources.history(table, f"{among} AND {also}"), "revision DESC", limit)


def first_changes(call: Call, table: Table, revisions: Sequence[int], rows_each: int) -> dict[str, list[RowChange]]:
    """The first rows of several writes, by activity id. Where cells are very large, the older writes get none."""
    call.note(table=table.id)
    among, by_write = f"revision IN ({', '.join(str(int(each)) for each in revisions)})", defaultdict(list)
    shown = f"{sources.history(table, among)} WHERE notEmpty(slots) OR edits = 1"
    first = f"SELECT revision, id FROM {shown} ORDER BY revision, id LIMIT {rows_each:d} BY revision"
    first = f"{among} AND (revision, id) IN ({first})"
    changes, _ = _changes(
        call,
        table,
        lambda also: sources.history(table, f"{first} AND {also}"),
        "revision DESC, id",
        rows_each * len(revisions),
    )
    for change in changes:
        by_write[change.activity_id].append(change)
    return by_write


def changes_foreseen(call: Call, table: Table, structure: Structure, patches: Patches) -> list[RowChange]:
    """The first rows that the patches would change, as their history would show them under this structure."""
    maps = ", ".join(
        f"mapFilter((k, v) -> has(changed, k), now.{each}) AS old_{each}, new_{each} AS {each}" for each in MAP_TYPES
    )
    rows = f"""SELECT sheet, id, 0 AS revision, '' AS activity, updated_at, 0 AS edits, changed AS slots, {maps},
                   mapContains(new_numbers, {ARCHIVED_SLOT}) AS archived FROM ({patches.select}) AS now"""
    return _changes(
        call, table, lambda also: f"(SELECT * FROM ({rows}) WHERE {also})", "id", _FORESEEN_ROWS, structure
    )[0]


def _changes(
    call: Call,
    table: Table,
    source: Callable[[str], str],
    order: str,
    limit: int,
    under: Activity | Structure | None = None,
) -> tuple[list[RowChange], bool]:
    def rows(also: str) -> str:
        # A body's write also leaves an empty entry for its record, which says nothing.
        return f"{source(also)} WHERE notEmpty(slots) OR (edits = 1 AND sheet = {CELL_SHEET}) ORDER BY {order}, sheet"

    room = _ANSWER_BYTES if call.caller.via == "tool" else _PAGE_BYTES
    sizes = "id, revision, byteSize(texts, old_texts) + 100 * length(slots), slots"
    found = call.read(f"SELECT {sizes} FROM {rows('true')} LIMIT {limit + 2}")
    count = size = 0
    # A record's cells and its body stay on one page.
    while count < len(found) and (
        not count or found[count][:2] == found[count - 1][:2] or (count < limit and size + found[count][2] <= room)
    ):
        size, count = size + found[count][2], count + 1
    if not count:
        return [], False
    since = min(row[1] for row in found[:count])
    slots = _slots(call, table, {slot for row in found[:count] for slot in row[3]}, since, under)
    values = "".join(f", {each.then.sql('old_')}, {each.then.sql()}" for each in slots)
    wanted = ", ".join(f"({revision}, {record_id})" for record_id, revision, *_ in found[:count])
    body = f"nullIf(old_texts[{BODY_SLOT}], ''), nullIf(texts[{BODY_SLOT}], '')"
    sql = f"""SELECT id, activity, revision, updated_at, sheet = {CELL_SHEET} AND edits = 1, archived, slots, {body}
              {values} FROM {rows(f"(revision, id) IN ({wanted})")}"""
    changes = [_row_change(row, slots) for row in call.read(sql)]
    for change in changes if size > room else ():
        # One row can hold more than an answer may.
        shorten(change.cells, room // (12 * len(change.cells) or 1))
    label_links(call, (value for change in changes for entry in change.cells for value in entry.values()))
    names = dict.fromkeys(entry["column"] for change in changes for entry in change.cells)
    call.note(table=table.id, columns=list(names), rows=len(changes))
    return changes, len(found) > count


def _slots(
    call: Call, table: Table, slots: Collection[int], since: int, under: Activity | Structure | None
) -> list[_Slot]:
    if call.caller.via == "tool":
        return [
            _Slot(then, now.column.name, None if then is now else now) for then, now in table.schema.cells_in(slots)
        ]
    now, columns = table.structure.by_id, table.structure.columns
    if isinstance(under, Structure):
        columns = under.columns
    elif under:
        columns = Past(call, table, since, under).after(since).columns
    elif {slot for slot in slots if slot >= FIRST_COLUMN_SLOT} - {column.slot for column in columns}:
        columns = list(Past(call, table, since).by_slot.values())
    shown = (each for each in columns if each.slot in slots and (each.id in now or table.allows("write")))
    return [_Slot(cell_type(each, table.workspace), now.get(each.id, each).name) for each in shown]


def _row_change(row: list[Any], slots: Sequence[_Slot]) -> RowChange:
    record_id, activity, revision, at, is_new, archived, changed, *pairs = row
    change = RowChange(record_id, activity, revision, iso_moment(at), "inserted" if is_new else "updated")
    if BODY_SLOT in changed:
        change.cells.append(CellChange(column="body", before=pairs[0], after=pairs[1]))
        change.types.append(None)
    for (then, name, now), *sides in zip(slots, pairs[2::2], pairs[3::2], strict=True):
        # A value that went with its option stays gone.
        if then.column.slot in changed and (not now or all(map(now.still_allows, sides))):
            before, after = (None if value is None else then.read(value) for value in sides)
            change.cells.append(CellChange(column=name, before=before, after=after))
            change.types.append(then)
    return replace(change, action="archived" if archived else "restored") if ARCHIVED_SLOT in changed else change
