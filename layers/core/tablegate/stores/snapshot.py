"""A view of the state that reads each thing once, for the length of one page."""

from collections.abc import Callable, Sequence
from typing import Any

from tablegate.stores.state import Added, Change, Item, Key, State, T


class Snapshot(State):
    def __init__(self, state: State) -> None:
        self._state = state
        self._items: dict[Key, Item | None] = {}
        self._partitions: dict[str, list[Item]] = {}
        self.asked: set[Key] = set()

    def together(self, *reads: Callable[[], T]) -> list[T]:
        return self._state.together(*reads)

    def query(self, partition: str, prefix: str = "", **bounds: Any) -> list[Item]:
        if prefix or bounds:
            return self._state.query(partition, prefix, **bounds)
        if (items := self._partitions.get(partition)) is None:
            items = self._partitions[partition] = self._state.query(partition)
            self._items.update({item.key: item for item in items})
        return items

    def add(self, key: Key, amount: int, cap: int, expires_at: float) -> Added:
        self._items, self._partitions = {}, {}
        return self._state.add(key, amount, cap, expires_at)

    def _fetch(self, keys: Sequence[Key]) -> list[Item]:
        self.asked.update(keys)
        items = self._items
        unread = [key for key in keys if key not in items]
        items.update(zip(unread, self._state.get_many(unread), strict=True))
        return list(filter(None, map(items.get, keys)))

    def _apply(self, changes: Sequence[Change]) -> None:
        self._items, self._partitions = {}, {}
        self._state.commit(*changes)
