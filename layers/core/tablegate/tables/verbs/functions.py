"""One function a verb, named as the verb is. Pages call the same code that these do."""

from tablegate.errors import Refusal
from tablegate.tables.columns.editing import apply_edit, plan_edit
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.rows.inserting import insert_records
from tablegate.tables.rows.selecting import select_rows
from tablegate.tables.rows.updating import update_matches, update_records
from tablegate.tables.spaces import creating, proposals
from tablegate.tables.storage.journal import Intent
from tablegate.tables.undo.batches import undo_for_assistant
from tablegate.tools import verbs


def select(intent: Intent, args: verbs.SelectArgs) -> verbs.Selected:
    return select_rows(intent.call, open_table(intent.call, args.table_session), args.condition, args.columns)


def get_rich(intent: Intent, args: verbs.GetRichArgs) -> verbs.Body:
    return read_body(intent.call, open_table(intent.call, args.table_session), args.record_id)


def insert(intent: Intent, args: verbs.InsertArgs) -> verbs.Inserted:
    return insert_records(intent, args.table_session, args.records, args.upsert_on)


def update(intent: Intent, args: verbs.UpdateArgs) -> verbs.Updated:
    if args.records is None:
        return update_matches(intent, args.table_session, args.condition or "", args.values or {}, args.expect_count)
    records = [(record.id, record.values) for record in args.records]
    return update_records(intent, args.table_session, records, args.expect_count)


def update_rich(intent: Intent, args: verbs.UpdateRichArgs) -> verbs.BodyWritten:
    return write_body(intent, args.table_session, args.record_id, args.body, args.allow_media_loss, args.if_version)


def edit(intent: Intent, args: verbs.EditArgs) -> verbs.Edited:
    if args.dry_run:
        return plan_edit(intent.call, args.table_session, args.changes)
    return apply_edit(intent, args.table_session, args.changes, args.acknowledge)


def undo(intent: Intent, args: verbs.UndoArgs) -> verbs.Undone:
    return undo_for_assistant(intent, args)


def create_database(intent: Intent, args: verbs.CreateDatabaseArgs) -> verbs.SpaceCreated:
    return creating.create_space(intent, args.name, args.private)


def create_table(intent: Intent, args: verbs.CreateTableArgs) -> verbs.TableCreated:
    return creating.create_table(intent, args.space_id, args.name, args.columns, args.views)


def propose(intent: Intent, args: verbs.ProposeArgs) -> verbs.Proposed:
    return proposals.propose(intent, args.packages)


def delete(intent: Intent, args: verbs.AnyArgs) -> None:
    remedy = "Mark the rows with db.update, or ask the table's owner to archive them on its page."
    raise Refusal("DELETE_WITHHELD", "Assistants can't delete anything, whatever their token.", remedy)
