"""Carrying cells from one slot to another, through the cell types' own rules, a bounded chunk at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from tablegate.access.members import all_members
from tablegate.cells.base import BadCell, Stored
from tablegate.cells.column import Column
from tablegate.cells.links import Link, Relation
from tablegate.cells.plain import Text
from tablegate.cells.types import CELL_TYPES, cell_type
from tablegate.errors import Refusal
from tablegate.tables.model.gate import Table, open_tables
from tablegate.tables.rows.checking import address
from tablegate.tables.rows.links import Targets, label_links
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import ROW_BYTES
from tablegate.tables.storage.patches import RowPatch, fill_statement, for_rows
from tablegate.tables.storage.turns import Turn
from tablegate.tables.storage.unfiltered import present
from tablegate.tools.budget import count_written
from tablegate.tools.call import Call

_CHUNK_CELLS = 50_000
_CHUNK_BYTES = 24 * 2**20
_IDS_A_BUCKET = 250
_SECONDS_TO_FINISH = 2


class Conversion(NamedTuple):
    source: Column
    target: Column


def count_filled(call: Call, table: Table, columns: Sequence[Column]) -> list[int]:
    if not columns:
        return []
    counts = ", ".join(f"countIf({is_filled(column)})" for column in columns)
    return call.read(f"SELECT {counts} FROM {sources.rows(table)}")[0]


def count_losses(call: Call, table: Table, conversions: Sequence[Conversion]) -> list[int]:
    """Archived rows are left out: a plan must tell an assistant nothing of their values."""
    losses = [0] * len(conversions)
    for chunk in chunks(call, table, len(conversions)):
        for index, conversion in enumerate(conversions):
            outcomes = _carried(call, table, conversion, f"{chunk} AND NOT archived")
            losses[index] += sum(len(ids) for ids, _, is_whole in outcomes if not is_whole)
    return losses


def fill(turn: Turn, conversions: Sequence[Conversion]) -> None:
    """Write the target slots. They mean nothing until the structure names them, so stopping half-way does no harm."""
    call, table = turn.call, turn.table
    for chunk in chunks(call, table, len(conversions)):
        call.deployment.require_room(0)
        turn.hold()
        cells: dict[int, dict[tuple[str, int], Stored | None]] = {}
        for conversion in conversions:
            target = address(cell_type(conversion.target, table.workspace))
            for ids, stored, _ in _carried(call, table, conversion, chunk):
                for record_id in ids:
                    cells.setdefault(record_id, {})[target] = stored
        if cells:
            patches = for_rows(table, [RowPatch(*row) for row in cells.items()], chunk)
            call.deployment.engine.write(statement := fill_statement(patches, table, turn.head.revision))
            count_written(call, len(statement))


def _carried(
    call: Call, table: Table, conversion: Conversion, among: str
) -> Iterator[tuple[list[int], Stored | None, bool]]:
    """For each value: the rows that hold it, what is kept of it, and whether that is all of it."""
    source = cell_type(conversion.source, table.workspace).sql()
    rows = f"{present(table)} WHERE {among} AND {is_filled(conversion.source)}"
    found = call.read(f"SELECT archived, {source} AS value, groupArray(id) FROM {rows} GROUP BY archived, value")
    for is_archived in (False, True):
        groups = [(value, ids) for archived, value, ids in found if archived == is_archived]
        outcomes = convert(call, table, conversion, [value for value, _ in groups], is_archived)
        yield from ((ids, *outcome) for (_, ids), outcome in zip(groups, outcomes, strict=True))


def convert(
    call: Call, table: Table, conversion: Conversion, values: list[Any], is_archived: bool
) -> list[tuple[Stored | None, bool]]:
    """For each value as the engine gives it: what is kept of it, and whether that is all of it."""
    source, target = (cell_type(column, table.workspace) for column in conversion)
    read = [None if value is None else source.read(value) for value in values]
    if isinstance(source, Relation) and target.map == "texts":
        # As text, a link is the label that people know it by, unless some who read this table can't see that.
        for linked in open_tables(call, [source.column.table_session]).values():
            is_known = table.home.is_read_only_by(linked.home.readers, partial(all_members, call.state))
            label_links(call, read if is_known else ())
        read = [link and (("archived" not in link and link["label"]) or link["record_id"]) for link in read]
        source = Text(source.column, table.workspace)
    outcomes = [(None, True) if value is None else target.adopt(value, source) for value in read]
    if not isinstance(target, Link):
        return outcomes
    links = ((target, stored) for stored, _ in outcomes if stored is not None)
    targets = Targets(call, table, links, for_archived_rows=is_archived)
    found = [(None if stored is None else targets.find(target, stored), whole) for stored, whole in outcomes]
    return [(None, False) if isinstance(stored, BadCell) else (stored, whole) for stored, whole in found]


def is_filled(column: Column) -> str:
    return f"mapContains({CELL_TYPES[column.type].map}, {column.slot})"


def chunks(call: Call, table: Table, cells_a_row: int) -> Iterator[str]:
    """Conditions on `id` that cover the table, each with no more values than Python should hold."""
    if not cells_a_row:
        return
    buckets = f"SELECT min(id) AS first, max(id), count(), sum({ROW_BYTES}) FROM {present(table)}"
    sizes = call.read(f"{buckets} GROUP BY intDiv(id, {_IDS_A_BUCKET}) ORDER BY first")
    start, cells, size = None, 0, 0
    for first, last, rows, row_bytes in sizes:
        start, cells, size = start or first, cells + rows * cells_a_row, size + row_bytes
        if cells >= _CHUNK_CELLS or size >= _CHUNK_BYTES or last == sizes[-1][1]:
            require_time_left(call)
            yield f"id BETWEEN {start} AND {last}"
            start, cells, size = None, 0, 0


def require_time_left(call: Call) -> None:
    if call.seconds_left < _SECONDS_TO_FINISH:
        remedy = "Make fewer changes in one edit, or add a column and fill it in parts."
        raise Refusal("query_timeout", "The edit couldn't be finished in time, and nothing was changed.", remedy)
