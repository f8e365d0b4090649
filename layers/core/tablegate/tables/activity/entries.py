"""A write as one caller sees it: whether they see it at all, what of it, and whether it is theirs to undo."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tablegate.stores.state import Key
from tablegate.tables.model.edits import is_of_views_alone
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import Table, open_tables, sift_spaces
from tablegate.tables.storage.journal import ACTIVITY, Activity, Head, activity_not_found
from tablegate.tools.call import Call

_NAMES_A_SPACE = re.compile(r"(created the table) in (.+)|(moved the table) to (.+)")
_OF_A_SPACE = ("db.create_database", "create", "archive_space")
_FOR_GOOD = ("db.create_table", "move", "erase", "redact", "reconcile")


class Entry(NamedTuple):
    write: Activity
    table: Table | None = None
    # To undo: for the table's owner, and for its author while they could still make it.
    is_theirs: bool = False
    # Whether a restore has taken it back.
    is_rolled_back: bool = False

    @property
    def may_undo(self) -> bool:
        return self.is_theirs and self.write.is_change and not (self.write.undone_by or self.is_rolled_back)

    def without(self, revisions: Collection[int]) -> "Entry":
        """As it would stand once these writes of its table were undone."""
        assert self.table
        head = Head.load(self.table.head)
        return _standing(
            self, replace(head, restores=[each for each in head.restores if each[0] not in revisions]), revisions
        )


def open_activity(call: Call, activity_id: str) -> Entry:
    for entry in activities_by_id(call, [activity_id]).values():
        if not entry.write.pending:
            call.note(table=entry.write.table_id)
            return entry
    raise activity_not_found(activity_id)


def activities_by_id(call: Call, activity_ids: Sequence[str], *opened: Table) -> dict[str, Entry]:
    return {entry.write.id: entry for entry in entries_of(call, _load(call, activity_ids), *opened)}


def entries_of(call: Call, writes: Sequence[Activity], *opened: Table) -> Iterator[Entry]:
    tables = {table.id: table for table in opened}
    table_ids = {write.table_id for write in writes} - tables.keys()
    has_spaces = any(write.verb in _OF_A_SPACE for write in writes)
    reads: list[Any] = call.state.together(
        lambda: open_tables(call, table_ids), *[lambda: sift_spaces(call)] * has_spaces
    )
    tables |= reads[0]
    heads = {table.id: Head.load(table.head) for table in tables.values()}
    old_undos = {each.id: each for each in _load(call, [each.undone_by for each in writes if not each.undone_at])}
    for write in writes:
        table, is_own = tables.get(write.table_id or ""), write.member == call.caller.email
        if table:
            write = _without_other_spaces(_marked_anew(write, old_undos), table)
            yield _standing(Entry(write, table, _is_theirs(call, write, table)), heads[table.id])
        # A proposal is its author's alone. So is its description, which the creation of a package repeats.
        elif is_own and call.caller.only is None and write.verb == "db.propose":
            yield Entry(write)
        elif write.verb in _OF_A_SPACE and (space := _space_of(write, reads[1])):
            # What it was called then, and how many tables it had, may be no business of its readers now.
            write = replace(write, summary=f"{write.summary.split()[0]} the space {space.name}")
            is_told = write.verb != "create" or (is_own and call.caller.only is None)
            yield Entry(write if is_told else replace(write, description="", proposal_id=None))


def _load(call: Call, activity_ids: Sequence[str | None]) -> list[Activity]:
    items = call.state.get_many([Key(ACTIVITY, each) for each in activity_ids if each])
    return [Activity.load(item) for item in items if item]


def _marked_anew(write: Activity, undos: Mapping[str, Activity]) -> Activity:
    """Format 1 called a write undone even when a part was left, or when that undo had been undone."""
    undo = undos.get(write.undone_by or "")
    if undo and (undo.left_some or undo.undone_by):
        return replace(write, undone_by=None, is_partly_undone=not undo.undone_by)
    return replace(write, undone_at=undo.revision) if undo else write


def _standing(entry: Entry, head: Head, gone: Collection[int] = ()) -> Entry:
    write, is_rolled_back = entry.write, head.is_rolled_back(entry.write.revision)
    if write.undone_by and (write.undone_at in gone or (head.is_rolled_back(write.undone_at) and not is_rolled_back)):
        write = replace(write, undone_by=None)
    return entry._replace(write=write, is_rolled_back=is_rolled_back and write.is_change)


def _is_theirs(call: Call, write: Activity, table: Table) -> bool:
    is_own = write.member == call.caller.email
    if write.verb in _FOR_GOOD or (call.caller.via == "tool" and not (is_own and write.verb.startswith("db."))):
        return False
    if write.is_owners or not is_own:
        return table.allows("full")
    return table.allows("write" if write.edit and not is_of_views_alone(write.edit) else "rows")


def _without_other_spaces(write: Activity, table: Table) -> Activity:
    """Whoever reads the table now may not know of the space that it was in then."""
    named = _NAMES_A_SPACE.fullmatch(write.summary)
    return replace(write, summary=named[1] or named[3]) if named and table.space not in named.groups() else write


def _space_of(write: Activity, spaces: Sequence[tuple[Space, bool]]) -> Space | None:
    # Format 1 gave only the name, which several spaces may have had.
    name = write.summary.removeprefix("created the space ")
    name = name.rpartition(" with ")[0] if write.verb == "create" else name
    meant = [
        each
        for each in spaces
        if (each[0].space_id == write.space_id if write.space_id else each[0].first_name == name)
    ]
    return meant[0][0] if meant and all(is_visible for _, is_visible in meant) else None
