"""Saving what a table's page shows as a view, and renaming and removing views."""

from collections.abc import Callable
from urllib.parse import urlencode

from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import fold
from tablegate.tables.model.gate import Table
from tablegate.tools import shapes
from tablegate_functions.web.restructuring import restructure
from tablegate_functions.web.routes import tables
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Page, Route, Visit

# The change, and the view to show after it.
Step = tuple[shapes.Change, str]


def _save(visit: Visit, table: Table) -> Step:
    name, opened = visit.form["name"].strip(), visit.query["view"]
    if fold(name) in table.structure.views_by_name and fold(name) != fold(opened):
        raise invalid(
            "name", f"There is a view {shown(name)} already.", "Choose another name, or open it to change it."
        )
    view = TableQuery(visit.query).selection(table).as_view(name)
    return shapes.SaveView.parse({"op": "view", "view": view.as_written()}), name


def _rename(visit: Visit, _: Table) -> Step:
    change = shapes.RenameView.parse({"op": "rename_view", "view": visit.query["view"], "to": visit.form["to"]})
    return change, change.to


def _remove(visit: Visit, _: Table) -> Step:
    return shapes.DropView(op="drop_view", view=visit.query["view"]), ""


def _route(action: str, step: Callable[[Visit, Table], Step]) -> Route:
    def answer(visit: Visit, table_id: str) -> Page:
        table = visit.table(table_id, "rows")
        try:
            change, view = step(visit, table)
            return restructure(visit, table, [change], table.path + f"?{urlencode({'view': view})}" * bool(view))
        except Refusal as refusal:
            return tables.show(visit, table_id, refusal)

    return Route("POST", f"/tables/{{table_id}}/views/{action}", answer)


ROUTES = [_route("save", _save), _route("rename", _rename), _route("remove", _remove)]
