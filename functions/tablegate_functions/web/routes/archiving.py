"""Archiving rows that were ticked in the grid, or that an assistant's refused delete named: those, and one button."""

import re

from tablegate.errors import Refusal, invalid
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.archiving import links_to_rows, set_archived
from tablegate.tables.rows.selecting import MOST_ROWS, select_rows
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.returning import after_change
from tablegate_functions.web.visit import Fields, Page, Route, Visit


def ids_in(fields: Fields) -> list[int]:
    text = ",".join(fields.every("ids"))
    if not text:
        raise invalid("ids", "No rows were chosen.", "Go back, and tick some.")
    if not re.fullmatch(rf"[0-9]{{1,15}}(,[0-9]{{1,15}}){{0,{MOST_ROWS - 1}}}", text):
        raise invalid("ids", f"The address must list 1 to {MOST_ROWS} record ids.", "Ask for the link again.")
    return sorted(set(map(int, text.split(","))))


def show(visit: Visit, table_id: str, refusal: Refusal | None = None) -> Page:
    with visit.call("page.archive.preview") as call:
        table, ids = open_table(call, table_id), ids_in(visit.form if refusal else visit.query)
        rows = select_rows(call, table, f"WHERE id IN ({','.join(map(str, ids))}) LIMIT {MOST_ROWS}", None)["rows"]
        links = links_to_rows(call, table, [row["id"] for row in rows])
    gone = len(ids) - len(rows)
    return visit.page("archive.html", table=table, rows=rows, links=links, gone=gone, refusal=refusal)


def archive(visit: Visit, table_id: str) -> Page:
    try:
        with visit.call("page.archive") as call:
            answer = set_archived(Intent(call, "archive"), table_id, ids_in(visit.form), True)
    except Refusal as refusal:
        return show(visit, table_id, refusal)
    return after_change(visit, answer["activity_id"])


ROUTES = [Route("GET", "/tables/{table_id}/archive", show), Route("POST", "/tables/{table_id}/archive", archive)]
