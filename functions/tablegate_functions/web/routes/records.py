"""One record's page: its cells, body, files and history. Also adding, archiving and restoring a record."""

from functools import partial
from typing import Any
from urllib.parse import urlencode

from tablegate.errors import Refusal, invalid
from tablegate.tables.activity.entries import Entry, activities_by_id
from tablegate.tables.activity.feed import watch_table
from tablegate.tables.activity.history import RowChange, changes_of_record
from tablegate.tables.exchange.entering import Row, enter
from tablegate.tables.model.gate import Table, tables_linking_to
from tablegate.tables.rows.archiving import set_archived
from tablegate.tables.rows.bodies import read_body
from tablegate.tables.rows.files import files_linked, in_sight_among, uploaded_among
from tablegate.tables.rows.linking import records_linking_to
from tablegate.tables.rows.selecting import select_rows
from tablegate.tables.storage.journal import Intent
from tablegate.tools.call import Call
from tablegate_functions.http import not_found
from tablegate_functions.web.markdown import body_html
from tablegate_functions.web.record_form import changed_cells, controls, record_title, stranded
from tablegate_functions.web.routes.tables import MOST_WATCHED
from tablegate_functions.web.visit import Fields, Page, Route, Visit, number_in, reading_ahead, redirect

RECORD_PATH = "/tables/{table_id}/records/{number}"
_HISTORY_ENTRIES = 15


@reading_ahead
def show(visit: Visit, table_id: str, number: str, refusal: Refusal | None = None) -> Page:
    record_id = number_in(number)
    before = number_in(visit.query["before"]) if visit.query["before"] else None
    with visit.call("page.record") as call:
        linkers = tables_linking_to(call, table_id)
        others = sorted({each.id for each in linkers} - {table_id})[:MOST_WATCHED]
        table, mark = watch_table(call, table_id, others)
        parts: list[Any] = call.state.together(
            partial(_record, call, table, record_id),
            partial(_history, call, table, record_id, before, visit.query["wrote"]),
            partial(records_linking_to, call, linkers, table, record_id),
        )
        (row, archived, body, files), (history, has_older, writes), linking = parts
        call.note(columns=[*row, "body"], rows=1)
    wrote = writes.get(visit.query["wrote"])
    editable, form = table.tier != "read" and not archived, visit.form if refusal else Fields([])
    return visit.page(
        "record.html",
        table=table,
        row=row,
        title=record_title(table, row),
        archived=archived,
        editable=editable,
        controls=controls(table, row, form, refusal),
        stranded=stranded(table, form),
        linking=[each for each in linking if each.total],
        watched=urlencode([("and", each) for each in others]),
        body=body_html(body, table.id),
        files=files,
        history=[(change, entry.write if (entry := writes.get(change.activity_id)) else None) for change in history],
        has_older=has_older,
        wrote=wrote.write if wrote and wrote.table is table and wrote.may_undo else None,
        mark=mark,
        refusal=refusal,
    )


def _find(call: Call, table: Table, record_id: int) -> tuple[dict[str, Any], bool]:
    """The row, and whether it is archived. Only the owner sees one that is."""
    for archived in (False, True) if table.shows_archived else (False,):
        columns = ["*", "created_at", "updated_at"]
        for row in select_rows(call, table, f"WHERE id = {record_id}", columns, archived=archived)["rows"]:
            return row, archived
    raise not_found()


def _record(call: Call, table: Table, record_id: int) -> tuple[dict[str, Any], bool, str, list[str]]:
    """Also its body, and the names of its files."""
    row, archived = _find(call, table, record_id)
    body = read_body(call, table, record_id, archived=archived)
    in_cells = [row[column.name] for column in table.structure.columns if column.type == "file"]
    among = uploaded_among if table.shows_archived else in_sight_among
    files = among(call, table, {*filter(None, in_cells), *files_linked(table.id, body["media"])})
    return row, archived, body["body"], sorted(files)


def _history(
    call: Call, table: Table, record_id: int, before: int | None, wrote: str
) -> tuple[list[RowChange], bool, dict[str, Entry]]:
    changes, has_older = changes_of_record(call, table, record_id, before, _HISTORY_ENTRIES)
    return changes, has_older, activities_by_id(call, [wrote, *(each.activity_id for each in changes)], table)


def after_write(table_id: str, record_id: int | str, activity_id: str) -> Page:
    return redirect(f"/tables/{table_id}/records/{record_id}?wrote={activity_id}")


def save(visit: Visit, table_id: str, number: str) -> Page:
    table, record_id = visit.table(table_id), number_in(number)
    try:
        with visit.call("page.edit") as call:
            if not (cells := changed_cells(visit.form)):
                return redirect(f"/tables/{table.id}/records/{record_id}")
            answer = enter(Intent(call, "edit"), table.id, [Row(record_id, cells)])
    except Refusal as refusal:
        # The record's page would have no form to hold what was typed.
        if refusal.code in ("RECORD_NOT_FOUND", "PERMISSION_DENIED"):
            raise
        return show(visit, table_id, number, refusal)
    return after_write(table.id, record_id, answer.activity_id)


def show_new(visit: Visit, table_id: str, refusal: Refusal | None = None) -> Page:
    table = visit.table(table_id, "rows")
    form = visit.form if refusal else Fields([])
    values = {"controls": controls(table, {}, form, refusal), "stranded": stranded(table, form)}
    return visit.page("new_record.html", table=table, refusal=refusal, **values)


def add(visit: Visit, table_id: str) -> Page:
    table = visit.table(table_id)
    try:
        with visit.call("page.insert") as call:
            table.require("rows")
            if not (cells := changed_cells(visit.form)):
                raise invalid("records", "The record is empty.", "Fill in at least one cell.")
            answer = enter(Intent(call, "add"), table.id, [Row(None, cells)])
    except Refusal as refusal:
        return show_new(visit, table_id, refusal)
    return after_write(table.id, answer.added[0], answer.activity_id)


def _set_archived(visit: Visit, table_id: str, number: str, verb: str) -> Page:
    try:
        with visit.call(f"page.{verb}") as call:
            answer = set_archived(Intent(call, verb), table_id, [number_in(number)], verb == "archive")
    except Refusal as refusal:
        return show(visit, table_id, number, refusal)
    return after_write(table_id, number, answer["activity_id"])


ROUTES = [
    Route("GET", "/tables/{table_id}/records/new", show_new),
    Route("POST", "/tables/{table_id}/records/new", add),
    Route("GET", RECORD_PATH, show),
    Route("POST", RECORD_PATH, save),
    Route("POST", f"{RECORD_PATH}/archive", partial(_set_archived, verb="archive")),
    Route("POST", f"{RECORD_PATH}/restore", partial(_set_archived, verb="restore")),
]
