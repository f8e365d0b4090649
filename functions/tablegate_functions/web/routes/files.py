"""Uploading a record's files, and downloading them in a form that no browser shows or runs."""

from collections.abc import Iterator
from typing import IO
from urllib.parse import quote

from starlette.responses import JSONResponse, StreamingResponse

from tablegate.errors import Refusal
from tablegate.tables.exchange.uploads import form_for_upload, invite_upload
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.files import name_in_path, open_file
from tablegate.tables.rows.uploading import Place, attach
from tablegate.tables.storage.journal import Intent
from tablegate_functions.web.routes import records
from tablegate_functions.web.visit import Page, Route, Visit, number_in, redirect


def upload(visit: Visit, table_id: str, number: str) -> Page:
    table, record_id = visit.table(table_id), number_in(number)
    try:
        with visit.call("page.upload") as call:
            column = visit.form["column"]
            place = Place(column, visit.form[f"holds.{column}"] or None)
            answer = attach(Intent(call, "upload"), table, record_id, place, *visit.upload(call))
    except Refusal as refusal:
        return records.show(visit, table_id, number, refusal)
    return records.after_write(table.id, record_id, answer["activity_id"])


def invite(visit: Visit) -> Page:
    with visit.call("page.upload") as call:
        writes_rows = any(table.tier != "read" for table in visit.directory.tables)
        if not (writes_rows or any(each.takes_tables_from(visit.session.member) for each in visit.directory.spaces)):
            raise Refusal("PERMISSION_DENIED", "There is nothing that you could upload to.", "Ask a space's owner.")
        return redirect(f"/uploads/{invite_upload(call, visit.form['name'])}")


def show_invitation(visit: Visit, upload_id: str) -> Page:
    return JSONResponse({"id": upload_id, "form": form_for_upload(visit.looking, upload_id)})


def download(visit: Visit, table_id: str, name: str) -> Page:
    name = name_in_path(name)
    with visit.call("page.download") as call:
        call.note(columns=["(a file)"])
        return send_file(visit, open_file(call, open_table(call, table_id), name).store_key, name)


def send_file(visit: Visit, key: str, name: str) -> Page:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    if address := visit.deployment.files.download_url(key, disposition):
        return redirect(address)
    headers = {"content-disposition": disposition, "content-security-policy": "sandbox; default-src 'none'"}
    return StreamingResponse(_blocks(visit.deployment.files.open(key)), 200, headers, "application/octet-stream")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(2**20), b"")


ROUTES = [
    Route("POST", "/uploads", invite),
    Route("GET", "/uploads/{upload_id}", show_invitation),
    Route("POST", f"{records.RECORD_PATH}/files", upload),
    Route("GET", "/tables/{table_id}/files/{name}", download),
]
