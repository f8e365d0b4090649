"""What the table that holds all rows must be like, for a write to be whole, lasting and made once."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tablegate.config import OWN_DATABASE, ROWS_TABLE
from tablegate.stores.clickhouse import Engine
from tablegate.tables.upkeep.installing import LAYOUT_COMMENT, ROWS
from tablegate.tables.upkeep.requirements import ONE_NODE
from tablegate_local.checks.fault import Fault

_ORDER = "table_id, sheet, revision, id"
_REBUILD = f"Rename the table, let Tablegate make a new one, and copy the rows with INSERT INTO {ROWS} SELECT."
# Each with the value to set, and what is at stake.
_LOCAL_SETTINGS = {
    "fsync_after_insert": (1, "a power cut could lose an acknowledged write"),
    "fsync_part_directory": (1, "a power cut could lose an acknowledged write"),
    "min_rows_to_fsync_after_merge": (1, "a power cut could lose merged rows"),
    "non_replicated_deduplication_window": (1000, "a write that was given up could still land"),
}


class RowsTable(NamedTuple):
    """Columns of system.tables."""

    comment: str
    engine: str
    engine_full: str
    sorting_key: str
    partition_key: str
    dependencies_table: list[str]


def layout(engine: Engine, how_to_create: str) -> Iterator[Fault]:
    where = f"database = '{OWN_DATABASE}' AND name = '{ROWS_TABLE}'"
    found = engine.read(f"SELECT {', '.join(RowsTable._fields)} FROM system.tables WHERE {where}").rows
    if not found:
        yield Fault(f"Found no table {ROWS}.", how_to_create)
        return
    yield from table_faults(RowsTable(*found[0]))


def table_faults(table: RowsTable) -> Iterator[Fault]:
    if table.comment != LAYOUT_COMMENT:
        problem = f"{ROWS} is marked '{table.comment}', and this Tablegate reads '{LAYOUT_COMMENT}'."
        yield Fault(problem, "Use the Tablegate that made it. If it is someone else's table, rename it.")
    if not re.match(r"\w*ReplacingMergeTree\((.*, )?version\)", table.engine_full):
        yield Fault(f"{ROWS} is not a ReplacingMergeTree(version), so old values could be read.", _REBUILD)
    if table.engine.startswith("Replicated"):
        problem = f"{ROWS} has replicas of your own, so a read could miss the last write."
        yield Fault(problem, f"{ONE_NODE} {_REBUILD}")
    if table.sorting_key != _ORDER:
        yield Fault(f"{ROWS} is ordered by ({table.sorting_key}), not by ({_ORDER}).", _REBUILD)
    if table.partition_key:
        yield Fault(f"{ROWS} is partitioned, so a write could land in part.", _REBUILD)
    if " TTL " in table.engine_full:
        yield Fault(f"{ROWS} has a TTL, which removes rows.", f"Run: ALTER TABLE {ROWS} REMOVE TTL")
    for view in table.dependencies_table:
        yield Fault(f"The materialized view {view} reads {ROWS}, and could make a write fail half way.", "Drop it.")
    yield from _setting_faults(table)


def _setting_faults(table: RowsTable) -> Iterator[Fault]:
    values = dict(re.findall(r"(\w+) = (\d+)", table.engine_full))
    wanted = _LOCAL_SETTINGS
    if table.engine.startswith(("Replicated", "Shared")):
        # These engines deduplicate unless told not to, and ClickHouse Cloud has no disk of its own to sync.
        values.setdefault("replicated_deduplication_window", "default")
        wanted = {"replicated_deduplication_window": _LOCAL_SETTINGS["non_replicated_deduplication_window"]}
    for name, (value, stake) in wanted.items():
        if values.get(name, "0") == "0":
            yield Fault(f"{name} is off, so {stake}.", f"Run: ALTER TABLE {ROWS} MODIFY SETTING {name} = {value}")
