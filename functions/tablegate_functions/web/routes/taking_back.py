"""Undoing all that a filter shows, and restoring a table to a moment. Each has a preview first."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from tablegate.errors import Refusal, invalid
from tablegate.moments import moment_of
from tablegate.tables.activity.entries import Entry
from tablegate.tables.activity.feed import all_activity, filter_of
from tablegate.tables.storage.journal import first_id_at
from tablegate.tables.undo.batches import foresee_each, named_entries, undo_each
from tablegate.tables.undo.restoring import preview_restore, restore
from tablegate.tools.call import Call
from tablegate_functions.web.once import with_result
from tablegate_functions.web.routes.activity import filter_in
from tablegate_functions.web.visit import Fields, Page, Route, Visit, number_in, redirect

_FORESEEN = 50
_COUNTED = 5000
_BOUNDS: tuple[Literal["since", "until"], ...] = ("since", "until")


def _chosen(call: Call, fields: Fields, before: str) -> Iterator[Entry]:
    """Those that changed a table, newest first."""
    entries: Iterator[Entry]
    if ids := fields.every("id")[:100]:
        entries = (entry for entry in named_entries(call, ids) if entry.write.id < before)
    elif asked := {name: value for name, value in filter_in(fields).items() if name != "before"}:
        entries = all_activity(call, filter_of(call, **asked, before=before), _FORESEEN)
    else:
        raise invalid("filter", "No writes were chosen.", "Filter the feed by table, member, client or time first.")
    return (entry for entry in entries if entry.write.is_change)


def preview_all(visit: Visit) -> Page:
    # What is written from now on is no part of it, and a time such as 2h must not slide.
    now = time.time()
    with visit.call("page.undo.preview") as call:
        entries = list(islice(_chosen(call, visit.query, first_id_at(now)), _COUNTED + 1))
        batch = foresee_each(call, entries[:_FORESEEN])
    asked = filter_in(visit.query) | {"before": first_id_at(now)}
    asked |= {name: moment_of(asked[name], name).isoformat() for name in _BOUNDS if name in asked}
    return visit.page(
        "undo_all.html",
        batch=batch,
        is_preview=True,
        count=min(len(entries), _COUNTED),
        is_counted_whole=len(entries) <= _COUNTED,
        work=Counter((entry.write.member, entry.write.client) for entry in entries[:_COUNTED]),
        fields=[*asked.items(), *(("id", each) for each in visit.query.every("id"))],
    )


def undo_all(visit: Visit) -> Page:
    form = visit.form
    with visit.call("page.undo.all") as call:
        batch = undo_each(call, _chosen(call, form, form["before"]))
    # The bound is exclusive, so it goes just past the write that is next.
    asked = filter_in(form) | ({"before": batch.stopped_at.write.id + "0"} if batch.stopped_at else {})
    fields = [*asked.items(), *(("id", each) for each in form.every("id"))]
    remaining = len(list(islice(_chosen(call, form, asked["before"]), _COUNTED))) if batch.stopped_at else 0
    page = visit.page("undo_all.html", batch=batch, is_preview=False, count=remaining, fields=fields)
    # While some remain, sending it again is how it goes on.
    return page if remaining else with_result(page, "/activity")


def preview(visit: Visit, activity_id: str, refusal: Refusal | None = None) -> Page:
    with visit.call("page.restore.preview") as call:
        return visit.page("restore.html", preview=preview_restore(call, activity_id), refusal=refusal)


def restore_table(visit: Visit, activity_id: str) -> Page:
    try:
        with visit.call("page.restore.table") as call:
            answer = restore(call, activity_id, number_in(visit.form["seen"] or "0"))
    except Refusal as refusal:
        if refusal.code == "UNFINISHED":
            return visit.page("unfinished.html", refusal=refusal, fields=[("seen", visit.form["seen"])])
        return preview(visit, activity_id, refusal)
    return redirect(f"/activity/{answer['activity_id']}")


ROUTES = [
    Route("GET", "/activity/undo", preview_all),
    Route("POST", "/activity/undo", undo_all),
    Route("GET", "/activity/{activity_id}/restore", preview),
    Route("POST", "/activity/{activity_id}/restore", restore_table),
]
