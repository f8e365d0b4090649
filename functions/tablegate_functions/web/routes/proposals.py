"""Reviewing a proposal: creating its packages, declining them and reopening them."""

from typing import Literal

from tablegate.errors import Refusal
from tablegate.tables.spaces.packages import view_uses
from tablegate.tables.spaces.proposals import create_package, load_proposal, set_status
from tablegate.tables.storage.journal import Intent
from tablegate_functions.http import not_found
from tablegate_functions.web.package_form import COMMON_CURRENCIES, package_form
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect


def show(
    visit: Visit, proposal_id: str, refused: int | None = None, refusal: Refusal | None = None, is_typed: bool = False
) -> Page:
    proposal, packages = load_proposal(visit.looking, proposal_id)
    unmade, typed = proposal.positions("open"), {refused: visit.form} if is_typed else {}
    return visit.page(
        "proposal.html",
        proposal=proposal,
        forms={at: package_form(packages[at].shape, typed.get(at)) for at in unmade},
        views={at: view_uses(visit.looking, packages[at]) for at in unmade},
        table_names={table.id: table.name for table in visit.directory.tables},
        currencies=COMMON_CURRENCIES,
        refused=refused,
        refusal=refusal,
    )


def create(visit: Visit, proposal_id: str, number: str) -> Page:
    position = number_in(number)
    proposal, packages = load_proposal(visit.looking, proposal_id)
    if position >= len(packages):
        raise not_found()
    form = package_form(packages[position].shape, visit.form)
    try:
        with visit.call("page.create") as call:
            name, intent = form.checked_name(), Intent(call, "create", proposal.description)
            create_package(intent, proposal_id, position, form.amendments(), form.is_private, name)
    except Refusal as refusal:
        return show(visit, proposal_id, position, refusal, is_typed=True)
    return redirect(f"/external/databases/{proposal_id}?created={position}#package-{position}")


def decline(visit: Visit, proposal_id: str) -> Page:
    return _set_status(visit, proposal_id, "page.decline", "declined")


def reopen(visit: Visit, proposal_id: str) -> Page:
    return _set_status(visit, proposal_id, "page.reopen", "open")


def _set_status(visit: Visit, proposal_id: str, action: str, wanted: Literal["open", "declined"]) -> Page:
    positions = list(map(number_in, visit.form.every("package")))
    first = min(positions, default=0)
    try:
        with visit.call(action) as call:
            set_status(call, proposal_id, positions or None, wanted)
    except Refusal as refusal:
        if refusal.http_status == 404:
            raise
        return show(visit, proposal_id, first, refusal)
    place = f"package-{first}" if len(positions) == 1 else "main"
    return redirect(f"/external/databases/{proposal_id}?{wanted}={first}#{place}")


ROUTES = [
    Route("GET", "/external/databases/{proposal_id}", show),
    Route("POST", "/external/databases/{proposal_id}/packages/{number}", create),
    Route("POST", "/external/databases/{proposal_id}/decline", decline),
    Route("POST", "/external/databases/{proposal_id}/reopen", reopen),
]
