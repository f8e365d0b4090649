"""Where the state store keeps spaces and tables. Whoever has these can go round the gate, so few may import them."""

from tablegate.stores.state import Item, Key, Put
from tablegate.tables.model.entries import Space
from tablegate.tables.model.structure import Structure

SPACES, TABLES, STRUCTURES, HEADS = "spaces", "tables", "structures", "heads"


def space_put(space: Space, expect: str) -> Put:
    return Put(Key(SPACES, space.space_id), space.stored(), expect)


def entry_put(entry: Item, **changed: str | None) -> Put:
    data = {name: value for name, value in (entry.data | changed).items() if value is not None}
    return Put(entry.key, data, entry.stamp)


def structure_puts(entry: Item, structure: Structure) -> list[Put]:
    renamed = entry_put(entry, **structure.heading)
    return [Put(Key(STRUCTURES, entry.key.name), structure.stored()), *[renamed] * (renamed.data != entry.data)]
