"""nirvai_execute: from a verb and its arguments to the code that does it."""

from typing import Any

from tablegate.errors import Refusal
from tablegate.tables.columns.editing import apply_edit, plan_edit
from tablegate.tables.model.gate import load_table
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.rows.inserting import insert_records
from tablegate.tables.rows.selecting import select_rows
from tablegate.tables.rows.updating import update_matches, update_records
from tablegate.tables.spaces.creating import create_space, create_table
from tablegate.tables.spaces.proposals import propose
from tablegate.tables.storage.journal import Intent
from tablegate.tools import verbs
from tablegate.tools.call import Call
from tablegate.tools.tables import ExecuteArguments


def execute(call: Call, arguments: ExecuteArguments) -> dict[str, Any]:
    verb = verbs.find_verb(arguments.alias, "alias")
    call.note(verb=verb.alias)
    if verb.scope == "destructive":
        remedy = "Mark the rows with db.update, or ask the table's owner to archive them on its page."
        raise Refusal("DELETE_WITHHELD", "Assistants can't delete anything, whatever their token.", remedy)
    call.caller.require_scope(verb.scope)
    match args := verb.arguments.parse(arguments.args):
        case verbs.SelectArgs():
            return select_rows(call, load_table(call.deployment, args.table_session), args.condition, args.columns)
        case verbs.GetRichArgs():
            return read_body(call, load_table(call.deployment, args.table_session), args.record_id)
        case verbs.EditArgs(dry_run=True):
            return plan_edit(call, args.table_session, args.changes)
    assert isinstance(args, verbs.WriteArgs)
    return _write(Intent(call, verb.alias, arguments.description, args), args)


def _write(intent: Intent, args: verbs.WriteArgs) -> dict[str, Any]:
    match args:
        case verbs.InsertArgs():
            return insert_records(intent, args.table_session, args.records, args.upsert_on)
        case verbs.UpdateArgs(records=list(records)):
            pairs = [(record.id, record.values) for record in records]
            return update_records(intent, args.table_session, pairs, args.expect_count)
        case verbs.UpdateArgs(condition=str(condition), values=dict(values)):
            return update_matches(intent, args.table_session, condition, values, args.expect_count)
        case verbs.UpdateRichArgs():
            return write_body(
                intent, args.table_session, args.record_id, args.body, args.allow_media_loss, args.if_version
            )
        case verbs.EditArgs():
            return apply_edit(intent, args.table_session, args.changes, args.acknowledge)
        case verbs.CreateDatabaseArgs():
            return create_space(intent, args.name)
        case verbs.CreateTableArgs():
            return create_table(intent, args.space_id, args.name, args.columns, args.views)
        case verbs.ProposeArgs():
            return propose(intent, args.packages)
    raise NotImplementedError(intent.verb)
