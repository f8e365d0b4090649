"""A table's rows, and what its open page asks for in the background."""

from typing import Any, NamedTuple

from starlette.responses import PlainTextResponse

from tablegate.cells.column import Column
from tablegate.errors import Refusal
from tablegate.sql.tree import Item, Name
from tablegate.tables.activity.feed import watch_table
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.browsing import TESTS, Selection
from tablegate.tables.rows.selecting import read_rows
from tablegate.tools.call import Call
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Page, Route, Visit, number_in

_PAGE_ROWS = 50
# A view may leave the id out, or give its name to something else.
_RECORD = "(record)"


class Heading(NamedTuple):
    key: str
    title: str
    # Set when the values are that column's own.
    column: Column | None
    is_sortable: bool


def show(visit: Visit, table_id: str) -> Page:
    (table, mark), query = watch_table(visit.looking, table_id), TableQuery(visit.query)
    page = max(number_in(visit.query["page"] or "1"), 1)
    frame = {"table": table, "query": query, "mark": mark, "page": page, "tests": TESTS}
    try:
        with visit.call("page.table") as call:
            grid = _grid(call, table, query.selection(table), (page - 1) * _PAGE_ROWS)
    except Refusal as refusal:
        return visit.page("table.html", refusal=refusal, **frame)
    return visit.page("table.html", refusal=None, **frame, **grid)


def _grid(call: Call, table: Table, selection: Selection, skip: int) -> dict[str, Any]:
    call.note(table=table.id)
    query, is_whole = selection.query((), skip, _PAGE_ROWS), selection.is_whole
    headings = []
    for output in query.outputs:
        cell, named = output.cell, table.schema.find(output.label)
        if query.grouped or not output.field or output.field.key != "id":
            # An expression can be sorted by only under an alias.
            is_sortable = is_whole and bool(named or all(map(str.isidentifier, output.label.split("."))))
            title = named.column.name if named and named is cell else output.label
            headings.append(Heading(output.label, title, cell.column if cell else None, is_sortable))
    if not query.grouped:
        query = selection.query([Item(Name(("id",)), _RECORD)], skip, _PAGE_ROWS)
    answer = read_rows(call, table, query, archived=selection.archived)
    return {
        "headings": headings,
        "rows": [(row.get(_RECORD), [row[heading.key] for heading in headings]) for row in answer["rows"]],
        "has_records": not query.grouped,
        "is_whole": is_whole,
        "skip": skip,
        "has_more": answer["truncated"] and (selection.limit is None or skip + _PAGE_ROWS < selection.limit),
    }


def count(visit: Visit, table_id: str) -> Page:
    with visit.call("page.count") as call:
        table = open_table(call, table_id)
        selection = TableQuery(visit.query).selection(table)
        (row,) = read_rows(call, table, selection.count(), archived=selection.archived)["rows"]
    return PlainTextResponse(f"{row['count']:,}")


def poll(visit: Visit, table_id: str) -> Page:
    return PlainTextResponse(watch_table(visit.looking, table_id)[1])


ROUTES = [
    Route("GET", "/tables/{table_id}", show),
    Route("GET", "/tables/{table_id}/count", count),
    Route("GET", "/tables/{table_id}/mark", poll),
]
