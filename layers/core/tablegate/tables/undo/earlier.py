"""SQL for what cells held just before a revision, and for the patches that put that back.

It rests on one rule: once a structure names a slot, no cell in it changes without a history row that has its old value.
So a cell held what the first such row since then says, or else what it holds now.

A *cell* here is a row of CELL: one slot of one record, with its value in the column of its map.
"""

from collections.abc import Collection, Sequence

from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.tables.model.gate import Table
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.layout import ARCHIVED_SLOT, BESIDE_COLUMNS, CELL_SHEET, MAP_TYPES
from tablegate.tables.storage.patches import Patches, RowPatch, as_relation, rows_now, without_no_change
from tablegate.tables.storage.unfiltered import changes_in_past, past, present

# By map: its column in a cell, and what that holds for a cell of another map. `kind` counts the maps from 1.
_PARTS = {"texts": ("text", "''"), "numbers": ("number", "0.0"), "amounts": ("amount", "toDecimal128(0, 4)")}
_VALUE = ["kind", *(part for part, _ in _PARTS.values())]
CELL = f"sheet, id, slot, {', '.join(_VALUE)}"
IS_INSERT = f"(sheet = {CELL_SHEET} AND edits = 1)"
ARCHIVES = f"(slot = {ARCHIVED_SLOT} AND kind != 0)"


def cells_before(table: Table, revision: int, among: str, slots: Collection[int]) -> str:
    """Those that the history rows `among` changed from this revision on. Before its insert, a row is as if archived."""
    archived = f"CAST(map({ARCHIVED_SLOT}, 1), '{MAP_TYPES['numbers']}')"
    rows = f"""SELECT sheet, id, revision, old_texts AS was_texts, old_amounts AS was_amounts,
                   if({IS_INSERT}, {archived}, old_numbers) AS was_numbers,
                   if({IS_INSERT}, [toUInt32({ARCHIVED_SLOT})], {changes_in_past(table, revision)}) AS slots
               FROM {past(table, f"revision >= {revision} AND {among}")}"""
    wanted = f" WHERE slot IN {sorted(slots)}"
    # Each slot is there as an empty cell, and once more if it had a value.
    firsts = ", ".join(f"argMin(every.{part}, revision * 2 + (every.kind = 0)) AS {part}" for part in _VALUE)
    every = _one_by_one(rows, "slots", "was_", ", revision")
    grouped = "GROUP BY sheet, id, slot HAVING min(every.kind) = 0"
    return f"SELECT sheet, id, slot, {firsts} FROM ({every}{wanted}) AS every {grouped}"


def cells_given(rows: Sequence[RowPatch]) -> str:
    every = _one_by_one(as_relation(rows, list(MAP_TYPES)), "changed", "new_")
    lasts = ", ".join(f"argMax(every.{part}, every.kind) AS {part}" for part in _VALUE)
    return f"SELECT sheet, id, slot, {lasts} FROM ({every}) AS every GROUP BY sheet, id, slot"


def _one_by_one(rows: str, slots: str, prefix: str, more: str = "") -> str:
    def entry(kind: int, name: str = "") -> str:
        values = ", ".join("v" if each == name else nothing for each, (_, nothing) in _PARTS.items())
        return f"(k, toUInt8({kind}), {values})"

    arrays = [f"arrayMap(k -> {entry(0)}, {slots})"]
    for kind, name in enumerate(_PARTS, 1):
        arrays.append(f"arrayMap((k, v) -> {entry(kind, name)}, mapKeys({prefix}{name}), mapValues({prefix}{name}))")
    parts = ", ".join(f"entry.{place} AS {part}" for place, part in enumerate(["slot", *_VALUE], 1))
    return f"SELECT sheet, id{more}, {parts} FROM ({rows}) ARRAY JOIN arrayConcat({', '.join(arrays)}) AS entry"


def as_patches(table: Table, cells: Sequence[str], among: str) -> Patches:
    """`among` covers the cells' rows, and spares reading the others."""
    maps = ", ".join(
        f"mapFromArrays(groupArrayIf(slot, kind = {kind}), groupArrayIf({part}, kind = {kind})) AS new_{name}"
        for kind, (name, (part, _)) in enumerate(_PARTS.items(), 1)
    )
    union = " UNION ALL ".join(f"SELECT {CELL} FROM ({each})" for each in cells)
    given = f"SELECT sheet, id, groupArray(slot) AS changed, {maps} FROM ({union}) GROUP BY sheet, id"
    return Patches(f"SELECT * FROM ({rows_now(table, among)}) AS now JOIN ({given}) AS back USING (sheet, id)", _PARTS)


def only_changes(patches: Patches, table: Table, structure: Structure) -> Patches:
    return without_no_change(patches, Schema(structure.columns, table.workspace).cells, BESIDE_COLUMNS)


def value_of(table: Table, column: Column, prefix: str = "") -> str:
    """A cell as a tuple: what its type reads, and its stored form."""
    cell = cell_type(column, table.workspace)
    stored = f"arrayElementOrNull({prefix}{cell.map}, {column.slot})"
    return f"tuple({cell.sql(prefix)}, {f'toDecimalString({stored}, 4)' if cell.map == 'amounts' else stored})"


def column_before(table: Table, column: Column, revision: int, among: str) -> str:
    """Each record's `id`, whether it is `archived` now, and what the column's slot `held`."""
    rows = past(table, f"revision >= {revision} AND has(changed, {column.slot}) AND {among}")
    first = f"argMin({value_of(table, column, 'old_')}, revision)"
    firsts = f"SELECT id, 1 AS is_changed, {first} AS was FROM {rows} GROUP BY id"
    now = f"SELECT id, archived, {value_of(table, column)} AS value FROM {present(table)} AND {among}"
    held = "if(ifNull(is_changed, 0), was, value)"
    return f"SELECT id, archived, {held} AS held FROM ({now}) AS now LEFT JOIN ({firsts}) AS firsts USING id"
