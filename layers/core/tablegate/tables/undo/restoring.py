"""Restoring a table to just before one of its writes: its cells, bodies, archived marks, columns and views."""

import time
from collections import Counter
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from tablegate.errors import Refusal, counted
from tablegate.tables.activity.entries import open_activity
from tablegate.tables.activity.history import RowChange, changes_foreseen
from tablegate.tables.activity.timeline import Past, writes_of
from tablegate.tables.columns.views import views_broken
from tablegate.tables.model.edits import Edit, difference, moved_slots
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Activity, Head, Intent
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BODY_SLOT
from tablegate.tables.storage.patches import Patches
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.storage.unfiltered import past
from tablegate.tables.undo.earlier import IS_INSERT, as_patches, cells_before, only_changes
from tablegate.tables.undo.rewinding import Tally, foresee, rewind
from tablegate.tools.call import Call
from tablegate.tools.verbs import Written


class Preview(NamedTuple):
    write: Activity
    table: Table
    # The table's latest write, after which this preview no longer holds.
    seen: int
    tally: Tally
    is_counted_whole: bool
    edit: Edit | None
    rows: list[RowChange]
    # How many writes would go, by member and client.
    work: Counter[tuple[str, str]]
    # What would not be exactly as it was, and why.
    doubts: list[str]


class _Restoration:
    def __init__(self, call: Call, table: Table, write: Activity) -> None:
        self.call, self.table, self._revision = call, table, write.revision
        self.past, self.reads = Past(call, table, write.revision, write), f"revision >= {write.revision}"
        now = table.structure.by_id
        columns = [each.succeeding(now[each.id]) if each.id in now else each for each in self.past.first.columns]
        self.structure = replace(self.past.first, columns=columns)

    def plan(self, among: str) -> tuple[Patches, Tally]:
        table, slots = self.table, [BODY_SLOT, ARCHIVED_SLOT, *(column.slot for column in self.structure.columns)]
        rows = past(table, f"{self.reads} AND {among}")
        # A row that was added since is archived with the cells that it has.
        is_older = f"id < (SELECT ifNull(minOrNull(id), {2**63}) FROM {rows} AND {IS_INSERT})"
        earlier = cells_before(table, self._revision, among, slots)
        cells = f"SELECT * FROM ({earlier}) WHERE slot = {ARCHIVED_SLOT} OR {is_older}"
        patches = as_patches(table, [cells], f"id IN (SELECT id FROM {rows})")
        return only_changes(patches, table, self.structure), Tally()


def preview_restore(call: Call, activity_id: str) -> Preview:
    write, table = _moment(call, activity_id)
    table.require("full")
    restoration, head = _Restoration(call, table, write), Head.load(table.head)
    lines = list(takewhile(lambda line: line.revision >= write.revision, writes_of(call, table)))
    work = Counter(
        (each.member, each.client) for each in lines if each.is_change and not head.is_rolled_back(each.revision)
    )
    patches, tally, is_whole = foresee(restoration)
    rows = changes_foreseen(call, table, restoration.structure, patches) if patches else []
    seen = max(each.revision for each in lines if each.revision <= head.revision)
    edit = difference(table.structure, restoration.structure)
    doubts = _doubts(call, table, restoration.past)
    for each in views_broken(call, table, {0: restoration.structure.columns})[0] if edit else ():
        doubts.append(f"The view {each['view']} of {each['table']} would stop working.")
    return Preview(write, table, seen, tally, is_whole, edit, rows, work, doubts)


def restore(call: Call, activity_id: str, seen: int) -> Written:
    target, opened = _moment(call, activity_id)

    def prepare(turn: Turn) -> Write[Written]:
        turn.hold()
        newer = takewhile(lambda line: line.revision > seen, writes_of(call, turn.table, page=10))
        if any(line.is_change for line in newer):
            message = "The table has been written to since this preview was made, and nothing was restored."
            raise Refusal("PLAN_STALE", message, "Check the new preview, then restore it.")
        write, tally = rewind(turn, _Restoration(call, turn.table, target), 0)
        if not (write.rows or write.facts["edit"]):
            raise Refusal("ALREADY_UNDONE", "The table is as it was then.", "There is nothing to restore.")
        changed = [counted(tally.rows, "row")] * bool(tally.rows) + ["the structure"] * bool(write.facts["edit"])
        write.summary = f"restored the table, changing {' and '.join(changed)}"
        write.facts |= {"restores": [target.revision, turn.head.revision, 1], "is_owners": True}
        return write

    description = time.strftime("To just before the write of %Y-%m-%d %H:%M:%S UTC", time.gmtime(target.at))
    return write_table(Intent(call, "restore_table", description), opened.id, prepare, "full", f"restore {activity_id}")


def _moment(call: Call, activity_id: str) -> tuple[Activity, Table]:
    entry = open_activity(call, activity_id)
    if not (entry.table and entry.write.revision):
        raise Refusal("validation_error", "There was no table before this write.", "Choose a later one.")
    return entry.write, entry.table


def _doubts(call: Call, table: Table, history: Past) -> list[str]:
    doubts, until = [], Head.load(table.head).format_1_until
    for each in (each for each in history.edits if each.revision <= until and each.edit):
        day = time.strftime("%Y-%m-%d", time.gmtime(each.at))
        for was, now in moved_slots(each.edit) if each.undoes else ():
            if call.read(
                f"SELECT 1 FROM {past(table, f'revision < {each.revision} AND has(changed, {was.slot})')} LIMIT 1"
            ):
                doubts.append(
                    f"Cells of {now.name} may keep later values. When its change of type was undone on {day}, "
                    "an earlier Tablegate wrote them over the old ones and kept no history."
                )
        if any(view["before"] and not view["after"] for view in each.edit["views"]):  # type: ignore[index]
            doubts.append(
                f"A view that was removed on {day} comes back last: an earlier Tablegate didn't keep its place."
            )
    return doubts
