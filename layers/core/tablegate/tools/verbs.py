"""The contract of each verb that nirvai_execute runs. The function of its name in tables/verbs/functions.py does it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired, Required, Self

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from tablegate.errors import did_you_mean, invalid, shown
from tablegate.tools.contract import Arguments
from tablegate.tools.dataset import QuotaLeft
from tablegate.tools.shapes import (
    IF_GIVEN,
    MOST_COLUMNS,
    Change,
    ColumnShape,
    Description,
    Name,
    PackageShape,
    Private,
    Views,
    at_most,
)

MOST_RECORDS = 1000
TableId = Annotated[str, Field(description="The table's id, from nirvai_list_resources. Never its name.")]
# Lax parsing would take true for record 1.
RecordId = Annotated[int, Field(ge=0, le=2**53), BeforeValidator(lambda id: None if isinstance(id, bool) else id)]
Values = Annotated[dict[str, Any], Field(description="Cells by column name. null empties a cell.")]
DryRun = Annotated[bool, Field(description="Only count, check and show the first 20 changes."), IF_GIVEN]
OnMatch = Literal["update", "skip", "fill"]


class WriteArgs(Arguments):
    idempotency_key: Annotated[
        str | None, Field(min_length=1, max_length=256, description="Makes a retry within 24 hours write only once.")
    ] = None


class Written(TypedDict, total=False):
    """Filled in as the write lands. A dry run has neither."""

    activity_id: str
    activity_url: str


class SelectArgs(Arguments):
    table_session: TableId
    condition: Annotated[str | None, Field(description="WHERE, GROUP BY, HAVING, ORDER BY, LIMIT, OFFSET.")] = None
    columns: Annotated[list[str] | None, Field(description="Names, or expressions such as sum(value) AS total.")] = None
    view: Annotated[str | None, Field(description="A saved view's name. A condition narrows it.")] = None


class Selected(TypedDict):
    rows: list[dict[str, Any]]
    row_count: int
    truncated: bool
    next_offset: NotRequired[int]


class GetRichArgs(Arguments):
    table_session: TableId
    record_id: RecordId


class Media(TypedDict):
    kind: Literal["image", "attachment"]
    url: str


class Body(TypedDict):
    body: str
    media: list[Media]
    version: int


class InsertArgs(WriteArgs):
    table_session: TableId
    records: Annotated[list[Values], Field(min_length=1), at_most(MOST_RECORDS, "records a call")] | None = None
    sql: Annotated[str | None, Field(description="In place of records: a query as for run_query."), IF_GIVEN] = None
    upsert_on: Annotated[
        list[str] | None, Field(min_length=1, description="A record that matches one row on these columns updates it.")
    ] = None
    on_match: Annotated[OnMatch | None, Field(description="fill writes only the row's empty cells."), IF_GIVEN] = None
    dry_run: DryRun = False

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.records is None) == (self.sql is None):
            message = "records can't be combined with sql." if self.sql else "records is required."
            raise invalid("records", message, "Give records, or sql for a query's rows.")
        if self.on_match and not self.upsert_on:
            raise invalid("on_match", "on_match needs upsert_on.", "Name the columns that tell a match.")
        return self


class CellChange(TypedDict):
    # A body's is "body".
    column: str
    before: Any
    after: Any
    shortened: NotRequired[bool]


class ForeseenChange(TypedDict):
    record_id: NotRequired[int]
    action: Literal["inserted", "updated"]
    cells: list[CellChange]


class Foreseen(Written, total=False):
    """These are a dry run's."""

    applied: bool
    changes: list[ForeseenChange]


class RowError(TypedDict):
    row: int
    code: str
    column: str
    message: str
    allowed: NotRequired[Any]
    # Those that an ambiguous label could mean.
    record_ids: NotRequired[list[int]]


class Upserted(TypedDict):
    row: int
    id: int
    action: Literal["inserted", "updated", "skipped"]


class Inserted(Foreseen):
    inserted_ids: NotRequired[list[int]]
    inserted_count: int
    row_errors: list[RowError]
    updated_count: NotRequired[int]
    changed_count: NotRequired[int]
    skipped_count: NotRequired[int]
    results: NotRequired[list[Upserted]]
    # Past 100 rows of a query, these stand for the lists: the first and last new id, and how many rows had errors.
    id_range: NotRequired[list[int]]
    rejected_count: NotRequired[int]
    quotas: NotRequired[list[QuotaLeft]]


class RecordUpdate(Arguments):
    id: RecordId
    values: Annotated[Values, Field(min_length=1)]
    expect: Annotated[dict[str, Any] | None, Field(description="What cells must still hold."), IF_GIVEN] = None


class UpdateArgs(WriteArgs):
    table_session: TableId
    condition: Annotated[str | None, Field(description="A WHERE alone. WHERE true means all rows.")] = None
    values: Annotated[Values, Field(min_length=1)] | None = None
    records: Annotated[list[RecordUpdate], Field(min_length=1), at_most(MOST_RECORDS, "records a call")] | None = None
    expect_count: Annotated[int | None, Field(ge=0, description="Write only if this many rows match.")] = None
    dry_run: DryRun = False

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        remedy = "Give condition with values, or records alone. WHERE true means all rows."
        if self.records is not None and (self.condition is not None or self.values is not None):
            raise invalid("records", "records can't be combined with condition or values.", remedy)
        for name in ("condition", "values"):
            if self.records is None and getattr(self, name) is None:
                raise invalid(name, f"{name} is required.", remedy)
        return self


