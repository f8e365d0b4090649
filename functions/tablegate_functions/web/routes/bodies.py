"""Editing a record's body."""

from tablegate.errors import Refusal
from tablegate.tables.activity.feed import watch_table
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.routes.records import RECORD_PATH, after_write
from tablegate_functions.web.visit import Page, Route, Visit, number_in


def show(visit: Visit, table_id: str, number: str, refusal: Refusal | None = None) -> Page:
    with visit.call("page.body") as call:
        table, mark = watch_table(call, table_id)
        table.require("rows")
        # A record that was archived meanwhile must not take the typed text with it.
        current = None if refusal and refusal.code == "RECORD_NOT_FOUND" else read_body(call, table, number_in(number))
    version = str(current["version"]) if current else visit.form["version"]
    is_behind = refusal is not None and visit.form["version"] != version
    return visit.page(
        "body.html",
        table=table,
        mark=mark,
        number=number,
        text=visit.form.lines("body") if refusal or not current else current["body"],
        version=version,
        newer=current["body"] if current and is_behind else None,
        refusal=refusal,
    )


def save(visit: Visit, table_id: str, number: str) -> Page:
    record_id, body, version = number_in(number), visit.form.lines("body"), number_in(visit.form["version"])
    try:
        with visit.call("page.edit") as call:
            # A person sees the links that they take out, which an assistant that rewrites a body may not.
            answer = write_body(
                Intent(call, "edit"), table_id, record_id, body, allow_media_loss=True, if_version=version
            )
    except Refusal as refusal:
        return show(visit, table_id, number, refusal)
    return after_write(table_id, record_id, answer["activity_id"])


ROUTES = [Route("GET", f"{RECORD_PATH}/body", show), Route("POST", f"{RECORD_PATH}/body", save)]
