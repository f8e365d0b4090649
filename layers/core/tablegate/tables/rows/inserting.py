"""Adding rows, and upserts. The good records land together, and the bad ones come back with reasons."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic_core import to_json

from tablegate.cells.base import BadCell, CellType
from tablegate.errors import Refusal, counted
from tablegate.tables.rows.checking import Batch, address
from tablegate.tables.rows.previewing import PREVIEWED_ROWS, preview
from tablegate.tables.rows.siblings import find_siblings
from tablegate.tables.rows.updating import count_within_limits
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import caseless, covering
from tablegate.tables.storage.patches import Patches, RowPatch, as_relation, for_new_rows, for_rows, into_empty_cells
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.storage.whole_rows import MOST_WHOLE_ROWS, Finished, StoredRow
from tablegate.tools.call import MOST_ANSWER_BYTES
from tablegate.tools.verbs import Inserted, OnMatch


def insert_records(
    intent: Intent,
    table_id: str,
    records: Sequence[Mapping[str, Any]],
    upsert_on: Sequence[str] | None = None,
    on_match: OnMatch | None = None,
) -> Inserted:
    def prepare(turn: Turn) -> Write[Inserted]:
        write = prepare_insert(turn, records, upsert_on, on_match)
        if intent.args and len(to_json(write.answer)) > MOST_ANSWER_BYTES:
            errors = write.answer["row_errors"]
            message = f"{len(errors):,} bad cells are too many to report, so nothing was written."
            remedy = "Mend what these first ones show, and call again."
            raise Refusal("result_too_large", message, remedy, row_errors=errors[:20])
        return write

    return write_table(intent, table_id, prepare)


def prepare_insert(
    turn: Turn, records: Iterable[Mapping[str, Any]], upsert_on: Sequence[str] | None, on_match: OnMatch | None
) -> Write[Inserted]:
    call, table = turn.call, turn.table
    if upsert_on:
        call.require_read("An upsert tells which rows hold a value, so it")
    keys = list(dict.fromkeys(map(table.schema.require_writable, upsert_on or [])))
    batch = Batch(call, table, records, is_new=True)
    return write_batch(turn, batch, match_rows(turn, batch, keys) if keys else None, on_match)


def write_batch(
    turn: Turn, batch: Batch, matches: Mapping[int, int] | None, on_match: OnMatch | None
) -> Write[Inserted]:
    """For an upsert, `matches` has the id of the row that a record matches."""
    call, table, siblings = turn.call, turn.table, find_siblings(turn.table, batch)
    matched = {row: record_id for row, record_id in (matches or {}).items() if row in batch.rows}
    new_rows = [row for row in batch.rows if row not in matched]
    inserted = dict(zip(new_rows, turn.take_ids(len(new_rows)), strict=True))
    updated = {} if on_match == "skip" else matched
    ids = inserted | updated
    for row, cell, target in siblings:
        batch.rows[row][address(cell)] = float(inserted.get(target) or matched[target])
    given = [RowPatch(ids[row], cells) for row, cells in batch.rows.items() if row in ids]
    given = given if updated or not turn.intent.is_dry_run else given[:PREVIEWED_ROWS]
    changed, patches, size = 0, None, 0
    if updated:
        patches = for_rows(table, given, covering(ids.values()))
        patches = into_empty_cells(patches) if on_match == "fill" else patches
        _, changed, patches, size = count_within_limits(turn, patches, batch.cells)
    answer = Inserted(inserted_count=len(inserted), row_errors=batch.errors())
    if matches is not None:
        answer |= {"updated_count": len(updated), "changed_count": changed}
    if on_match == "skip":
        answer["skipped_count"] = len(matched)
    if turn.intent.is_dry_run:
        shown = patches or for_rows(table, given)
        answer |= {"applied": False, "changes": preview(call, shown, _written(batch, shown)) if given else []}
    else:
        answer["inserted_ids"] = list(inserted.values())
    if matches is not None and not turn.intent.is_dry_run:
        action: Literal["updated", "skipped"] = "updated" if updated else "skipped"
        answer["results"] = [
            {"row": row, "id": matched.get(row) or inserted[row], "action": action if row in matched else "inserted"}
            for row in batch.rows
        ]
    rows = len(inserted) + changed
    summary = f"added {counted(len(inserted), 'row')}" + f" and updated {changed:,}" * bool(changed)
    summary = f"changed nothing in {counted(len(matched), 'row')}" if matched and not rows else summary
    if not rows:
        return Write(answer, summary, columns=batch.column_names)
    return Write(answer, summary, rows, batch.column_names, patches or _new_rows(given), size=size)


def _new_rows(rows: Sequence[RowPatch]) -> Patches | Finished:
    """Many are sent once, for the engine to copy into the history."""
    if len(rows) > MOST_WHOLE_ROWS:
        return for_new_rows(rows)
    return Finished([(StoredRow(row.id), row.cells) for row in rows])


def _written(batch: Batch, patches: Patches) -> list[CellType]:
    return [cell for cell in batch.cells if cell.map in patches.maps]


def match_rows(
    turn: Turn, batch: Batch, keys: Sequence[CellType], place: Callable[[int], str] = "Record {} of this call".format
) -> dict[int, int]:
    """The id of the one row that each record matches. An empty, repeated or ambiguous key rejects its record."""
    for row, cell, label in (each for each in batch.siblings if each[1] in keys):
        batch.reject(row, cell.column.name, cell.missing(label))
    batch.siblings = [each for each in batch.siblings if each[1] not in keys]
    for row, cells in list(batch.rows.items()):
        for key in keys:
            if cells.get(address(key)) is None:
                batch.reject(row, key.column.name, BadCell("INVALID_VALUE", "A key to match on can't be empty."))
    if not batch.rows:
        return {}
    given = [RowPatch(row, {address(key): cells[address(key)] for key in keys}) for row, cells in batch.rows.items()]
    relation = as_relation(given, sorted({key.map for key in keys}))
    sql = f"""
        WITH given AS (SELECT id, {_key(keys, "new_")} AS key FROM ({relation}))
        SELECT arraySort(groupArrayIf(id, is_given)), arraySort(groupArrayIf(5)(id, NOT is_given)) FROM (
            SELECT id, key, true AS is_given FROM given
            UNION ALL
            SELECT id, {_key(keys, "")} AS key, false FROM {sources.rows(turn.table, "key IN (SELECT key FROM given)")}
        ) GROUP BY key"""
    matched, name = {}, keys[0].column.name
    for (first, *repeats), ids in turn.call.read(sql):
        for row in repeats:
            batch.reject(row, name, BadCell("INVALID_VALUE", f"{place(first)} has the same key."))
        if len(ids) > 1:
            message = f"The key matches several rows, among them {ids}. Update one of them by its id."
            batch.reject(first, name, BadCell("INVALID_VALUE", message))
        elif ids:
            matched[first] = ids[0]
    return matched


def _key(keys: Sequence[CellType], prefix: str) -> str:
    """Reads a missing text as '', which no given key is. A missing number must not pass for 0, so it carries a flag."""
    parts = []
    for key in keys:
        cells, slot = prefix + key.map, key.column.slot
        if key.kind == "list":
            parts.append(f"arraySort({key.sql(prefix)})")
        elif key.map == "texts":
            parts.append(caseless(f"{cells}[{slot}]"))
        elif key.kind == "boolean":
            parts.append(f"{cells}[{slot}]")
        else:
            parts += [f"mapContains({cells}, {slot})", f"{cells}[{slot}]"]
    return parts[0] if len(parts) == 1 and keys[0].kind != "list" else f"tuple({', '.join(parts)})"
