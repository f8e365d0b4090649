"""The Activity Feed, one write in full, and Undo."""

from urllib.parse import urlencode

from starlette.responses import PlainTextResponse

from tablegate.errors import Refusal
from tablegate.tables.activity.entries import open_activity
from tablegate.tables.activity.feed import feed_mark, filter_of, recent_activity
from tablegate.tables.activity.history import RowChange, changes_of_write, first_changes
from tablegate.tables.undo.losses import losses_of
from tablegate.tables.undo.undoing import undo
from tablegate_functions.web.returning import after_change
from tablegate_functions.web.visit import Fields, Page, Route, Visit, number_in

_FEED_ENTRIES = 20
_PREVIEW_ROWS = 2


def filter_in(fields: Fields) -> dict[str, str]:
    names = ("table", "member", "client", "since", "until", "before")
    return {name: fields[name].strip()[:300] for name in names if fields[name].strip()}


def feed(visit: Visit) -> Page:
    call, asked, refusal = visit.looking, filter_in(visit.query), None
    mark = feed_mark(call)
    try:
        entries, older = recent_activity(call, filter_of(call, **asked), _FEED_ENTRIES)
    except Refusal as fault:
        entries, older, refusal = [], None, fault
    previews: dict[str, list[RowChange]] = {}
    for table in {entry.table.id: entry.table for entry in entries if entry.table}.values():
        if revisions := [write.revision for write, *_ in entries if write.table_id == table.id and write.rows]:
            with visit.call("page.activity") as logged:
                previews |= first_changes(logged, table, revisions, _PREVIEW_ROWS)
    kept = {name: value for name, value in asked.items() if name != "before"}
    return visit.page(
        "feed.html",
        entries=entries,
        previews=previews,
        asked=kept,
        query=urlencode(kept),
        older=older and urlencode(kept | {"before": older}),
        is_newest="before" not in asked,
        mark=mark,
        refusal=refusal,
    )


def show(visit: Visit, activity_id: str, refusal: Refusal | None = None, left: list[str] | None = None) -> Page:
    """`left` is what an undo that could take nothing back has to say."""
    mark, after = feed_mark(visit.looking), number_in(visit.query["after"] or "0")
    with visit.call("page.activity") as call:
        write, table, *_ = entry = open_activity(call, activity_id)
        rows, has_more = changes_of_write(call, table, write, after) if table and write.rows else ([], False)
        losses, has_more_losses = losses_of(call, table, write, after) if table and write.edit else ([], False)
    last = rows[-1].record_id if has_more else losses[-1].record_id if has_more_losses else None
    values = {"entry": entry, "rows": rows, "losses": losses, "last": last, "after": after, "left": left}
    return visit.page("write.html", **values, mark=mark, refusal=refusal)


def undo_write(visit: Visit, activity_id: str) -> Page:
    try:
        with visit.call("page.undo") as call:
            answer = undo(call, activity_id)
    except Refusal as refusal:
        if refusal.code == "UNFINISHED":
            return visit.page("unfinished.html", refusal=refusal, fields=[])
        return show(visit, activity_id, refusal)
    if "activity_id" not in answer:
        return show(visit, activity_id, left=answer["skipped"])
    return after_change(visit, answer["activity_id"])


ROUTES = [
    Route("GET", "/activity", feed),
    Route("GET", "/activity/mark", lambda visit: PlainTextResponse(feed_mark(visit.looking))),
    Route("GET", "/activity/{activity_id}", show),
    Route("POST", "/activity/{activity_id}/undo", undo_write),
]
