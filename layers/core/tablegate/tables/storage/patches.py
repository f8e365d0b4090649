"""Changes to cells, and the one INSERT that appends them: each row at its present, and once more in its history."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tablegate.cells.base import CellType, Stored
from tablegate.stores.sent_tables import sent_table, sent_value
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Activity
from tablegate.tables.storage.layout import (
    ARCHIVED_SLOT,
    CELL_SHEET,
    KEPT,
    MAP_TYPES,
    MARKER_SHEET,
    PRESENTS,
    ROW_COLUMNS,
    differing,
    id_among,
)
from tablegate.tables.storage.unfiltered import ROWS, is_present, present, records_of

# (map, slot) to the new value. None empties the cell.
Cells = Mapping[tuple[str, int], Stored | None]

_SENT_AS = {"texts": "String", "numbers": "Float64", "amounts": "String"}


class RowPatch(NamedTuple):
    id: int
    cells: Cells
    sheet: int = CELL_SHEET


@dataclass(frozen=True)
class Patches:
    """`select` gives ROW_COLUMNS as they are now, the `changed` slots, and a `new_<map>` for each of `maps`."""

    select: str
    maps: Collection[str]
    only_new_rows: bool = False
    # Whether a row with no changed slot is left as it is.
    only_changes: bool = False

    def statement(self, activity: Activity, copy: int) -> str:
        return write_statement(self, activity, copy)


def for_new_rows(rows: Sequence[RowPatch]) -> Patches:
    maps = _maps_in(row.cells for row in rows)
    return Patches(as_relation(rows, maps), maps, only_new_rows=True)


def for_rows(table: Table, rows: Sequence[RowPatch], where: str | None = None) -> Patches:
    """A row that doesn't exist yet starts empty. `where` may cover the rows more briefly than their ids do."""
    maps = _maps_in(row.cells for row in rows)
    where = where or id_among({row.id for row in rows})
    sheets = sorted({row.sheet for row in rows})
    now = " UNION ALL ".join(f"SELECT {ROW_COLUMNS} FROM {present(table, sheet)} AND {where}" for sheet in sheets)
    return Patches(
        f"SELECT * FROM ({as_relation(rows, maps)}) AS given LEFT JOIN ({now}) AS now USING (sheet, id)", maps
    )


def for_groups(source: str, groups: Sequence[tuple[Sequence[int], Cells]]) -> Patches:
    """For those of the source's rows whose ids are given."""
    maps = _maps_in(cells for _, cells in groups)
    lines = ([ids, *_sent(cells, maps)] for ids, cells in groups)
    given = _relation("arrayJoin(ids) AS id", "ids Array(UInt64)", lines, maps)
    return Patches(f"SELECT * FROM (SELECT {ROW_COLUMNS} FROM {source}) AS now JOIN ({given}) AS given USING id", maps)


def for_matches(source: str, cells: Cells, computed: Mapping[tuple[str, int], str] | None = None) -> Patches:
    """`computed` has SQL for the stored values of other cells, where NULL empties one."""
    computed = computed or {}
    maps = _maps_in([cells, computed])
    slots, *sent = _sent(cells, maps)
    values = []
    for name, value in zip(maps, sent, strict=True):
        parts = [_stored(name, sent_value(_sent_type(name), value))] if value else []
        for slot, sql in ((slot, sql) for (each, slot), sql in computed.items() if each == name):
            filled = f"mapFilter((k, v) -> isNotNull(v), map(toUInt32({slot}), {sql}))"
            parts.append(f"CAST({filled}, '{MAP_TYPES[name]}')")
        whole = f"mapConcat({', '.join(parts)})" if parts[1:] else "".join(parts)
        values.append(f", {whole or f'defaultValueOfTypeName({MAP_TYPES[name]!r})'} AS new_{name}")
    changed = f"CAST({[*slots, *(slot for _, slot in computed)]}, 'Array(UInt32)') AS changed"
    return Patches(f"SELECT {ROW_COLUMNS}, {changed}{''.join(values)} FROM {source}", maps)


def without_no_change(patches: Patches, cells: Iterable[CellType], others: Iterable[tuple[str, int]] = ()) -> Patches:
    """Writing a cell's present value is no change: it isn't stored, so it is never shown and blocks no undo."""
    return _only(patches, f"if(edits = 0, changed, {differing(cells, '', 'new_', others)})")


def into_empty_cells(patches: Patches) -> Patches:
    return _only(patches, f"arrayExcept(changed, arrayConcat({', '.join(f'mapKeys({name})' for name in MAP_TYPES)}))")


def _only(patches: Patches, slots: str) -> Patches:
    new = "".join(f", mapFilter((k, v) -> has(real, k), given.new_{name}) AS new_{name}" for name in patches.maps)
    select = (
        f"SELECT {ROW_COLUMNS}, real AS changed{new} FROM (SELECT *, {slots} AS real FROM ({patches.select})) AS given"
    )
    return Patches(select, patches.maps, only_changes=True)


