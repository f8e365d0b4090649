"""The arguments and the answer of each verb."""

from typing import Annotated, Any, Literal, NotRequired, Required, Self

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from tablegate.errors import invalid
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
