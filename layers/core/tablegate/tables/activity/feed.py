"""The Activity Feed as one caller sees it, and the marks that tell an open page whether anything has changed."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tablegate.stores.state import Key
from tablegate.tables.model.gate import Table, open_table, open_tables
from tablegate.tables.storage.journal import ACTIVITY, Activity, Head, activity_not_found
from tablegate.tables.storage.settling import settle
from tablegate.tools.call import Call

_MARKED_WRITES = 10


class Entry(NamedTuple):
    write: Activity
    table: Table | None
    # For the table's owner, and for the write's author while they may still write there.
    may_undo: bool


def recent_activity(call: Call, before: str | None = None, limit: int = 30) -> tuple[list[Entry], str | None]:
    """Finished writes, newest first, and the `before` of the next page if there is one."""

    def finished() -> Iterator[Entry]:
        items = call.state.scan(ACTIVITY, limit + 1, after=before, descending=True)
        while page := list(islice(items, limit + 1)):
            for entry in _entries(call, list(map(Activity.load, page))):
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
    return _mark(item.stamp for item in call.state.query(ACTIVITY, descending=True, limit=_MARKED_WRITES))


def watch_table(call: Call, table_id: str) -> tuple[Table, str]:
    """The table, and a mark that changes with every write to it or to a table whose labels it shows."""
    table = open_table(call, table_id)
    if _settled_if_abandoned(call, table):
        table = open_table(call, table_id)
    linked = open_tables(call, {column.table_session for column in table.structure.columns} - {table.id})
    return table, _mark(f"{each.head.stamp}.{each.structure.version}" for each in (table, *linked.values()))


def _mark(stamps: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(stamps).encode()).hexdigest()[:16]


def _entries(call: Call, writes: Sequence[Activity], *opened: Table) -> Iterator[Entry]:
    tables = {table.id: table for table in opened}
    tables |= open_tables(call, {write.table_id for write in writes} - tables.keys())
    for write in writes:
        table, is_own = tables.get(write.table_id or ""), write.member == call.caller.email
        # A proposal is its author's alone. So is its description, which the creation of a package repeats.
        if (write.table_id and not table) or (write.verb == "db.propose" and not is_own):
            continue
        if write.verb == "create" and not is_own:
            write = replace(write, description="", proposal_id=None)
        is_allowed = table is not None and (table.tier == "full" or (table.tier == "write" and is_own))
        yield Entry(write, table, is_allowed and not write.undone_by and bool(write.edit or write.rows))


def _settled_if_abandoned(call: Call, table: Table) -> bool:
    if is_abandoned := Head(**table.head.data).is_abandoned:
        settle(call.deployment, table.head)
    return is_abandoned
