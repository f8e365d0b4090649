"""Downloading a table, or what its page shows of it, as CSV or a workbook."""

import re
from functools import partial
from typing import Literal

from tablegate.tables.exchange.exporting import export_rows
from tablegate.tables.exchange.keeping import discard
from tablegate.tables.model.gate import open_table
from tablegate_functions.web.routes.files import send_file
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Page, Route, Visit


def download(visit: Visit, table_id: str, form: Literal["csv", "xlsx"] = "csv") -> Page:
    query = TableQuery(visit.query)
    with visit.call("page.export") as call:
        table = open_table(call, table_id)
        key = export_rows(call, table, query.selection(table), form)
        title = " - ".join(filter(None, [table.name, query.settings["view"]]))
        return send_export(visit, key, title, form)


def send_export(visit: Visit, key: str, title: str, form: str) -> Page:
    page = send_file(visit, key, re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", title)[:100] + f".{form}")
    if page.status_code == 200:
        # The response has the file open, so its name can go.
        discard(visit.deployment, key)
    return page


ROUTES = [
    Route("GET", "/tables/{table_id}/export", download),
    Route("GET", "/tables/{table_id}/export.xlsx", partial(download, form="xlsx")),
]
