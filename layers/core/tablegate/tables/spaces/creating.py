"""New spaces and tables. Whoever creates one owns it."""

from collections.abc import Sequence
from dataclasses import replace

from tablegate.cells.base import Workspace
from tablegate.errors import invalid, shown
from tablegate.stores.state import ABSENT, Key, Put
from tablegate.tables.columns.draft import Draft
from tablegate.tables.model.entries import Space, TableEntry, new_id
from tablegate.tables.model.gate import open_space, require_tables
from tablegate.tables.model.keys import STRUCTURES, entry_put
from tablegate.tables.model.schema import workspace_of
from tablegate.tables.model.structure import Structure, View
from tablegate.tables.storage.journal import Activity, Head, Intent
from tablegate.tables.storage.layout import FIRST_COLUMN_SLOT
from tablegate.tables.storage.turns import write_directory
from tablegate.tools.shapes import ColumnShape, ViewShape
from tablegate.tools.verbs import SpaceCreated, TableCreated


def create_space(intent: Intent, name: str) -> SpaceCreated:
    def prepare() -> tuple[SpaceCreated, Activity, list[Put]]:
        space = Space(new_id("spc"), name, intent.call.caller.email)
        return {"space_id": space.space_id}, intent.activity(f"created the space {name}"), [entry_put(space, ABSENT)]

    return write_directory(intent, prepare)


def create_table(
    intent: Intent, space_id: str, name: str, columns: Sequence[ColumnShape], views: Sequence[ViewShape] = ()
) -> TableCreated:
    call = intent.call

    def prepare() -> tuple[TableCreated, Activity, list[Put]]:
        space = open_space(call, space_id, "write")
        draft = draft_table(workspace_of(call.deployment), columns, views)
        require_tables(call, (each.table_session for each in draft.columns))
        entry = TableEntry(new_id("tbl"), name, space.space_id, space.name, call.caller.email)
        answer = TableCreated(table_session=entry.id, url=call.deployment.public_url + entry.path)
        activity = intent.activity(f"created the table in {space.name}", table_id=entry.id, table_name=name)
        return answer, activity, table_puts(entry, draft)

    return write_directory(intent, prepare)


def draft_table(workspace: Workspace, columns: Sequence[ColumnShape], views: Sequence[ViewShape]) -> Draft:
    draft = Draft(Structure([]), workspace, FIRST_COLUMN_SLOT)
    for column in columns:
        draft.add(column)
    for count, view in enumerate(views, 1):
        draft.save_view(View(**view.model_dump()))
        if len(draft.views) < count:
            raise invalid("views", f"Two views are named {shown(view.name)}.", "Give each view its own name.")
    draft.structure()
    return draft


def table_puts(entry: TableEntry, draft: Draft) -> list[Put]:
    structure = replace(draft.structure(), version=1)
    head = Head(draft.next_slot, structure_version=structure.version)
    return [entry_put(entry, ABSENT), Put(Key(STRUCTURES, entry.id), structure.stored()), head.put(entry.id, ABSENT)]
