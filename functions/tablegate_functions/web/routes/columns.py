"""Adding, changing, moving and dropping a column."""

from dataclasses import replace

from tablegate.cells.column import Column
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import Refusal, invalid
from tablegate.tables.columns.suggesting import options_among
from tablegate.tables.model.gate import Table
from tablegate.tools import shapes
from tablegate_functions.web.column_form import ColumnForm
from tablegate_functions.web.restructuring import overtaken, restructure
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect

_PATH = "/tables/{table_id}/columns"


def show(visit: Visit, table_id: str, number: str = "", form: ColumnForm | None = None, **notices: object) -> Page:
    table = visit.table(table_id, "write")
    column, columns = _find(table, number) if number else None, table.structure.columns
    form = form or ColumnForm.of(column, columns.index(column) + 1 if column else 0)
    shown = {"refusal": None, "has_suggestions": False} | notices
    return visit.page("column.html", table=table, column=column, form=form, types=CELL_TYPES, **shown)


def save(visit: Visit, table_id: str, number: str = "") -> Page:
    table, form = visit.table(table_id, "write"), ColumnForm.sent(visit.form)
    column = _find(table, number) if number else None
    if visit.form["do"] == "amend":
        return show(visit, table_id, number, form)
    now = ColumnForm.of(column, 0).was if column else {}
    if refusal := overtaken(form.was, form.typed, {name: now[name] for name in now if name != "position"}):
        seen = {name: now[name] for name in now if name != "position" and form.typed[name] != form.was[name]}
        return show(visit, table_id, number, replace(form, was=form.was | seen), refusal=refusal)
    try:
        if column and form.lacks_options:
            with visit.call("page.structure.plan") as call:
                found = options_among(call, table, column, is_list=form.typed["type"] == "multi_select")
            if found:
                return show(visit, table_id, number, replace(form, new_options="\n".join(found)), has_suggestions=True)
        changes = form.changes(column) if column else [form.new_column()]
        return restructure(visit, table, changes) if changes else redirect(table.path)
    except Refusal as refusal:
        return show(visit, table_id, number, form, refusal=refusal)


def move(visit: Visit, table_id: str, number: str) -> Page:
    table = visit.table(table_id, "write")
    side = "before" if visit.form["before"] else "after"
    given = {"op": "move", "column": _find(table, number).name, side: _find(table, visit.form[side]).name}
    return restructure(visit, table, [shapes.MoveColumn.parse(given)])


def drop(visit: Visit, table_id: str, number: str) -> Page:
    table = visit.table(table_id, "write")
    change = shapes.DropColumn(op="drop", column=_find(table, number).name)
    return restructure(visit, table, [change])


def _find(table: Table, number: str) -> Column:
    if column := table.structure.by_id.get(number_in(number)):
        return column
    raise invalid("column", "That column has been dropped.", "Its table's writes say by whom, and can be undone.")


ROUTES = [
    Route("GET", f"{_PATH}/new", show),
    Route("POST", f"{_PATH}/new", save),
    Route("GET", f"{_PATH}/{{number}}", show),
    Route("POST", f"{_PATH}/{{number}}", save),
    Route("POST", f"{_PATH}/{{number}}/move", move),
    Route("POST", f"{_PATH}/{{number}}/drop", drop),
]
