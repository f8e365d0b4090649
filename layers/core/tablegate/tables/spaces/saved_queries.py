"""Saved queries as they are stored. Who may see and change one is up to queries/saved.py."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from tablegate.stores.state import ABSENT, Change, Item, Key, Put, State
from tablegate.tables.model.known import KnownTable

QUERIES, VERSIONS = "queries", "query-versions"


@dataclass(frozen=True)
class NamedTable:
    """A table as a query knew it when it was saved. Columns are by their ids, as text."""

    id: str
    # Each way in which the SQL names it.
    written: list[list[str]]
    columns: dict[str, str]
    # The columns that it can't do without.
    needed: list[str]
    # For each column that has options: those, by what their cells hold.
    options: dict[str, dict[str, str]]
    # What each column's values were to SQL, such as "number", or the table that they linked to.
    sorts: dict[str, str]

    @property
    def known(self) -> KnownTable:
        return KnownTable(self.columns, self.sorts, self.options)


@dataclass(frozen=True)
class SavedQuery:
    id: str
    space_id: str
    name: str
    description: str
    chart: str
    # As it was typed, so it may have names that a reader must not see. Show only what queries/naming.py makes of it.
    typed_sql: str
    tables: list[NamedTable]
    datasets: list[str]
    version: int
    by: str
    at: float
    is_removed: bool = False
    stamp: str = field(default=ABSENT, compare=False)

    @classmethod
    def load(cls, item: Item) -> Self:
        data: dict[str, Any] = item.data | {"tables": [NamedTable(**each) for each in item.data["tables"]]}
        return cls(**data, stamp=item.stamp)

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "stamp"}

    @property
    def path(self) -> str:
        return f"/queries/{self.id}"


def all_saved(state: State) -> list[SavedQuery]:
    return list(map(SavedQuery.load, state.query(QUERIES)))


def find_saved(state: State, query_id: str) -> SavedQuery | None:
    item = state.get(Key(QUERIES, query_id))
    return SavedQuery.load(item) if item else None


def earlier_versions(state: State, query_id: str) -> list[SavedQuery]:
    """Newest first."""
    return list(map(SavedQuery.load, state.query(VERSIONS, f"{query_id}/", descending=True)))


def replacing(old: SavedQuery | None, new: SavedQuery) -> list[Change]:
    """No version is lost."""
    put = Put(Key(QUERIES, new.id), new.stored(), old.stamp if old else ABSENT)
    return [put, Put(Key(VERSIONS, f"{old.id}/{old.version:09d}"), old.stored())] if old else [put]
