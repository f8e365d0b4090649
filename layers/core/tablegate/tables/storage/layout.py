"""How cells lie in the one ClickHouse table that holds every table's rows. docs/storage.md explains it."""

from collections.abc import Collection, Iterable

from tablegate.cells.base import CellType

# A record's body has a row of its own, so that a cell update never copies it.
CELL_SHEET, BODY_SHEET, MARKER_SHEET = 0, 1, 2
# What stands for the revision in each of a table's two copies of its present rows. The history lies between them.
PRESENTS = (0, 2**62)

# Bodies and archiving are stored as cells, so that one kind of write, history and undo serves for them too.
BODY_SLOT, ARCHIVED_SLOT, FIRST_COLUMN_SLOT = 0, 1, 2
BESIDE_COLUMNS = (("texts", BODY_SLOT), ("numbers", ARCHIVED_SLOT))
_NO_SLOT = 2**32 - 1

MAP_TYPES = {
    "texts": "Map(UInt32, String)",
    "numbers": "Map(UInt32, Float64)",
    "amounts": "Map(UInt32, Decimal(38, 4))",
}
KEPT = ("edits", "archived", "created_at", "updated_at", *MAP_TYPES)
ROW_COLUMNS = f"sheet, id, {', '.join(KEPT)}"
ROW_BYTES = "byteSize(texts, numbers, amounts)"


def differing(cells: Iterable[CellType], old: str, new: str, others: Iterable[tuple[str, int]] = ()) -> str:
    """SQL for a row's `changed` slots, without those of these cells that are the same in the maps with two prefixes.

    Each is compared by itself, because a lambda that reached into a map would copy that map once for each slot.
    """
    same = []
    # A text is never empty, and an untouched checkbox reads as an unticked one.
    places = [(cell.map, cell.column.slot, cell.kind == "boolean") for cell in cells]
    for name, slot, is_checkbox in (*places, *((*each, False) for each in others)):
        test = f"{old}{name}[{slot}] = {new}{name}[{slot}]"
        if name != "texts" and not is_checkbox:
            test += f" AND mapContains({old}{name}, {slot}) = mapContains({new}{name}, {slot})"
        same.append(f"if({test}, {slot}, {_NO_SLOT})")
    return f"arrayExcept(changed, CAST([{', '.join(same)}], 'Array(UInt32)'))"


def caseless(text: str) -> str:
    """The engine folds both sides of a match, so that given texts and stored ones are compared by one rule."""
    return f"upperUTF8(normalizeUTF8NFC({text}))"


def covering(record_ids: Collection[int]) -> str:
    """A short condition that holds for these ids, and perhaps for others."""
    return id_among(record_ids) if len(record_ids) <= 1000 else f"id BETWEEN {min(record_ids)} AND {max(record_ids)}"


def id_among(record_ids: Iterable[int]) -> str:
    return f"id IN ({','.join(str(int(each)) for each in record_ids) or 'NULL'})"
