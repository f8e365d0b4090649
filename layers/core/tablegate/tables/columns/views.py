"""Whether a saved view works, and keeping it working when what it names is renamed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tablegate.cells.base import Workspace
from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.errors import Refusal
from tablegate.sql.fields import Source, fold
from tablegate.sql.links import MOST_HOPS
from tablegate.sql.renaming import rename_field, rename_options
from tablegate.sql.table import guard_tree, parse_select
from tablegate.tables.model.gate import Table, tables_linking_to
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import View
from tablegate.tools.call import Call
from tablegate.tools.verbs import BrokenView


def fault_in(view: View, schema: Schema, *, is_saved: bool = True) -> Refusal | None:
    try:
        guard_tree(parse_select(view.condition or "", view.columns, schema.fields), schema.fields, is_saved=is_saved)
    except Refusal as fault:
        if fault.http_status >= 500:
            raise
        return fault
    return None


def with_name(view: View, columns: Sequence[Column], column: Column, name: str, workspace: Workspace) -> View:
    """The view, reading one of the `columns` under a new name."""
    old, fields = cell_type(column, workspace).field(), Schema(columns, workspace, is_alone=True).fields
    condition = view.condition and rename_field(view.condition, old, name, fields, view.columns or ())
    entries = view.columns and [rename_field(entry, old, name, fields) for entry in view.columns]
    return replace(view, condition=condition, columns=entries)


def with_options(view: View, columns: Sequence[Column], old: Column, new: Column, workspace: Workspace) -> View:
    """The view, naming the options of one of the `columns` as they are called in `new`."""
    now = new.options_by_word
    renamed = {
        fold(option): now[word] for word, option in old.options_by_word.items() if now.get(word, option) != option
    }
    if not renamed:
        return view
    field, fields = cell_type(old, workspace).field(), Schema(columns, workspace, is_alone=True).fields
    condition, *entries = rename_options(view.condition or "", view.columns or (), fields, field, renamed)
    return replace(view, condition=view.condition and condition, columns=view.columns and entries)


def views_broken(call: Call, table: Table, stages: Mapping[int, Sequence[Column]]) -> dict[int, list[BrokenView]]:
    """The views of other tables that would stop working, by the first stage of this one's columns at which they do."""
    others = {each.id: each for each in tables_linking_to(call, table, MOST_HOPS) if each.id != table.id}

    def schema_of(other: Table, columns: Sequence[Column]) -> Schema:
        def linked(table_id: str) -> Source | None:
            known = table if table_id == table.id else others.get(table_id)
            return schema_of(known, columns).as_source() if known else table.workspace.linked(table_id)

        own = columns if other is table else other.structure.columns
        return Schema(own, replace(other.workspace, linked=linked))

    broken, last = defaultdict(list), stages[max(stages)]
    for other in others.values():
        before, after = schema_of(other, table.structure.columns), schema_of(other, last)
        for view in (each for each in other.structure.views if fault_in(each, after) and not fault_in(each, before)):
            stage = next(each for each, columns in stages.items() if fault_in(view, schema_of(other, columns)))
            broken[stage].append(BrokenView(table_session=other.id, table=other.name, view=view.name))
    return broken
