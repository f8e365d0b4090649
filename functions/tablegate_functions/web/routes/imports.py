"""Importing a file into a table, or into a new one in a space. The readers of files load when first needed."""

from collections.abc import Callable
from importlib import import_module

from tablegate_functions.http import not_found
from tablegate_functions.web.visit import Page, Route, Visit


def _step(name: str, prefix: str) -> Callable[..., Page]:
    def answer(visit: Visit, upload_id: str | None = None, **place: str) -> Page:
        [place_id] = place.values()
        if place_id.startswith("spc_") != (prefix == "spaces"):
            raise not_found()
        step: Callable[..., Page] = getattr(import_module("tablegate_functions.web.import_steps"), name)
        return step(visit, place_id, *[upload_id] * bool(upload_id))

    return answer


ROUTES = [
    Route(method, f"/{prefix}/{{{part}}}/import{rest}", _step(name, prefix))
    for prefix, part in (("tables", "table_id"), ("spaces", "space_id"))
    for method, rest, name in (
        ("GET", "", "show"),
        ("POST", "", "receive"),
        ("GET", "/{upload_id}", "go_on"),
        ("POST", "/{upload_id}", "go_on"),
        ("GET", "/{upload_id}/file", "download"),
    )
]
