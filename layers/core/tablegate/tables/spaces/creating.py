"""New spaces and tables. Whoever creates one owns it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tablegate.cells.base import Workspace
from tablegate.errors import invalid, shown
from tablegate.stores.state import ABSENT, Key, Put
from tablegate.tables.columns.draft import Draft
from tablegate.tables.model.gate import (
    STRUCTURES,
    Space,
    TableEntry,
    load_space,
    new_id,
    require_tables,
    require_tier,
    table_url,
)
from tablegate.tables.model.schema import workspace_of
from tablegate.tables.model.structure import Structure, View
from tablegate.tables.storage.journal import Activity, Head, Intent
from tablegate.tables.storage.layout import FIRST_COLUMN_SLOT
from tablegate.tables.storage.turns import write_directory
from tablegate.tools.shapes import ColumnShape, ViewShape


def create_space(intent: Intent, name: str) -> dict[str, Any]:
    def prepare() -> tuple[dict[str, Any], Activity, list[Put]]:
        space = Space(new_id("spc"), name, intent.call.caller.email)
        return {"space_id": space.space_id}, intent.activity(f"created the space {name}"), [space.put(ABSENT)]

    return write_directory(intent, prepare)


def create_table(
    intent: Intent, space_id: str, name: str, columns: Sequence[ColumnShape], views: Sequence[ViewShape] = ()
) -> dict[str, Any]:
    deployment, caller = intent.call.deployment, intent.call.caller

    def prepare() -> tuple[dict[str, Any], Activity, list[Put]]:
        space = load_space(deployment.state, space_id)
        require_tier(caller, space, "write")
        draft = draft_table(workspace_of(deployment), columns, views)
        require_tables(
            deployment.state, (each.table_session for each in draft.columns if each.table_session is not None)
        )
        entry = TableEntry(new_id("tbl"), name, space.space_id, space.name, caller.email)
        activity = intent.activity(f"created the table in {space.name}", table_id=entry.id, table_name=name)
        return {"table_session": entry.id, "url": table_url(deployment, entry.id)}, activity, table_puts(entry, draft)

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
    return [entry.put(ABSENT), Put(Key(STRUCTURES, entry.id), structure.stored()), head.put(entry.id, ABSENT)]
