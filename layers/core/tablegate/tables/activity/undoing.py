"""Undo, which is one more write. It leaves alone, and lists, whatever has been changed since."""

from tablegate.errors import Refusal, counted
from tablegate.tables.activity.feed import activities_by_id, open_activity
from tablegate.tables.activity.undoing_edits import Undone, reverse_edit
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Activity, Intent
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SLOT, CELL_SHEET, MAP_TYPES, PRESENT
from tablegate.tables.storage.patches import ROW_COLUMNS, Patches
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.storage.unfiltered import ROWS, changed_since, records_of
from tablegate.tools.call import Call

_MOST_LISTED = 100
_MOST_NAMED = 4


def undo(call: Call, activity_id: str) -> Undone:
    target = open_activity(call, activity_id).write

    def prepare(turn: Turn) -> Write[Undone]:
        original, _, may_undo = activities_by_id(call, [activity_id], turn.table)[activity_id]
        if original.undone_by:
            raise Refusal("ALREADY_UNDONE", "This write has been undone already.", "To bring it back, undo the undo.")
        if not may_undo:
            raise _not_allowed()
        turn.hold()
        write = reverse_edit(turn, original) if original.edit else _reverse_rows(turn, original)
        write.facts |= {"undoes": original.id, "weight": -original.weight, "skipped": write.answer["skipped"]}
        return write

    if target.table_id is None:
        raise _not_allowed()
    return write_table(
        Intent(call, "undo", f"Undo: {target.description or target.summary}"[:2000]), target.table_id, prepare
    )


def _reverse_rows(turn: Turn, original: Activity) -> Write[Undone]:
    table = turn.table
    plan = _plan(turn, original.revision)
    sample = f"groupArraySortedIf({_MOST_LISTED})((id, inserted, left), notEmpty(left))"
    totals = f"countIf(notEmpty(restoring)), countIf(notEmpty(left)), {sample}, groupUniqArrayArray(restoring)"
    [[restored, skipped_count, skipped_rows, slots]] = turn.call.read(f"SELECT {totals} FROM ({plan})")
    names = {slot: f"the type of {column.name}" for column in table.structure.columns for slot in column.other_slots}
    names |= {column.slot: column.name for column in table.structure.columns}
    names |= {slot: f"what {column.name} allows" for column in table.structure.columns for slot in column.alike_slots}
    names |= {BODY_SLOT: "the body", ARCHIVED_SLOT: "whether it is archived"}
    skipped = []
    for record_id, inserted, left in skipped_rows:
        changed = list(dict.fromkeys(names.get(slot, "a dropped column") for slot in left))
        more = f" and {len(changed) - _MOST_NAMED} more" if len(changed) > _MOST_NAMED else ""
        skipped.append(
            f"Record {record_id}{' stays' * inserted}: {', '.join(changed[:_MOST_NAMED])}{more} changed since."
        )
    if skipped_count > len(skipped):
        skipped.append(f"And {counted(skipped_count - len(skipped), 'more record')}.")
    answer = Undone(restored_count=restored, skipped_count=skipped_count, skipped=skipped)
    summary = f"undid a write in {counted(restored, 'row')}" + (
        f", skipping {skipped_count:,}" if skipped_count else ""
    )
    columns = [column.name for column in table.structure.columns if column.slot in slots]
    return Write(answer, summary, restored, columns, _patches(table, original.revision, plan) if restored else None)


def _written(table: Table, revision: int) -> str:
    return f"{ROWS} PREWHERE {records_of(table)} AND revision = {revision}"


def _plan(turn: Turn, revision: int) -> str:
    """For each row of the write: the slots to put back and those to leave. A new row is archived, or left."""
    table, columns = turn.table, turn.table.structure.columns
    in_use = (BODY_SLOT, ARCHIVED_SLOT, *(column.slot for column in columns))
    # A later write may have changed the cell under another type, whose retype was then undone.
    current_slot = _moved("slot", {other: column.slot for column in columns for other in column.other_slots})
    since = changed_since(table, revision, f"id IN (SELECT id FROM {_written(table, revision)})", current_slot)
    later = f"SELECT id, groupUniqArray(cell) AS touched FROM ({since}) GROUP BY id"
    return f"""
        SELECT sheet, id, {", ".join(f"was_{name}" for name in MAP_TYPES)},
            sheet = {CELL_SHEET} AND edits = 1 AS inserted,
            if(inserted, touched, arrayFilter(slot -> has(touched, slot) OR slot NOT IN {in_use}, slots)) AS left,
            if(inserted, if(empty(touched), [toUInt32({ARCHIVED_SLOT})], []),
                arrayFilter(slot -> NOT has(left, slot), slots)) AS restoring
        FROM ({_under_current_slots(turn, revision)}) AS written LEFT JOIN ({later}) AS later USING id"""


def _under_current_slots(turn: Turn, revision: int) -> str:
    """The write's old cells. They follow a column whose options or range have changed, if they still fit."""
    table = turn.table
    source, moves, misfits = _written(table, revision), {}, []
    if any(column.alike_slots for column in table.structure.columns):
        [[slots]] = turn.call.read(f"SELECT groupUniqArrayArray(changed) FROM {source}")
        for then, now in table.schema.cells_in(slots):
            if then is not now:
                slot = then.column.slot
                moves[slot] = now.column.slot
                sql = f"SELECT {then.sql('old_')} AS value, groupArray(id) FROM {source} GROUP BY value"
                for value, ids in turn.call.read(sql):
                    misfits += [] if now.still_allows(value) else [(record_id, slot) for record_id in ids]
    key = _moved("k", moves)
    key = f"if((id, k) IN {misfits}, k, {key})" if misfits else key
    maps = (f"mapApply((k, v) -> ({key}, v), old_{name})" if moves else f"old_{name}" for name in MAP_TYPES)
    was = ", ".join(f"{sql} AS was_{name}" for sql, name in zip(maps, MAP_TYPES, strict=True))
    return f"SELECT sheet, id, edits, arrayMap(k -> {key}, changed) AS slots, {was} FROM {source}"


def _moved(slot: str, moves: dict[int, int]) -> str:
    return f"toUInt32(transform({slot}, {list(moves)}, {list(moves.values())}, {slot}))" if moves else slot


def _patches(table: Table, revision: int, plan: str) -> Patches:
    values = {name: f"mapFilter((k, v) -> has(restoring, k), was_{name})" for name in MAP_TYPES}
    values["numbers"] = f"if(inserted, CAST(map({ARCHIVED_SLOT}, 1), '{MAP_TYPES['numbers']}'), {values['numbers']})"
    new_maps = ", ".join(f"{sql} AS new_{name}" for name, sql in values.items())
    given = f"SELECT sheet, id, restoring AS changed, {new_maps} FROM ({plan}) WHERE notEmpty(restoring)"
    now = f"""SELECT {ROW_COLUMNS} FROM {ROWS} FINAL PREWHERE {records_of(table)} AND revision = {PRESENT}
              AND id IN (SELECT id FROM {_written(table, revision)})"""
    return Patches(f"SELECT * FROM ({now}) AS now JOIN ({given}) AS given USING (sheet, id)", list(MAP_TYPES))


def _not_allowed() -> Refusal:
    message = "Only a change to rows or columns can be undone, by its author or the table's owner."
    return Refusal("PERMISSION_DENIED", message, "Ask the table's owner.")