class Updated(Foreseen):
    updated_count: int
    # Those that didn't hold the values already. Left out without the scope read.
    changed_count: NotRequired[int]


class UpdateRichArgs(WriteArgs):
    table_session: TableId
    record_id: RecordId
    body: Annotated[str, Field(description="Markdown. It replaces the whole body.")]
    allow_media_loss: bool = False
    if_version: Annotated[int | None, Field(description="The version from db.get_rich that this builds on.")] = None


class BodyWritten(Written):
    version: int


class EditArgs(WriteArgs):
    table_session: TableId
    changes: Annotated[list[Annotated[Change, Field(discriminator="op")]], Field(min_length=1), at_most(250, "changes")]
    dry_run: bool = True
    acknowledge: Annotated[str | None, Field(description="The dry run's plan_id, for a destructive edit.")] = None


class BrokenView(TypedDict):
    table_session: str
    table: str
    view: str


class PlannedChange(TypedDict):
    op: str
    column: NotRequired[str]
    view: NotRequired[str]
    summary: str
    destructive: bool
    cells_lost: int
    views_affected: list[str]
    views_removed: NotRequired[list[str]]
    # Of other tables, which read this one through a link.
    views_broken: NotRequired[list[BrokenView]]


class Edited(Written):
    plan: list[PlannedChange]
    plan_id: str
    destructive: bool
    applied: bool
    next: NotRequired[str]


class UndoArgs(WriteArgs):
    activity_ids: Annotated[list[str], Field(min_length=1, description="In any order."), at_most(100, "writes a call")]
    dry_run: bool = False


class UndoneWrite(Written, total=False):
    undoes: Required[str]
    restored_count: int
    skipped_count: int
    # In sentences.
    skipped: list[str]
    # Why none of it could be undone.
    code: str
    links_to_archived: int
    undo_url: str


class Undone(Written):
    writes: list[UndoneWrite]
    applied: bool
    undo_url: NotRequired[str]
    remaining: NotRequired[list[str]]
    next: NotRequired[str]


class CreateDatabaseArgs(WriteArgs):
    name: Name
    private: Private = False


class SpaceCreated(Written):
    space_id: str
    url: str
    readers: list[str]
    note: str


class CreateTableArgs(WriteArgs):
    space_id: str
    name: Name
    columns: Annotated[list[ColumnShape], Field(min_length=1), at_most(MOST_COLUMNS, "columns a table")]
    views: Views = Field(default_factory=list)
    description: Description = None


class TableCreated(Written):
    table_session: str
    url: str


class ProposeArgs(WriteArgs):
    packages: Annotated[list[PackageShape], Field(min_length=1), at_most(10, "packages a proposal")]


class Proposed(Written):
    proposal_id: str
    url: str


class AnyArgs(Arguments):
    model_config = ConfigDict(extra="allow")


class DeleteArgs(AnyArgs):
    """The ways in which an assistant may name the rows. db.delete itself takes anything."""

    table_session: str
    record_ids: Annotated[list[RecordId] | None, Field(validation_alias=AliasChoices("record_ids", "ids"))] = None
    record_id: Annotated[RecordId | None, Field(validation_alias=AliasChoices("record_id", "id"))] = None
    condition: str | None = None

    @property
    def named_ids(self) -> list[int]:
        return self.record_ids or ([] if self.record_id is None else [self.record_id])


@dataclass(frozen=True)
class Verb:
    alias: str
    scope: str
    description: str
    # Its line in the description of nirvai_execute.
    usage: str
    arguments: type[Arguments]
    answer: Any
    example: dict[str, Any]


