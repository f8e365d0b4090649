"""What one caller has of the stored spaces and tables: the rule that the gate applies."""

from collections.abc import Callable, Iterable
from typing import Any

from tablegate.access.caller import Tier
from tablegate.access.members import Member, is_probe, member_id, member_key
from tablegate.stores.state import Item, Key
from tablegate.tables.model.entries import Space, TableEntry
from tablegate.tables.model.keys import SPACES
from tablegate.tools.call import Call


class Sight:
    def __init__(self, call: Call, fetched: Iterable[Item | None], missing: Callable[[Key], Item | None]) -> None:
        """`missing` gives an item that wasn't fetched."""
        self._caller, self._missing = call.caller, missing
        self._items: dict[Key, Item | None] = {item.key: item for item in fetched if item}
        self._spaces: dict[str, tuple[Space, Tier | None]] = {}

    def space(self, space_id: str) -> tuple[Space, Tier | None]:
        """With the caller's tier on other people's tables in it."""
        if space_id not in self._spaces:
            caller, space = self._caller, Space.load(self._data(Key(SPACES, space_id)))
            tier = "full" if caller.via == "command" else space.tier_of(caller)
            tier = self._when_archived(space.owner) if space.archived else tier
            is_in_reach = caller.reaches("space", space_id) and not self._is_anothers_probe(space.owner)
            self._spaces[space_id] = space, tier if is_in_reach else None
        return self._spaces[space_id]

    def entry(self, stored: dict[str, Any]) -> TableEntry | None:
        # Before its space is asked for, which may be gone by now.
        if self._is_anothers_probe(stored["owner"]):
            return None
        (space, tier), owner = self.space(stored["space_id"]), stored["owner"]
        if tier is None:
            return None
        if not space.surely_admits(owner) and not space.tier_of(Member(**self._data(_key_of(owner)))):
            owner = space.owner
        if stored.get("archived"):
            tier = self._when_archived(owner)
        elif owner == self._caller.email and not space.archived:
            tier = "full"
        is_archived = space.archived or "archived" in stored
        return tier and TableEntry(
            stored["id"], stored["name"], space, owner, tier, stored.get("description"), is_archived
        )

    def _when_archived(self, owner: str) -> Tier | None:
        """Its owner in person may look at it, and the operator must still be able to erase from it."""
        caller = self._caller
        return "full" if caller.via == "command" else "read" if (caller.via, caller.email) == ("page", owner) else None

    def keys_behind(self, stored: dict[str, Any]) -> list[Key]:
        """The items that `entry` asks for."""
        if self._is_anothers_probe(stored["owner"]):
            return []
        space, _ = self.space(stored["space_id"])
        return [
            Key(SPACES, space.space_id),
            *([] if space.surely_admits(stored["owner"]) else [_key_of(stored["owner"])]),
        ]

    def _is_anothers_probe(self, owner: str) -> bool:
        return is_probe(owner) and owner != self._caller.email

    def _data(self, key: Key) -> dict[str, Any]:
        item = self._items.get(key) or self._items.setdefault(key, self._missing(key))
        assert item, "neither a space nor a member is ever deleted"
        return item.data


def _key_of(email: str) -> Key:
    return member_key(member_id(email))
