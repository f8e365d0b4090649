"""Downloading a table, or what its page shows of it, as CSV."""

import re

from tablegate.tables.exchange.exporting import discard_export, export_rows
from tablegate.tables.model.gate import open_table
from tablegate_functions.web.routes.files import send_file
from tablegate_functions.web.table_query import TableQuery
from tablegate_functions.web.visit import Page, Route, Visit


def download(visit: Visit, table_id: str) -> Page:
    query = TableQuery(visit.query)
    with visit.call("page.export") as call:
        table = open_table(call, table_id)
        key = export_rows(call, table, query.selection(table))
        title = " - ".join(filter(None, [table.name, query.settings["view"]]))
        page = send_file(visit, key, re.sub(r'[\\/:*?"<>|]', "_", title)[:100] + ".csv")
        if page.status_code == 200:
            # The response has the file open, so its name can go.
            discard_export(visit.deployment, key)
    return page


ROUTES = [Route("GET", "/tables/{table_id}/export", download)]
