"""Reviewing a proposal, and creating its packages."""

from tablegate.errors import Refusal
from tablegate.tables.spaces.proposals import create_package, load_proposal
from tablegate.tables.storage.journal import Intent
from tablegate_functions.http import not_found
from tablegate_functions.web.package_form import amendments, package_form
from tablegate_functions.web.visit import Fields, Page, Route, Visit, number_in, redirect


def show(visit: Visit, proposal_id: str, refused: int | None = None, refusal: Refusal | None = None) -> Page:
    proposal, packages = load_proposal(visit.looking, proposal_id)
    return visit.page(
        "proposal.html",
        proposal=proposal,
        forms=[package_form(each, visit.form if at == refused else Fields([])) for at, each in enumerate(packages)],
        table_names={table.id: table.name for table in visit.directory.tables},
        private=["private" in visit.form if at == refused else each.private for at, each in enumerate(packages)],
        refused=refused,
        refusal=refusal,
    )


def create(visit: Visit, proposal_id: str, number: str) -> Page:
    position = number_in(number)
    proposal, packages = load_proposal(visit.looking, proposal_id)
    if position >= len(packages):
        raise not_found()
    try:
        with visit.call("page.create") as call:
            amended = amendments(package_form(packages[position], visit.form))
            create_package(
                Intent(call, "create", proposal.description), proposal_id, position, amended, "private" in visit.form
            )
    except Refusal as refusal:
        return show(visit, proposal_id, position, refusal)
    return redirect(f"/external/databases/{proposal_id}?created={position}#package-{position}")


ROUTES = [
    Route("GET", "/external/databases/{proposal_id}", show),
    Route("POST", "/external/databases/{proposal_id}/packages/{number}", create),
]
