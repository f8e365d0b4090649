"""A new table from a file: its columns are suggested, may be changed, and are made with the rows."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from tablegate.errors import invalid
from tablegate.tables.exchange.mapping import Choices
from tablegate.tables.exchange.sheet import Sheet
from tablegate.tables.exchange.suggesting import options_in
from tablegate.tables.model.gate import Table, open_space, unmade_table, workspace_of
from tablegate.tables.spaces.creating import draft_table
from tablegate.tables.storage.journal import Head
from tablegate.tools.call import Call
from tablegate.tools.shapes import MOST_NAME_CHARACTERS
from tablegate.tools.verbs import CreateTableArgs

WITH_OPTIONS = ("select", "status", "multi_select")
# A link needs its table, and a file cell its upload, so those are made by a retype afterwards.
TYPES = ("text", "number", "currency", "date", "checkbox", *WITH_OPTIONS, "email", "url", "phone", "person")
TYPES += ("rating", "progress", "colour")  # type: ignore[assignment]


def table_shape(space_id: str, name: str, sheet: Sheet, columns: Mapping[str, dict[str, Any]]) -> CreateTableArgs:
    """`columns` is by the file's names. One that needs options and is given none gets those of the file."""
    for source, shape in columns.items():
        if shape["type"] in WITH_OPTIONS and not shape.get("options"):
            texts = [sheet.plain(each) for each in sheet.texts(sheet.content.columns[source]) if each]
            shape["options"] = options_in(texts, shape["type"] == "multi_select")
    if not columns:
        raise invalid("columns", "Every column is left out.", "Give at least one a type.")
    return CreateTableArgs.parse({"space_id": space_id, "name": name, "columns": list(columns.values())})


def drafted(call: Call, shape: CreateTableArgs) -> Table:
    space, _ = open_space(call, shape.space_id, "write")
    draft = draft_table(workspace_of(call), shape, shape.columns)
    return unmade_table(call, space, draft.structure(), asdict(Head(draft.next_slot)))


def into(choices: Choices, sheet: Sheet, columns: Mapping[str, dict[str, Any]]) -> Choices:
    targets = {each.name: columns[each.name]["name"].strip() if each.name in columns else "" for each in sheet.columns}
    return replace(choices, targets=targets, mode="add", adds_options=False)


def name_from(file_name: str) -> str:
    return (
        re.sub(r"[\s_\x00-\x1f]+", " ", re.sub(r"\.\w{1,7}$", "", file_name)).strip()[:MOST_NAME_CHARACTERS]
        or "Imported"
    )
