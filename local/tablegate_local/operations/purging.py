"""An erasure from its first step to its last, for each command that makes one."""

from collections.abc import Mapping, Sequence

import click

from tablegate.tables.upkeep.erasing import MOST_RECORDS, erase_records, largest_part_bytes, remove_old_parts
from tablegate.tables.upkeep.installing import settle_all
from tablegate_local.sqlite_state import SqliteState
from tablegate_local.target import Target


def purge(target: Target, records: Mapping[str, Sequence[int]]) -> None:
    """`records` is by table. With none, it still clears away what an erasure that was cut short left on the disk."""
    deployment, is_embedded = target.deployment, target.is_embedded
    with target.turn():
        _make_room(target, is_embedded)
        if is_embedded:
            # An earlier run that was cut short may have left its lease. A live writer just starts again.
            settle_all(deployment)
        for table_id, ids in records.items():
            for start in range(0, len(ids), MOST_RECORDS):
                erase_records(target.call("erase"), table_id, ids[start : start + MOST_RECORDS])
        if isinstance(deployment.state, SqliteState):
            deployment.state.compact()
        remove_old_parts(deployment, is_embedded, click.echo)


def _make_room(target: Target, is_embedded: bool) -> None:
    """ClickHouse would wait for room without a word, while the erasure holds the table."""
    if not (target.folder and isinstance(state := target.deployment.state, SqliteState)):
        return
    largest = largest_part_bytes(target.deployment) if is_embedded else 0
    # It rewrites a part only with a tenth to spare, and SQLite's VACUUM writes the state twice.
    target.folder.require_room_for("This erasure", largest * 11 // 10 + 2 * target.folder.state_bytes)
    state.may_fill_disk = True
