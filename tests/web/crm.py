"""Tables, proposals and awkward text that the tests of the pages share."""

import json
from dataclasses import dataclass

from tests.support.site import JANE, Assistant

MARKUP = '"><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
STAGES = ["Open", "Won", "Lost"]
DEALS = [
    {"name": "Name", "type": "text"},
    {"name": "Stage", "type": "status", "options": STAGES},
    {"name": "Value", "type": "currency", "currency": "EUR"},
    {"name": "Due", "type": "date"},
    {"name": "Tags", "type": "multi_select", "options": ["Urgent", "Big, slow"]},
    {"name": "Signed", "type": "checkbox"},
    {"name": "Quote", "type": "file"},
]
ROWS = [
    {"Name": "Alpha 100%", "Stage": "Open", "Value": "1200.5", "Due": "2025-03-01", "Tags": ["Urgent"], "Signed": True},
    {"Name": "Beta's", "Stage": "Won", "Value": "90", "Due": "2025-01-15", "Signed": False},
    {"Name": "Gamma"},
]
PACKAGES = [
    {
        "name": "Support",
        "tables": [
            {
                "name": "Tickets",
                "columns": [
                    {"name": "Subject", "type": "text"},
                    {"name": "Priority", "type": "text"},
                    {"name": "Article", "type": "relation", "table": "Articles"},
                ],
                "views": [{"name": "Untitled", "condition": "WHERE subject IS NULL"}],
            },
            {"name": "Articles", "columns": [{"name": "Title", "type": "text"}]},
            {"name": "Macros", "columns": [{"name": "Title", "type": "text"}]},
        ],
    },
    {"name": "Hiring", "tables": [{"name": "Candidates", "columns": DEALS[:2]}]},
]


@dataclass
class Sheet:
    """One table, as its owner's assistant reaches it."""

    assistant: Assistant
    id: str

    @property
    def path(self):
        return f"/tables/{self.id}"

    def run(self, alias, /, **args):
        return self.assistant.run(alias, table_session=self.id, **args)

    def rows(self, condition="", columns=None):
        return self.run("db.select", condition=condition, columns=columns)["rows"]

    def update(self, condition, **values):
        return self.run("db.update", condition=condition, values=values)

    def enter(self, person, *rows, **options):
        """As the grid's script sends cells. Each row is an id or None, and by slot its text and what it was."""
        sent = [
            {
                "id": record_id,
                "cells": [
                    dict(zip(("slot", "text", "was"), (slot, *its), strict=False)) for slot, its in cells.items()
                ],
            }
            for record_id, cells in rows
        ]
        fields = person.open("/").filled("Sign out")[2] | {name: [value] for name, value in options.items()}
        return person.send("post", f"{self.path}/cells", fields | {"rows": [json.dumps(sent)]}).response

    def edit(self, *changes):
        plan = self.run("db.edit", changes=list(changes))
        return self.run("db.edit", changes=list(changes), dry_run=False, acknowledge=plan["plan_id"])


def make_sheet(site, columns=DEALS, rows=ROWS, views=(), name="Deals"):
    assistant = site.assistant(JANE)
    space = assistant.run("db.create_database", name="Sales")["space_id"]
    made = assistant.run("db.create_table", space_id=space, name=name, columns=columns, views=list(views))
    sheet = Sheet(assistant, made["table_session"])
    if rows:
        assert not sheet.run("db.insert", records=rows)["row_errors"]
    return sheet


def make_sheet_of_every_type(site, text):
    """With `text` wherever text can go: names, options, cells, a view, a body and a write's description."""
    linked = make_sheet(site, [{"name": "Name", "type": "text"}], [{"Name": text}], name="Companies")
    values = {
        "number": 0.1,
        "date": "1900-01-01",
        "checkbox": False,
        "email": "o'neil@example.com",
        "url": 'https://example.com/"onmouseover="window.ran=1',
        "phone": "+49 30 1234567",
        "rating": 3,
        "currency": "999999999999999999.0001",
        "progress": 12.5,
        "colour": "#1a73e8",
        "select": text,
        "status": text,
        "multi_select": [text, "a, b"],
        "person": JANE,
        "relation": {"table_session": linked.id, "record_id": 1},
        "file": None,
        "agent": "research-agent",
    }
    settings = {kind: {"options": ["a, b", text]} for kind in ("select", "status", "multi_select")}
    settings["relation"] = {"table_session": linked.id}
    columns = [{"name": kind, "type": kind} | settings.get(kind, {}) for kind in values]
    columns = [{"name": text, "type": "text"}, *columns, {"name": "Task", "type": "text", "managed": True}]
    sheet = make_sheet(site, columns, [values | {text: text}], [{"name": text}], name=text)
    body = (
        f"# Notes\n\n{text}\n\n[run](javascript:window.ran=1) ![seen](https://example.com/pixel.png)\n\n|a|\n|-:|\n|1|"
    )
    arguments = {"table_session": sheet.id, "record_id": 1, "body": body}
    write = sheet.assistant.call("nirvai_execute", alias="db.update_rich", args=arguments, description=text)
    packages = [{"name": text, "tables": [{"name": text, "columns": columns, "views": [{"name": text}]}]}]
    proposal = sheet.assistant.call("nirvai_execute", alias="db.propose", args={"packages": packages}, description=text)
    space = f"/spaces/{sheet.assistant.call('nirvai_describe', ref=sheet.id)['space_id']}"
    return sheet, [
        "/",
        space,
        sheet.path,
        f"{sheet.path}/records/1",
        "/activity",
        write["activity_url"],
        f"{write['activity_url']}/restore",
        f"/activity/undo?table={sheet.id}",
        f"{sheet.path}/archive?ids=1,2",
        f"{sheet.path}/set?ids=1&slot=2",
        f"{sheet.path}/settings",
        f"{sheet.path}/columns/new",
        f"{sheet.path}/columns/13",
        f"{linked.path}/records/1",
        proposal["url"],
    ]
