"""What the workspace holds, what awaits review, and how to connect an assistant."""

from collections import defaultdict

from tablegate.access.quotas import quotas_for, used_of
from tablegate.containers.visibility import readable_databases
from tablegate.tables.spaces.proposals import list_proposals
from tablegate_functions.web.visit import Page, Route, Visit


def show(visit: Visit) -> Page:
    state, config, caller = visit.deployment.state, visit.deployment.config, visit.session.caller
    tables = defaultdict(list)
    for table in visit.directory.tables:
        tables[table.space_id].append(table)
    readable = {view: dataset for view, dataset in config.datasets.items() if caller.reads(view, dataset)}
    quotas = quotas_for(config, readable, caller.email, caller.limits)
    used = dict(zip(quotas, used_of(state, list(quotas.values())), strict=True))
    return visit.page(
        "home.html",
        proposals=[proposal for proposal in list_proposals(visit.looking) if proposal.is_open],
        spaces=[(space, tables[space.space_id]) for space in visit.directory.spaces],
        datasets=[(view, dataset, quotas.get(view), used.get(view)) for view, dataset in readable.items()],
        databases=readable_databases(config, caller),
    )


ROUTES = [Route("GET", "/", show)]
