"""Whether a saved view works, and keeping it working when what it names is renamed."""

import re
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
from tablegate.sql.table import TableSelect, guard_tree, parse_select
from tablegate.tables.model.gate import Table, tables_linking_to
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import Structure, View
from tablegate.tools.call import Call
from tablegate.tools.verbs import BrokenView

_OF_WHOLE_OPTIONS = {"equals", "notEquals", "in", "notIn", "has", "hasAny", "hasAll", "isNull", "isNotNull", "coalesce"}


def fault_in(view: View, schema: Schema, *, is_saved: bool = True) -> Refusal | None:
    try:
        _guarded(view, schema, is_saved=is_saved)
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


def reads_spelling(view: View, schema: Schema, column: Column) -> bool:
    """Whether it depends on how the column's options are spelled, and not only on which one a cell holds."""
    if not view.condition or fault_in(view, schema):
        return False
    cell, calls = schema.find(column.name), _guarded(view, schema).context.calls
    return any(
        op not in _OF_WHOLE_OPTIONS and any(a.field and a.field.cell is cell for a in args) for op, args in calls
    )


def views_broken(
    call: Call, table: Table, stages: Mapping[int, Sequence[Column]], start: Structure | None = None
) -> dict[int, list[BrokenView]]:
    """The views of other tables that would fail or choose other rows, by the first stage of these columns to do it."""
    others = {each.id: each for each in tables_linking_to(call, table.id, MOST_HOPS) if each.id != table.id}

    def schema_of(other: Table, columns: Sequence[Column]) -> Schema:
        def linked(table_id: str) -> Source | None:
            known = table if table_id == table.id else others.get(table_id)
            return schema_of(known, columns).as_source() if known else table.workspace.linked(table_id)

        own = columns if other is table else other.structure.columns
        return Schema(own, replace(other.workspace, linked=linked))

    broken, last = defaultdict(list), stages[max(stages)]
    for other in others.values():
        before, after = schema_of(other, (start or table.structure).columns), schema_of(other, last)
        for view in other.structure.views:
            if (meant := _meaning(view, before)) in (None, _meaning(view, after)):
                continue
            stage = next(each for each, columns in stages.items() if _meaning(view, schema_of(other, columns)) != meant)
            broken[stage].append(BrokenView(table_session=other.id, table=other.name, view=view.name))
    return broken


def _meaning(view: View, schema: Schema) -> list[str] | None:
    """What it reads through links to choose its rows, in terms of what is stored. None if it doesn't work."""
    if fault_in(view, schema):
        return None
    query = _guarded(view, schema)
    read = ((name, each) for link in query.links for name, each in link.read.items())
    return [each.sql for name, each in read if re.search(rf"\b{name}\b", query.where + query.tail)]


def _guarded(view: View, schema: Schema, *, is_saved: bool = True) -> TableSelect:
    return guard_tree(parse_select(view.condition or "", view.columns, schema.fields), schema.fields, is_saved=is_saved)
