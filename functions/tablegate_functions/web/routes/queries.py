"""Running a query, for its page, for more of its rows, or into a file."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tablegate.errors import Refusal
from tablegate.queries.addresses import QUERY_PATH
from tablegate.queries.downloading import Form, download
from tablegate_functions.http import json_response
from tablegate_functions.web.once import with_result
from tablegate_functions.web.query_page import (
    Asked,
    for_a_person,
    for_the_view,
    in_todays_names,
    is_metered,
    open_listed_tables,
    query_page,
    question_of,
    read_to_run,
    run,
)
from tablegate_functions.web.routes.exports import send_export
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect


def show(visit: Visit) -> Page:
    asked = Asked.read(visit.query)
    return answered(visit, asked, was_clicked=False) if asked.sql.strip() else query_page(visit, asked)


def ask(visit: Visit) -> Page:
    asked = read_to_run(visit)
    fits_address = asked.sql.strip() and not (asked.saved or asked.description)
    if fits_address and asked.address and not is_metered(visit, asked.sql):
        return redirect(asked.address)
    return _charged_once(visit, asked, answered(visit, asked, was_clicked=True))


def _charged_once(visit: Visit, asked: Asked, page: Page) -> Page:
    """A second sending is led to the query's page, where it waits. So is one whose file's link may have expired."""
    is_done = page.status_code == 303 or (page.status_code == 200 and is_metered(visit, asked.sql))
    return with_result(page, asked.address or QUERY_PATH) if is_done else page


def answered(visit: Visit, asked: Asked, *, was_clicked: bool) -> Page:
    open_listed_tables(visit)
    try:
        rows = run(visit, asked, was_clicked=was_clicked)
    except Refusal as refusal:
        return query_page(visit, asked, refusal=refusal)
    return query_page(visit, asked, rows)


def more_rows(visit: Visit) -> Page:
    asked = Asked.read(visit.form)
    # What was sent may be the page's own SQL with a sorting round it.
    own = replace(asked, sql=visit.form.lines("own"))
    current, warning = in_todays_names(visit, own)
    if warning:
        message = "A table, column or option in this query has changed since it was run."
        return _refused(visit, Refusal("VERSION_CONFLICT", message, "Reload the page, and check its names."))
    if current.sql != own.sql:
        return json_response({"sql": current.sql, "wording": current.wording})

    def answer() -> dict[str, Any]:
        _require_more_than(visit, asked, number_in(visit.form["shown"] or "0"))
        return for_the_view(visit, asked, run(visit, asked, was_clicked=True))

    return _charged_once(visit, asked, as_json(visit, answer))


def _require_more_than(visit: Visit, asked: Asked, shown: int) -> None:
    """Rows that are shown already are worth paying for again only on the way to new ones."""
    if shown and (question := question_of(visit, asked.sql)):
        for quota, remaining in question.left.items():
            if remaining <= shown:
                raise quota.exceeded(remaining)


def as_json(visit: Visit, answer: Callable[[], dict[str, Any]]) -> Page:
    try:
        return json_response(answer())
    except Refusal as refusal:
        return _refused(visit, refusal)


def _refused(visit: Visit, refusal: Refusal) -> Page:
    return json_response(for_a_person(refusal).answer(visit.request_id), refusal.http_status)


def send(visit: Visit) -> Page:
    asked, is_for_script = read_to_run(visit), visit.form["for"] == "script"
    form: Form = "xlsx" if visit.form["form"] == "xlsx" else "csv"
    try:
        with visit.call("page.query.export") as call:
            key = download(call, (asked.sql, form))
    except Refusal as refusal:
        return _refused(visit, refusal) if is_for_script else query_page(visit, asked, refusal=refusal)
    page = send_export(visit, key, asked.name.strip() or "Query", form)
    if is_for_script and "location" in page.headers:
        # A script may not follow a redirect to the file store.
        page = json_response({"address": page.headers["location"]})
    if is_for_script and (question := question_of(visit, asked.sql)):
        left = [{"name": quota.name, "remaining": remaining} for quota, remaining in question.left.items()]
        page.headers["quotas-left"] = json.dumps(left)
    return _charged_once(visit, asked, page)


ROUTES = [
    Route("GET", QUERY_PATH, show),
    Route("POST", QUERY_PATH, ask),
    Route("POST", f"{QUERY_PATH}/rows", more_rows),
    Route("POST", f"{QUERY_PATH}/download", send),
]
