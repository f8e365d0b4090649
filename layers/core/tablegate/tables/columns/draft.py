"""Applying changes to a structure, on paper: what it becomes, and which cells would have to be converted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tablegate.cells.base import BadCell, Workspace
from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import fold
from tablegate.sql.renaming import rename_field
from tablegate.sql.table import guard_tree, parse_select
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import Structure, View, checked_options, declare_column, require_free_name
from tablegate.tools import shapes


@dataclass
class Step:
    """One change. With a `source`, its cells are converted to `target`, or all go when there is none."""

    op: str
    subject: str
    summary: str
    destructive: bool = False
    source: Column | None = None
    target: Column | None = None
    views_changed: list[str] = field(default_factory=list)
    views_removed: list[str] = field(default_factory=list)


class Draft:
    def __init__(self, structure: Structure, workspace: Workspace, next_slot: int) -> None:
        self.columns = list(structure.columns)
        self.views = list(structure.views)
        self.next_slot = next_slot
        self.steps: list[Step] = []
        # A table that doesn't exist yet has no task system behind it, so even its managed columns may be changed.
        self.is_proposed = False
        self._before = structure
        self._workspace = workspace

    def structure(self) -> Structure:
        structure = replace(self._before, columns=self.columns, views=self.views, version=self._before.version + 1)
        structure.require_within_limits()
        return structure

    def apply(self, change: shapes.Change) -> None:
        match change:
            case shapes.AddColumn():
                self.add(change.column)
            case shapes.SaveView():
                self.save_view(View(**change.view.model_dump()))
            case shapes.DropColumn():
                self.drop(self._find(change.column))
            case shapes.RenameColumn():
                self.rename(self._find(change.column), change.to)
            case shapes.RetypeColumn():
                old = self._find(change.column)
                self._convert(
                    "retype",
                    f"to {change.to.type}",
                    old,
                    declare_column(change.to, old.name, old.id, old.slot, old.managed),
                )
            case shapes.ChangeOptions():
                self._change_options(self._find(change.column), change)

    def add(self, shape: shapes.ColumnShape) -> None:
        slot = self._take_slot()
        column = declare_column(shape, shape.name, slot, slot, shape.managed)
        require_free_name(column, self.columns)
        self.columns.append(column)
        self.steps.append(Step("add", column.name, f"add the {column.type} column {column.name}"))

    def save_view(self, view: View) -> None:
        if fault := fault_in(view, self._schema(), is_saved=False):
            details = fault.details | {"view": view.name}
            raise Refusal(fault.code, f"In the view {shown(view.name)}: {fault.message}", fault.remedy, **details)
        names = [fold(each.name) for each in self.views]
        position = names.index(fold(view.name)) if fold(view.name) in names else len(names)
        self.views[position : position + 1] = [view]
        self.steps.append(Step("view", view.name, f"save the view {view.name}", views_changed=[view.name]))

    def drop(self, column: Column) -> None:
        step = self._lossy_step("drop", f"drop {column.name}", column, None)
        self.columns.remove(column)
        self.mend_views(step)

    def rename(self, column: Column, name: str) -> None:
        renamed, before = replace(column, name=name), self.columns
        require_free_name(renamed, self.columns)
        self.put_column(renamed)
        step = Step("rename", column.name, f"rename {column.name} to {name}", destructive=True)
        self.steps.append(step)
        for position, view in enumerate(self.views):
            self.views[position] = with_name(view, before, column, name, self._workspace)
            if self.views[position] != view:
                step.views_changed.append(view.name)
        self.mend_views(step)

    def put_column(self, column: Column) -> None:
        self.columns = [column if each.id == column.id else each for each in self.columns]

    def mend_views(self, step: Step) -> None:
        """A view loses the columns that are gone. One whose condition no longer works goes, lest it show other rows."""
        schema, kept = self._schema(), []
        for view in self.views:
            if fault_in(view, schema):
                entries = [entry for entry in view.columns or [] if not fault_in(View("", None, [entry]), schema)]
                view = replace(view, columns=entries)
                if not entries or fault_in(view, schema):
                    step.views_removed.append(view.name)
                    continue
                step.views_changed.append(view.name)
            kept.append(view)
        self.views = kept

    def _change_options(self, column: Column, change: shapes.ChangeOptions) -> None:
        if not column.options or not (change.add or change.remove):
            message = f"{shown(column.name)} is a {column.type} column, and the change must add or remove its options."
            raise invalid("changes", message, "Give add or remove for a select, status or multi_select column.")
        known = set(map(fold, column.options))
        for option in change.remove:
            if fold(option) not in known:
                raise BadCell("INVALID_OPTION", f"{shown(option)} is not an option.", column.options).refusal(
                    column.name
                )
        removed = set(map(fold, change.remove))
        options = [option for option in column.options if fold(option) not in removed] + change.add
        if not options:
            raise invalid("changes", f"{shown(column.name)} would have no options.", "Keep one, or drop the column.")
        changed = replace(column, options=checked_options(column.name, options))
        words = [f"{verb} {', '.join(each)}" for verb, each in (("add", change.add), ("remove", change.remove)) if each]
        if removed:
            return self._convert("options", f"({'; '.join(words)[:200]})", column, changed)
        self.put_column(changed)
        return self.steps.append(Step("options", column.name, f"change {column.name} ({words[0][:200]})"))

    def _convert(self, op: str, how: str, old: Column, new: Column) -> None:
        # Nothing about the cells changes, and converting would lose links to former members and archived rows.
        same_cells = replace(new, currency=old.currency) == old
        if not same_cells:
            new = replace(new, slot=self._take_slot())
        new = new.succeeding(old)
        step = self._lossy_step(op, f"change {old.name} {how}", old, new)
        if same_cells:
            step.source = step.target = None
        self.put_column(new)
        reading = self._views_reading(new)
        self.mend_views(step)
        step.views_changed += [name for name in reading if name not in step.views_changed + step.views_removed]

    def _views_reading(self, column: Column) -> list[str]:
        without = Schema([each for each in self.columns if each.id != column.id], self._workspace)
        return [view.name for view in self.views if fault_in(view, without)]

    def _lossy_step(self, op: str, summary: str, source: Column, target: Column | None) -> Step:
        if any(step.source and step.source.id == source.id for step in self.steps):
            message = f"One edit can retype, drop or remove options of {shown(source.name)} only once."
            raise invalid("changes", message, "Merge the changes, or make two edits.")
        self.steps.append(Step(op, source.name, summary, True, source, target))
        return self.steps[-1]

    def _find(self, name: str) -> Column:
        schema = self._schema()
        return ((self.is_proposed and schema.find(name)) or schema.require_writable(name)).column

    def _schema(self) -> Schema:
        return Schema(self.columns, self._workspace)

    def _take_slot(self) -> int:
        self.next_slot += 1
        return self.next_slot - 1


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
    old, fields = cell_type(column, workspace).field(), Schema(columns, workspace).fields
    condition = view.condition and rename_field(view.condition, old, name, fields, view.columns or ())
    entries = view.columns and [rename_field(entry, old, name, fields) for entry in view.columns]
    return replace(view, condition=condition, columns=entries)
