"""A table's name and description, and archiving or restoring it whole."""

from functools import partial

from tablegate.errors import Refusal
from tablegate.tables.model.gate import Table, tables_linking_to
from tablegate.tables.spaces.archiving import set_table_archived
from tablegate.tools import shapes
from tablegate_functions.web.restructuring import overtaken, restructure
from tablegate_functions.web.visit import Fields, Page, Route, Visit, redirect


def show(visit: Visit, table_id: str, refusal: Refusal | None = None) -> Page:
    table = visit.table(table_id, "write")
    linkers = [each for each in tables_linking_to(visit.looking, table.id) if each.id != table.id]
    typed = visit.form if refusal else Fields([])
    now = _heading(table)
    # Only after the person has been shown a newer value may they replace it.
    was = {name: typed.get(f"was.{name}", now[name]) for name in now}
    if refusal and refusal.code == "VERSION_CONFLICT":
        was |= {name: now[name] for name in now if typed[name] != was[name]}
    return visit.page("table_settings.html", table=table, linkers=linkers, was=was, typed=typed, refusal=refusal)


def _heading(table: Table) -> dict[str, str]:
    return {"name": table.name, "description": " ".join((table.description or "").split())}


def save(visit: Visit, table_id: str) -> Page:
    table, form = visit.table(table_id, "write"), visit.form
    changes: list[shapes.Change] = []
    if conflict := overtaken({name: form[f"was.{name}"] for name in _heading(table)}, form, _heading(table)):
        return show(visit, table_id, conflict)
    try:
        if form["name"] != form["was.name"]:
            changes.append(shapes.RenameTable.parse({"op": "rename_table", "to": form["name"]}))
        if form["description"] != form["was.description"]:
            changes.append(shapes.Describe.parse({"op": "describe", "description": form.lines("description").strip()}))
        return restructure(visit, table, changes) if changes else redirect(table.path)
    except Refusal as refusal:
        return show(visit, table_id, refusal)


def set_archived(visit: Visit, table_id: str, archived: bool) -> Page:
    with visit.call("page.table.archive" if archived else "page.table.restore") as call:
        set_table_archived(call, table_id, archived)
    return redirect(f"/tables/{table_id}")


ROUTES = [
    Route("GET", "/tables/{table_id}/settings", show),
    Route("POST", "/tables/{table_id}/settings", save),
    Route("POST", "/tables/{table_id}/archive-table", partial(set_archived, archived=True)),
    Route("POST", "/tables/{table_id}/restore-table", partial(set_archived, archived=False)),
]
