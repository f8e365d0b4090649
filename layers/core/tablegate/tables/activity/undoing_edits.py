"""Undoing a change of structure. The old cells are still in their old slots, so mostly only the structure changes."""

from dataclasses import replace

from tablegate.cells.column import Column
from tablegate.errors import Refusal, counted
from tablegate.sql.fields import fold
from tablegate.sql.quoting import quote_text
from tablegate.tables.columns.converting import Conversion, count_losses, fill, is_filled
from tablegate.tables.columns.draft import Draft, Step, difference
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import View, require_free_name
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Activity
from tablegate.tables.storage.turns import Turn, Write
from tablegate.tables.storage.unfiltered import ROWS, changed_since, records_of
from tablegate.tools.verbs import Written


class Undone(Written):
    restored_count: int
    skipped_count: int
    # In sentences.
    skipped: list[str]


def reverse_edit(turn: Turn, original: Activity) -> Write[Undone]:
    assert original.edit is not None
    table = turn.table
    reversal = _Reversal(turn, original.revision)
    views_then = {fold(view.name): view for view in table.structure.views}
    changes = [
        (each["before"] and Column(**each["before"]), each["after"] and Column(**each["after"]), each["position"])
        for each in original.edit["columns"]
    ]
    # Added columns go first and dropped ones return last, since either may have used a name that the other needs.
    for before, after, position in sorted(changes, key=lambda change: (change[0] is not None, change[1] is None)):
        reversal.reverse_column(before, after, position)
    reversal.settle_names()
    for each in original.edit["views"]:
        reversal.reverse_view(
            each["before"] and View(**each["before"]), each["after"] and View(**each["after"]), views_then
        )
    structure = reversal.draft.structure()
    fill(turn, reversal.conversions)
    edit, skipped = difference(table.structure, structure), reversal.skipped
    restored = len(edit["columns"]) + len(edit["views"])
    return Write(
        Undone(restored_count=restored, skipped_count=len(skipped), skipped=skipped),
        f"undid {counted(restored, 'change')} of structure" + (f", skipping {len(skipped)}" if skipped else ""),
        columns=[(each["after"] or each["before"])["name"] for each in edit["columns"]],
        structure=structure,
        facts={"edit": edit if restored else None},
    )


def written_since(table: Table, revision: int, column: Column) -> str:
    """SQL for the rows whose cell the undo of a retype carries back."""
    # Under any of its slots: undoing a later retype carried cells over without a word in the history.
    since = changed_since(table, revision, f"slot IN {[column.slot, *column.other_slots]}")
    return f"id IN (SELECT id FROM ({since}))"


class _Reversal:
    def __init__(self, turn: Turn, revision: int) -> None:
        self.draft = Draft(turn.table.structure, turn.table.workspace, turn.head.next_slot)
        self.conversions: list[Conversion] = []
        self.skipped: list[str] = []
        self._call, self._table, self._revision = turn.call, turn.table, revision
        self._old_names: dict[int, str] = {}
        self._returning: list[tuple[int, Column]] = []

    def reverse_column(self, before: Column | None, after: Column | None, position: int) -> None:
        identity = (before or after).id  # type: ignore[union-attr]
        now = next((column for column in self.draft.columns if column.id == identity), None)
        if now != after:
            self.skipped.append(f"{(now or after).name} has been changed or dropped since.")  # type: ignore[union-attr]
        elif before and now:
            self._change_back(before, now)
        elif before:
            self._returning.append((position, before))
        elif now and self._any_row(sources.rows(self._table, is_filled(now))):
            self.skipped.append(f"{now.name} stays, because it has been given values since.")
        elif now:
            self.draft.drop(now)

    def settle_names(self) -> None:
        """Renames go through names that nothing can have, so that two columns can swap theirs."""
        draft = self.draft
        wanted = [replace(column, name=self._old_names.get(column.id, column.name)) for column in draft.columns]
        blocked = [column for column in wanted if column.id in self._old_names and not _is_free(column, wanted)]
        if blocked:
            self.skipped.append(f"The name {blocked[0].name} has been given to another column since.")
            del self._old_names[blocked[0].id]
            return self.settle_names()
        for names in (
            {identity: f"renamed {identity} {self._revision}" for identity in self._old_names},
            self._old_names,
        ):
            for column in [column for column in draft.columns if column.id in names]:
                draft.rename(column, names[column.id])
        for position, column in sorted(self._returning, key=lambda pair: pair[0]):
            # A dropped column's values can come back no other way, so a taken name doesn't stop it.
            while not _is_free(column, draft.columns):
                column = replace(column, name=f"{column.name} (restored)")
            draft.columns.insert(position, column)
        draft.mend_views(Step("undo", "", ""))
        return None

    def reverse_view(self, before: View | None, after: View | None, views_then: dict[str, View]) -> None:
        name = (before or after).name  # type: ignore[union-attr]
        if views_then.get(fold(name)) != after or (before and self.draft.fault_in(before)):
            self.skipped.append(f"The view {name}, or a column that it needs, has been changed since.")
        elif before:
            self.draft.save_view(before, is_saved=True)
        else:
            self.draft.views = [view for view in self.draft.views if fold(view.name) != fold(name)]

    def _change_back(self, before: Column, now: Column) -> None:
        if before.slot != now.slot:
            conversion = Conversion(now, before, written_since(self._table, self._revision, now))
            if lost := count_losses(self._call, self._table, [conversion], archived_too=True)[0]:
                reason = f"{counted(lost, 'cell')} written since would not fit its old type or options"
                return self.skipped.append(f"{now.name} stays as it is, because {reason}.")
            self.conversions.append(conversion)
        elif added := [option for option in now.options if option not in before.options]:
            # The history counts too: another undo could bring one of its values back.
            used = f"hasAny(splitByChar('\\n', texts[{now.slot}]), [{', '.join(map(quote_text, added))}])"
            if self._any_row(f"{ROWS} WHERE {records_of(self._table)} AND {used}"):
                return self.skipped.append(f"{now.name} keeps its new options, because they have been used since.")
        self.draft.put_column(replace(before, name=now.name).succeeding(now))
        if before.name != now.name:
            self._old_names[now.id] = before.name
        return None

    def _any_row(self, source: str) -> bool:
        return bool(self._call.read(f"SELECT 1 FROM {source} LIMIT 1"))


def _is_free(column: Column, others: list[Column]) -> bool:
    try:
        require_free_name(column, others)
    except Refusal:
        return False
    return True
