"""A small typed table in the real rows table, as the real cell types store and read it.

Beside it are rows that no condition may see.
"""

from dataclasses import replace
from datetime import UTC, datetime
from unittest import mock

from tablegate.cells.base import Workspace
from tablegate.cells.column import Column
from tablegate.sql import dates
from tablegate.sql.quoting import quote_text
from tablegate.sql.table import guard_tree, parse_select
from tablegate.sql.wire import wire_converter
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import MAP_TYPES
from tablegate.tables.storage.unfiltered import ROWS

NOW = datetime(2025, 3, 1, 12, tzinfo=UTC)
WORKSPACE = Workspace(lambda: {"jane@example.com": True}, ())
_TYPES = {
    "Company Name": ("text",),
    "Stage": ("status", ["Open", "Won", "Lost", "Über"]),
    "Cost (EUR)": ("currency",),
    "Score": ("number",),
    "Due": ("date",),
    "Done": ("checkbox",),
    "Tags": ("multi_select", ["Hot", "New"]),
    "From": ("person",),
    "หมายเหตุ": ("text",),
}
_COLUMNS = [Column(slot, slot, name, *kind) for slot, (name, kind) in enumerate(_TYPES.items(), 2)]
TABLE = Table("guarded", "", None, "", "read", None, False, Structure(_COLUMNS), WORKSPACE, False, None, None, ())
# The cases call it `cost`.
FIELDS = [replace(field, key="cost") if field.key == "cost_eur" else field for field in TABLE.schema.fields]

_TROUBLE = {"Due": "2299-12-31", "หมายเหตุ": "no date", "Cost (EUR)": 7}
_RECORDS = {
    ("guarded", 1, False): {"Company Name": "Acme", "Stage": "Won", "Cost (EUR)": 0.1, "Score": 0.1, "Done": True}
    | {"Due": "2025-02-28", "Tags": ["Hot", "New"], "From": "jane@example.com", "หมายเหตุ": "2024-02-29"},
    ("guarded", 2, False): {"Company Name": "O'Neil", "Stage": "Open", "Cost (EUR)": 19.99, "Score": 3, "Done": False}
    | {"Due": "1900-01-01", "หมายเหตุ": "2024-02-30"},
    ("guarded", 3, False): {"Company Name": "Zeta", "Stage": "Won", "Cost (EUR)": 1200, "Score": -2}
    | {"Due": "2299-12-31", "Tags": ["New"]},
    ("guarded", 4, False): {},
    ("guarded", 5, False): {"Stage": "Über"},
    ("guarded", 6, True): {"Company Name": "Archived"} | _TROUBLE,
    ("neighbour", 1, False): {"Company Name": "Other"} | _TROUBLE,
}
# More than a cell takes, and as much as the engine holds, so that sums and products meet its limit.
_LARGEST = "9999999999999999999999999999999999.9999"


def fill(engine):
    rows = []
    for (table_id, record_id, archived), record in _RECORDS.items():
        maps = {"texts": [], "numbers": [], "amounts": [f"4: {_LARGEST}"] if record_id == 5 else []}
        for cell in map(TABLE.schema.find, record):
            stored = cell.store(record[cell.column.name])
            maps[cell.map].append(f"{cell.column.slot}: {quote_text(stored) if cell.map == 'texts' else stored}")
        cells = ", ".join(f"{{{', '.join(each)}}}" for each in maps.values())
        rows.append(f"('{table_id}', {record_id}, {archived}, {cells}, '2025-01-31 10:00:00.500')")
    engine.write(
        f"INSERT INTO {ROWS} (table_id, id, archived, {', '.join(MAP_TYPES)}, created_at) VALUES {', '.join(rows)}"
    )


def select(engine, condition, columns=None):
    """The guarded query, and its rows in the wire format."""
    with mock.patch.object(dates, "now", lambda: NOW):
        query = guard_select(condition, columns, FIELDS)
    limit = 50 if query.limit is None else query.limit
    result = engine.read(query.sql(sources.matching(TABLE, query), limit, query.offset))
    converters = [wire_converter(kind) or (lambda value: value) for kind in result.types]
    return query, [[convert(value) for convert, value in zip(converters, row, strict=True)] for row in result.rows]


def guard_select(condition, columns, fields):
    return guard_tree(parse_select(condition, columns, fields), fields)
