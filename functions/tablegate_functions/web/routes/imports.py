"""Importing a CSV file into a table: the form, and what came of it."""

import re
import secrets
from typing import Any, Literal

from tablegate.errors import Refusal, invalid, shown
from tablegate.reading import Hints
from tablegate.tables.activity.entries import open_activity
from tablegate.tables.exchange.importing import MOST_IMPORT_CELLS, MOST_IMPORT_ROWS, Submission, import_rows
from tablegate.tables.model.gate import Table
from tablegate_functions.web.visit import Fields, Page, Route, Visit

_LABELS = {
    "dates": "Dates",
    "decimal": "Decimal mark",
    "separator": "Separator",
    "header-line": "Header line",
    "skip-line": "Lines to leave out",
    "null": "Text for an empty cell",
    "keep-totals": "Keep a last row of totals",
    "skip-unknown": "Leave out unknown columns",
}
_CHOICES = {
    "dates": {"dmy": "Day first", "mdy": "Month first"},
    "decimal": {"point": "Point", "comma": "Comma"},
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe"},
}
_MOST_HEADER_LINE = 1000


class _FormHints(Hints):
    def option(self, name: str, value: object = "") -> str:
        choice = _CHOICES.get(name, {}).get(str(value), value)
        return f"the option “{_LABELS[name]}{f': {choice}' if choice else ''}”"


def show(visit: Visit, table_id: str) -> Page:
    return _form(visit, visit.table(table_id, "rows"), None)


def submit(visit: Visit, table_id: str) -> Page:
    table, form = visit.table(table_id), visit.form
    try:
        with visit.call("page.import") as call:
            call.note(table=table.id)
            table.require("rows")
            submission = Submission(*form.upload("file"), _hints(form), form["form_id"], bool(form["skip-unknown"]))
            answer = import_rows(call, table.id, submission)
    except Refusal as refusal:
        if refusal.code == "PERMISSION_DENIED":
            raise
        return _form(visit, table, refusal)
    entry = open_activity(call, answer["activity_id"])
    return visit.page("imported.html", table=table, report=answer, write=entry.write, undoable=entry.may_undo)


def _form(visit: Visit, table: Table, refusal: Refusal | None) -> Page:
    return visit.page(
        "import.html",
        table=table,
        refusal=refusal,
        # A failed import may have landed all the same, so another try keeps the id that makes it land once.
        form_id=visit.form["form_id"] or secrets.token_hex(16),
        labels=_LABELS,
        choices=_CHOICES,
        most_rows=MOST_IMPORT_ROWS,
        most_cells=MOST_IMPORT_CELLS,
    )


def _hints(form: Fields) -> Hints:
    chosen: dict[str, Any] = {name: form[name] for name, choices in _CHOICES.items() if form[name] in choices}
    header_line = min(_lines(form, "header-line"), default=None)
    if header_line and header_line > _MOST_HEADER_LINE:
        message = f"The header must be within the first {_MOST_HEADER_LINE:,} lines."
        raise invalid("header-line", message, "Delete the lines above it.")
    return _FormHints(
        header_line=header_line,
        skip_lines=_lines(form, "skip-line"),
        keep_totals=bool(form["keep-totals"]),
        nulls=frozenset(filter(None, [form["null"].strip()])),
        **chosen,
    )


def _lines(form: Fields, name: Literal["header-line", "skip-line"]) -> frozenset[int]:
    words = form[name].replace(",", " ").split()
    for word in words:
        if not re.fullmatch("[1-9][0-9]{0,8}", word):
            raise invalid(name, f"{_LABELS[name]}: {shown(word)} is not a line's number.", "Give one such as 3.")
    return frozenset(map(int, words))


ROUTES = [Route("GET", "/tables/{table_id}/import", show), Route("POST", "/tables/{table_id}/import", submit)]
