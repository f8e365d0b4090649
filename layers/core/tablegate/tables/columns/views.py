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


class Rewording:
    """From views that were written for some columns, to views that read the same ones among others."""

    def __init__(self, written_for: Sequence[Column], columns: Sequence[Column], workspace: Workspace) -> None:
        self._written_for, self._columns, self._workspace = written_for, columns, workspace
        old, new = ({column.id: column for column in each} for each in (written_for, columns))
        self._changed = [(each, new[each.id]) for each in written_for if new.get(each.id, each) is not each]
        self._names_gone = [each for each in written_for if each.id not in new or new[each.id].name != each.name]
        self._names_new = [each for each in columns if each.id not in old or old[each.id].name != each.name]

    def of(self, view: View) -> View:
        """It never reads a namesake of a column that is gone."""
        for old, new in self._changed:
            view = _with_options(view, self._written_for, old, new, self._workspace)
        if not (leaving := {each.id for each in _may_name(view, self._names_gone)}):
            return view
        known = {column.id: column for column in self._written_for}
        names = [(each.id, each.name) for each in self._names_new if each.id in known]
        # By way of names that no column has, since two may have swapped theirs.
        is_direct = len(self._names_gone) == len(names) == 1
        for identity, name in [(each.id, _no_name(each.id)) for each in self._names_gone if not is_direct] + names:
            if identity in leaving:
                view = _with_name(view, list(known.values()), known[identity], name, self._workspace)
            known[identity] = replace(known[identity], name=name)
        return view

    def misread_by(self, view: View) -> Column | None:
        """A column whose new name would change what it means, as a column called `cost * 2` does to that entry."""
        suspects = _may_name(view, self._names_new)

        def meaning(named: Column | None) -> list[str] | None:
            unnamed = {each.id: replace(each, name=_no_name(each.id)) for each in suspects if each != named}
            stage = [unnamed.get(each.id, each) for each in self._columns]
            with suppress(Refusal):
                reworded = Rewording(self._written_for, stage, self._workspace).of(view)
                query = _guarded(reworded, Schema(stage, self._workspace, is_alone=True))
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


def _may_name(view: View, columns: Sequence[Column]) -> list[Column]:
    """It spares the others the guard. A backslash can spell any letter."""
    text = fold(" ".join([view.condition or "", *(view.columns or ())]))
    return [
        each
        for each in columns
        if "\\" in text or each.key in text or all(word in text for word in re.findall(r"\w+", fold(each.name)))
    ]


def _no_name(identity: int) -> str:
    return f"column {identity} on its way"


def _guarded(view: View, schema: Schema, *, is_saved: bool = True) -> TableSelect:
    return guard_tree(parse_select(view.condition or "", view.columns, schema.fields), schema.fields, is_saved=is_saved)
