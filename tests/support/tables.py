"""Tables to test on, driven through the verbs."""

from dataclasses import replace

import pytest

from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.model.gate import open_table
from tablegate.tables.undo.restoring import preview_restore, restore
from tablegate.tables.undo.undoing import undo
from tablegate.tables.verbs.executing import execute
from tablegate.tools.call import Call, refusal_for
from tablegate.tools.tables import ExecuteArguments
from tests.support.site import JANE, Refused, assert_as_declared, call_as

DEAL_COLUMNS = [
    {"name": "Name", "type": "text"},
    {"name": "Stage", "type": "status", "options": ["Open", "Won", "Lost"]},
    {"name": "Value", "type": "currency", "currency": "EUR"},
    {"name": "Seats", "type": "number"},
    {"name": "Due", "type": "date"},
    {"name": "Tags", "type": "multi_select", "options": ["Urgent", "Big, slow"]},
    {"name": "Deal Owner", "type": "person"},
]


class Direct:
    """Runs verbs as an Assistant does, but in the calling thread, so that a test can race it or break its stores."""

    def __init__(self, deployment, email=JANE):
        self.deployment = deployment
        self._caller = call_as(deployment, email).caller

    def call(self, via="page"):
        return Call(self.deployment, replace(self._caller, via=via), "test")

    def run(self, alias, /, **args):
        answer = self._refusing(lambda: execute(self.call("tool"), ExecuteArguments(alias=alias, args=args)))
        assert_as_declared(answer, "nirvai_execute", {"alias": alias})
        return answer

    def undo(self, write):
        return self._refusing(lambda: undo(self.call(), write["activity_id"]))

    def preview(self, write):
        return self._refusing(lambda: preview_restore(self.call(), write["activity_id"]))

    def restore(self, write):
        """To just before it."""
        return self._refusing(lambda: restore(self.call(), write["activity_id"], self.preview(write).seen))

    @staticmethod
    def _refusing(action):
        try:
            return action()
        except (Refusal, EngineError) as error:
            raise Refused(refusal_for(error).answer("test")["error"]) from None


class Sheet:
    """One table, as one caller sees it."""

    def __init__(self, runner, table_id):
        self.runner = runner
        self.id = table_id

    @classmethod
    def create(cls, runner, columns=DEAL_COLUMNS, records=(), views=(), name="Deals"):
        space = runner.run("db.create_database", name="Sales")["space_id"]
        made = runner.run("db.create_table", space_id=space, name=name, columns=columns, views=list(views))
        sheet = cls(runner, made["table_session"])
        if records:
            assert sheet.insert(*records)["row_errors"] == []
        return sheet

    def run(self, verb, /, **args):
        return self.runner.run(f"db.{verb}", table_session=self.id, **args)

    def table(self):
        return open_table(self.runner.call(), self.id)

    def refusal(self, verb, /, **args):
        with pytest.raises(Refused) as refused:
            self.run(verb, **args)
        return refused.value.error

    def insert(self, *records, **args):
        return self.run("insert", records=list(records), **args)

    def update(self, condition, values, **args):
        return self.run("update", condition=condition, values=values, **args)

    def rows(self, condition="", *columns):
        return self.run("select", condition=condition, columns=list(columns) or None)["rows"]

    def values(self, column, condition="LIMIT 500"):
        return [next(iter(row.values())) for row in self.rows(condition, column)]

    def edit(self, *changes):
        plan = self.run("edit", changes=list(changes))
        return self.run("edit", changes=list(changes), dry_run=False, acknowledge=plan["plan_id"])
