"""Applying changes to a structure, on paper: what it becomes, and which cells would have to be converted."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from tablegate.cells.base import BadCell, Workspace
from tablegate.cells.column import Column
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import fold
from tablegate.tables.columns.views import Rewording, fault_in
from tablegate.tables.model.linked_views import in_todays_names, knowing_its_links, reads_spelling
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import (
    Structure,
    View,
    checked_options,
    declare_column,
    find_view,
    require_free_name,
)
from tablegate.tools import shapes
from tablegate.tools.verbs import BrokenView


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
    # As they are after it, if it could break another table's views.
    columns: list[Column] | None = None
    views_broken: list[BrokenView] = field(default_factory=list)


class Draft:
    def __init__(self, structure: Structure, workspace: Workspace, next_slot: int) -> None:
        self.columns = list(structure.columns)
        self.views = list(structure.views)
        self.heading = structure.heading
        self.next_slot = next_slot
        self.steps: list[Step] = []
        # A table that doesn't exist yet has no task system behind it, so even its managed columns may be changed.
        self.is_proposed = False
        self._before = structure
        self._workspace = workspace

    def structure(self) -> Structure:
        version = self._before.version + 1
        structure = replace(self._before, **self.heading, columns=self.columns, views=self.views, version=version)
        structure.require_within_limits()
        return structure

    def schema(self, *, is_alone: bool = False) -> Schema:
        return Schema(self.columns, self._workspace, is_alone=is_alone)

    def apply(self, change: shapes.Change) -> None:
        match change:
            case shapes.AddColumn():
                self.add(change.column)
            case shapes.SaveView():
                self.save_view(View(**change.view.model_dump()))
            case shapes.RenameView():
                self._rename_view(change.view, change.to)
            case shapes.DropView():
                self._drop_view(change.view)
            case shapes.DropColumn():
                self.drop(self._find(change.column))
            case shapes.RenameColumn():
                self.rename(self._find(change.column), change.to)
            case shapes.RetypeColumn():
                self._retype(self._find(change.column), change.to)
            case shapes.ChangeOptions():
                self._change_options(self._find(change.column), change)
            case shapes.MoveColumn():
                self._move(change)
            case shapes.RenameTable():
                self.heading["name"] = change.to
                self.steps.append(Step(change.op, "", f"rename the table to {change.to}"))
            case shapes.Describe():
                self._describe(change.column, change.description or None)
        if self.steps[-1].destructive or (isinstance(change, shapes.ChangeOptions) and change.rename):
            self.steps[-1].columns = list(self.columns)

    def add(self, shape: shapes.ColumnShape) -> None:
        slot = self._take_slot()
        column = replace(declare_column(shape, shape.name, slot, slot, shape.managed), description=shape.description)
        require_free_name(column, self.columns)
        self._take_columns([*self.columns, column])
        self.steps.append(Step("add", column.name, f"add the {column.type} column {column.name}"))

    def save_view(self, view: View) -> None:
        if fault := fault_in(view, self.schema(), is_saved=False):
            details = fault.details | {"view": view.name}
            raise Refusal(fault.code, f"In the view {shown(view.name)}: {fault.message}", fault.remedy, **details)
        names = [fold(each.name) for each in self.views]
        position = names.index(fold(view.name)) if fold(view.name) in names else len(names)
        self.views[position : position + 1] = [knowing_its_links(view, self.schema())]
        self.steps.append(Step("view", view.name, f"save the view {view.name}", views_changed=[view.name]))

    def drop(self, column: Column) -> None:
        step = self._lossy_step("drop", f"drop {column.name}", column, None)
        self._take_columns([each for each in self.columns if each.id != column.id])
        self._mend_views(step)

    def rename(self, column: Column, name: str) -> None:
        require_free_name(renamed := replace(column, name=name), self.columns)
        step = Step("rename", column.name, f"rename {column.name} to {name}", destructive=True)
        step.views_changed = self._take_columns(self._columns_with(renamed))
        self.steps.append(step)
        self._mend_views(step)

    def _put_column(self, column: Column) -> None:
        self.columns = self._columns_with(column)

    def _mend_views(self, step: Step) -> None:
        """A view loses the columns that are gone. One whose condition no longer works goes, lest it show other rows."""
        schema, kept = self.schema(is_alone=True), []
        for view in self.views:
            if fault_in(view, schema):
                alone = {entry: replace(view, condition=None, columns=[entry]) for entry in view.columns or []}
                entries = [entry for entry, each in alone.items() if not fault_in(each, schema)]
                view = replace(view, columns=entries)
                if not entries or fault_in(view, schema):
                    step.views_removed.append(view.name)
                    continue
                step.views_changed.append(view.name)
            kept.append(view)
        self.views = kept

    def _columns_with(self, column: Column) -> list[Column]:
        return [column if each.id == column.id else each for each in self.columns]

    def _take_columns(self, columns: list[Column]) -> list[str]:
        changed, self.columns = self._reword_for(columns), columns
        return changed

    def _reword_for(self, columns: list[Column]) -> list[str]:
        """Gives the names of the views that it changed."""
        rewording = Rewording(self.columns, columns, self._workspace)
        for view in self.views:
            if column := rewording.misread_by(view):
                message = f"A column called {shown(column.name)} would change what the view {shown(view.name)} means."
                raise invalid("changes", message, "Choose another name, or change that view first.", view=view.name)
        before, self.views = self.views, list(map(rewording.of, self.views))
        return [view.name for view, old in zip(self.views, before, strict=True) if view != old]

    def _rename_view(self, name: str, to: str) -> None:
        view = find_view(self.views, name, "changes")
        if any(fold(each.name) == fold(to) for each in self.views if each is not view):
            raise invalid("changes", f"There is a view {shown(to)} already.", "Choose another name.")
        self.views[self.views.index(view)] = replace(view, name=to)
        self.steps.append(Step("rename_view", view.name, f"rename the view {view.name} to {to}", views_changed=[to]))

    def _drop_view(self, name: str) -> None:
        self.views.remove(view := find_view(self.views, name, "changes"))
        self.steps.append(Step("drop_view", view.name, f"drop the view {view.name}", views_removed=[view.name]))

    def _move(self, change: shapes.MoveColumn) -> None:
        column = self._find(change.column, any_column=True)
        others = [each for each in self.columns if each.id != column.id]
        if change.position:
            place = min(change.position - 1, len(others))
        elif (neighbour := self._find(change.before or change.after or "", any_column=True)) in others:
            place = others.index(neighbour) + bool(change.after)
        else:
            raise invalid("changes", f"{shown(column.name)} can't be moved beside itself.", "Name another column.")
        self.columns = [*others[:place], column, *others[place:]]
        self.steps.append(Step("move", column.name, f"move {column.name} to place {place + 1}"))

    def _describe(self, name: str | None, description: str | None) -> None:
        column = self._find(name, any_column=True) if name else None
        if column:
            self._put_column(replace(column, description=description))
        else:
            self.heading["description"] = description
        subject = column.name if column else ""
        self.steps.append(Step("describe", subject, f"describe {subject or 'the table'}"))

    def _retype(self, old: Column, to: shapes.TypeShape) -> None:
        new = replace(declare_column(to, old.name, old.id, old.slot, old.managed), description=old.description)
        unit = f" in {new.currency}, with the amounts as they are" * bool(
            old.currency and new.currency not in (None, old.currency)
        )
        self._convert("retype", f"to {to.type}{unit}", old, new.with_options_like(new.options, old))

    def _change_options(self, column: Column, change: shapes.ChangeOptions) -> None:
        if not column.options or not (change.add or change.remove or change.rename):
            message = f"{shown(column.name)} is a {column.type} column, and the change must be to its options."
            raise invalid("changes", message, "Give add, remove or rename for a select, status or multi_select column.")
        known, removed = set(map(fold, column.options)), set(map(fold, change.remove))
        for option in (*change.remove, *change.rename):
            if fold(option) not in known:
                fault = BadCell("INVALID_OPTION", f"{shown(option)} is not an option.", column.options)
                raise fault.refusal(column.name)
        names = {fold(old): new for old, new in change.rename.items()}
        if len(names) < len(change.rename) or removed & names.keys():
            raise invalid("changes", "An option is renamed twice, or both renamed and removed.", "Name each once.")
        kept = {
            word: names.get(fold(each), each)
            for word, each in column.options_by_word.items()
            if fold(each) not in removed
        }
        if not (options := checked_options(column.name, [*kept.values(), *change.add])):
            raise invalid("changes", f"{shown(column.name)} would have no options.", "Keep one, or drop the column.")
        changed = column.with_options_like(options, column.with_words(kept).succeeding(column))
        views_changed = self._reword_for(self._columns_with(changed))
        renames = [f"{old} to {new}" for old, new in change.rename.items()]
        parts = (("rename", renames), ("add", change.add), ("remove", change.remove))
        how = "; ".join(f"{verb} {', '.join(each)}" for verb, each in parts if each)[:200]
        if removed:
            self._convert("options", f"({how})", column, changed)
        else:
            self._put_column(changed)
            self.steps.append(Step("options", column.name, f"change {column.name} ({how})"))
        self.steps[-1].views_changed += views_changed
        schema = self.schema(is_alone=True)
        working = (view for view in self.views if change.rename and not fault_in(view, schema))
        if unsure := [view.name for view in working if reads_spelling(view, schema, column)]:
            self.steps[-1].views_changed += unsure
            self.steps[-1].destructive = True

    def _convert(self, op: str, how: str, old: Column, new: Column) -> None:
        # Nothing about the cells changes, and converting would lose links to former members and archived rows.
        same_cells = replace(new, currency=old.currency) == old
        if not same_cells:
            new = replace(new, slot=self._take_slot())
        new = new.succeeding(old)
        step = self._lossy_step(op, f"change {old.name} {how}", old, new)
        if same_cells:
            step.source = step.target = None
        before = self.schema()
        self._put_column(new)
        reading = self._views_reading(new)
        if new.table_session not in (None, old.table_session):
            self.views = [self._linked_anew(view, before) if view.name in reading else view for view in self.views]
        self._mend_views(step)
        step.views_changed += [name for name in reading if name not in step.views_changed + step.views_removed]

    def _linked_anew(self, view: View, before: Schema) -> View:
        """Text that becomes a link is compared with labels from then on."""
        with suppress(Refusal):
            return knowing_its_links(in_todays_names(view, before), self.schema())
        return view

    def _views_reading(self, column: Column) -> list[str]:
        without = Schema([each for each in self.columns if each.id != column.id], self._workspace, is_alone=True)
        return [view.name for view in self.views if fault_in(view, without)]

    def _lossy_step(self, op: str, summary: str, source: Column, target: Column | None) -> Step:
        if any(step.source and step.source.id == source.id for step in self.steps):
            message = f"One edit can retype, drop or remove options of {shown(source.name)} only once."
            raise invalid("changes", message, "Merge the changes, or make two edits.")
        self.steps.append(Step(op, source.name, summary, True, source, target))
        return self.steps[-1]

    def _find(self, name: str, *, any_column: bool = False) -> Column:
        schema = self.schema()
        return (((any_column or self.is_proposed) and schema.find(name)) or schema.require_writable(name)).column

    def _take_slot(self) -> int:
        self.next_slot += 1
        return self.next_slot - 1
