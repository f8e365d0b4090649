"""The contracts of the table tools."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from tablegate.access.caller import SCOPES, Tier
from tablegate.errors import invalid
from tablegate.tools.aliases import VERBS
from tablegate.tools.contract import Arguments, Tool
from tablegate.tools.verbs import CellChange

_NEXT = "The last answer's next_cursor."
Cursor = Annotated[str | None, Field(pattern="^[0-9]{1,15}$", description=_NEXT)]


class ListArguments(Arguments):
    kind: Literal["databases", "activity"] = "databases"
    search: Annotated[str | None, Field(max_length=200, description="Words in a table's or space's name.")] = None
    table_session: str | None = None
    member: str | None = None
    client: str | None = None
    since: Annotated[str | None, Field(description="2025-01-31, 2025-01-31T09:00Z, or 2h or 7d ago.")] = None
    until: str | None = None
    cursor: Annotated[str | None, Field(pattern="^([0-9]{1,15}|act_[0-9a-f]{20})$", description=_NEXT)] = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        is_feed = self.kind == "activity"
        for name in ["search"] if is_feed else ["table_session", "member", "client", "since", "until"]:
            if getattr(self, name) is not None:
                raise invalid(name, f"kind={self.kind} takes no {name}.", "Leave it out, or give the other kind.")
        if self.cursor and self.cursor.isdigit() == is_feed:
            raise invalid("cursor", "That cursor is for the other kind.", "Give the last answer's next_cursor.")
        return self


class ListedTable(TypedDict):
    table_session: str
    name: str
    space: str
    space_id: str
    tier: Tier
    description: NotRequired[str]


class Listing(TypedDict):
    tables: list[ListedTable]
    spaces: list[dict[str, str]]
    next_cursor: str | None


class DescribeArguments(Arguments):
    kind: Literal["databases", "actions", "proposals", "activity"] = "databases"
    ref: Annotated[str | None, Field(description="A table_session, a verb, a proposal_id or an activity_id.")] = None
    cursor: Cursor = None


class TableDescription(ListedTable):
    owner: str
    url: str
    # What a column has beyond its name, key and type is up to its type.
    columns: list[dict[str, Any]]
    read_only_columns: list[dict[str, Any]]
    views: list[dict[str, Any]]
    files: NotRequired[list[str]]
    more_files: NotRequired[bool]


class VerbList(TypedDict):
    actions: list[dict[str, str]]


class VerbDescription(TypedDict):
    alias: str
    scope: str
    description: str
    schema: dict[str, Any]
    example: dict[str, Any]


class TableStatus(TypedDict):
    name: str
    table_session: NotRequired[str]
    # Only where its reviewer renamed it.
    proposed_as: NotRequired[str]
    views_left_out: NotRequired[list[str]]


class PackageStatus(TypedDict):
    name: str
    status: Literal["open", "created", "declined"]
    proposed_as: NotRequired[str]
    space_id: NotRequired[str]
    tables: list[TableStatus]


class ProposalStatus(TypedDict):
    proposal_id: str
    url: str
    packages: list[PackageStatus]


class ProposalList(TypedDict):
    proposals: list[ProposalStatus]
    truncated: bool


class RecordChange(TypedDict):
    record_id: int
    action: Literal["inserted", "updated", "archived", "restored"]
    cells: list[CellChange]


class WriteFacts(TypedDict):
    activity_id: str
    at: str
    member: str
    client: str
    verb: str
    description: str
    summary: str
    undone_by: str | None
    # A restore of its table has taken it back.
    restored_past: NotRequired[bool]
    table_session: str | None
    row_count: int


class ListedWrite(WriteFacts):
    table: str | None
    # With db.undo.
    can_undo: bool


class Feed(TypedDict):
    activity: list[ListedWrite]
    next_cursor: str | None


class WriteDescription(WriteFacts):
    changes: list[RecordChange]
    next_cursor: str | None


Description = TableDescription | VerbList | VerbDescription | ProposalStatus | ProposalList | WriteDescription


class ExecuteArguments(Arguments):
    alias: Annotated[str, Field(description="The verb, such as db.select.")]
    args: dict[str, Any] = Field(default_factory=dict)
    description: Annotated[str, Field(max_length=2000, description="What and why, for the Activity Feed.")] = ""


_USAGES = "".join(f"{verb.alias}: {verb.usage}\n" for verb in VERBS.values())
_TYPES = """Types and values: text, email, url, phone, number, rating (0-5), progress (0-100), checkbox (true), date \
("2025-01-31"), currency ("12.50"), colour ("#1a73e8"), select and status ("Open"), multi_select (["Urgent"]), person \
(a member's email), relation (the linked row's label in any case, "Acme", or its id, 42), file and agent (a name). \
null empties a cell. Every write takes idempotency_key, which makes a retry safe."""

TABLE_TOOLS = [
    Tool(
        "nirvai_list_resources",
        "List tables or activity",
        "Find tables and spaces. Gives each table's id (table_session), which the other table tools need, and your "
        "tier on it: read, rows (also writes rows and views), write (also columns) or full. "
        "kind=activity: who changed what and when, newest first, by table_session, member, client, since and until. "
        "Its activity_ids are for db.undo.",
        ListArguments,
        Listing | Feed,
        {"kind": "databases"},
        run="tablegate.tables.verbs.describing:list_resources",
        rights=("OpenTables", "ReadFeed"),
    ),
    Tool(
        "nirvai_describe",
        "Describe a table, verb, proposal or write",
        "kind=databases: a table's columns with their types, keys and allowed values, and its saved views. "
        "kind=actions: a verb's argument schema and an example, such as ref=db.insert. kind=proposals: whether your "
        "proposal's packages were created, with their table ids, or declined. kind=activity: one write's cells before "
        "and after.",
        DescribeArguments,
        Description,
        {"kind": "actions", "ref": "db.insert"},
        run="tablegate.tables.verbs.describing:describe",
        rights=("OpenTables", "ReadFeed", "ReadTables"),
    ),
    Tool(
        "nirvai_execute",
        "Read or write a table",
        "Run one verb on a table. Each job is one call: don't read rows to retype them. "
        f"Verbs and their args (? is optional):\n{_USAGES}{_TYPES}",
        ExecuteArguments,
        reduce(or_, (verb.answer for verb in VERBS.values() if verb.answer)),
        {"alias": "db.propose", "args": VERBS["db.propose"].example, "description": "A first table"},
        run="tablegate.tables.verbs.executing:execute",
        rights=("OpenTables", "ReadFeed", "ReadTables", "WriteTables", "RunQueries"),
        scopes=SCOPES,
        read_only=False,
    ),
]
