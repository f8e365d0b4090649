"""The answers of database_read_containers and retrieve_inventory."""

from collections.abc import Iterable

from tablegate.config import Container, Database
from tablegate.containers.drift import drift
from tablegate.containers.reasons import REASONS
from tablegate.containers.visibility import readable_database, readable_databases
from tablegate.stores.control_plane import Fault, TableFacts
from tablegate.tools.call import Call
from tablegate.tools.discovery import ContainerFacts, Containers, ContainersArguments, Inventory, InventoryArguments

# Of the call's time, this much is kept for starting the function and sending the answer.
_SPARE_SHARE = 0.15

Outcomes = dict[str, TableFacts | Fault]


def read_containers(call: Call, given: ContainersArguments) -> Containers:
    """One database's declared containers, each with its inventory."""
    lookup = (given.databaseLookup or "").strip()
    database, outcomes = inspect_database(call, lookup)
    containers = [_as_declared(name, container, outcomes) for name, container in database.containers.items()]
    return {"DatabaseLookup": lookup, "Containers": containers}


def inspect_database(call: Call, lookup: str) -> tuple[Database, Outcomes]:
    """With what DynamoDB says of each of its tables, by name."""
    database = readable_database(call.deployment.config, call.caller, lookup)
    call.note(table=lookup, rows=len(database.containers))
    return database, _ask_cloud(call, [database])


def retrieve_inventory(call: Call, given: InventoryArguments) -> Containers:
    """The inventory alone, of one database or, with a blank lookup, of all that the caller may read."""
    config, lookup = call.deployment.config, (given.databaseLookup or "").strip()
    if lookup:
        databases = {lookup: readable_database(config, call.caller, lookup)}
    else:
        databases = readable_databases(config, call.caller)
    outcomes = _ask_cloud(call, databases.values())
    containers: list[ContainerFacts] = [
        {
            "DatabaseLookup": database_lookup,
            "Lookup": name,
            "TableName": container.table_name,
            "Inventory": _inventory(container, outcomes),
        }
        for database_lookup, database in databases.items()
        for name, container in database.containers.items()
    ]
    call.note(table=lookup or None, rows=len(containers))
    return {"Containers": containers}


def _ask_cloud(call: Call, databases: Iterable[Database]) -> Outcomes:
    tables = [container.table_name for database in databases for container in database.containers.values()]
    control_plane = call.deployment.control_plane
    if control_plane is None:
        return dict.fromkeys(tables, Fault.NOT_ASKED)
    return control_plane.describe(tables, call.seconds_left * (1 - _SPARE_SHARE))


def _as_declared(name: str, container: Container, outcomes: Outcomes) -> ContainerFacts:
    declared = ContainerFacts(
        Lookup=name,
        TableName=container.table_name,
        PartitionKeyPath=container.partition_key_path,
        Inventory=_inventory(container, outcomes),
    )
    if container.partition_key_type != "text":
        declared["PartitionKeyType"] = container.partition_key_type
    if container.ttl_seconds is not None:
        declared["TTLSeconds"] = container.ttl_seconds
    return declared


def _inventory(container: Container, outcomes: Outcomes) -> Inventory:
    table = outcomes[container.table_name]
    if isinstance(table, Fault):
        reason, remedy = REASONS[table]
        return {"Known": False, "Reason": reason, "Remedy": remedy}
    known = Inventory(Known=True, Exists=True, Status=table.status, ItemCount=table.item_count)
    known |= {"SizeBytes": table.size_bytes, "Drift": drift(container, table)}
    if table.expiry_attribute:
        known["TTLAttribute"] = table.expiry_attribute
    return known
