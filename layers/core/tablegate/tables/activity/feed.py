"""The Activity Feed as one caller sees it, and the marks that tell an open page whether anything has changed."""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from tablegate.access.caller import Tier
from tablegate.stores.state import Item, Key
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import Table, open_table, open_tables, sift_spaces
from tablegate.tables.storage.journal import ACTIVITY, Activity, Head, activity_not_found
from tablegate.tables.storage.settling import settle
from tablegate.tools.call import Call

_MARKED_WRITES = 10
# A page that hasn't asked for a minute fetches itself again, so the mark needn't look further back.
_MARKED_SECONDS = 300
_NAMES_A_SPACE = re.compile(r"(created the table) in (.+)|(moved the table) to (.+)")
_MADE_A_SPACE = ("db.create_database", "create")


class Entry(NamedTuple):
    write: Activity
    table: Table | None
    # For the table's owner, and for the write's author while they may still write there.
    may_undo: bool


def recent_activity(call: Call, before: str | None = None, limit: int = 30) -> tuple[list[Entry], str | None]:
    """Finished writes, newest first, and the `before` of the next page if there is one."""

    def finished() -> Iterator[Entry]:
        for entry in _in_sight(call, call.state.scan(ACTIVITY, limit + 1, after=before, descending=True), limit + 1):
            if not entry.write.pending:
                yield entry
            elif entry.table:
                # The page that shows this list is told of the outcome by its next poll.
                _settled_if_abandoned(call, entry.table)

    entries = list(islice(finished(), limit + 1))
    return entries[:limit], entries[limit - 1].write.id if len(entries) > limit else None


def open_activity(call: Call, activity_id: str) -> Entry:
    for entry in activities_by_id(call, [activity_id]).values():
        if not entry.write.pending:
            call.note(table=entry.write.table_id)
            return entry
    raise activity_not_found(activity_id)


def activities_by_id(call: Call, activity_ids: Sequence[str], *opened: Table) -> dict[str, Entry]:
    items = call.state.get_many([Key(ACTIVITY, each) for each in activity_ids])
    return {entry.write.id: entry for entry in _entries(call, [Activity.load(item) for item in items if item], *opened)}


def feed_mark(call: Call) -> str:
    """Covers several writes, because an earlier one can finish after a later one."""
    since, items = time.time() - _MARKED_SECONDS, call.state.scan(ACTIVITY, _MARKED_WRITES, descending=True)
    entries = _in_sight(call, takewhile(lambda item: item.data["at"] > since, items), _MARKED_WRITES)
    return _mark(repr(entry.write) for entry in islice(entries, _MARKED_WRITES))


def watch_table(call: Call, table_id: str) -> tuple[Table, str]:
    """The table, and a mark that changes with every write to it or to a table whose labels it shows."""
    table = open_table(call, table_id)
    if _settled_if_abandoned(call, table):
        table = open_table(call, table_id)
    linked = open_tables(call, {column.table_session for column in table.structure.columns} - {table.id})
    shown = (table, *linked.values())
    return table, _mark(f"{each.head.stamp}.{each.structure.version}.{each.tier}.{each.space}" for each in shown)


def _mark(stamps: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(stamps).encode()).hexdigest()[:16]


def _in_sight(call: Call, items: Iterator[Item], at_once: int) -> Iterator[Entry]:
    while page := list(islice(items, at_once)):
        yield from _entries(call, list(map(Activity.load, page)))


def _entries(call: Call, writes: Sequence[Activity], *opened: Table) -> Iterator[Entry]:
    tables = {table.id: table for table in opened}
    table_ids = {write.table_id for write in writes} - tables.keys()
    has_spaces = any(write.verb in _MADE_A_SPACE for write in writes)
    reads: list[Any] = call.state.together(
        lambda: open_tables(call, table_ids), *[lambda: sift_spaces(call)] * has_spaces
    )
    tables |= reads[0]
    for write in writes:
        table, is_own = tables.get(write.table_id or ""), write.member == call.caller.email
        if table:
            yield Entry(_without_other_spaces(write, table), table, _may_undo(write, table, is_own))
        # A proposal is its author's alone. So is its description, which the creation of a package repeats.
        elif is_own and call.caller.only is None and write.verb == "db.propose":
            yield Entry(write, None, False)
        elif write.verb in _MADE_A_SPACE and _is_of_a_visible_space(write, reads[1]):
            is_told = write.verb != "create" or (is_own and call.caller.only is None)
            yield Entry(write if is_told else replace(write, description="", proposal_id=None), None, False)


def _may_undo(write: Activity, table: Table, is_own: bool) -> bool:
    need: Tier = "full" if not is_own else "write" if write.edit and write.edit["columns"] else "rows"
    return table.allows(need) and not write.undone_by and bool(write.edit or write.rows)


def _without_other_spaces(write: Activity, table: Table) -> Activity:
    """Whoever reads the table now may not know of the space that it was in then."""
    named = _NAMES_A_SPACE.fullmatch(write.summary)
    return replace(write, summary=named[1] or named[3]) if named and table.space not in named.groups() else write


def _is_of_a_visible_space(write: Activity, spaces: Sequence[tuple[Space, bool]]) -> bool:
    if write.space_id:
        return any(is_visible for space, is_visible in spaces if space.space_id == write.space_id)
    # Format 1 gave only the name, which several spaces may have had.
    name = write.summary.removeprefix("created the space ")
    name = name.rpartition(" with ")[0] if write.verb == "create" else name
    return {is_visible for space, is_visible in spaces if space.first_name == name} == {True}


def _settled_if_abandoned(call: Call, table: Table) -> bool:
    if is_abandoned := Head(**table.head.data).is_abandoned:
        settle(call.deployment, table.head)
    return is_abandoned
