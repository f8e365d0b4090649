"""Where the state store keeps spaces and tables. Whoever has these can go round the gate, so few may import them."""

from typing import Any

from tablegate.stores.state import Check, Item, Key, Put
from tablegate.tables.model.entries import Space
from tablegate.tables.model.structure import Structure

SPACES, TABLES, STRUCTURES, HEADS = "spaces", "tables", "structures", "heads"


def space_put(space: Space, expect: str) -> Put:
    return Put(Key(SPACES, space.space_id), space.stored(), expect)


def taking_table(space: Space, unchanged: Check, owner: str) -> Put | Check:
    """What lands with a table that comes into a space. A handover that is listing its owner's must start again."""
    return space_put(space, unchanged.expect) if owner == space.owner else unchanged


def entry_put(entry: Item, **changed: object) -> Put:
    data = {name: value for name, value in (entry.data | changed).items() if value is not None}
    return Put(entry.key, data, entry.stamp)


def structure_puts(entry: Item, structure: Structure) -> list[Put]:
    stored = structure.stored()
    listed = entry_put(entry, **structure.heading, links=links_in(stored))
    return [Put(Key(STRUCTURES, entry.key.name), stored), *[listed] * (listed.data != entry.data)]


def links_in(structure: dict[str, Any]) -> list[str]:
    return sorted({each["table_session"] for each in structure["columns"] if each.get("table_session")})
