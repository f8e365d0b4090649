"""Two linked tables with columns of the same names, and queries saved on them."""

from tablegate.queries.naming import worded
from tablegate.queries.questions import read_rows
from tablegate.queries.saved import Draft, open_saved, save
from tablegate.queries.sources import Readable
from tablegate.tables.model.gate import directory
from tests.support.tables import Sheet

COMPANIES = [{"name": "Name", "type": "text"}, {"name": "Country", "type": "text"}, {"name": "Size", "type": "number"}]
DEALS = [
    {"name": "Name", "type": "text"},
    {"name": "Stage", "type": "status", "options": ["Open", "Won", "Lost"]},
    {"name": "Value", "type": "currency"},
    {"name": "Close date", "type": "date"},
    {"name": "Tags", "type": "multi_select", "options": ["Hot", "Open"]},
    {"name": "Country", "type": "text"},
    {"name": "Month", "type": "number"},
]


class Selling:
    def __init__(self, runner):
        self.runner = runner
        self.space = runner.run("db.create_database", name="Sales")["space_id"]
        self.companies = self.add("Companies", COMPANIES, ("Acme", "DE", 10), ("Bolt", "FR", 200))
        link = {"name": "Company", "type": "relation", "table_session": self.companies.id}
        self.deals = self.add(
            "Deals",
            [*DEALS, link],
            ("Anvils", "Won", "100.5", "2025-01-10", ["Hot"], "DE", 1, 1),
            ("Bolts", "Open", "20", "2025-03-02", ["Open", "Hot"], "FR", 3, 2),
            ("Cogs", "Won", "7", "2025-03-20", None, "FR", 3, 1),
            ("Won", "Lost", "3000", None, ["Open"], "DE", 4, 2),
        )

    def add(self, name, columns, *rows, space=None):
        made = self.runner.run("db.create_table", space_id=space or self.space, name=name, columns=columns)
        sheet, names = Sheet(self.runner, made["table_session"]), [each["name"] for each in columns]
        assert sheet.insert(*(dict(zip(names, row, strict=True)) for row in rows))["row_errors"] == []
        return sheet

    def save(self, sql, name="A figure", **more):
        """These three are for a runner that is Direct."""
        return save(self.runner.call(), Draft(self.space, name, sql, **more))

    def worded(self, saved):
        call = self.runner.call()
        return worded(open_saved(call, directory(call), saved.id), Readable(call))

    def rows(self, sql):
        call = self.runner.call()
        return read_rows(call, (sql, 0, Readable(call)))["rows"]


def rename(column, to):
    return {"op": "rename", "column": column, "to": to}
