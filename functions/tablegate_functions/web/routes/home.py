"""What the workspace holds, what awaits review, and how to connect an assistant."""

from collections import defaultdict

from tablegate.access.quotas import quota_for
from tablegate.containers.visibility import readable_databases
from tablegate.tables.model.gate import visible_spaces, visible_tables
from tablegate.tables.spaces.proposals import list_proposals
from tablegate_functions.web.visit import Page, Route, Visit


def show(visit: Visit) -> Page:
    state, config, caller = visit.deployment.state, visit.deployment.config, visit.session.caller
    tables = defaultdict(list)
    for table in visible_tables(visit.looking):
        tables[table.space_id].append(table)
    quotas = {
        view: quota_for(config, view, caller.email, caller.limits)
        for view, dataset in config.datasets.items()
        if caller.is_among(dataset.readers)
    }
    return visit.page(
        "home.html",
        proposals=[proposal for proposal in list_proposals(visit.looking) if proposal.is_open],
        spaces=[(space, tables[space.space_id]) for space in visible_spaces(visit.looking)],
        datasets=[(view, config.datasets[view], quota, quota and quota.used(state)) for view, quota in quotas.items()],
        databases=readable_databases(config, caller),
    )


ROUTES = [Route("GET", "/", show)]
