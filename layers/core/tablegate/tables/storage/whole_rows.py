"""A few rows, held here as they are stored. The engine takes longer to plan a statement on them than to run it.

What `Finished` appends is what `write_statement` would, and a test holds the two equal.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic_core import to_json

from tablegate.cells.base import CellType
from tablegate.stores.sent_tables import FORMAT
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Activity
from tablegate.tables.storage.layout import CELL_SHEET, MAP_TYPES, PRESENTS
from tablegate.tables.storage.patches import Cells, landing_once
from tablegate.tables.storage.unfiltered import ROWS
from tablegate.tools.call import Call

MOST_WHOLE_ROWS = 100
_EPOCH = datetime.fromtimestamp(0, UTC)
_COLUMNS = "table_id, version, activity, weight, updated_at, id, edits, created_at, revision, changed"


class StoredRow(NamedTuple):
    """With only an id, one that doesn't exist yet. The maps' keys are slots, as text."""

    id: int
    edits: int = 0
    created_at: str = ""
    updated_at: str = ""
    texts: dict[str, Any] = {}  # noqa: RUF012
    numbers: dict[str, Any] = {}  # noqa: RUF012
    amounts: dict[str, Any] = {}  # noqa: RUF012

    def cell(self, cell: CellType) -> Any:
        return getattr(self, cell.map).get(str(cell.column.slot))

    def changes_among(self, cells: Cells, types: Iterable[CellType]) -> Cells:
        """Writing a cell's present value is no change."""
        places = {(cell.map, cell.column.slot): cell for cell in types}
        return {
            place: new for place, new in cells.items() if not _is_same(places[place], self.cell(places[place]), new)
        }


def _is_same(cell: CellType, old: Any, new: Any) -> bool:
    if cell.kind == "boolean":
        return bool(old) == bool(new)
    # The engine prints an amount without its last zeros, and a large float as the shortest digits that mean it.
    as_value = {"amounts": Decimal, "numbers": float}.get(cell.map, str)
    return old is new if old is None or new is None else bool(as_value(old) == as_value(new))


def read_row(call: Call, table: Table, record_id: int, *, archived: bool = False) -> StoredRow | None:
    """A live one, or else an archived one that the table shows."""
    # One test of the whole key, and none of `archived`, take a quarter off the engine's time.
    key = f"('{table.id}', {CELL_SHEET}, {PRESENTS[table.structure.copy]}, {record_id:d})"
    rows = f"{ROWS} FINAL PREWHERE (table_id, sheet, revision, id) IN ({key})"
    for is_archived, *row in call.read(f"SELECT archived, {', '.join(StoredRow._fields)} FROM {rows}"):
        if is_archived == archived and (table.shows_archived or not is_archived):
            return StoredRow(*row)
    return None


class Finished(NamedTuple):
    """Live rows, each with the cells that change."""

    rows: Sequence[tuple[StoredRow, Cells]]

    def statement(self, activity: Activity, copy: int) -> str:
        now = f"{_EPOCH + timedelta(milliseconds=int(activity.at * 1000)):%F %T.%f}"[:-3]
        lines = []
        for row, cells in self.rows:
            both: list[Any] = [activity.table_id, activity.revision, activity.id, activity.weight, now]
            both += [row.id, row.edits + 1, row.created_at or now]
            present: list[Any] = [*both, PRESENTS[copy], []]
            past = [*both, activity.revision, [slot for _, slot in cells]]
            for name in MAP_TYPES:
                given = {str(slot): value for (its, slot), value in cells.items() if its == name}
                new = {slot: value for slot, value in given.items() if value is not None}
                old = getattr(row, name)
                present += [{slot: value for slot, value in old.items() if slot not in given} | new, {}]
                past += [new, {slot: value for slot, value in old.items() if slot in given}]
            lines += [to_json(present), to_json(past)]
        columns = _COLUMNS + "".join(f", {name}, old_{name}" for name in MAP_TYPES)
        token = landing_once(str(activity.table_id), str(activity.revision))
        # Parsing in parallel would cut long rows into several blocks.
        settings = f"{token}, input_format_parallel_parsing = 0, max_threads = 1"
        head = f"INSERT INTO {ROWS} ({columns}) SETTINGS {settings} FORMAT {FORMAT}"
        return "\n".join([head, *map(bytes.decode, lines)])
