"""The Activity Feed, one write in full, and Undo."""

from starlette.responses import PlainTextResponse

from tablegate.errors import Refusal
from tablegate.tables.activity.feed import feed_mark, open_activity, recent_activity
from tablegate.tables.activity.history import RowChange, changes_of_write, first_changes
from tablegate.tables.activity.undoing import undo
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect

_FEED_ENTRIES = 20
_PREVIEW_ROWS = 2


def feed(visit: Visit) -> Page:
    mark, before = feed_mark(visit.looking), visit.query["before"][:100]
    entries, older = recent_activity(visit.looking, before or None, _FEED_ENTRIES)
    previews: dict[str, list[RowChange]] = {}
    for table in {entry.table.id: entry.table for entry in entries if entry.table}.values():
        if revisions := [write.revision for write, *_ in entries if write.table_id == table.id and write.rows]:
            with visit.call("page.activity") as call:
                previews |= first_changes(call, table, revisions, _PREVIEW_ROWS)
    return visit.page("feed.html", entries=entries, previews=previews, older=older, is_newest=not before, mark=mark)


def show(visit: Visit, activity_id: str, refusal: Refusal | None = None) -> Page:
    mark, after = feed_mark(visit.looking), number_in(visit.query["after"] or "0")
    with visit.call("page.activity") as call:
        write, table, _ = entry = open_activity(call, activity_id)
        rows, has_more = changes_of_write(call, table, write.revision, after) if table and write.rows else ([], False)
    return visit.page("write.html", entry=entry, rows=rows, has_more=has_more, after=after, mark=mark, refusal=refusal)


def undo_write(visit: Visit, activity_id: str) -> Page:
    try:
        with visit.call("page.undo") as call:
            answer = undo(call, activity_id)
    except Refusal as refusal:
        return show(visit, activity_id, refusal)
    return redirect(f"/activity/{answer['activity_id']}")


ROUTES = [
    Route("GET", "/activity", feed),
    Route("GET", "/activity/mark", lambda visit: PlainTextResponse(feed_mark(visit.looking))),
    Route("GET", "/activity/{activity_id}", show),
    Route("POST", "/activity/{activity_id}/undo", undo_write),
]
