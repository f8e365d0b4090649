"""Adding rows, and upserts. The good records land together, and the bad ones come back with reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from tablegate.cells.base import BadCell, CellType
from tablegate.errors import Refusal, counted
from tablegate.tables.rows.checking import Batch, address
from tablegate.tables.rows.updating import count_within_limits
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.patches import RowPatch, as_relation, for_new_rows, for_rows
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import MOST_ANSWER_BYTES
from tablegate.tools.verbs import Inserted


def insert_records(
    intent: Intent, table_id: str, records: Sequence[Mapping[str, Any]], upsert_on: Sequence[str] | None = None
) -> Inserted:
    if upsert_on:
        intent.call.require_read("An upsert tells which rows hold a value, so it")

    def prepare(turn: Turn) -> Write[Inserted]:
        keys = list(dict.fromkeys(map(turn.table.schema.require_writable, upsert_on or [])))
        batch = Batch(turn.call, turn.table, records)
        matched = _match_rows(turn, batch, keys) if keys else {}
        new_rows = [row for row in batch.rows if row not in matched]
        inserted = dict(zip(new_rows, turn.take_ids(len(new_rows)), strict=True))
        ids = inserted | matched
        answer = Inserted(inserted_ids=list(inserted.values()), inserted_count=len(inserted), row_errors=batch.errors())
        if intent.args and len(to_json(answer)) > MOST_ANSWER_BYTES:
            message = f"{len(answer['row_errors']):,} bad cells are too many to report, so nothing was written."
            remedy = "Mend what these first ones show, and call again."
            raise Refusal("result_too_large", message, remedy, row_errors=answer["row_errors"][:20])
        given = [RowPatch(ids[row], cells) for row, cells in batch.rows.items()]
        changed, patches = 0, (for_rows(turn.table, given) if matched else for_new_rows(given))
        if matched:
            _, changed, patches = count_within_limits(turn, patches, batch.cells)
        if keys:
            answer |= {"updated_count": len(matched), "changed_count": changed}
            answer["results"] = [
                {"row": row, "id": ids[row], "action": "updated" if row in matched else "inserted"}
                for row in batch.rows
            ]
        rows = len(inserted) + changed
        summary = f"added {counted(len(inserted), 'row')}" + f" and updated {changed:,}" * bool(changed)
        summary = f"changed nothing in {counted(len(matched), 'row')}" if matched and not rows else summary
        return Write(answer, summary, rows, batch.column_names, patches if rows else None)

    return write_table(intent, table_id, prepare)


def _match_rows(turn: Turn, batch: Batch, keys: Sequence[CellType]) -> dict[int, int]:
    """The id of the one row that each record matches. An empty, repeated or ambiguous key rejects its record."""
    for row, cells in list(batch.rows.items()):
        for key in keys:
            if cells.get(address(key)) is None:
                batch.reject(row, key.column.name, BadCell("INVALID_VALUE", "An upsert_on column can't be empty."))
    if not batch.rows:
        return {}
    given = [RowPatch(row, {address(key): cells[address(key)] for key in keys}) for row, cells in batch.rows.items()]
    relation = as_relation(given, sorted({key.map for key in keys}))
    # The engine folds the letter case on both sides, so that records and rows are compared by one rule.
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
            batch.reject(
                row, name, BadCell("INVALID_VALUE", f"Record {first} of this call has the same upsert_on key.")
            )
        if len(ids) > 1:
            message = f"The upsert_on key matches several rows, among them {ids}. Update one of them by its id."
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
            parts.append(f"upperUTF8(normalizeUTF8NFC({cells}[{slot}]))")
        elif key.kind == "boolean":
            parts.append(f"{cells}[{slot}]")
        else:
            parts += [f"mapContains({cells}, {slot})", f"{cells}[{slot}]"]
    return parts[0] if len(parts) == 1 and keys[0].kind != "list" else f"tuple({', '.join(parts)})"
