"""Making a space, and a table in one."""

from tablegate.errors import Refusal
from tablegate.tables.spaces.creating import create_space, create_table
from tablegate.tables.storage.journal import Intent
from tablegate.tools.verbs import CreateDatabaseArgs, CreateTableArgs
from tablegate_functions.web.routes import spaces
from tablegate_functions.web.visit import Fields, Page, Route, Visit, redirect

_FIRST_COLUMNS = [{"name": "Name", "type": "text"}]


def show(visit: Visit, refusal: Refusal | None = None) -> Page:
    return visit.page("new_space.html", typed=visit.form if refusal else Fields([]), refusal=refusal)


def make_space(visit: Visit) -> Page:
    try:
        with visit.call("page.space.create") as call:
            shape = CreateDatabaseArgs.parse({"name": visit.form["name"], "private": "private" in visit.form})
            made = create_space(Intent(call, "db.create_database"), shape.name, shape.private)
    except Refusal as refusal:
        return show(visit, refusal)
    return redirect(f"/spaces/{made['space_id']}")


def make_table(visit: Visit, space_id: str) -> Page:
    try:
        with visit.call("page.table.create") as call:
            shape = CreateTableArgs.parse(
                {"space_id": space_id, "name": visit.form["table"], "columns": _FIRST_COLUMNS}
            )
            made = create_table(Intent(call, "db.create_table"), space_id, shape)
    except Refusal as refusal:
        return spaces.show(visit, space_id, refusal)
    return redirect(f"/tables/{made['table_session']}")


ROUTES = [
    Route("GET", "/new-space", show),
    Route("POST", "/new-space", make_space),
    Route("POST", "/spaces/{space_id}/tables", make_table),
]
