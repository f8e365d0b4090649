"""How cells lie in the one ClickHouse table that holds every table's rows. docs/storage.md explains it."""

from collections.abc import Iterable

# A record's body has a row of its own, so that a cell update never copies it.
CELL_SHEET, BODY_SHEET, MARKER_SHEET = 0, 1, 2
PRESENT = 0

# Bodies and archiving are stored as cells, so that one kind of write, history and undo serves for them too.
BODY_SLOT, ARCHIVED_SLOT, FIRST_COLUMN_SLOT = 0, 1, 2

MAP_TYPES = {
    "texts": "Map(UInt32, String)",
    "numbers": "Map(UInt32, Float64)",
    "amounts": "Map(UInt32, Decimal(38, 4))",
}
ROW_BYTES = "byteSize(texts, numbers, amounts)"


def id_among(record_ids: Iterable[int]) -> str:
    return f"id IN ({','.join(str(int(each)) for each in record_ids) or 'NULL'})"