_TABLE = {"table_session": "tbl_0123456789abcdef"}
_COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Stage", "type": "status", "options": ["Open", "Won"]}]
_VERBS = [
    Verb(
        "db.select",
        "read",
        "Read, filter, sort, count or total a table's rows. Gives 50 rows unless LIMIT asks for up to 500.",
        """table_session, view?, condition? ("WHERE stage = 'Open' AND has(tags, 'Urgent') ORDER BY due LIMIT 100"; """
        'also GROUP BY, HAVING, OFFSET, today(), me()), columns? (["name", "sum(value) AS total"]). In SQL, name '
        "columns by their key. company.country goes through a link, and company = 'Acme' compares its label.",
        SelectArgs,
        Selected,
        _TABLE | {"condition": "WHERE stage = 'Open' ORDER BY name LIMIT 10", "columns": ["id", "Name"]},
    ),
    Verb(
        "db.get_rich",
        "read",
        "Read a record's page body as Markdown, with its images and attachments and its version.",
        "table_session, record_id. Reads the record's Markdown body.",
        GetRichArgs,
        Body,
        _TABLE | {"record_id": 1},
    ),
    Verb(
        "db.insert",
        "write",
        "Add rows to a table, upsert them, or copy them with SQL. Good rows land; bad ones "
        "come back in row_errors with how to mend them.",
        "table_session, then records ([{column: value}]) or sql (as for run_query, with the table's column names: "
        '"SELECT full_name AS name FROM contacts"; copies up to 100,000 rows), upsert_on? ([column]) with on_match? '
        '("update", the default, overwrites; "skip" leaves matches alone; "fill" writes only their empty cells), '
        "dry_run?. Check row_errors: bad rows don't land.",
        InsertArgs,
        Inserted,
        _TABLE | {"records": [{"Name": "Renewal", "Stage": "Open"}]},
    ),
    Verb(
        "db.update",
        "write",
        "Change cells of rows, chosen by a condition or by record id: set or calculate values, or add and "
        "remove tags. All of it lands, or none.",
        'table_session, then condition ("WHERE id = 7") with values ({column: value}), or records ([{id, values, '
        "expect?}]; expect: {column: the value you saw} refuses if someone has changed it); expect_count?, dry_run?. "
        'A value may be {"$expr": "round(amount * 1.1, 2)"}, which reads the row as it is. A plain list replaces a '
        'multi_select: to keep its other options, give {"$add": ["Urgent"]} or {"$remove": […]}.',
        UpdateArgs,
        Updated,
        _TABLE | {"condition": "WHERE id = 1", "values": {"Stage": "Won"}, "expect_count": 1},
    ),
    Verb(
        "db.update_rich",
        "write",
        "Replace a record's page body, its long Markdown notes. Read it first, and keep its images and attachments.",
        "table_session, record_id, body, if_version?, allow_media_loss?",
        UpdateRichArgs,
        BodyWritten,
        _TABLE | {"record_id": 1, "body": "## Call notes\n\nAgreed on the price.", "if_version": 0},
    ),
    Verb(
        "db.edit",
        "write",
        "Change a table's structure: add, drop, rename, retype, move or describe a column, change or rename its "
        "options, save or drop a view, or rename the table. A dry run, the default, gives the plan and its losses.",
        'table_session, changes ([{op: "add", column: {name, type}} | {op: "drop", column} | {op: "rename", column, '
        'to} | {op: "retype", column, to: {type, options?}} | {op: "options", column, add?, remove?, rename?: {"Won": '
        '"Signed"}} | {op: "move", column, before or after} | {op: "describe", column?, description} | {op: "view", '
        'view: {name, condition?, columns?}} | {op: "drop_view", view} | {op: "rename_table", to}]), dry_run? (default '
        "true: only plans). To apply, send dry_run: false. Dropping, renaming or retyping a column and removing an "
        "option also need acknowledge: <a dry run's plan_id>.",
        EditArgs,
        Edited,
        _TABLE | {"changes": [{"op": "rename", "column": "Name", "to": "Deal"}], "dry_run": True},
    ),
    Verb(
        "db.undo",
        "write",
        "Undo the user's own writes that were made through an assistant, newest first, to take back a mistake. Later "
        "changes stay. Where it answers an undo_url, the user finishes there.",
        "activity_ids, dry_run?. Takes your own writes back. If it answers undo_url, the user finishes there.",
        UndoArgs,
        Undone,
        {"activity_ids": ["act_0123456789abcdef0123"]},
    ),
    Verb(
        "db.create_database",
        "create",
        "Create a space, a database that holds tables. Every member can read it, unless it is private.",
        "name, private?. Makes a space, which every member reads unless it is private.",
        CreateDatabaseArgs,
        SpaceCreated,
        {"name": "Sales"},
    ),
    Verb(
        "db.create_table",
        "create",
        "Create a table with typed columns in a space.",
        "space_id, name, columns ([{name, type, options?, table_session?, min?, max?, currency?, description?}]), "
        "views?, description?",
        CreateTableArgs,
        TableCreated,
        {"space_id": "spc_0123456789abcdef", "name": "Deals", "columns": _COLUMNS},
    ),
    Verb(
        "db.propose",
        "create",
        "Propose spaces and tables for the user to review, change and create. Builds nothing: give them the url.",
        "packages ([{name, private?, tables: [{name, columns, views?}]}]). The user creates them at the url. "
        "A relation to a table of the same package has table: <its name> in place of table_session.",
        ProposeArgs,
        Proposed,
        {"packages": [{"name": "Sales", "tables": [{"name": "Deals", "columns": _COLUMNS}]}]},
    ),
    Verb(
        "db.delete",
        "destructive",
        "Always refused. For given rows, such as duplicates, it answers archive_url, where their owner archives them.",
        "table_session, record_ids. Always refused, with an archive_url where the owner archives those rows.",
        AnyArgs,
        None,
        {},
    ),
]
VERBS = {verb.alias: verb for verb in _VERBS}


def find_verb(alias: str, field: str) -> Verb:
    if alias not in VERBS:
        message = f"There is no verb {shown(alias)}.{did_you_mean(alias, VERBS)}"
        raise invalid(field, message, f"The verbs are: {', '.join(VERBS)}.")
    return VERBS[alias]
