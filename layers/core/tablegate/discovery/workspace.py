"""The answer of get_workspace."""

from collections.abc import Callable
from typing import Any

from tablegate.access.quotas import left_of, quotas_for
from tablegate.containers.visibility import readable_databases
from tablegate.tables.model.gate import visible_spaces
from tablegate.tools.call import Call
from tablegate.tools.discovery import CallerFacts, Kind, Overview, WorkspaceArguments

MOST_SPACES = 200


def get_workspace(call: Call, given: WorkspaceArguments) -> Overview:
    sections: dict[Kind, Callable[[Call], Overview]] = {
        "Caller": _caller,
        "Databases": _databases,
        "Datasets": _datasets,
        "Spaces": _spaces,
    }
    answer = Overview()
    for kind, section in sections.items():
        if not given.kinds or kind in given.kinds:
            answer |= section(call)
    return answer


def _caller(call: Call) -> Overview:
    caller = call.caller
    facts = CallerFacts(Email=caller.email, Role=caller.role, Groups=list(caller.groups))
    if caller.only is not None:
        facts["Limited"] = True
    return {"Caller": facts}


def _databases(call: Call) -> Overview:
    databases: list[dict[str, str | int]] = [
        {"Lookup": lookup, "Name": database.name or lookup, "ContainerCount": len(database.containers)}
        for lookup, database in readable_databases(call.deployment.config, call.caller).items()
    ]
    return {"Databases": databases}


def _datasets(call: Call) -> Overview:
    config, caller = call.deployment.config, call.caller
    views = [view for view in config.datasets if caller.may_query(view, config)]
    quotas = quotas_for(config, views, caller.email, caller.limits)
    left = left_of(call.state, list(quotas.values()))
    datasets = []
    for view in views:
        entry: dict[str, Any] = {
            "Name": view,
            "Tool": config.tools_for(view)[0],
            "Description": config.datasets[view].description_for(caller.role),
        }
        if quota := quotas.get(view):
            entry["Quota"] = {"Name": quota.name, "DailyRows": quota.limit, "Remaining": left[quota]}
        datasets.append(entry)
    return {"Datasets": datasets}


def _spaces(call: Call) -> Overview:
    spaces = visible_spaces(call)
    shown = [{"SpaceId": space.space_id, "Name": space.name, "Owner": space.owner} for space in spaces[:MOST_SPACES]]
    if len(spaces) <= MOST_SPACES:
        return {"Spaces": shown}
    note = f"These are {MOST_SPACES} of {len(spaces)} spaces. Find the others with nirvai_list_resources."
    return {"Spaces": shown, "Note": note}
