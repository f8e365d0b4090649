"""A table's name, columns and saved views, and the rules for declaring them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from pydantic_core import to_json

from tablegate.cells.column import Column
from tablegate.cells.numeric import plain_number
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import fold
from tablegate.tables.model.known import KnownTable
from tablegate.tools.shapes import MOST_COLUMNS, MOST_OPTIONS, TypeShape

PROTECTED_NAMES = ("id", "created_at", "updated_at", "body", "icon")
MOST_STRUCTURE_BYTES = 128 * 1024
_SETTINGS = ("options", "table_session", "min", "max", "currency")


@dataclass(frozen=True)
class View:
    name: str
    condition: str | None = None
    columns: list[str] | None = None
    # By id, the tables that it reads through links, as it names them. Read it through linked_views.in_todays_names.
    linked: dict[str, KnownTable] = field(default_factory=dict)

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        linked = {table_id: KnownTable(**each) for table_id, each in data.get("linked", {}).items()}
        return cls(data["name"], data.get("condition"), data.get("columns"), linked)

    def stored(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {name: each for name, each in pairs if each not in (None, {})})

    def as_written(self) -> dict[str, Any]:
        """Without what it knows of other tables, which its reader may have no right to."""
        return replace(self, linked={}).stored()


@dataclass(frozen=True)
class Structure:
    columns: list[Column]
    views: list[View] = field(default_factory=list)
    version: int = 1
    # Which of its two copies of the present rows is in use. It lies here so that rows and columns can switch together.
    copy: int = 0
    # These two are stored in the table's entry, for listings.
    name: str = ""
    description: str | None = None

    @classmethod
    def load(cls, data: dict[str, Any], entry: dict[str, Any]) -> Self:
        columns, views = list(map(Column.load, data["columns"])), list(map(View.load, data["views"]))
        return cls(columns, views, data["version"], data.get("copy", 0), entry["name"], entry.get("description"))

    @property
    def heading(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description}

    @property
    def by_id(self) -> dict[int, Column]:
        return {column.id: column for column in self.columns}

    @property
    def views_by_name(self) -> dict[str, View]:
        return {fold(view.name): view for view in self.views}

    @property
    def title_column(self) -> Column | None:
        return title_among(self.columns)

    def stored(self) -> dict[str, Any]:
        columns, views = [column.stored() for column in self.columns], [view.stored() for view in self.views]
        return {"columns": columns, "views": views, "version": self.version, "copy": self.copy}

    def require_within_limits(self) -> None:
        if not 0 < len(self.columns) <= MOST_COLUMNS:
            raise _bad_column(f"A table has 1 to {MOST_COLUMNS} columns.", "Keep at least one, or split the table.")
        if len(to_json(self.stored())) > MOST_STRUCTURE_BYTES:
            raise _bad_column("A table's structure holds at most 128 KiB.", "Use fewer or shorter options and views.")


def title_among(columns: Iterable[Column]) -> Column | None:
    """What a record is known by, in a link's label and on its page: the oldest text column, wherever it stands."""
    return min((column for column in columns if column.type == "text"), key=lambda column: column.id, default=None)


def find_view(views: Sequence[View], name: str, argument: str = "view") -> View:
    for view in views:
        if fold(view.name) == fold(name.strip()):
            return view
    remedy = f"Its views are: {', '.join(view.name for view in views)}." if views else "It has none."
    raise invalid(argument, f"This table has no view {shown(name)}.", remedy)


def require_free_name(column: Column, others: Iterable[Column]) -> None:
    spellings = {fold(column.name), column.key}
    if not spellings.isdisjoint(PROTECTED_NAMES):
        message = f"The name {shown(column.name)} is kept for the protected column {column.key}."
        raise _bad_column(message, "Choose another name.", column=column.name)
    for other in others:
        if other.id != column.id and (other.key in spellings or fold(other.name) in spellings):
            message = f"{shown(column.name)} collides with the column {shown(other.name)}: both answer to {other.key}."
            raise _bad_column(message, "Choose another name.", column=column.name)


def declare_column(shape: TypeShape, name: str, identity: int, slot: int, managed: bool = False) -> Column:
    """Whether a relation's table exists is left to the caller, as that takes I/O."""
    cell_class = CELL_TYPES[shape.type]
    for setting in _SETTINGS:
        given = getattr(shape, setting) not in (None, [])
        if given and setting not in cell_class.settings:
            message = f"{shown(name)} is a {shape.type} column, which takes no {setting}."
            raise _bad_column(message, f"Leave {setting} out.", column=name)
        if not given and setting in cell_class.settings & {"options", "table_session"}:
            message = f"{shown(name)} is a {shape.type} column, which needs {setting}."
            raise _bad_column(message, f"Give {setting} beside its type.", column=name)
    lowest, highest = getattr(cell_class, "natural_range", (-math.inf, math.inf))
    ends = [end for end in (lowest, shape.min, shape.max, highest) if end is not None]
    if ends != sorted(ends):
        within = f", within {lowest} to {highest}" if math.isfinite(highest) else ""
        raise _bad_column(f"{shown(name)} has an impossible range.", f"Keep min below max{within}.", column=name)
    minimum, maximum = (None if end is None else plain_number(end) for end in (shape.min, shape.max))
    options, currency = checked_options(name, shape.options or []), shape.currency and shape.currency.upper()
    return Column(identity, slot, name, shape.type, options, shape.table_session, minimum, maximum, currency, managed)


def checked_options(column: str, options: list[str]) -> list[str]:
    if len(options) > MOST_OPTIONS:
        raise _bad_column(f"A column has at most {MOST_OPTIONS} options.", "Use a text column.", column=column)
    seen: set[str] = set()
    for option in options:
        if fold(option) in seen:
            message = f"{shown(column)} would have the option {shown(option)} twice, in some letter case."
            raise _bad_column(message, "Give each option once.", column=column)
        seen.add(fold(option))
    return options


def _bad_column(message: str, remedy: str, **details: Any) -> Refusal:
    return invalid("columns", message, remedy, **details)
