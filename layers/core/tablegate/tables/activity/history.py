"""What writes changed, from what to what. Only columns that the table has now are shown: dropped values stay gone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tablegate.tables.model.gate import Table
from tablegate.tables.rows.selecting import iso_moment, label_links
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SHEET, BODY_SLOT, CELL_SHEET, PRESENT, ROWS
from tablegate.tables.storage.sources import present
from tablegate.tools.call import Call

_PAGE_BYTES = 400_000


@dataclass(frozen=True)
class RowChange:
    record_id: int
    activity_id: str
    revision: int
    at: str
    # "inserted", "updated", "archived" or "restored".
    action: str
    # {"column", "before", "after"} in their read forms. The body's column is "body".
    cells: list[dict[str, Any]]


def changes_of_write(
    call: Call, table: Table, revision: int, after_id: int = 0, limit: int = 50, *, live_only: bool = False
) -> tuple[list[RowChange], bool]:
    """A page of a write's rows by id, and whether there are more. `live_only` leaves out the rows archived since."""
    where = f"revision = {revision:d} AND revision != {PRESENT} AND id > {after_id:d}"
    if live_only:
        where += f" AND id NOT IN (SELECT id FROM {present(table.id)} WHERE archived)"
    return changes_where(call, table, where, "id", limit)


def changes_of_record(
    call: Call, table: Table, record_id: int, before_revision: int | None = None, limit: int = 50
) -> tuple[list[RowChange], bool]:
    """A page of a record's history, newest first, and whether there is more."""
    where = f"revision > {PRESENT} AND id = {record_id:d}"
    if before_revision is not None:
        where += f" AND revision < {before_revision:d}"
    return changes_where(call, table, where, "revision DESC", limit)


def changes_where(call: Call, table: Table, where: str, order: str, limit: int) -> tuple[list[RowChange], bool]:
    # A body's write also leaves an empty entry for its record, which says nothing.
    source = f"""{ROWS} PREWHERE table_id = '{table.id}' AND sheet IN ({CELL_SHEET}, {BODY_SHEET}) AND {where}
                 WHERE notEmpty(changed) OR edits = 1"""
    sizes = f"SELECT id, revision, byteSize(texts, old_texts) + 100 * length(changed), changed FROM {source}"
    found = call.deployment.engine.read(f"{sizes} ORDER BY {order} LIMIT {limit + 1}").rows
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
              {values} FROM {source.replace(where, f"(revision, id) IN ({wanted})")} ORDER BY {order}"""
    changes = []
    for record_id, activity, revision, at, is_new, archived, changed, *pairs in call.deployment.engine.read(sql).rows:
        entries = [{"column": "body", "before": pairs[0], "after": pairs[1]}] if BODY_SLOT in changed else []
        for (then, cell), before, after in zip(cells, pairs[2::2], pairs[3::2], strict=True):
            # A value that went with its option stays gone.
            if then.column.slot in changed and (then is cell or all(map(cell.still_allows, (before, after)))):
                before, after = (None if value is None else cell.read(value) for value in (before, after))
                entries.append({"column": cell.column.name, "before": before, "after": after})
        action = "inserted" if is_new else "updated"
        if ARCHIVED_SLOT in changed:
            action = "archived" if archived else "restored"
        if size > _PAGE_BYTES:
            _shorten(entries, _PAGE_BYTES // (12 * len(entries) or 1))
        changes.append(RowChange(record_id, activity, revision, iso_moment(at), action, entries))
    label_links(
        call.deployment, table, (value for change in changes for entry in change.cells for value in entry.values())
    )
    names = dict.fromkeys(entry["column"] for change in changes for entry in change.cells)
    call.note(table=table.id, columns=list(names), rows=len(changes))
    return changes, len(found) > count


def _shorten(entries: list[dict[str, Any]], characters: int) -> None:
    """One row can hold more than an answer may."""
    for entry in entries:
        for side in ("before", "after"):
            if isinstance(entry[side], str) and len(entry[side]) > characters:
                entry.update({side: entry[side][:characters] + "…", "shortened": True})


def first_changes(
    call: Call, table: Table, revisions: Sequence[int], rows_each: int, *, live_only: bool
) -> dict[int, list[RowChange]]:
    """By revision. Where cells are very large, the older writes get no rows."""
    among = f"revision IN ({', '.join(str(int(each)) for each in revisions)})"
    live = f"AND id NOT IN (SELECT id FROM {present(table.id)} WHERE archived)" if live_only else ""
    first = f"""SELECT revision, id FROM {ROWS} WHERE table_id = '{table.id}' AND sheet = {CELL_SHEET} AND {among}
                {live} ORDER BY revision, id LIMIT {rows_each:d} BY revision"""
    where = f"{among} AND (revision, id) IN ({first})"
    by_revision = defaultdict(list)
    for change in changes_where(call, table, where, "revision DESC, id", rows_each * len(revisions))[0]:
        by_revision[change.revision].append(change)
    return by_revision
