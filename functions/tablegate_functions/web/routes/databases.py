"""A declared database's containers and their inventory."""

from tablegate.containers.inventory import read_containers
from tablegate.tools.discovery import ContainersArguments
from tablegate_functions.web.visit import Page, Route, Visit


def show(visit: Visit, lookup: str) -> Page:
    with visit.call("page.database") as call:
        answer = read_containers(call, ContainersArguments(databaseLookup=lookup))
    lookup = answer["DatabaseLookup"]
    name = visit.deployment.config.databases[lookup].name or lookup
    return visit.page("database.html", name=name, lookup=lookup, containers=answer["Containers"])


ROUTES = [Route("GET", "/databases/{lookup}", show)]
