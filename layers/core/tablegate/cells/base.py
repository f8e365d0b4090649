"""What every column type has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from tablegate.cells.column import Column
from tablegate.errors import Refusal, shown
from tablegate.sql.fields import Field, Kind, Source

# Text, a 64-bit float, or a decimal's digits.
Stored = str | float


@dataclass(frozen=True)
class Workspace:
    """What cells may name outside their table. `people` says of everyone ever a member whether they still are."""

    people: Callable[[], Mapping[str, bool]]
    agents: Sequence[str]
    # What me() gives.
    me: str = ""
    # The table with an id, if the caller may read it, and the id of the table that these cells are in.
    linked: Callable[[str], Source | None] = lambda _: None
    table_id: str = ""


class Computed(NamedTuple):
    """How the engine stores a computed value without a look at each."""

    stored: str
    # If the values at which each of these is largest pass `store`, then all do.
    extremes: Sequence[str] = ()


class SplitText(str):
    """Text that holds a part of a character, which no cell takes."""


class BadCell(Exception):
    def __init__(self, code: str, message: str, allowed: Any = None, record_ids: list[int] | None = None) -> None:
        self.code = code
        self.message = message
        self.allowed = allowed
        self.record_ids = record_ids

    def refusal(self, column: str) -> Refusal:
        details = {} if self.allowed is None else {"allowed": self.allowed}
        return Refusal(self.code, self.message, "Mend the value and call again.", column=column, **details)


class CellType:
    # Which of a row's maps holds its cells, and what they are in SQL.
    map: ClassVar[str] = "texts"
    kind: ClassVar[Kind] = "text"
    # A value may come wrapped as {tag: value}.
    tag: ClassVar[str | None] = None
    # What a column of this type may declare besides its name.
    settings: ClassVar[frozenset[str]] = frozenset()
    # Completes the sentence "Give …".
    expects: ClassVar[str]

    def __init__(self, column: Column, workspace: Workspace) -> None:
        self.column = column
        self.workspace = workspace

    def store(self, value: Any) -> Stored | None:
        """The stored form of a written value, None for an empty cell, or BadCell."""
        if isinstance(value, dict):
            value = self._unwrapped(value)
        return None if value is None or value == "" else self._store(value)

    def sql(self, prefix: str = "") -> str:
        """The cell as an expression over a row's maps, or over its `old_` maps. An empty cell is NULL."""
        return f"arrayElementOrNull({prefix}{self.map}, {self.column.slot})"

    def unpack(self, stored: Any) -> Any:
        """What the engine would give for the cell's `field`, from what its map holds."""
        return stored

    def read(self, value: Any) -> Any:
        """The read form of what the engine gave for `sql`, which is not None."""
        return value

    def to_text(self, value: Any) -> str:
        """A read form as plain text, for a form field, a CSV cell or a retype. `from_text` is its inverse."""
        return str(value)

    def from_text(self, text: str) -> Any:
        """A value for `store`, from what a person typed. What can't be understood is left for `store` to refuse."""
        return text.strip()

    def from_sql(self, value: Any) -> Any:
        """A value for `store`, from what a query gave."""
        is_digits = type(value) in (int, float) and (self.map == "texts" or self.kind == "boolean")
        return self.from_text(str(value)) if is_digits or isinstance(value, str) else value

    def from_cut_text(self, value: Any) -> Any:
        """As `from_sql`, where the query may have split a character."""
        return SplitText(value) if isinstance(value, str) and "\ufffd" in value else self.from_sql(value)

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        """None where each value has to go through `store`."""
        return None

    def holds(self, read: Any, given: Any) -> bool:
        """Whether a cell's read form is the value that someone expects."""
        try:
            return bool(self.store(given) == self.store(read))
        except BadCell:
            return bool(given == read)

    def adopt(self, value: Any, source: "CellType") -> tuple[Stored | None, bool]:
        """For a retype: what can be kept of another type's value, and whether that is all of it."""
        text = value[0] if isinstance(value, list) and len(value) == 1 else source.to_text(value)
        try:
            return self.store(self.from_text(text)), True
        except BadCell:
            return None, False

    def still_allows(self, value: Any) -> bool:
        """Whether what the engine gave for a cell of this type, under other options or another range, fits now."""
        read = None if value is None else self.read(value)
        return read is None or self.adopt(read, self)[1]

    def describe(self) -> dict[str, Any]:
        described = {"description": self.column.description} if self.column.description else {}
        return {"name": self.column.name, "key": self.column.key, "type": self.column.type} | described

    def field(self) -> Field:
        return Field(self.column.name, self.column.key, self.sql(), self.kind, self._canonical(), cell=self)

    def _unwrapped(self, value: Any) -> Any:
        return value[self.tag] if isinstance(value, dict) and value.keys() == {self.tag} else value

    def _store(self, value: Any) -> Stored | None:
        raise NotImplementedError

    def _canonical(self) -> Callable[[str], str] | None:
        return None

    def _size_of(self, text: str) -> int:
        try:
            return len(text.encode())
        except UnicodeEncodeError:
            raise self._invalid(text, "holds half of a surrogate pair") from None

    def _invalid(self, value: Any, reason: str = "") -> BadCell:
        fault = reason or f"is not a valid {self.column.type} value"
        return BadCell("INVALID_VALUE", f"{shown(value)} {fault}. Give {self.expects}.")
