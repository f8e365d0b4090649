"""One page of a table's rows, ready to be drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from tablegate.cells.base import CellType
from tablegate.sql.table import Output, TableSelect
from tablegate.sql.tree import OWN_ID, Item
from tablegate.tables.rows.browsing import Selection
from tablegate.tables.rows.links import label_links
from tablegate.tables.rows.selecting import read_rows
from tablegate.tools.call import Call

PAGE_ROWS = 50
_SUMMED = ("number", "currency")
# A view may leave the id out, or give its name to something else. No column can have this one.
_RECORD = "\nrecord"


class Heading(NamedTuple):
    key: str
    # Of its place on the page, which a rename or a retype keeps.
    identity: str
    title: str
    # The name of its macro in cells.html.
    look: str
    # Set when the values are that column's, which may be of a linked table.
    cell: CellType | None
    # Whether each value is one cell of its own row.
    is_own: bool
    is_sortable: bool


class GridRow(NamedTuple):
    record_id: int | None
    values: list[Any]
    # Whether it is shown only because the person is working on it.
    is_kept: bool = False


@dataclass
class Grid:
    headings: list[Heading]
    # Those of the hidden columns too.
    all_headings: list[Heading]
    rows: list[GridRow]
    has_records: bool
    is_sortable: bool
    skip: int
    has_more: bool
    count: int | None = None
    # By a heading's key.
    totals: dict[str, Any] = field(default_factory=dict)

    @property
    def summed(self) -> list[Heading]:
        return [each for each in self.headings if each.is_own and each.look in _SUMMED]


def read_grid(call: Call, selection: Selection, page: int, kept: Collection[int], with_totals: bool) -> Grid:
    """The totals of more than a page take as long as the page, so it doesn't wait for them unless told to."""
    skip, hidden = (page - 1) * PAGE_ROWS, selection.asked.hidden
    whole = replace(selection, asked=selection.asked._replace(hidden=(), search="")).query()
    own = [each for each in whole.outputs if whole.grouped or not each.field or each.field.name != "id"]
    is_sortable = selection.is_whole or not whole.grouped
    everything = [_heading(selection, whole, output, is_sortable) for output in own]
    headings = [each for each in everything if each.key not in hidden] or everything
    selection = replace(selection, asked=selection.asked._replace(hidden=hidden if headings != everything else ()))
    rows, is_cut = _rows(call, selection, headings, whole.grouped, skip)
    has_more = is_cut and (selection.limit is None or skip + PAGE_ROWS < selection.limit)
    grid = Grid(headings, everything, rows, not whole.grouped, is_sortable, skip, has_more)
    is_alone = not (has_more or skip)
    grid.count = len(rows) if is_alone else None
    if grid.has_records and (missing := set(kept).difference(row.record_id for row in rows)):
        grid.rows = rows + [
            row._replace(is_kept=True) for row in _rows(call, selection.only(missing), headings, False, 0)[0]
        ]
    has_totals = grid.has_records and rows and (grid.summed if is_alone else with_totals)
    call.state.together(
        partial(label_links, call, (value for row in grid.rows for value in row.values)),
        *[partial(_add_totals, call, selection, grid)] * bool(has_totals),
    )
    call.note(table=selection.table.id, columns=[each.name for each in whole.fields_read], rows=len(grid.rows))
    return grid


def _add_totals(call: Call, selection: Selection, grid: Grid) -> None:
    query = selection.totals([each.cell for each in grid.summed if each.cell])
    grid.count, *sums = _read(call, selection, query)["rows"][0].values()
    grid.totals = {heading.key: total for heading, total in zip(grid.summed, sums, strict=True)}


def _heading(selection: Selection, query: TableSelect, output: Output, is_sortable: bool) -> Heading:
    cell, named = output.cell, selection.table.schema.find(output.label)
    # An expression can be sorted by only under an alias.
    is_sortable &= bool(named or all(map(str.isidentifier, output.label.split(".")))) and selection.has_order(output)
    title = named.column.name if named and named is cell else output.label
    is_own = bool(cell and output.field and output.field.name == cell.column.name and not query.grouped)
    look = cell.column.type if cell else "moment" if output.value.kind == "timestamp" else "computed"
    is_first = is_own and output is next(each for each in query.outputs if each.field == output.field)
    identity = str(cell.column.id) if is_first else f"of-{quote(output.label)}"
    return Heading(output.label, identity, title, look, cell, is_own, is_sortable)


def _rows(
    call: Call, selection: Selection, headings: Sequence[Heading], is_grouped: bool, skip: int
) -> tuple[list[GridRow], bool]:
    answer = _read(call, selection, selection.query(() if is_grouped else [Item(OWN_ID, _RECORD)], skip, PAGE_ROWS))
    rows = [GridRow(row.get(_RECORD), [row[heading.key] for heading in headings]) for row in answer["rows"]]
    return rows, answer["truncated"]


def _read(call: Call, selection: Selection, query: TableSelect) -> Any:
    return read_rows(call, selection.table, query, archived=selection.archived, labelled=False)
