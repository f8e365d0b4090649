"""The contracts of the container and discovery tools."""

from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import BeforeValidator, ConfigDict, Field
from typing_extensions import TypedDict

from tablegate.tools.contract import Arguments, Tool

Kind = Literal["Caller", "Databases", "Datasets", "Spaces"]


def _capitalised(value: Any) -> Any:
    return value.strip().capitalize() if isinstance(value, str) else value


class ContainersArguments(Arguments):
    # Listed as required but parsed as optional, because a missing lookup has an error code of its own.
    model_config = ConfigDict(json_schema_extra={"required": ["databaseLookup"]})

    databaseLookup: Annotated[str | None, Field(description="From get_workspace.")] = None


class InventoryArguments(Arguments):
    databaseLookup: Annotated[str | None, Field(description="Default: every database.")] = None


class WorkspaceArguments(Arguments):
    kinds: Annotated[
        list[Annotated[Kind, BeforeValidator(_capitalised)]] | None, Field(description="Default: all.")
    ] = None


class SearchArguments(Arguments):
    query: Annotated[str, Field(max_length=1000, description='A name or a purpose, such as "add a row".')]


class Inventory(TypedDict, total=False):
    Known: Required[bool]
    Reason: str
    Remedy: str
    Exists: bool
    Status: str
    ItemCount: int
    SizeBytes: int
    TTLAttribute: str
    Drift: list[dict[str, str]]


class ContainerFacts(TypedDict, total=False):
    DatabaseLookup: str
    Lookup: Required[str]
    TableName: Required[str]
    PartitionKeyPath: str
    PartitionKeyType: str
    TTLSeconds: int
    Inventory: Required[Inventory]


class Containers(TypedDict):
    DatabaseLookup: NotRequired[str]
    Containers: list[ContainerFacts]


class CallerFacts(TypedDict):
    Email: str
    Role: str
    Groups: list[str]
    # For a token that reaches only some spaces and datasets.
    Limited: NotRequired[bool]


class Overview(TypedDict, total=False):
    Caller: CallerFacts
    Databases: list[dict[str, str | int]]
    Datasets: list[dict[str, str | dict[str, str | int]]]
    Spaces: list[dict[str, str]]
    Note: str


class Found(TypedDict):
    # Each as tools/list would give it, with how to call it.
    tools: list[dict[str, Any]]
    note: NotRequired[str]
    available: NotRequired[list[str]]


DISCOVERY_TOOLS = [
    Tool(
        "database_read_containers",
        "Read a database's containers",
        "List the containers (DynamoDB tables) that a database declares: table name, partition key, "
        "PartitionKeyType (absent: text), TTLSeconds (absent: records never expire), and each one's live Inventory. "
        "Known: false means that the cloud didn't say, not that it is empty: see Reason and Remedy. Reads no records.",
        ContainersArguments,
        Containers,
        {"databaseLookup": "local"},
        run="tablegate.containers.inventory:read_containers",
        rights=("DescribeContainers",),
        meta={"openx/azi-kind": "database", "openx/azi-effect": "read", "openx/azi-load": "open-panel"},
        needs_databases=True,
    ),
    Tool(
        "get_workspace",
        "See the workspace",
        "An overview of what you may read: Databases with their lookups, Datasets with their query tools and "
        "today's remaining quota, and Spaces with their owners. Caller is the user's email, role and groups.",
        WorkspaceArguments,
        Overview,
        {},
        run="tablegate.discovery.workspace:get_workspace",
        rights=("SeeWorkspace",),
    ),
    Tool(
        "retrieve_inventory",
        "Check containers in the cloud",
        "What DynamoDB says of every container that you may read: status, approximate item count and size, and "
        "Drift from the declaration; or, with Known: false, a Reason and Remedy.",
        InventoryArguments,
        Containers,
        {},
        run="tablegate.containers.inventory:retrieve_inventory",
        rights=("DescribeContainers",),
    ),
    Tool(
        "search_tools",
        "Find a tool",
        "Find the tools and db.* verbs that you may use, by name or purpose. Gives the best first, with their "
        "schemas and how to call them.",
        SearchArguments,
        Found,
        {"query": "add a row"},
        run="tablegate.discovery.search:search_tools",
    ),
]
