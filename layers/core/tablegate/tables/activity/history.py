"""What writes changed, from what to what. Only columns that the table has now are shown: dropped values stay gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import label_links
from tablegate.tables.rows.selecting import iso_moment
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SLOT, CELL_SHEET
from tablegate.tools.call import Call
from tablegate.tools.tables import CellChange

_PAGE_BYTES = 400_000


@dataclass(frozen=True)
class RowChange:
    record_id: int
    activity_id: str
    revision: int
    at: str
    action: Literal["inserted", "updated", "archived", "restored"]
    cells: list[CellChange]


def changes_of_write(call: Call, table: Table, revision: int, after_id: int = 0) -> tuple[list[RowChange], bool]:
    """A page of a write's rows by id, and whether there are more."""
    return _changes(call, table, f"revision = {revision:d} AND id > {after_id:d}", "id", 50)


def changes_of_record(
    call: Call, table: Table, record_id: int, before_revision: int | None = None, limit: int = 50
) -> tuple[list[RowChange], bool]:
    """A page of a record's history, newest first, and whether there is more."""
    earlier = "" if before_revision is None else f" AND revision < {before_revision:d}"
    return _changes(call, table, f"id = {record_id:d}{earlier}", "revision DESC", limit)


def first_changes(call: Call, table: Table, revisions: Sequence[int], rows_each: int) -> dict[str, list[RowChange]]:
    """The first rows of several writes, by activity id. Where cells are very large, the older writes get none."""
    call.note(table=table.id)
    among = f"revision IN ({', '.join(str(int(each)) for each in revisions)})"
    first = f"""SELECT revision, id FROM {sources.history(table, among)} WHERE sheet = {CELL_SHEET}
                ORDER BY revision, id LIMIT {rows_each:d} BY revision"""
    where, by_write = f"{among} AND (revision, id) IN ({first})", defaultdict(list)
    for change in _changes(call, table, where, "revision DESC, id", rows_each * len(revisions))[0]:
        by_write[change.activity_id].append(change)
    return by_write


def _changes(call: Call, table: Table, among: str, order: str, limit: int) -> tuple[list[RowChange], bool]:
    def source(where: str) -> str:
        # A body's write also leaves an empty entry for its record, which says nothing.
        return f"{sources.history(table, where)} WHERE notEmpty(changed) OR edits = 1 ORDER BY {order}"

    sizes = "id, revision, byteSize(texts, old_texts) + 100 * length(changed), changed"
    found = call.read(f"SELECT {sizes} FROM {source(among)} LIMIT {limit + 1}")
    count = size = 0
    while count < min(len(found), limit) and (not count or size + found[count][2] <= _PAGE_BYTES):
        size, count = size + found[count][2], count + 1
    if not count:
        return [], False
    slots = {slot for row in found[:count] for slot in row[3]}
    cells = table.schema.cells_in(slots)
    values = "".join(f", {then.sql('old_')}, {then.sql()}" for then, _ in cells)
    wanted = ", ".join(f"({revision}, {record_id})" for record_id, revision, *_ in found[:count])
    body = f"nullIf(old_texts[{BODY_SLOT}], ''), nullIf(texts[{BODY_SLOT}], '')"
    sql = f"""SELECT id, activity, revision, updated_at, sheet = {CELL_SHEET} AND edits = 1, archived, changed, {body}
              {values} FROM {source(f"(revision, id) IN ({wanted})")}"""
    changes = []
    for record_id, activity, revision, at, is_new, archived, changed, *pairs in call.read(sql):
        entries = [CellChange(column="body", before=pairs[0], after=pairs[1])] if BODY_SLOT in changed else []
        for (then, cell), before, after in zip(cells, pairs[2::2], pairs[3::2], strict=True):
            # A value that went with its option stays gone.
            if then.column.slot in changed and (then is cell or all(map(cell.still_allows, (before, after)))):
                before, after = (None if value is None else cell.read(value) for value in (before, after))
                entries.append(CellChange(column=cell.column.name, before=before, after=after))
        if size > _PAGE_BYTES:
            _shorten(entries, _PAGE_BYTES // (12 * len(entries) or 1))
        change = RowChange(record_id, activity, revision, iso_moment(at), "inserted" if is_new else "updated", entries)
        is_moved = ARCHIVED_SLOT in changed
        changes.append(replace(change, action="archived" if archived else "restored") if is_moved else change)
    label_links(call, (value for change in changes for entry in change.cells for value in entry.values()))
    names = dict.fromkeys(entry["column"] for change in changes for entry in change.cells)
    call.note(table=table.id, columns=list(names), rows=len(changes))
    return changes, len(found) > count


def _shorten(entries: list[CellChange], characters: int) -> None:
    """One row can hold more than an answer may."""
    for entry in entries:
        for side in ("before", "after"):
            if isinstance(entry[side], str) and len(entry[side]) > characters:
                entry[side], entry["shortened"] = entry[side][:characters] + "…", True
