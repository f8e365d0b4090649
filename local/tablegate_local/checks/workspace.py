"""The disk, and the people and containers that the configuration names."""

from collections.abc import Iterator

from tablegate.access.members import EVERYONE, current_members, is_group, names_of
from tablegate.containers.drift import drift
from tablegate.containers.reasons import REASONS
from tablegate.deployment import Deployment
from tablegate.errors import did_you_mean
from tablegate.stores.control_plane import TableFacts
from tablegate.stores.state import State
from tablegate_local.checks.fault import Fault, Skipped
from tablegate_local.disk import FLOOR_BYTES, MIB, Disk

_CLOUD_SECONDS = 60


def room(disk: Disk) -> Iterator[Fault]:
    if disk.is_full:
        problem = f"The disk is full: {disk.free_bytes // MIB} MiB is free, and writes need {FLOOR_BYTES // MIB} MiB."
        yield Fault(problem, "Free some room. Writes then go on by themselves.")


def admins(state: State, stack_option: str) -> Iterator[Fault]:
    members = current_members(state)
    if not any(member.role == "admin" for member in members):
        command = "role EMAIL admin" if members else "add EMAIL --role admin"
        yield Fault("The workspace has no admin.", f"Run `tablegate member {command}{stack_option}`.")


def readers(deployment: Deployment, stack_option: str) -> Iterator[Fault]:
    config = deployment.config
    members = {name for member in current_members(deployment.state) for name in names_of(member)} - {EVERYONE}
    lists = {f"datasets.{view}": dataset.readers for view, dataset in config.datasets.items()}
    for lookup, database in config.databases.items():
        lists[f"databases.{lookup}"] = database.readers
        lists |= {f"databases.{lookup}.containers.{name}": each.readers for name, each in database.containers.items()}
    for section, emails in lists.items():
        for email in sorted(set(emails or []).difference(members)):
            lack, mend = (
                ("which has no member", "groups EMAIL A,B")
                if is_group(email)
                else ("who is not a member", f"add {email}")
            )
            problem = f"[{section}] has the reader {email}, {lack}.{did_you_mean(email, sorted(members))}"
            yield Fault(problem, f"Correct the list, or run `tablegate member {mend}{stack_option}`.")


def containers(deployment: Deployment, lookup: str) -> Iterator[Fault]:
    declared = deployment.config.databases[lookup].containers
    if not declared:
        return
    if deployment.control_plane is None:
        raise Skipped("DynamoDB is asked only when AWS_PROFILE or AWS_ENDPOINT_URL_DYNAMODB is set.")
    outcomes = deployment.control_plane.describe([each.table_name for each in declared.values()], _CLOUD_SECONDS)
    for name, container in declared.items():
        table = outcomes[container.table_name]
        if not isinstance(table, TableFacts):
            reason, remedy = REASONS[table]
            yield Fault(f"The table {container.table_name} of the container {name} is {reason}.", remedy)
            continue
        for each in drift(container, table):
            problem = f"{name} declares {each['Field']} as {each['Declared']}, and its table has {each['Actual']}."
            yield Fault(problem, f"Change [databases.{lookup}.containers.{name}] or the table {container.table_name}.")
