"""A saved query's page and its rows. Saving, removing and bringing back."""

from dataclasses import replace
from typing import Any

from tablegate.errors import Refusal
from tablegate.queries.addresses import QUERY_PATH
from tablegate.queries.saved import Draft, bring_back, open_saved, remove, save
from tablegate_functions.web.query_page import (
    Asked,
    as_asked,
    for_the_view,
    in_todays_names,
    open_listed_tables,
    query_page,
    run,
)
from tablegate_functions.web.routes.queries import answered, as_json
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect


def show(visit: Visit, query_id: str) -> Page:
    saved = open_saved(visit.looking, visit.directory, query_id)
    open_listed_tables(visit)
    asked, fault = as_asked(visit, saved)
    if fault or saved.is_removed:
        return query_page(visit, asked, refusal=fault)
    return answered(visit, asked, was_clicked=False)


def rows(visit: Visit, query_id: str) -> Page:
    def answer() -> dict[str, Any]:
        asked, fault = as_asked(visit, open_saved(visit.looking, visit.directory, query_id))
        if fault:
            raise fault
        return for_the_view(visit, asked, run(visit, asked, was_clicked=False))

    return as_json(visit, answer)


def keep(visit: Visit) -> Page:
    asked, warning = in_todays_names(visit, Asked.read(visit.form))
    if warning:
        return query_page(visit, asked, refusal=warning, is_saving=True)
    draft = Draft(asked.space, asked.name, asked.sql, asked.description, asked.chart)
    try:
        with visit.call("page.query.save") as call:
            saved = save(call, draft) if visit.form["as"] == "new" else save(call, draft, asked.saved, asked.version)
    except Refusal as refusal:
        # Told of the other version, the person may now replace it.
        asked = replace(asked, version=refusal.details.get("version", asked.version))
        return query_page(visit, asked, refusal=refusal, is_saving=True)
    return redirect(f"{saved.path}?done=save")


def take_away(visit: Visit, query_id: str) -> Page:
    try:
        with visit.call("page.query.remove") as call:
            return redirect(remove(call, query_id, number_in(visit.form["version"])).path)
    except Refusal as refusal:
        if refusal.code != "VERSION_CONFLICT":
            raise
        asked, _ = as_asked(visit, open_saved(visit.looking, visit.directory, query_id))
        return query_page(visit, asked, refusal=refusal)


def restore(visit: Visit, query_id: str) -> Page:
    with visit.call("page.query.restore") as call:
        return redirect(f"{bring_back(call, query_id, number_in(visit.form['version'])).path}?done=restore")


ROUTES = [
    Route("GET", "/queries/{query_id}", show),
    Route("GET", "/queries/{query_id}/rows", rows),
    Route("POST", f"{QUERY_PATH}/save", keep),
    Route("POST", "/queries/{query_id}/remove", take_away),
    Route("POST", "/queries/{query_id}/restore", restore),
]
