"""Editing a record's body."""

from tablegate.errors import Refusal
from tablegate.tables.model.gate import load_table, require_tier
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.routes.records import RECORD_PATH, after_write
from tablegate_functions.web.visit import Page, Route, Visit, number_in


def show(visit: Visit, table_id: str, number: str, refusal: Refusal | None = None) -> Page:
    with visit.call("page.body") as call:
        table = load_table(visit.deployment, table_id)
        require_tier(call.caller, table, "write")
        # A record that was archived meanwhile must not take the typed text with it.
        is_gone = refusal is not None and refusal.code == "RECORD_NOT_FOUND"
        current = {"version": visit.form["version"]} if is_gone else read_body(call, table, number_in(number))
    is_behind = refusal is not None and visit.form["version"] != str(current["version"])
    return visit.page(
        "body.html",
        refusal.http_status if refusal else 200,
        table=table,
        number=number,
        text=visit.form.lines("body") if refusal else current["body"],
        version=current["version"],
        newer=current["body"] if is_behind else None,
        refusal=refusal,
    )


def save(visit: Visit, table_id: str, number: str) -> Page:
    form, record_id = visit.form, number_in(number)
    try:
        with visit.call("page.edit") as call:
            # A person sees the links that they take out, which an assistant that rewrites a body may not.
            answer = write_body(
                Intent(call, "edit"),
                table_id,
                record_id,
                form.lines("body"),
                allow_media_loss=True,
                if_version=number_in(form["version"]),
            )
    except Refusal as refusal:
        return show(visit, table_id, number, refusal)
    return after_write(table_id, record_id, answer)


ROUTES = [Route("GET", f"{RECORD_PATH}/body", show), Route("POST", f"{RECORD_PATH}/body", save)]
