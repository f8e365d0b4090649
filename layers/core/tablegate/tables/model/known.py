"""What saved SQL knew of a table's columns when it was saved, and how they differ today.

Nothing is rewritten when that table changes, so its edits, undos and restores need know nothing of who reads it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tablegate.cells.column import Column, key_of
from tablegate.cells.types import CELL_TYPES
from tablegate.sql.fields import Field, OptionHistory


@dataclass(frozen=True)
class KnownTable:
    """Columns are by their ids, as text."""

    columns: dict[str, str] = field(default_factory=dict)
    # Where a column's type bears on the meaning: what `sort_of` gave.
    sorts: dict[str, str] = field(default_factory=dict)
    # For each column that had options: those that bear on the meaning, by what their cells hold.
    options: dict[str, dict[str, str]] = field(default_factory=dict)
    # The column that labelled its rows, if a link to it is compared with text.
    label: str | None = None

    def as_it_was(self, now: Field) -> Field | None:
        """None for a column that it didn't know."""
        if not now.cell:
            return now
        name = self.columns.get(str(now.cell.column.id))
        return replace(now, name=name, key=key_of(name)) if name else None

    def losses(self, columns: Iterable[Column]) -> dict[str, tuple[str, str]]:
        """For each column that no name can stand for now: what to call it, and "dropped" or "retyped"."""
        now = {str(each.id): each for each in columns}
        return {
            identity: (now[identity].name, "retyped") if identity in now else (name, "dropped")
            for identity, name in self.columns.items()
            if identity not in now or self.sorts.get(identity) not in (None, sort_of(now[identity]))
        }

    def option_histories(self, columns: Iterable[Column]) -> dict[str, OptionHistory]:
        """By each column's key as it was. Text that has become options since was spelled as its cells still are."""
        return {
            key_of(self.columns[identity]): OptionHistory(
                each.name,
                self.options.get(identity, _first_spellings(each)),
                each.options_by_word,
            )
            for each in columns
            if (identity := str(each.id)) in self.columns
        }


def _first_spellings(column: Column) -> dict[str, str]:
    """A word has tabs after it where its spelling was taken. Of two that are alike but for those, the older counts."""
    words = {word.rstrip("\t"): word for word in sorted(column.options_by_word, reverse=True)}
    return {word: spelling for spelling, word in words.items()}


def sort_of(column: Column) -> str:
    """Columns of one sort compare and calculate alike."""
    kind = CELL_TYPES[column.type].kind
    return column.table_session or ("number" if kind == "decimal" else kind)
