"""Changing cells of existing rows, and archiving them. All of an update lands, or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tablegate.cells.base import CellType
from tablegate.errors import Refusal, counted, invalid
from tablegate.sql.table import guard_filter
from tablegate.tables.rows.checking import Batch, record_not_found
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import ARCHIVED_SLOT, ROW_BYTES, differing, id_among
from tablegate.tables.storage.patches import Patches, RowPatch, for_matches, for_rows, without_no_change
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.verbs import Updated

MOST_UPDATED_ROWS = 100_000
MOST_UPDATED_BYTES = 128 * 2**20


class Counts(NamedTuple):
    matched: int
    changed: int
    # Without the cells that already hold their values.
    patches: Patches


def update_matches(
    intent: Intent, table_id: str, condition: str, values: Mapping[str, Any], expect_count: int | None = None
) -> Updated:
    def prepare(turn: Turn) -> Write[Updated]:
        where = guard_filter(condition, turn.table.schema.fields, turn.call.caller.email)
        if any(field.key != "id" for field in where.fields_read):
            turn.call.require_read("A condition on anything but id tells what cells hold, so it")
        source = sources.rows(turn.table, where.where)
        batch = Batch(turn.call, turn.table, [values])
        batch.require_all_good()
        cells = batch.rows[0]
        added_bytes = sum(len(value.encode()) for value in cells.values() if isinstance(value, str))
        counts = count_within_limits(turn, for_matches(source, cells), batch.cells, added_bytes)
        return _updated(turn, counts, batch, expect_count)

    return write_table(intent, table_id, prepare)


def update_records(
    intent: Intent, table_id: str, records: Sequence[tuple[int, Mapping[str, Any]]], expect_count: int | None = None
) -> Updated:
    """`records` pairs each record's id with its new values."""
    ids = [record_id for record_id, _ in records]
    for record_id, times in Counter(ids).most_common(1):
        if times > 1:
            raise invalid("records", f"Record {record_id} is given {times} times.", "Merge its values into one entry.")

    def prepare(turn: Turn) -> Write[Updated]:
        batch = Batch(turn.call, turn.table, [values for _, values in records])
        batch.require_all_good()
        source, given = (
            sources.rows(turn.table, id_among(ids)),
            [RowPatch(ids[row], each) for row, each in batch.rows.items()],
        )
        # One record needs no join, which takes the planner as long as all the rest.
        patches = for_rows(turn.table, given) if given[1:] else for_matches(source, given[0].cells)
        counts = count_within_limits(turn, patches, batch.cells)
        if counts.matched < len(ids):
            found = turn.call.read(f"SELECT id FROM {source}")
            raise record_not_found(*sorted(set(ids).difference(row[0] for row in found)))
        return _updated(turn, counts, batch, expect_count)

    return write_table(intent, table_id, prepare)


def set_archived(intent: Intent, table_id: str, record_ids: Sequence[int], archived: bool) -> Updated:
    """Archive or restore rows. For the owner alone, and only on a page: no verb leads here."""

    def prepare(turn: Turn) -> Write[Updated]:
        source = sources.rows(turn.table, id_among(record_ids), archived=not archived)
        patches = for_matches(source, {("numbers", ARCHIVED_SLOT): 1.0 if archived else None})
        count = count_within_limits(turn, patches).matched
        if not count:
            message = f"None of those rows can be {'archived' if archived else 'restored'}: that has been done already."
            raise Refusal("RECORD_NOT_FOUND", message, "Reload the page.")
        summary = f"{'archived' if archived else 'restored'} {counted(count, 'row')}"
        return Write(Updated(updated_count=count), summary, count, patches=patches, facts={"is_owners": True})

    return write_table(intent, table_id, prepare, need="full")


def count_within_limits(
    turn: Turn, patches: Patches, cells: Sequence[CellType] = (), added_bytes_a_row: int = 0
) -> Counts:
    """Of the live rows that exist. The engine holds all that a write copies in memory, to append them as one block."""
    real = differing(cells, "", "new_") if cells else "changed"
    existing = f"({patches.select}) WHERE edits > 0" + " AND NOT archived" * bool(cells)
    matching = f"SELECT {ROW_BYTES} AS size, length({real}) AS real, length(changed) AS given FROM {existing}"
    totals = "count(), countIf(real > 0), countIf(real < given), sum(size)"
    # With the writer's kind of join, which makes no NULLs.
    sql = f"SELECT {totals} FROM ({matching} LIMIT {MOST_UPDATED_ROWS + 1}) SETTINGS join_use_nulls = 0"
    [[count, changed, with_repeats, size]] = turn.call.read(sql)
    remedy = "Nothing was written. Update them in parts, such as by ranges of id."
    if count > MOST_UPDATED_ROWS:
        raise invalid("condition", f"One update changes at most {MOST_UPDATED_ROWS:,} rows, and more match.", remedy)
    if size + count * added_bytes_a_row > MOST_UPDATED_BYTES:
        raise invalid("condition", f"One update changes at most 128 MiB of rows, and these {count:,} are more.", remedy)
    return Counts(count, changed, without_no_change(patches, cells) if with_repeats else patches)


def _updated(turn: Turn, counts: Counts, batch: Batch, expect_count: int | None) -> Write[Updated]:
    count, changed, patches = counts
    if expect_count is not None and count != expect_count:
        message = f"{counted(count, 'row')} matched, not {expect_count:,}, so nothing was written."
        raise Refusal("COUNT_MISMATCH", message, "Check the rows with db.select.", expected=expect_count, matched=count)
    answer = Updated(updated_count=count)
    if turn.call.tells_of_cells():
        answer["changed_count"] = changed
    summary = f"updated {counted(changed, 'row')}" + f", and left {count - changed:,} as they were" * (changed < count)
    summary = f"changed nothing in {counted(count, 'row')}" if count and not changed else summary
    return Write(answer, summary, changed, batch.column_names, patches if changed else None)
