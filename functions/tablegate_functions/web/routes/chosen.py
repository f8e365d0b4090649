"""Setting one cell in all the rows that were ticked in the grid."""

from tablegate.errors import Refusal, invalid
from tablegate.tables.exchange.entering import Entered, Row, enter
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.expecting import Digest
from tablegate.tables.rows.selecting import MOST_ROWS, select_rows
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.record_form import Control, basis_of, record_title, seen_in, shown_in_control, typed_in
from tablegate_functions.web.returning import after_change
from tablegate_functions.web.routes.archiving import ids_in
from tablegate_functions.web.visit import Page, Route, Visit, number_in

_LONGEST_CARRIED = 1000


def show(visit: Visit, table_id: str, refusal: Refusal | None = None) -> Page:
    ids, slot = ids_in(visit.query), number_in(visit.query["slot"])
    with visit.call("page.table") as call:
        table = open_table(call, table_id, "rows")
        if not (cell := next((each for each in table.schema.cells if each.column.slot == slot), None)):
            raise invalid("slot", "That column has been dropped or retyped.", "Go back, and choose it again.")
        rows = select_rows(call, table, f"WHERE id IN ({','.join(map(str, ids))}) LIMIT {MOST_ROWS}", None)
    nothing = shown_in_control(cell, None)
    control = Control(
        cell, None, nothing, typed_in(visit.form, slot, is_list=cell.kind == "list") if refusal else nothing
    )
    faults = refusal.details.get("faults", ()) if refusal else ()
    control.fault = next((each.message for each in faults if not each.is_conflict), "")
    lines = []
    for row in rows["rows"]:
        was = shown_in_control(cell, value := row[cell.column.name])
        is_long = isinstance(was, str) and len(was) > _LONGEST_CARRIED
        basis = ("digest", Digest.of(str(was))) if is_long else ("was", basis_of(was))
        lines.append((row["id"], record_title(table, row), value, basis))
    return visit.page("set_cell.html", table=table, control=control, lines=lines, refusal=refusal)


def set_in_all(visit: Visit, table_id: str) -> Page:
    form, slot = visit.form, number_in(visit.query["slot"])
    rows = []
    for record_id in ids_in(visit.query):
        if f"was.{record_id}" in form or f"digest.{record_id}" in form:
            was = Digest(form[f"digest.{record_id}"]) or seen_in(form[f"was.{record_id}"])
            rows.append(Row(record_id, {slot: Entered(typed_in(form, slot, is_list=isinstance(was, list)), was)}))
    try:
        with visit.call("page.edit") as call:
            landed = enter(Intent(call, "edit"), table_id, rows)
    except Refusal as refusal:
        return show(visit, table_id, refusal)
    return after_change(visit, landed.activity_id, f"/tables/{table_id}")


ROUTES = [Route("GET", "/tables/{table_id}/set", show), Route("POST", "/tables/{table_id}/set", set_in_all)]
