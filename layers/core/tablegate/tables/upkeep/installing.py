"""Making the rows table, and getting a store that was left open ready for use."""

from typing import TYPE_CHECKING

from tablegate.config import OWN_DATABASE
from tablegate.tables.storage.layout import MAP_TYPES
from tablegate.tables.storage.settling import settle_all
from tablegate.tables.storage.unfiltered import ROWS
from tablegate.tables.upkeep.requirements import unmet_requirements

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

__all__ = ["LAYOUT_COMMENT", "ROWS", "create_layout", "settle_all"]

LAYOUT_COMMENT = "Tablegate format 1"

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
    for refusal in unmet_requirements(engine) if engine.is_server else ():
        raise refusal
    engine.write(f"CREATE DATABASE IF NOT EXISTS {OWN_DATABASE}")
    engine.write(_CREATE_ROWS)
