"""The shapes of columns, views, tables, packages and structure changes, as callers give them."""

import unicodedata
from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tablegate.cells.types import CELL_TYPES
from tablegate.errors import did_you_mean, invalid, shown
from tablegate.tools.contract import Arguments

MOST_COLUMNS = 200
MOST_OPTIONS = 500
MOST_NAME_CHARACTERS = 120
MOST_DESCRIPTION_CHARACTERS = 500


def tidy_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MOST_NAME_CHARACTERS:
        raise ValueError(f"a name has 1 to {MOST_NAME_CHARACTERS} characters")
    if any(unicodedata.category(letter) in ("Cc", "Zl", "Zp") for letter in name):
        raise ValueError("a name can't hold a line break or another control character")
    return name


def checked_name(name: str, thing: str) -> str:
    """For a name that comes from a form, and so through no shape."""
    try:
        return tidy_name(name)
    except ValueError as fault:
        raise invalid("name", f"That can't be a {thing}'s name: {fault}.", "Choose another.") from None


def _known_type(name: str) -> str:
    if name.lower() not in CELL_TYPES:
        hint = did_you_mean(name, CELL_TYPES)
        raise ValueError(f"{shown(name, 20)} is not a column type.{hint} The types are {', '.join(CELL_TYPES)}")
    return name.lower()


def at_most(limit: int, things: str) -> BeforeValidator:
    """Refuse a long list before looking into it, in words that name the limit."""

    def check(items: Any) -> Any:
        if isinstance(items, list) and len(items) > limit:
            raise ValueError(f"at most {limit:,} {things} are allowed, and this has {len(items):,}. Send fewer")
        return items

    return BeforeValidator(check)


Name = Annotated[str, AfterValidator(tidy_name)]
# Left out of a dump when it isn't given, so that a call's fingerprint is that of one which never mentioned it.
IF_GIVEN = Field(exclude_if=not_)
Private = Annotated[bool, Field(description="Only the user and the admins can read it."), IF_GIVEN]
Description = Annotated[
    str | None, Field(max_length=MOST_DESCRIPTION_CHARACTERS, description="Shown to assistants and people."), IF_GIVEN
]
Options = Annotated[list[Name], at_most(MOST_OPTIONS, "options a column")]


class TypeShape(Arguments):
    type: Annotated[str, AfterValidator(_known_type), Field(json_schema_extra={"enum": list(CELL_TYPES)})]
    options: Annotated[Options | None, Field(description="For select, status and multi_select.")] = None
    table_session: Annotated[str | None, Field(description="For relation: the id of the linked table.")] = None
    min: float | None = None
    max: float | None = None
    currency: Annotated[str | None, Field(pattern="^[A-Za-z]{3}$", description="Such as EUR.")] = None


class ColumnShape(TypeShape):
    name: Name
    managed: Annotated[bool, Field(description="Belongs to a task system: no verb writes it.")] = False
    description: Description = None


class ProposedColumn(ColumnShape):
    table: Annotated[str | None, Field(description="For relation: the name of a table in this package.")] = None


class ViewShape(Arguments):
    name: Name
    condition: Annotated[str | None, Field(description="As in db.select.")] = None
    columns: list[str] | None = None


Views = Annotated[list[ViewShape], at_most(100, "views a table")]


class TableShape(Arguments):
    name: Name
    columns: Annotated[list[ProposedColumn], Field(min_length=1), at_most(MOST_COLUMNS, "columns a table")]
    views: Views = Field(default_factory=list)
    description: Description = None


class PackageShape(Arguments):
    name: Name
    tables: Annotated[list[TableShape], Field(min_length=1), at_most(25, "tables a package")]
    private: Private = False


class AddColumn(Arguments):
    op: Literal["add"]
    column: ColumnShape


class DropColumn(Arguments):
    op: Literal["drop"]
    column: str


class RenameColumn(Arguments):
    op: Literal["rename"]
    column: str
    to: Name


class RetypeColumn(Arguments):
    op: Literal["retype"]
    column: str
    to: TypeShape


class ChangeOptions(Arguments):
    op: Literal["options"]
    column: str
    add: Options = Field(default_factory=list)
    remove: Options = Field(default_factory=list)
    rename: Annotated[dict[Name, Name], Field(max_length=MOST_OPTIONS), IF_GIVEN] = Field(default_factory=dict)


class MoveColumn(Arguments):
    op: Literal["move"]
    column: str
    before: str | None = None
    after: str | None = None
    position: Annotated[int | None, Field(ge=1, description="1 is the first.")] = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if [self.before, self.after, self.position].count(None) != 2:
            raise ValueError("give one of before, after and position")
        return self


class Describe(Arguments):
    op: Literal["describe"]
    column: Annotated[str | None, Field(description="With none, it is the table's.")] = None
    description: Annotated[
        str | None, Field(max_length=MOST_DESCRIPTION_CHARACTERS, description="An empty one removes it.")
    ]


class RenameTable(Arguments):
    op: Literal["rename_table"]
    to: Name


class DropView(Arguments):
    op: Literal["drop_view"]
    view: str


class RenameView(Arguments):
    op: Literal["rename_view"]
    view: str
    to: Name


class SaveView(Arguments):
    op: Literal["view"]
    view: ViewShape


Change = (
    AddColumn
    | DropColumn
    | RenameColumn
    | RetypeColumn
    | ChangeOptions
    | MoveColumn
    | Describe
    | RenameTable
    | SaveView
    | RenameView
    | DropView
)
