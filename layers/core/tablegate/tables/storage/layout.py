"""The one ClickHouse table that holds every table's rows and their history. docs/storage.md explains it."""

from typing import TYPE_CHECKING

from tablegate.config import OWN_DATABASE, ROWS_TABLE

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

ROWS = f"{OWN_DATABASE}.{ROWS_TABLE}"
LAYOUT_COMMENT = "Tablegate format 1"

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

_CREATE_ROWS = f"""
    CREATE TABLE IF NOT EXISTS {ROWS} (
        table_id LowCardinality(String),
        sheet UInt8,
        revision UInt64,
        id UInt64 CODEC(Delta, LZ4),
        version UInt64,
        edits UInt32,
        archived Bool,
        created_at DateTime64(3, 'UTC'),
        updated_at DateTime64(3, 'UTC'),
        {", ".join(f"{name} {kind}" for name, kind in MAP_TYPES.items())},
        {", ".join(f"old_{name} {kind}" for name, kind in MAP_TYPES.items())},
        changed Array(UInt32),
        activity LowCardinality(String),
        weight Int64
    )
    ENGINE = ReplacingMergeTree(version)
    ORDER BY (table_id, sheet, revision, id)
    SETTINGS index_granularity = 2048, fsync_after_insert = 1, fsync_part_directory = 1,
        min_rows_to_fsync_after_merge = 1, non_replicated_deduplication_window = 1000
    COMMENT '{LAYOUT_COMMENT}'
"""


def create_layout(engine: "Engine") -> None:
    engine.write(f"CREATE DATABASE IF NOT EXISTS {OWN_DATABASE}")
    engine.write(_CREATE_ROWS)
