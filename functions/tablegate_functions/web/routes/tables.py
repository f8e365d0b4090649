"""A table's rows, and what its open page asks for in the background."""

from starlette.responses import JSONResponse, PlainTextResponse

from tablegate.errors import Refusal
from tablegate.tables.activity.entries import Entry, activities_by_id
from tablegate.tables.activity.feed import watch_table
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.rows.filtering import TESTS
from tablegate_functions.web.grid import PAGE_ROWS, Grid, read_grid
from tablegate_functions.web.grid_cells import texts_of
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Fields, Page, Route, Visit, number_in, reading_ahead

MOST_WATCHED = 50


@reading_ahead
def show(visit: Visit, table_id: str, refusal: Refusal | None = None) -> Page:
    """`refusal` is that of a form on the page."""
    (table, mark), query = watch_table(visit.looking, table_id), TableQuery(visit.query)
    query.follow(table)
    page, grid, fault = max(number_in(visit.query["page"] or "1"), 1), None, None
    try:
        with visit.call("page.table") as call:
            call.note(table=table.id)
            grid = read_grid(call, query.selection(table), page, _kept(visit), bool(visit.query["totals"]))
    except Refusal as unreadable:
        fault = unreadable
    return visit.page(
        "table.html",
        table=table,
        query=query,
        mark=mark,
        page=page,
        tests=TESTS,
        grid=grid,
        wrote=just_written(visit, table),
        typed=visit.form if refusal else Fields([]),
        refusal=refusal or fault,
    )


def just_written(visit: Visit, table: Table) -> Entry | None:
    entry = activities_by_id(visit.looking, [wrote], table).get(wrote) if (wrote := visit.query["wrote"]) else None
    return entry if entry and entry.table is table else None


def whole_texts(visit: Visit, table_id: str) -> Page:
    """Of the cells that the page couldn't carry, by row and then by heading."""
    page = max(number_in(visit.query["page"] or "1"), 1)
    with visit.call("page.table") as call:
        selection = TableQuery(visit.query).selection(open_table(call, table_id))
        grid: Grid = read_grid(call, selection, page, _kept(visit), with_totals=False)
    rows, keys = visit.query.every("row"), visit.query.every("key")
    return JSONResponse(
        {
            row_key: {
                each.key: texts_of(each, value)
                for each, value in zip(grid.headings, row.values, strict=True)
                if each.key in keys
            }
            for place, row in enumerate(grid.rows, 1)
            if (row_key := str(row.record_id or place)) in rows
        }
    )


def poll(visit: Visit, table_id: str) -> Page:
    return PlainTextResponse(watch_table(visit.looking, table_id, visit.query.every("and")[:MOST_WATCHED])[1])


def _kept(visit: Visit) -> list[int]:
    return [number_in(each) for each in visit.query.every("with")[:PAGE_ROWS]]


ROUTES = [
    Route("GET", "/tables/{table_id}", show),
    Route("GET", "/tables/{table_id}/texts", whole_texts),
    Route("GET", "/tables/{table_id}/mark", poll),
]
