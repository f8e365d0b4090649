"""Uploading a record's files, and downloading them in a form that no browser shows or runs."""

from urllib.parse import quote

from tablegate.errors import Refusal
from tablegate.tables.model.gate import load_table
from tablegate.tables.rows.files import load_attachment
from tablegate.tables.rows.uploading import attach, is_hidden_by_archiving
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.routes import records
from tablegate_functions.web.visit import Page, Route, Visit, not_found, number_in, redirect, respond


def upload(visit: Visit, table_id: str, number: str) -> Page:
    table, record_id = load_table(visit.deployment, table_id), number_in(number)
    try:
        with visit.call("page.upload") as call:
            answer = attach(Intent(call, "upload"), table, record_id, visit.form["column"], *visit.form.upload("file"))
    except Refusal as refusal:
        return records.show(visit, table_id, number, refusal)
    return records.after_write(table.id, record_id, answer)


def download(visit: Visit, table_id: str, name: str) -> Page:
    deployment = visit.deployment
    with visit.call("page.download") as call:
        table = load_table(deployment, table_id)
        call.note(table=table.id, columns=["(a file)"])
        attachment = load_attachment(deployment.state, table_id, name)
        if call.caller.tier(table.owner) != "full" and is_hidden_by_archiving(call, table, name):
            raise not_found()
        if address := deployment.files.download_url(attachment.store_key, disposition(name)):
            return redirect(address)
        with deployment.files.open(attachment.store_key) as file:
            return as_attachment(name, file.read())


def disposition(name: str) -> str:
    return f"attachment; filename*=UTF-8''{quote(name, safe='')}"


def as_attachment(name: str, content: bytes) -> Page:
    headers = {
        "content-type": "application/octet-stream",
        "content-disposition": disposition(name),
        "content-security-policy": "sandbox; default-src 'none'",
    }
    return respond(200, content, headers)


ROUTES = [
    Route("POST", f"{records.RECORD_PATH}/files", upload),
    Route("GET", "/tables/<table_id>/files/<name>", download),
]
