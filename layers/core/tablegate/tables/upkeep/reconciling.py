"""After ClickHouse is restored from a backup: taking the journal back to the point that the rows are at.

A backup of the one rows table holds, for each table, its writes up to some revision. The journal can be wound back to
that revision, because each entry has the structure before and after. The rows can't be wound back to an older
journal, because a retype leaves no history. The heads' counters stay where they are, so no revision (and with it no
deduplication token), record id or slot is ever handed out twice.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from tablegate.errors import Refusal, counted
from tablegate.stores.state import Change, Conflict, Delete, Key, State
from tablegate.tables.columns.converting import is_filled
from tablegate.tables.model.edits import before_edit, moved_slots
from tablegate.tables.model.gate import Table, open_tables, visible_tables
from tablegate.tables.model.keys import HEADS, STRUCTURES, TABLES, structure_puts
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.journal import ANSWERS, Activity, Head, Intent, load_activity
from tablegate.tables.storage.layout import MARKER_SHEET, PRESENTS
from tablegate.tables.storage.settling import settle_all, undo_marks
from tablegate.tables.storage.turns import Write, write_table
from tablegate.tables.storage.unfiltered import ROWS, past, present
from tablegate.tables.upkeep.probing import IS_PROBES_ROW
from tablegate.tables.upkeep.scrubbing import whole_journal
from tablegate.tables.upkeep.traces import rows_of
from tablegate.tools.call import Call
from tablegate.tools.verbs import Written


@dataclass(frozen=True)
class Gap:
    table: Table
    # Writes that the journal has and the rows don't, oldest first.
    lost: list[Activity]
    # Erased records that the backup has brought back.
    revived: list[int]


def find_gaps(call: Call) -> list[Gap]:
    """Of the writes that had ended when it began, so that others may go on writing."""
    newest = call.read(f"SELECT table_id, max(version) FROM {ROWS} WHERE NOT {IS_PROBES_ROW} GROUP BY table_id")
    heads = {item.key.name: Head.load(item) for item in call.state.query(HEADS)}
    for table_id, revision in newest:
        if table_id not in heads or heads[table_id].revision < revision:
            raise _rows_ahead(table_id)
    settle_all(call.deployment)
    tables = open_tables(call, (entry.id for entry in visible_tables(call)))
    journals: dict[str | None, list[Activity]] = defaultdict(list)
    for entry in sorted(whole_journal(call.state), key=lambda entry: entry.revision):
        if entry.table_id in tables and entry.revision <= _last_ended(tables[entry.table_id]):
            journals[entry.table_id].append(entry)
    gaps = (
        Gap(table, _lost(call, table, journals[table.id]), _revived(call, table, journals[table.id]))
        for table in tables.values()
    )
    return [gap for gap in gaps if gap.lost or gap.revived]


def close_gap(call: Call, gap: Gap) -> None:
    """Newest first and one transaction each, so that wherever it stops, the journal is as it once was."""
    stamp = gap.table.head.stamp
    for entry in reversed(gap.lost):
        try:
            stamp = _take_back(call.state, gap.table.id, entry, stamp)
        except Conflict:
            raise _still_running(gap.table) from None
    summary = f"restored the table from a backup, which lacks the last {counted(len(gap.lost), 'write')}"
    with call.logged():
        write_table(Intent(call, "reconcile"), gap.table.id, lambda turn: Write(Written(), summary))


def _last_ended(table: Table) -> int:
    head = Head.load(table.head)
    return head.revision - (head.lease_until is not None)


def _lost(call: Call, table: Table, journal: list[Activity]) -> list[Activity]:
    sql = (
        f"SELECT revision, max(sheet = {MARKER_SHEET}), min(sheet) FROM {ROWS} WHERE table_id = '{table.id}' GROUP BY 1"
    )
    found, unfinished = call.read(sql), {*PRESENTS, *Head.load(table.head).void}
    landed = {
        revision for revision, _, sheet in found if sheet != MARKER_SHEET and revision <= _last_ended(table)
    } - unfinished
    if landed - {entry.revision for entry in journal}:
        raise _rows_ahead(table.id)
    # A write in steps ends with a marker. Without one, the backup has only some of them.
    marked = {revision for revision, has_marker, _ in found if has_marker}
    landed -= {entry.revision for entry in journal if entry.switched} - marked
    landed |= {entry.revision for entry in journal if entry.switched} & marked
    last = max(landed, default=0)
    for index, entry in enumerate(journal):
        is_missing = (entry.rows or entry.switched) and entry.revision not in landed
        if is_missing and entry.revision < last:
            raise _still_running(table)
        copy = (table.structure.copy + sum(each.switched for each in journal[index:])) % 2
        if is_missing or (entry.revision > last and _is_unfilled(call, table, entry, copy)):
            # An erasure must outlive every restore, so that it can be made again.
            return [each for each in journal[index:] if not each.erased_ids]
    return []


def _is_unfilled(call: Call, table: Table, entry: Activity, copy: int) -> bool:
    """Whether any row lacks a retype's new slot. Filling a row gives it the retype's revision as its version."""
    then = replace(table, structure=replace(table.structure, copy=copy))
    for before, _ in moved_slots(entry.edit):
        if entry.verb == "db.edit":
            due = is_filled(before)
        elif entry.undoes and not entry.structure_version:
            # An undo of format 1 filled in what had been written since, with no history.
            rows = past(table, f"revision > {load_activity(call.state, entry.undoes).revision}")
            due = f"id IN (SELECT id FROM {rows} AND has(changed, {before.slot}) GROUP BY id HAVING sum(weight) != 0)"
        else:
            continue
        if call.read(f"SELECT 1 FROM {present(then)} WHERE {due} AND version < {entry.revision} LIMIT 1"):
            return True
    return False


def _revived(call: Call, table: Table, journal: list[Activity]) -> list[int]:
    erased = [record_id for entry in journal for record_id in entry.erased_ids]
    sql = f"SELECT DISTINCT id FROM {ROWS} WHERE {rows_of(table, erased)} ORDER BY id"
    return [record_id for (record_id,) in call.read(sql)] if erased else []


def _take_back(state: State, table_id: str, entry: Activity, stamp: str) -> str:
    head_item, stored, listed = state.get_many([Key(each, table_id) for each in (HEADS, STRUCTURES, TABLES)])
    assert head_item and stored and listed
    head = Head.load(head_item).without_revision(entry.revision)
    head = replace(head, steps=None, void=head.void + [entry.revision] * entry.switched)
    changes: list[Change] = [Delete(each.key) for each in (entry.put(), *entry.index())]
    answer = state.get(Key(ANSWERS, entry.answer_name)) if entry.answer_name else None
    if answer and answer.data["activity"] == entry.id:
        changes.append(Delete(answer.key))
    changes += undo_marks(state, entry, takes_back=True)
    if entry.edit or entry.switched:
        now = Structure.load(stored.data, listed.data)
        # Its version goes up all the same, so that no old plan fits it.
        structure = replace(now, version=now.version + 1, copy=now.copy ^ entry.switched)
        structure = before_edit(structure, entry.edit) if entry.edit else structure
        head = replace(head, structure_version=structure.version)
        changes += structure_puts(listed, structure)
    put = head.put(table_id, stamp)
    state.commit(put, *changes)
    return put.stamp


def _rows_ahead(table_id: str) -> Refusal:
    message = f"ClickHouse holds writes to {table_id} that the state store has never heard of."
    remedy = "Restore the state store to a moment after the ClickHouse backup ended, or use an earlier backup."
    return Refusal("unavailable", message, remedy)


def _still_running(table: Table) -> Refusal:
    message = f"{table.name} ({table.id}) has been written to since ClickHouse was restored."
    return Refusal("unavailable", message, "Stop the functions, restore ClickHouse again, then run this again.")
