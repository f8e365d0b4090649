"""The Activity Feed, one write in full, and Undo."""

from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.tables.activity.feed import feed_mark, recent_activity
from tablegate.tables.activity.history import RowChange, changes_of_write, first_changes
from tablegate.tables.activity.undoing import may_undo, undo
from tablegate.tables.model.gate import Table, load_table
from tablegate.tables.storage.journal import Activity, load_activity
from tablegate_functions.web.visit import Page, Route, Visit, number_in, plain_text, redirect

_FEED_ENTRIES = 20
_PREVIEW_ROWS = 2
_PAGE_ROWS = 50


class Entry(NamedTuple):
    write: Activity
    table: Table | None
    changes: list[RowChange]
    may_undo: bool


def feed(visit: Visit) -> Page:
    deployment, caller = visit.deployment, visit.session.caller
    mark, before = feed_mark(deployment.state), visit.query["before"][:100]
    writes, older = recent_activity(deployment, before or None, _FEED_ENTRIES)
    table_ids = {write.table_id for write in writes if write.table_id}
    tables: dict[str | None, Table] = {table_id: load_table(deployment, table_id) for table_id in table_ids}
    changes: dict[str, list[RowChange]] = {}
    for table in tables.values():
        if revisions := [write.revision for write in writes if write.table_id == table.id and write.rows]:
            with visit.call("page.activity") as call:
                call.note(table=table.id)
                found = first_changes(call, table, revisions, _PREVIEW_ROWS, live_only=_hides_archived(visit, table))
            changes |= {rows[0].activity_id: rows for rows in found.values()}
    entries = [
        Entry(write, its_table, changes.get(write.id, []), may_undo(caller, write, its_table))
        for write in writes
        for its_table in [tables.get(write.table_id)]
    ]
    return visit.page("feed.html", entries=entries, older=older, is_newest=not before, mark=mark)


def show(visit: Visit, activity_id: str, refusal: Refusal | None = None) -> Page:
    after = number_in(visit.query["after"] or "0")
    with visit.call("page.activity") as call:
        write = load_activity(visit.deployment.state, activity_id)
        table = load_table(visit.deployment, write.table_id) if write.table_id else None
        changes: list[RowChange] = []
        has_more = False
        if table and write.rows:
            live_only = _hides_archived(visit, table)
            changes, has_more = changes_of_write(call, table, write.revision, after, _PAGE_ROWS, live_only=live_only)
    entry = Entry(write, table, changes, may_undo(call.caller, write, table))
    status = refusal.http_status if refusal else 200
    return visit.page("write.html", status, entry=entry, has_more=has_more, is_first=not after, refusal=refusal)


def undo_write(visit: Visit, activity_id: str) -> Page:
    try:
        with visit.call("page.undo") as call:
            answer = undo(call, activity_id)
    except Refusal as refusal:
        return show(visit, activity_id, refusal)
    return redirect(f"/activity/{answer['activity_id']}")


def poll(visit: Visit) -> Page:
    return plain_text(feed_mark(visit.deployment.state))


def _hides_archived(visit: Visit, table: Table) -> bool:
    return visit.session.caller.tier(table.owner) != "full"


ROUTES = [
    Route("GET", "/activity", feed),
    Route("GET", "/activity/mark", poll),
    Route("GET", "/activity/<activity_id>", show),
    Route("POST", "/activity/<activity_id>/undo", undo_write),
]
