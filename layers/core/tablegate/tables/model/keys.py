"""Where the state store keeps spaces and tables. Whoever has these can go round the gate, so few may import them."""

from dataclasses import asdict

from tablegate.stores.state import Key, Put
from tablegate.tables.model.entries import Space, TableEntry

SPACES, TABLES, STRUCTURES, HEADS = "spaces", "tables", "structures", "heads"


def entry_put(entry: Space | TableEntry, expect: str) -> Put:
    key = Key(SPACES, entry.space_id) if isinstance(entry, Space) else Key(TABLES, entry.id)
    return Put(key, asdict(entry), expect)
