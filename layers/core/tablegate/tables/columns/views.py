"""Whether a saved view works, and keeping it working when what it names is renamed."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tablegate.cells.base import Workspace
from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.errors import Refusal
from tablegate.sql.fields import Source, fold
from tablegate.sql.links import MOST_HOPS
from tablegate.sql.renaming import rename_field
from tablegate.sql.table import TableSelect, guard_tree, parse_select
from tablegate.tables.model.gate import Table, tables_linking_to
from tablegate.tables.model.linked_views import in_todays_names, with_own_options
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import Structure, View
from tablegate.tools.call import Call
from tablegate.tools.verbs import BrokenView


def fault_in(view: View, schema: Schema, *, is_saved: bool = True) -> Refusal | None:
    try:
        _guarded(in_todays_names(view, schema) if is_saved else view, schema, is_saved=is_saved)
    except Refusal as fault:
        if fault.http_status >= 500:
            raise
        return fault
    return None


def reworded(view: View, written_for: Sequence[Column], columns: Sequence[Column], workspace: Workspace) -> View:
    """So that it reads the same columns as before, under their names among these. It never reads a namesake."""
    names, known = {column.id: column.name for column in columns}, {column.id: column for column in written_for}
    for column in (column for column in columns if column.id in known):
        view = _with_options(view, written_for, known[column.id], column, workspace)
    renamed = [each for each, column in known.items() if names.get(each) != column.name]
    # By way of names that no column has, since two may have swapped theirs.
    for step in ({each: _no_name(each) for each in renamed}, names):
        for identity in (each for each in renamed if each in step):
            view = _with_name(view, list(known.values()), known[identity], step[identity], workspace)
            known[identity] = replace(known[identity], name=step[identity])
    return view


def misread(
    view: View, written_for: Sequence[Column], columns: Sequence[Column], workspace: Workspace
) -> Column | None:
    """A column whose new name would change what the view means, as a column called `cost * 2` does to that entry."""
    text, names = fold(" ".join([view.condition or "", *(view.columns or ())])), {c.id: c.name for c in written_for}
    suspects = [
        each
        for each in columns
        if names.get(each.id) != each.name
        and (each.key in text or all(word in text for word in re.findall(r"\w+", fold(each.name))))
    ]

    def meaning(named: Column | None) -> list[str] | None:
        stage = [replace(c, name=_no_name(c.id)) if c in suspects and c != named else c for c in columns]
        with suppress(Refusal):
            query = _guarded(reworded(view, written_for, stage, workspace), Schema(stage, workspace, is_alone=True))
            return [query.where, query.tail, *(output.value.sql for output in query.outputs)]
        return None

    meant = suspects and meaning(None)
    return next((each for each in suspects if meant and meaning(each) != meant), None)


def views_broken(
    call: Call, table: Table, stages: Mapping[int, Sequence[Column]], start: Structure | None = None
) -> dict[int, list[BrokenView]]:
    """The views that would stop working because of what their links lead to, by the first stage to stop them."""
    linking, start = {each.id: each for each in tables_linking_to(call, table.id, MOST_HOPS)}, start or table.structure

    def schema_of(holder: Table, own: Sequence[Column], stage: Sequence[Column]) -> Schema:
        def linked(table_id: str) -> Source | None:
            if table_id == table.id:
                return schema_of(table, stage, stage).as_source()
            other = linking.get(table_id)
            return schema_of(other, other.structure.columns, stage).as_source() if other else known(table_id)

        return Schema(own, replace(holder.workspace, linked=linked))

    broken, known = defaultdict(list), table.workspace.linked
    for other in linking.values():
        # The table's own views are among them for what they read of it by way of another table.
        structure = start if other.id == table.id else other.structure
        before = schema_of(other, structure.columns, start.columns)
        after = {stage: schema_of(other, structure.columns, columns) for stage, columns in stages.items()}
        for view in structure.views:
            if view.linked and fault_in(view, after[max(stages)]) and not fault_in(view, before):
                stage = next(each for each, schema in after.items() if fault_in(view, schema))
                broken[stage].append(BrokenView(table_session=other.id, table=other.name, view=view.name))
    return broken


def _with_name(view: View, columns: Sequence[Column], column: Column, name: str, workspace: Workspace) -> View:
    """The view, reading one of the `columns` under a new name."""
    old, fields = cell_type(column, workspace).field(), Schema(columns, workspace, is_alone=True).fields
    condition = view.condition and rename_field(view.condition, old, name, fields, view.columns or ())
    entries = view.columns and [rename_field(entry, old, name, fields) for entry in view.columns]
    return replace(view, condition=condition, columns=entries)


def _with_options(view: View, columns: Sequence[Column], old: Column, new: Column, workspace: Workspace) -> View:
    """The view, naming the options of one of the `columns` as they are called in `new`."""
    now = new.options_by_word
    renamed = {
        fold(option): now[word] for word, option in old.options_by_word.items() if now.get(word, option) != option
    }
    with suppress(Refusal):
        return with_own_options(view, Schema(columns, workspace, is_alone=True), old, renamed) if renamed else view
    return view


def _no_name(identity: int) -> str:
    return f"column {identity} on its way"


def _guarded(view: View, schema: Schema, *, is_saved: bool = True) -> TableSelect:
    return guard_tree(parse_select(view.condition or "", view.columns, schema.fields), schema.fields, is_saved=is_saved)
