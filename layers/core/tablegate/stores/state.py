"""The narrow interface to small, mutable state. Every rule is written above it, once for DynamoDB and SQLite."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json

from tablegate.errors import Refusal

FORMAT = 2
ANY = "any"
ABSENT = "absent"

# DynamoDB's limits, less room for the key and our other attributes.
MOST_ITEM_BYTES = 398 * 1024
MOST_BATCH_BYTES = 4 * 10**6
MOST_BATCH_ITEMS = 100
MOST_NAME_BYTES = 1024


class Key(NamedTuple):
    partition: str
    name: str

    @property
    def is_storable(self) -> bool:
        return all(0 < len(part.encode()) <= MOST_NAME_BYTES for part in self)


class Item(NamedTuple):
    """`stamp` is new with every put, and is what a conditional change expects. A counter's data is {"count": n}."""

    key: Key
    data: dict[str, Any]
    stamp: str


@dataclass(frozen=True)
class Put:
    key: Key
    data: dict[str, Any]
    expect: str = ANY
    expires_at: float | None = None
    stamp: str = field(default_factory=lambda: secrets.token_hex(8))

    @cached_property
    def encoded(self) -> bytes:
        return to_json(self.data)


@dataclass(frozen=True)
class Delete:
    key: Key
    expect: str = ANY


@dataclass(frozen=True)
class Check:
    """Changes nothing, but makes a batch depend on an item."""

    key: Key
    expect: str


Change = Put | Delete | Check
T = TypeVar("T")


class Added(NamedTuple):
    accepted: bool
    total: int


class Conflict(Exception):
    """An item was not as a change expected, so none of the batch was applied."""


class StateUnavailable(Refusal):
    """The store didn't answer. A change may or may not have been applied."""

    def __init__(self) -> None:
        super().__init__("unavailable", "Tablegate's state store is not available.", "Try again shortly.")


def require_known_format(stored: int) -> None:
    if stored > FORMAT:
        message = f"The stored data has format {stored}, and this Tablegate reads up to format {FORMAT}."
        raise Refusal("unavailable", message, "Upgrade Tablegate.")


class State(ABC):
    """Reads are strongly consistent, and an expired item is as good as absent."""

    def get(self, key: Key) -> Item | None:
        return self.get_many([key])[0]

    def get_many(self, keys: Sequence[Key]) -> list[Item | None]:
        """In one round trip, though not as one snapshot."""
        if not keys:
            return []
        found = {item.key: item for item in self._fetch([key for key in dict.fromkeys(keys) if key.is_storable])}
        return [found.get(key) for key in keys]

    def together(self, *reads: Callable[[], T]) -> list[T]:
        """Reads that don't depend on each other, in the time of one round trip."""
        return [read() for read in reads]

    def commit(self, *changes: Change) -> None:
        """Apply all of the changes, or raise Conflict and apply none."""
        sizes = [len(change.encoded) for change in changes if isinstance(change, Put)]
        if len(changes) > MOST_BATCH_ITEMS or sum(sizes) > MOST_BATCH_BYTES or max(sizes, default=0) > MOST_ITEM_BYTES:
            raise ValueError("the batch is over DynamoDB's limits")
        if len({change.key for change in changes if change.key.is_storable}) < len(changes):
            raise ValueError("a key is repeated, empty or too long")
        if changes:
            self._apply(changes)

    def commit_in_batches(self, changes: Sequence[Change]) -> None:
        """For any number of small changes that needn't land together."""
        for start in range(0, len(changes), MOST_BATCH_ITEMS):
            self.commit(*changes[start : start + MOST_BATCH_ITEMS])

    def scan(self, partition: str, page: int, *, after: str | None = None, descending: bool = False) -> Iterator[Item]:
        """As `query`, fetching a page at a time for as long as items are taken."""
        while items := self.query(partition, after=after, descending=descending, limit=page):
            yield from items
            if len(items) < page:
                return
            after = items[-1].key.name

    @abstractmethod
    def query(
        self,
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        """A partition's items in the order of their names, starting beyond the name `after`."""

    @abstractmethod
    def add(self, key: Key, amount: int, cap: int, expires_at: float) -> Added:
        """Add to a counter unless that would take it over the cap. Give each period a key of its own."""

    @abstractmethod
    def _fetch(self, keys: Sequence[Key]) -> list[Item]: ...

    @abstractmethod
    def _apply(self, changes: Sequence[Change]) -> None: ...


def name_range(prefix: str, after: str | None, descending: bool) -> tuple[str, str]:
    """The lowest and highest name that a query may give, both inclusive; `after` itself is still to be left out."""
    lowest, highest = prefix, prefix + "\U0010ffff"
    if after is None:
        return lowest, highest
    return (lowest, min(highest, after)) if descending else (max(lowest, after), highest)
