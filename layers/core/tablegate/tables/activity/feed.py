"""The Activity Feed as one caller sees it, and the marks that tell an open page whether anything has changed."""

import hashlib
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from tablegate.access.members import ever_named
from tablegate.moments import moment_of
from tablegate.sql.fields import fold
from tablegate.sql.links import MOST_HOPS
from tablegate.tables.activity.entries import Entry, activities_by_id, entries_of
from tablegate.tables.activity.timeline import Line, writes_of
from tablegate.tables.model.gate import Table, open_table, open_tables
from tablegate.tables.storage.journal import ACTIVITY, Activity, Head, first_id_at
from tablegate.tables.storage.settling import settle
from tablegate.tools.call import Call

_MARKED_WRITES = 10
# A page that hasn't asked for a minute fetches itself again, so the mark needn't look further back.
_MARKED_SECONDS = 300
_LONGEST_PAGE = 1000


@dataclass(frozen=True)
class Filter:
    table: Table | None = None
    members: Collection[str] | None = None
    client: str = ""
    # Bounds on the ids. The second is exclusive.
    first: str = ""
    before: str | None = None

    def admits(self, write: Activity | Line) -> bool:
        is_theirs = self.members is None or write.member in self.members
        return is_theirs and (not self.client or fold(write.client) == fold(self.client))


def filter_of(
    call: Call, table: str = "", member: str = "", client: str = "", since: str = "", until: str = "", before: str = ""
) -> Filter:
    ends = [before] * bool(before) + [first_id_at(moment_of(each, "until").timestamp()) for each in [until] if each]
    return Filter(
        open_table(call, table) if table else None,
        ever_named(call.state, member) if member else None,
        client.strip(),
        first_id_at(moment_of(since, "since").timestamp()) if since else "",
        min(ends, default=None),
    )


def recent_activity(call: Call, wanted: Filter | None = None, limit: int = 30) -> tuple[list[Entry], str | None]:
    """Newest first, and the `before` of the next page if there is one."""
    entries = list(islice(all_activity(call, wanted or Filter(), limit + 1), limit + 1))
    return entries[:limit], entries[limit - 1].write.id if len(entries) > limit else None


def all_activity(call: Call, wanted: Filter, at_once: int) -> Iterator[Entry]:
    """Finished writes, newest first."""
    if wanted.table:
        lines = takewhile(lambda line: line.id >= wanted.first, writes_of(call, wanted.table, wanted.before, at_once))
        ids = (line.id for line in lines if wanted.admits(line))
        while page := list(islice(ids, at_once)):
            yield from activities_by_id(call, page).values()
        return
    for entry in _in_sight(call, wanted, at_once):
        if not entry.write.pending:
            yield entry
        elif entry.table and call.caller.via == "page":
            # The page that shows this list is told of the outcome by its next poll.
            _settled_if_abandoned(call, entry.table)


def feed_mark(call: Call) -> str:
    """Covers several writes, because an earlier one can finish after a later one."""
    entries = _in_sight(call, Filter(first=first_id_at(time.time() - _MARKED_SECONDS)), _MARKED_WRITES)
    return _mark(repr(entry.write) for entry in islice(entries, _MARKED_WRITES))


def watch_table(call: Call, table_id: str, others: Collection[str] = ()) -> tuple[Table, str]:
    """The table, and a mark that changes with every write to it, to a table whose cells it shows, or to `others`."""
    table = open_table(call, table_id)
    if _settled_if_abandoned(call, table):
        table = open_table(call, table_id)
    shown, wanted = {table.id: table}, set(others)
    # Only a view reads further than the labels.
    reads_through = any("." in f"{view.condition}{view.columns}" for view in table.structure.views)
    for _ in range(MOST_HOPS + 1 if reads_through else 1):
        wanted |= {its for each in shown.values() for column in each.structure.columns if (its := column.table_session)}
        shown |= open_tables(call, wanted - shown.keys())
    return table, _mark(map(_standing_of, shown.values()))


def _standing_of(table: Table) -> str:
    return repr(
        (table.head.stamp, table.structure.version, table.tier, table.space, table.home.is_private, table.archived)
    )


def _mark(stamps: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(stamps).encode()).hexdigest()[:16]


def _in_sight(call: Call, wanted: Filter, at_once: int) -> Iterator[Entry]:
    before = wanted.before
    while items := call.state.query(ACTIVITY, after=before, descending=True, limit=at_once):
        writes = [Activity.load(item) for item in items if item.key.name >= wanted.first]
        yield from entries_of(call, list(filter(wanted.admits, writes)))
        if len(writes) < at_once:
            return
        # Most of what has been read so far wasn't wanted.
        before, at_once = writes[-1].id, min(at_once * 4, _LONGEST_PAGE)


def _settled_if_abandoned(call: Call, table: Table) -> bool:
    if is_abandoned := Head.load(table.head).is_abandoned:
        settle(call.deployment, table.head)
    return is_abandoned
