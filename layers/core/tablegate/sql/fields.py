"""What the guard needs to know of a source and its columns."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# A typed table's, in the engine, are each possibly Nullable: String, Float64, Int64 or UInt64, Decimal(38,4), Date32,
# DateTime64(3,'UTC') and Bool. Its list is Array(String), and [] when empty.
Kind = Literal[
    "text", "number", "integer", "decimal", "date", "timestamp", "boolean", "list", "interval", "null", "other"
]


@dataclass(frozen=True)
class Field:
    name: str
    key: str
    # The trusted expression that reads the field from a stored row.
    sql: str
    kind: Kind
    # For a field with a closed set of values: gives a text's stored spelling, or raises the Refusal.
    canonical: Callable[[str], str] | None = None
    # A dataset's column has the engine's type, and may show only its first characters.
    type_name: str = ""
    cut: int | None = None
    # A table's column has its cell type, which the guard only hands back.
    cell: Any = field(default=None, compare=False)
    # For a relation: gives the table that it links to, or None to leave what lies there unchecked.
    target: "Callable[[], Source | None] | None" = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Source:
    # A dataset's name, or a table's id.
    name: str
    fields: Sequence[Field]
    # The trusted text that follows FROM.
    sql: str
    is_table: bool = False
    # Of a dataset with a row filter: the trusted clauses that follow its name, which is known there as FILTERED.
    restriction: str = ""
    # Of a table: the field that labels its rows, and the table as it was opened, which the guard only hands back.
    label: Field | None = None
    table: Any = None


class OptionHistory(NamedTuple):
    """A column's options when some SQL was saved, and today. Both are by what their cells hold."""

    column: str
    then: Mapping[str, str]
    now: Mapping[str, str]


FILTERED = "_t0"


def fold(name: str) -> str:
    """The form in which a table's names are compared."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", name).casefold())