def as_relation(rows: Sequence[RowPatch], maps: Sequence[str]) -> str:
    """A SELECT that gives `sheet`, `id`, `changed` and a `new_<map>` for each map."""
    lines = ([row.sheet, row.id, *_sent(row.cells, maps)] for row in rows)
    return _relation("sheet, id", "sheet UInt8, id UInt64", lines, maps)


def _relation(keys: str, sent_keys: str, lines: Iterable[list[Any]], maps: Sequence[str]) -> str:
    structure = f"{sent_keys}, changed Array(UInt32)" + "".join(f", {name} {_sent_type(name)}" for name in maps)
    values = "".join(f", {_stored(name, name)} AS new_{name}" for name in maps)
    return f"SELECT {keys}, changed{values} FROM {sent_table(structure, lines)}"


def write_statement(patches: Patches, activity: Activity, copy: int, step: str = "") -> str:
    """For a `copy` of the present rows. Each `step` of a write lands at most once."""
    revision, now = activity.revision, f"fromUnixTimestamp64Milli({int(activity.at * 1000)}, 'UTC')"
    past = f"at_revision = {revision}"
    values = {"revision": "at_revision", "updated_at": now, "activity": f"'{activity.id}'", "weight": activity.weight}
    if patches.only_new_rows:
        values |= {"edits": 1, "created_at": now} | {name: f"new_{name}" for name in patches.maps}
    else:
        values |= {
            "edits": "edits + 1",
            "created_at": f"if(edits = 0, {now}, created_at)",
            "archived": _archived(patches),
        }
        for name in MAP_TYPES:
            # The history holds only the cells that changed, before and after.
            nothing = f"defaultValueOfTypeName('{MAP_TYPES[name]}')"
            if name in patches.maps:
                values[name] = f"mapConcat(mapFilter((k, v) -> NOT ({past} OR has(changed, k)), {name}), new_{name})"
                values[f"old_{name}"] = f"mapFilter((k, v) -> {past} AND has(changed, k), {name})"
            else:
                values[name] = f"if({past}, {nothing}, {name})"
    values["changed"] = f"if({past}, changed, [])"
    only = " WHERE notEmpty(changed) OR edits = 0" * patches.only_changes
    source = f"(SELECT * FROM ({patches.select}){only}) ARRAY JOIN [{PRESENTS[copy]}, {revision}] AS at_revision"
    return _insert(str(activity.table_id), revision, values, source, f"{revision}{step}")


def copy_statement(table: Table, among: str, copy: int, revision: int) -> str:
    """Some of the present rows as they are, into the copy that is not in use."""
    values: dict[str, Any] = {name: name for name in KEPT} | {"revision": PRESENTS[copy]}
    return _insert(table.id, revision, values, f"({rows_now(table, among)})")


def rows_now(table: Table, among: str) -> str:
    return f"SELECT {ROW_COLUMNS} FROM {ROWS} FINAL PREWHERE {records_of(table)} AND {is_present(table)} AND {among}"


def fill_statement(patches: Patches, table: Table, revision: int) -> str:
    """Write slots that no column uses yet. Nobody can see that, so it has no history and leaves `updated_at` alone."""
    values: dict[str, Any] = {name: name for name in KEPT} | {"revision": PRESENTS[table.structure.copy]}
    for name in patches.maps:
        values[name] = f"mapConcat(mapFilter((k, v) -> NOT has(changed, k), {name}), new_{name})"
    return _insert(table.id, revision, values, f"({patches.select})")


def marker_statement(table_id: str, revision: int) -> str:
    return _insert(
        table_id, revision, {"revision": revision}, f"(SELECT {MARKER_SHEET} AS sheet, 0 AS id)", str(revision)
    )


def landing_once(table_id: str, name: str) -> str:
    """The setting by which a write and its marker shut each other out."""
    return f"insert_deduplication_token = '{table_id}:{name}'"


def _insert(table_id: str, revision: int, values: Mapping[str, Any], source: str, once_as: str = "") -> str:
    values = {"table_id": f"'{table_id}'", "sheet": "sheet", "id": "id", "version": revision, **values}
    token = f" SETTINGS {landing_once(table_id, once_as)}" if once_as else ""
    return (
        f"INSERT INTO {ROWS} ({', '.join(values)}){token} SELECT {', '.join(map(str, values.values()))} FROM {source}"
    )


def _archived(patches: Patches) -> str:
    if "numbers" not in patches.maps:
        return "archived"
    return f"if(has(changed, {ARCHIVED_SLOT}), mapContains(new_numbers, {ARCHIVED_SLOT}), archived)"


def _maps_in(all_cells: Iterable[Iterable[tuple[str, int]]]) -> list[str]:
    used = {name for cells in all_cells for name, _ in cells}
    return [name for name in MAP_TYPES if name in used]


def _sent(cells: Cells, maps: Sequence[str]) -> list[Any]:
    by_map: dict[str, dict[int, Any]] = {name: {} for name in maps}
    for (name, slot), value in cells.items():
        if value is not None:
            by_map[name][slot] = value
    return [[slot for _, slot in cells], *by_map.values()]


def _sent_type(name: str) -> str:
    return f"Map(String, {_SENT_AS[name]})"


def _stored(name: str, sent: str) -> str:
    return f"CAST({sent}, '{MAP_TYPES[name]}')"
