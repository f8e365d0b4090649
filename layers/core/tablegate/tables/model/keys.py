"""Where the state store keeps spaces and tables. Whoever has these can go round the gate, so few may import them."""

from tablegate.stores.state import Key, Put
from tablegate.tables.model.entries import Space

SPACES, TABLES, STRUCTURES, HEADS = "spaces", "tables", "structures", "heads"


def space_put(space: Space, expect: str) -> Put:
    return Put(Key(SPACES, space.space_id), space.stored(), expect)


def entry_put(table_id: str, name: str, space_id: str, owner: str, expect: str) -> Put:
    return Put(Key(TABLES, table_id), {"id": table_id, "name": name, "space_id": space_id, "owner": owner}, expect)
