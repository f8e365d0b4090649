"""Changing cells of existing rows. All of an update lands, or none."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from tablegate.cells.base import CellType
from tablegate.errors import Refusal, counted, invalid
from tablegate.sql.table import parse_filter
from tablegate.tables.rows.checking import Batch, record_not_found
from tablegate.tables.rows.expecting import require_as_expected
from tablegate.tables.rows.formulas import patches_for, results_by_record, split_values
from tablegate.tables.rows.previewing import preview
from tablegate.tables.rows.selecting import only_id
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import ROW_BYTES, differing, id_among
from tablegate.tables.storage.patches import Cells, Patches, for_groups, without_no_change
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.storage.whole_rows import Finished, read_row
from tablegate.tools.verbs import Updated

MOST_UPDATED_ROWS = 100_000
MOST_UPDATED_BYTES = 128 * 2**20


Changes = TypeVar("Changes", bound=Patches | Finished | None, covariant=True)


class Counts(NamedTuple, Generic[Changes]):
    matched: int
    changed: int
    # Without the cells that already hold their values.
    patches: Changes
    size: int = 0


def update_matches(
    intent: Intent, table_id: str, condition: str, values: Mapping[str, Any], expect_count: int | None = None
) -> Updated:
    def prepare(turn: Turn) -> Write[Updated]:
        call, table = turn.call, turn.table
        where, (plain, formulas) = parse_filter(condition, table.schema.fields), split_values(call, table, values)
        batch = Batch(call, table, [plain])
        batch.require_all_good()
        if (record_id := only_id(where)) is not None and not (formulas or intent.is_dry_run):
            return turn.foretelling(
                _updated(turn, Counts(1, 1, None), batch),
                lambda: _updated(turn, _one_row(turn, record_id, batch.rows[0], batch), batch, expect_count),
            )
        patches = patches_for(call, table, where, formulas, batch.rows[0], MOST_UPDATED_ROWS)
        return _updated(turn, count_within_limits(turn, patches, batch.cells), batch, expect_count)

    return write_table(intent, table_id, prepare)


def update_records(
    intent: Intent,
    table_id: str,
    records: Sequence[tuple[int, Mapping[str, Any]]],
    expect_count: int | None = None,
    expected: Mapping[int, Mapping[str, Any]] | None = None,
) -> Updated:
    """`records` pairs each record's id with its new values, and `expected` has what some must hold until then."""
    for record_id, times in Counter(record_id for record_id, _ in records).most_common(1):
        if times > 1:
            raise invalid("records", f"Record {record_id} is given {times} times.", "Merge its values into one entry.")
    return write_table(intent, table_id, lambda turn: prepare_update(turn, records, expect_count, expected))


def prepare_update(
    turn: Turn,
    records: Sequence[tuple[int, Mapping[str, Any]]],
    expect_count: int | None,
    expected: Mapping[int, Mapping[str, Any]] | None,
) -> Write[Updated]:
    call, table, ids = turn.call, turn.table, [record_id for record_id, _ in records]
    split = {record_id: split_values(call, table, values) for record_id, values in records}
    batch = Batch(call, table, [each.plain for each in split.values()])
    batch.require_all_good()
    if expected:
        call.require_read("expect tells what cells hold, so it")

    def prepare() -> Write[Updated]:
        if expected:
            require_as_expected(call, table, expected)
        results = results_by_record(call, table, {record_id: each.formulas for record_id, each in split.items()})
        given = [([ids[row]], cells | results.get(ids[row], {})) for row, cells in batch.rows.items()]
        counts = (
            count_within_limits(turn, for_groups(sources.rows(table, id_among(ids)), given), batch.cells)
            if given[1:] or turn.intent.is_dry_run
            else _one_row(turn, ids[0], given[0][1], batch)
        )
        if counts.matched < len(ids):
            require_records(turn, ids)
        return _updated(turn, counts, batch, expect_count)

    return turn.foretelling(_updated(turn, Counts(len(ids), len(ids), None), batch), prepare)


def _one_row(turn: Turn, record_id: int, cells: Cells, batch: Batch) -> Counts[Finished | None]:
    if not (row := read_row(turn.call, turn.table, record_id)):
        return Counts(0, 0, None)
    changes = row.changes_among(cells, batch.cells)
    return Counts(1, int(bool(changes)), Finished([(row, changes)]))


def require_records(turn: Turn, record_ids: Collection[int]) -> None:
    found = turn.call.read(f"SELECT id FROM {sources.rows(turn.table, id_among(record_ids))}")
    if missing := set(record_ids).difference(row[0] for row in found):
        raise record_not_found(*sorted(missing))


def count_within_limits(turn: Turn, patches: Patches, cells: Sequence[CellType] = ()) -> Counts[Patches]:
    """Of the live rows that exist. The engine holds all that a write copies in memory, to append them as one block."""
    real = differing(cells, "", "new_") if cells else "changed"
    existing = "edits > 0" + " AND NOT archived" * bool(cells)
    size = ROW_BYTES + " + byteSize(new_texts)" * ("texts" in patches.maps)
    # In one piece, since the patches may be large. With the writer's kind of join, which makes no NULLs.
    sql = f"""SELECT count(), countIf(real > 0), countIf(real < given), sum(size) FROM (
                  SELECT {size} AS size, length({real}) AS real, length(changed) AS given
                  FROM ({patches.select}) WHERE {existing} LIMIT {MOST_UPDATED_ROWS + 1}
              ) SETTINGS join_use_nulls = 0"""
    [[count, changed, with_repeats, total_size]] = turn.call.read(sql)
    remedy = "Nothing was written. Update them in parts, such as by ranges of id."
    if count > MOST_UPDATED_ROWS:
        raise invalid("condition", f"One update changes at most {MOST_UPDATED_ROWS:,} rows, and more match.", remedy)
    if total_size > MOST_UPDATED_BYTES:
        raise invalid("condition", f"One update changes at most 128 MiB of rows, and these {count:,} are more.", remedy)
    return Counts(count, changed, without_no_change(patches, cells) if with_repeats else patches, total_size)


def _updated(turn: Turn, counts: Counts[Changes], batch: Batch, expect_count: int | None = None) -> Write[Updated]:
    count, changed, patches, size = counts
    if expect_count is not None and count != expect_count:
        message = f"{counted(count, 'row')} matched, not {expect_count:,}, so nothing was written."
        raise Refusal("COUNT_MISMATCH", message, "Check the rows with db.select.", expected=expect_count, matched=count)
    answer = Updated(updated_count=count)
    if turn.call.tells_of_cells():
        answer["changed_count"] = changed
    if turn.intent.is_dry_run and isinstance(patches, Patches):
        answer |= {"applied": False, "changes": preview(turn.call, patches, batch.cells)}
    summary = f"updated {counted(changed, 'row')}" + f", and left {count - changed:,} as they were" * (changed < count)
    summary = f"changed nothing in {counted(count, 'row')}" if count and not changed else summary
    return Write(
        answer, summary, changed, batch.column_names, patches if changed else None, size=size if changed else 0
    )
