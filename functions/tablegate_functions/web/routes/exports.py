"""Downloading a table, or what its page shows of it, as CSV."""

import gzip
import re
import shutil
from io import BytesIO
from typing import IO

from tablegate.tables.exchange.exporting import discard_export, export_rows
from tablegate.tables.model.gate import load_table
from tablegate_functions.web.routes.files import as_attachment, disposition
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Page, Route, Visit, redirect


def download(visit: Visit, table_id: str) -> Page:
    deployment, query = visit.deployment, TableQuery(visit.query)
    with visit.call("page.export") as call:
        table = load_table(deployment, table_id)
        call.note(table=table.id)
        key = export_rows(call, table, query.selection(table, call.caller))
        title = " - ".join(filter(None, [table.name, query.settings["view"]]))
        name = re.sub(r'[\\/:*?"<>|]', "_", title)[:100] + ".csv"
        if address := deployment.files.download_url(key, disposition(name)):
            return redirect(address)
        try:
            with deployment.files.open(key) as file:
                takes_gzip = re.search(r"\bgzip\b(?!;\s*q=0(?!\.0*[1-9]))", visit.headers.get("accept-encoding", ""))
                return _compressed(name, file) if takes_gzip else as_attachment(name, file.read())
        finally:
            discard_export(deployment, key)


def _compressed(name: str, file: IO[bytes]) -> Page:
    """A function's response is one value in memory, so the file enters it only in its packed form."""
    packed = BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as packing:
        shutil.copyfileobj(file, packing)
    page = as_attachment(name, packed.getvalue())
    page.headers["content-encoding"] = "gzip"
    return page


ROUTES = [Route("GET", "/tables/<table_id>/export", download)]
