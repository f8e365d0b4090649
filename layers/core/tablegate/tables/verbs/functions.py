"""One function a verb, named as the verb is. Pages call the same code that these do."""

from dataclasses import replace

from tablegate.queries.copying import insert_from_query
from tablegate.tables.columns.editing import apply_edit, plan_edit
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.archiving import withheld
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.rows.browsing import narrowed_view
from tablegate.tables.rows.inserting import insert_records
from tablegate.tables.rows.selecting import read_rows, select_rows
from tablegate.tables.rows.updating import update_matches, update_records
from tablegate.tables.spaces import creating, proposals
from tablegate.tables.storage.journal import Intent
from tablegate.tables.undo.batches import undo_for_assistant
from tablegate.tools import verbs


def select(intent: Intent, args: verbs.SelectArgs) -> verbs.Selected:
    table = open_table(intent.call, args.table_session)
    if args.view:
        return read_rows(intent.call, table, narrowed_view(table, args.view, args.condition or "", args.columns))
    return select_rows(intent.call, table, args.condition, args.columns)


def get_rich(intent: Intent, args: verbs.GetRichArgs) -> verbs.Body:
    return read_body(intent.call, open_table(intent.call, args.table_session), args.record_id)


def insert(intent: Intent, args: verbs.InsertArgs) -> verbs.Inserted:
    intent = replace(intent, is_dry_run=args.dry_run)
    if args.records is None:
        return insert_from_query(intent, args)
    return insert_records(intent, args.table_session, args.records, args.upsert_on, args.on_match)


def update(intent: Intent, args: verbs.UpdateArgs) -> verbs.Updated:
    intent = replace(intent, is_dry_run=args.dry_run)
    if args.records is None:
        return update_matches(intent, args.table_session, args.condition or "", args.values or {}, args.expect_count)
    records = [(record.id, record.values) for record in args.records]
    expected = {record.id: record.expect for record in args.records if record.expect}
    return update_records(intent, args.table_session, records, args.expect_count, expected)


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
    return creating.create_table(intent, args.space_id, args)


def propose(intent: Intent, args: verbs.ProposeArgs) -> verbs.Proposed:
    return proposals.propose(intent, args.packages)


def delete(intent: Intent, args: verbs.AnyArgs) -> None:
    raise withheld(intent.call, args.model_dump())
