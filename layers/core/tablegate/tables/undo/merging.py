"""Taking one edit out of a structure that others may have changed since. It needs no store."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from tablegate.cells.base import Workspace
from tablegate.cells.column import Column
from tablegate.errors import Refusal
from tablegate.sql.fields import fold
from tablegate.tables.columns.views import Rewording, fault_in
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import Structure, View, require_free_name

# Given a column as it is and as it would be, or None if it would go: why the cells don't allow that, if they don't.
Objection = Callable[[Column, Column | None], str | None]
Key = TypeVar("Key", int, str)
_RESTORED = " (restored)"


class Merge:
    """`structure` is `now` without the step from `before` to `after`, and `left` says what had to stay."""

    def __init__(
        self,
        before: Structure,
        after: Structure,
        now: Structure,
        workspace: Workspace,
        is_begun: bool,
        objection: Objection,
    ) -> None:
        """`is_begun` says that an earlier undo took a part back, so what is as it was before needs no mention."""
        self.left: list[str] = []
        self._before, self._after, self._now, self._workspace, self._is_begun = before, after, now, workspace, is_begun
        # By id or name: what each is to become, None being nothing.
        self._shapes: dict[int, Column | None] = {}
        self._names: dict[int, str] = {}
        self._descriptions: dict[int, str | None] = {}
        self._misread_by: dict[int, str] = {}
        self._heading = {part: self._own_part(f"The table's {part}", before, after, now, part) for part in now.heading}
        self._views: dict[str, View | None] = {}
        old, new, current = before.by_id, after.by_id, now.by_id
        for identity in old | new:
            if old.get(identity) != new.get(identity):
                self._consider_column(old.get(identity), new.get(identity), current.get(identity))
        for identity, shape in list(self._shapes.items()):
            if identity in current and (reason := objection(current[identity], shape)):
                self._leave(identity, reason)
        for name in before.views_by_name | after.views_by_name:
            self._consider_view(name)
        while not self._holds_together():
            pass
        self.structure = self._result(self._shapes)
        kept = [each for each in self.structure.by_id if each in old and each in new]
        was, became = ([each for each in ids if each in kept] for ids in (old, new))
        if became != was != kept:
            self.left.append("The order of the columns has been changed since.")
        for identity, column in self.structure.by_id.items():
            if identity not in current and column.name != old[identity].name:
                view = self._misread_by.get(identity)
                why = f"the view {view} would misread its name" if view else "another column has its name"
                self.left.append(f"{old[identity].name} is back as {column.name}, because {why}.")

    def _consider_column(self, old: Column | None, new: Column | None, now: Column | None) -> None:
        if old and not new:
            if not now:
                self._shapes[old.id] = old
            elif now.name.startswith(old.name + _RESTORED):
                self._names[old.id] = old.name
        elif new and not now:
            self._changed_since(f"{new.name} has been dropped since.", is_as_before=not old)
        elif now and not old:
            if now == new:
                self._shapes[now.id] = None
            else:
                self.left.append(f"{now.name} stays, because it has been changed since.")
        elif old and new and now:
            self._consider_shape(*(replace(each, name=now.name, description=None) for each in (old, new, now)))
            self._descriptions[now.id] = self._own_part(f"The description of {now.name}", old, new, now, "description")
            if old.name != new.name == now.name:
                self._names[now.id] = old.name
            elif old.name != new.name:
                self._changed_since(f"{now.name} has been renamed since.", now.name == old.name)

    def _own_part(self, what: str, old: object, new: object, now: object, part: str) -> Any:
        """What a name or a description that nothing depends on is to be."""
        was, became, is_now = (getattr(each, part) for each in (old, new, now))
        if was != became != is_now:
            self._changed_since(f"{what} has been changed since.", is_now == was)
        return was if became == is_now else is_now

    def _consider_shape(self, old: Column, new: Column, now: Column) -> None:
        if old != new == now:
            self._shapes[now.id] = old
        elif old != new and not (self._is_begun and now == old):
            was, became, is_now = (each.options_by_word for each in (old, new, now))
            words = {
                word: was.get(word, option) if became.get(word) == option else option
                for word, option in is_now.items()
                if word in was or word not in became
            }
            only_options = old.with_words({}) == new.with_words({}) == now.with_words({})
            if only_options and words and words != is_now and len(set(map(fold, words.values()))) == len(words):
                self._shapes[now.id] = now.with_words(words)
            else:
                self.left.append(f"The type or the options of {now.name} have been changed since.")

    def _consider_view(self, name: str) -> None:
        old, new, now = (each.views_by_name.get(name) for each in (self._before, self._after, self._now))
        if old == new:
            return
        if now == self._reworded(new, self._after, self._now.columns):
            self._views[name] = old
        # If the edit only renamed a column in it, the view follows that name whatever else has happened to it.
        elif new != self._reworded(old, self._before, self._after.columns):
            sentence = f"The view {(old or new).name} has been changed since."  # type: ignore[union-attr]
            self._changed_since(sentence, now == self._reworded(old, self._before, self._now.columns))

    def _changed_since(self, sentence: str, is_as_before: bool) -> None:
        if not (self._is_begun and is_as_before):
            self.left.append(sentence)

    def _leave(self, identity: int, reason: str) -> None:
        del self._shapes[identity]
        self.left.append(f"{self._now.by_id[identity].name} stays as it is, because {reason}.")

    def _holds_together(self) -> bool:
        """If not, it gives up one change."""
        staying = [replace(each, name=self._names.get(each.id, each.name)) for each in self._now.columns]
        staying = [each for each in staying if self._shapes.get(each.id, each)]
        for column in staying:
            if column.id in self._names and not _is_free(column, staying):
                self.left.append(f"The name {self._names.pop(column.id)} has been given to another column since.")
                return False
        result = self._result(self._shapes)
        if not result.columns:
            self._leave(next(iter(self._shapes)), "it is the last one")
            return False
        return all(self._keeps(name, view, result) for name, view in result.views_by_name.items())

    def _keeps(self, name: str, view: View, result: Structure) -> bool:
        written_for = self._before if name in self._views else self._now
        rewording = Rewording(written_for.columns, result.columns, self._workspace)
        column = rewording.misread_by(written_for.views_by_name[name])
        if column and name not in self._views:
            if column.id in self._now.by_id:
                self.left.append(f"The name {self._names.pop(column.id)} would change what the view {view.name} means.")
            else:
                self._misread_by[column.id] = view.name
                self._shapes[column.id] = replace(column, name=column.name + _RESTORED)
            return False
        if not (column or self._fails(view, result)):
            return True
        if name in self._views:
            del self._views[name]
            self.left.append(f"The view {view.name} can't go back, because a column that it needs has changed since.")
            return False
        as_is = self._now.views_by_name[name]
        read = [each for each in self._shapes if as_is != self._reworded(as_is, self._now, _without(self._now, each))]
        if not read or self._fails(as_is, self._now):
            return True

        def is_needed(identity: int) -> bool:
            tried = self._result({each: shape for each, shape in self._shapes.items() if each != identity})
            return not self._fails(tried.views_by_name[name], tried)

        self._leave(next(filter(is_needed, read), read[0]), f"the view {view.name} needs it")
        return False

    def _fails(self, view: View, structure: Structure) -> bool:
        return fault_in(view, Schema(structure.columns, self._workspace, is_alone=True)) is not None

    def _result(self, shapes: dict[int, Column | None]) -> Structure:
        before, after, now = self._before, self._after, self._now
        columns = {}
        for identity, column in now.by_id.items():
            if shape := shapes.get(identity, column):
                description = self._descriptions.get(identity, column.description)
                named = replace(shape, name=self._names.get(identity, column.name), description=description)
                columns[identity] = named.succeeding(column)
        for identity, shape in shapes.items():
            if shape and identity not in columns:
                # A dropped column's values can come back no other way, so a taken name doesn't stop it.
                while not _is_free(shape, columns.values()):
                    shape = replace(shape, name=shape.name + _RESTORED)
                columns[identity] = shape
        ordered = [columns[each] for each in _in_order(columns, before.by_id, after.by_id, now.by_id)]
        views = {name: self._reworded(view, now, ordered) for name, view in now.views_by_name.items()}
        views |= {name: self._reworded(view, before, ordered) for name, view in self._views.items()}
        kept = {name: view for name, view in views.items() if view}
        order = _in_order(kept, before.views_by_name, after.views_by_name, now.views_by_name)
        return replace(now, **self._heading, columns=ordered, views=[kept[name] for name in order])

    def _reworded(self, view: View | None, written_for: Structure, columns: Sequence[Column]) -> View | None:
        return view and Rewording(written_for.columns, columns, self._workspace).of(view)


def _in_order(kept: Iterable[Key], before: Iterable[Key], after: Iterable[Key], now: Iterable[Key]) -> list[Key]:
    """As before the edit, unless someone has reordered them since. What returns follows its old neighbour."""
    kept, before, after = list(kept), list(before), list(after)
    order = [each for each in now if each in kept]
    common = [each for each in order if each in before and each in after]
    if common == [each for each in after if each in common]:
        earlier = (each for each in before if each in common)
        order = [next(earlier) if each in common else each for each in order]
    for place, each in enumerate(before):
        if each in kept and each not in order:
            neighbours = [order.index(other) + 1 for other in before[:place] if other in order]
            order.insert(neighbours[-1] if neighbours else 0, each)
    return order


def _without(structure: Structure, identity: int) -> list[Column]:
    return [column for column in structure.columns if column.id != identity]


def _is_free(column: Column, others: Iterable[Column]) -> bool:
    try:
        require_free_name(column, others)
    except Refusal:
        return False
    return True
