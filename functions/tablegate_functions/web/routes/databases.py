"""A declared database's containers and their inventory."""

from tablegate.containers.inventory import inspect_database
from tablegate_functions.web.container_report import report
from tablegate_functions.web.visit import Page, Route, Visit


def show(visit: Visit, lookup: str) -> Page:
    with visit.call("page.database") as call:
        database, outcomes = inspect_database(call, lookup)
    containers = [report(name, each, outcomes[each.table_name]) for name, each in database.containers.items()]
    return visit.page("database.html", name=database.name or lookup, lookup=lookup, containers=containers)


ROUTES = [Route("GET", "/databases/{lookup}", show)]
