"""Running a query, for its page, for more of its rows, or into a file."""

from collections.abc import Callable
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
    is_metered,
    open_listed_tables,
    query_page,
    run,
)
from tablegate_functions.web.routes.exports import send_export
from tablegate_functions.web.visit import Page, Route, Visit, redirect


def show(visit: Visit) -> Page:
    asked = Asked.read(visit.query)
    return answered(visit, asked, was_clicked=False) if asked.sql.strip() else query_page(visit, asked)


def ask(visit: Visit) -> Page:
    asked = Asked.read(visit.form)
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
    page = as_json(visit, lambda: for_the_view(visit, asked, run(visit, asked, was_clicked=True)))
    return _charged_once(visit, asked, page)


def as_json(visit: Visit, answer: Callable[[], dict[str, Any]]) -> Page:
    try:
        return json_response(answer())
    except Refusal as refusal:
        return json_response(for_a_person(refusal).answer(visit.request_id), refusal.http_status)


def send(visit: Visit) -> Page:
    asked = Asked.read(visit.form)
    form: Form = "xlsx" if visit.form["form"] == "xlsx" else "csv"
    try:
        with visit.call("page.query.export") as call:
            key = download(call, (asked.sql, form))
    except Refusal as refusal:
        return query_page(visit, asked, refusal=refusal)
    return _charged_once(visit, asked, send_export(visit, key, asked.name.strip() or "Query", form))


ROUTES = [
    Route("GET", QUERY_PATH, show),
    Route("POST", QUERY_PATH, ask),
    Route("POST", f"{QUERY_PATH}/rows", more_rows),
    Route("POST", f"{QUERY_PATH}/download", send),
]
