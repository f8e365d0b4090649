"""New spaces and tables. Whoever creates one owns it."""

from collections.abc import Sequence
from dataclasses import replace

from tablegate.access.members import EVERYONE
from tablegate.cells.base import Workspace
from tablegate.errors import invalid, shown
from tablegate.stores.state import ABSENT, Change, Item, Key, Put
from tablegate.tables.columns.draft import Draft
from tablegate.tables.model.entries import Space, new_id
from tablegate.tables.model.gate import open_space, open_table, require_tables, workspace_of
from tablegate.tables.model.keys import TABLES, space_put, structure_puts, taking_table
from tablegate.tables.model.structure import Structure, View
from tablegate.tables.storage.journal import Activity, Head, Intent
from tablegate.tables.storage.layout import FIRST_COLUMN_SLOT
from tablegate.tables.storage.turns import write_directory
from tablegate.tools.call import Call
from tablegate.tools.shapes import ColumnShape, TableShape, ViewShape
from tablegate.tools.verbs import CreateTableArgs, SpaceCreated, TableCreated


def create_space(intent: Intent, name: str, is_private: bool = False) -> SpaceCreated:
    call = intent.call
    call.caller.require_unlimited("create a space")

    def prepare() -> tuple[SpaceCreated, Activity, list[Change]]:
        space, answer = new_space(call, name, is_private)
        return answer, intent.activity(f"created the space {name}", space_id=space.space_id), [space_put(space, ABSENT)]

    return write_directory(intent, prepare, lambda first: open_space(call, first["space_id"]))


def new_space(call: Call, name: str, is_private: bool) -> tuple[Space, SpaceCreated]:
    email = call.caller.email
    space = Space(new_id("spc"), name, email, {} if is_private else {EVERYONE: "read"})
    readers = [email, "admins"] if is_private else [EVERYONE]
    url = call.deployment.public_url + space.path
    note = (
        f"{'Only you and the admins' if is_private else 'Every member'} can read it. A person changes that at the url."
    )
    return space, SpaceCreated(space_id=space.space_id, url=url, readers=readers, note=note)


def create_table(intent: Intent, space_id: str, shape: CreateTableArgs) -> TableCreated:
    call = intent.call

    def prepare() -> tuple[TableCreated, Activity, list[Change]]:
        space, unchanged = open_space(call, space_id, "write")
        draft = draft_table(workspace_of(call), shape, shape.columns)
        require_tables(call, (each.table_session for each in draft.columns))
        add_views(draft, shape.views)
        table_id = new_id("tbl")
        answer = TableCreated(table_session=table_id, url=f"{call.deployment.public_url}/tables/{table_id}")
        activity = intent.activity(f"created the table in {space.name}", table_id=table_id, table_name=shape.name)
        owner = call.caller.email
        return answer, activity, [*table_puts(table_id, space, owner, draft), taking_table(space, unchanged, owner)]

    def reopen(first: TableCreated) -> None:
        open_space(call, space_id)
        open_table(call, first["table_session"])

    return write_directory(intent, prepare, reopen)


def draft_table(workspace: Workspace, shape: CreateTableArgs | TableShape, columns: Sequence[ColumnShape]) -> Draft:
    """Still without its views, which may read through links to tables that are drafted with it."""
    draft = Draft(Structure([], name=shape.name, description=shape.description), workspace, FIRST_COLUMN_SLOT)
    for column in columns:
        draft.add(column)
    return draft


def add_views(draft: Draft, views: Sequence[ViewShape]) -> None:
    for count, view in enumerate(views, 1):
        draft.save_view(View(**view.model_dump()))
        if len(draft.views) < count:
            raise invalid("views", f"Two views are named {shown(view.name)}.", "Give each view its own name.")


def table_puts(table_id: str, space: Space, owner: str, draft: Draft) -> list[Put]:
    structure = replace(draft.structure(), version=1)
    entry = Item(Key(TABLES, table_id), {"id": table_id, "space_id": space.space_id, "owner": owner}, ABSENT)
    return [*structure_puts(entry, structure), Head(draft.next_slot).put(table_id, ABSENT)]
