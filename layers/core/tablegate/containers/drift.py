"""Where a table differs from its declaration."""

from typing import NamedTuple

from tablegate.config import Container
from tablegate.stores.control_plane import TableFacts

# DynamoDB has no boolean key, so a declared one always differs.
_KEY_TYPES = {"S": "text", "N": "number", "B": "binary"}


class Comparison(NamedTuple):
    field: str
    declared: str
    # None where DynamoDB hasn't said.
    actual: str | None

    @property
    def differs(self) -> bool:
        return self.actual not in (None, self.declared)


def compare(declared: Container, table: TableFacts | None) -> tuple[Comparison, Comparison, Comparison]:
    """The key's path, its type, and expiry."""
    key, expires = (table.partition_key, table.expires) if table else (None, None)
    has_ttl = declared.ttl_seconds is not None
    return (
        Comparison("PartitionKeyPath", declared.partition_key_path, f"/{key[0]}" if key else None),
        Comparison("PartitionKeyType", declared.partition_key_type, _KEY_TYPES[key[1]] if key else None),
        # Each item carries its own expiry time, so the table can say whether expiry is on but not after how long.
        Comparison("TTLSeconds", _expiry(has_ttl), None if expires is None else _expiry(expires)),
    )


def drift(declared: Container, table: TableFacts) -> list[dict[str, str]]:
    differing = (each for each in compare(declared, table) if each.differs)
    return [{"Field": field, "Declared": wanted, "Actual": str(actual)} for field, wanted, actual in differing]


def _expiry(expires: bool) -> str:
    return "expiry on" if expires else "expiry off"
