"""What a view's names meant behind its links when it was saved, and the view in the names of today."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tablegate.cells.column import Column
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, OptionHistory, Source, fold
from tablegate.sql.option_words import Listen, Place, folded, options_met, with_todays_options, with_words
from tablegate.sql.renaming import replaced
from tablegate.sql.respelling import written_out
from tablegate.sql.table import TableSelect, guard_tree, is_a_name, parse_select
from tablegate.sql.tokens import Token, scan
from tablegate.tables.model.erased import GONE_IN_SQL, NAMES_ERASED
from tablegate.tables.model.known import KnownTable, sort_of
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import View

_MEND = "Undo that change, or save the view again."


def knowing_its_links(view: View, schema: Schema) -> View:
    """For a view in today's names. Raises a Refusal if it doesn't work."""
    reading = _Reading(view, schema, is_as_saved=False)
    query = reading.guarded(reading.texts)
    links = query.context.links
    if not links.followed:
        return replace(view, linked={})
    by_spelling = options_met(reading.texts, (), reading.bound).by_spelling
    spelled = {folded(token) for text in reading.texts for token in scan(text) if token.kind == "text"}
    linked, worked_with = defaultdict[str, KnownTable](KnownTable), _worked_with(query)
    named = {id(each) for _, path in links.reached for each in path}
    for link in query.links:
        table_id = link.source.name
        if link.is_labelled:
            linked[table_id] = replace(linked[table_id], label=_identity(link.source.label))
        known = linked[table_id]
        for name, field in link.read.items():
            if id(field) in named and (identity := _identity(field)):
                column, is_by_spelling = field.cell.column, (table_id, field.key) in by_spelling
                known.columns[identity] = column.name
                if name in worked_with:
                    known.sorts[identity] = sort_of(column)
                if column.options:
                    known.options[identity] = {
                        word: each
                        for word, each in column.options_by_word.items()
                        if is_by_spelling or fold(each) in spelled
                    }
    return replace(view, linked=dict(linked))


def in_todays_names(view: View, schema: Schema) -> View:
    """The same rows and columns, knowing nothing of the past. Raises a Refusal if no text means the same."""
    # An edit asks about its own table alone, and removes a view that fails there.
    if not schema.is_alone and any(GONE_IN_SQL in text for text in (view.condition or "", *(view.columns or ()))):
        raise _broken(view, NAMES_ERASED, "Mend the view and save it.")
    if not ((view.condition or view.columns) and any(cell.column.table_session for cell in schema.cells)):
        return replace(view, linked={})
    then = _Reading(view, schema, is_as_saved=True)
    try:
        reached = then.guarded(then.texts).context.links.reached
    except Refusal as fault:
        raise (_broken(view, then.losses[0]) if then.losses and fault.http_status < 500 else fault) from None
    try:
        texts = with_todays_options(then.texts, then.options, then.bound)
    except Refusal as fault:
        raise _broken(view, fault.message) from None
    paths = dict(reached)
    texts = [replaced(text, dict(_renames(text, paths))) for text in texts]
    if texts != then.texts:
        # A new name may be one that means something else here, such as that of a column with a dot in it.
        again = _Reading(view, schema, is_as_saved=False).guarded(texts).context.links.reached
        if [[each.sql for each in path] for _, path in again] != [[each.sql for each in path] for _, path in reached]:
            raise _broken(view, "A linked column has been renamed in a way that would change its meaning.")
    return then.written(texts)


def with_own_options(view: View, schema: Schema, column: Column, renamed: Mapping[str, str]) -> View:
    """`renamed` is by folded option. The same word may be compared with another column, and then stays."""
    reading = _Reading(view, schema, is_as_saved=False)
    met = options_met(reading.texts, renamed, reading.bound).words
    words = {word: renamed[folded(word[1])] for word, places in met.items() if ("", column.key) in places}
    return replace(reading.written(with_words(reading.texts, words)), linked=view.linked)


def reads_spelling(view: View, schema: Schema, column: Column) -> bool:
    """Whether it depends on how its own table's options are spelled, and not only on which one a cell holds."""
    reading = _Reading(view, schema, is_as_saved=False)
    return ("", column.key) in options_met(reading.texts, (), reading.bound).by_spelling


class _Reading:
    """A view before the guard, which is shown the linked tables as they are, or as the view knew them."""

    def __init__(self, view: View, schema: Schema, *, is_as_saved: bool) -> None:
        self._view, self._schema, self._is_as_saved = view, schema, is_as_saved
        self._whole = [view.condition or "", *(view.columns or ())]
        # The condition and each entry. One that is a column's whole name is not SQL, and is left empty.
        self.texts = ["" if is_a_name(text, schema.fields) else text for text in self._whole]
        # These two are of the tables that the guard has come to, so that they tell of none that is out of sight.
        self.losses: list[str] = []
        self.options: dict[Place, OptionHistory] = {}

    def written(self, texts: Sequence[str]) -> View:
        condition, *entries = (text or whole for text, whole in zip(texts, self._whole, strict=True))
        return View(self._view.name, self._view.condition and condition, self._view.columns and entries)

    def guarded(self, texts: Sequence[str], listen: Listen = lambda _, field: field) -> TableSelect:
        view, fields = self.written(texts), [self._field("", each, listen) for each in self._schema.fields]
        return guard_tree(parse_select(view.condition or "", view.columns, fields), fields, is_saved=True)

    def bound(self, texts: Sequence[str], listen: Listen) -> Context:
        return self.guarded(texts, listen).context

    def _field(self, holder: str, field: Field, listen: Listen) -> Field:
        """The `holder` is "" until a link leaves the view's own table, whose edits rewrite the view at once."""

        def target() -> Source | None:
            if not (now := field.target and field.target()):
                return None
            its = "" if not holder and now.name == self._schema.workspace.table_id else now.name
            source = self._as_saved(now, field, is_own=not its) if self._is_as_saved else now
            fields = [self._field(its, each, listen) for each in source.fields]
            return replace(source, fields=fields, label=source.label and fields[source.fields.index(source.label)])

        # Any word passes, since an option may have another name by now.
        return listen(holder, replace(field, canonical=field.canonical and str, target=field.target and target))

    def _as_saved(self, now: Source, link: Field, *, is_own: bool) -> Source:
        if (known := self._view.linked.get(now.name)) is None:
            self.losses.append(f"Its column {shown(link.name)} has been retyped.")
            raise refuse(self.losses[-1], _MEND)
        label = now.label if known.label == _identity(now.label) else None
        if known.label and not label:
            how = "dropped, retyped or replaced"
            self.losses.append(f"It compares {shown(link.name)} with a label, and the labels' column has been {how}.")
        if is_own:
            return replace(now, label=label)
        columns: list[Column] = [each.cell.column for each in now.fields if each.cell]
        lost = known.losses(columns)
        self.losses += [f"The linked column {shown(name)} has been {how}." for name, how in lost.values()]
        self.options |= {(now.name, key): each for key, each in known.option_histories(columns).items()}
        fields = [then for each in now.fields if _identity(each) not in lost and (then := known.as_it_was(each))]
        # Its name today may have been another column's.
        label = label and replace(label, name="", key="")
        return replace(now, fields=[*fields, *filter(None, [label])], label=label)


def _identity(field: Field | None) -> str | None:
    return str(field.cell.column.id) if field and field.cell else None


def _worked_with(query: TableSelect) -> set[str]:
    """The names of what it reads through links, but for what it only shows."""
    calculated = (each.value.sql for each in query.outputs if query.grouped or not each.field)
    return set(re.findall(r"\w+", " ".join([query.where, query.tail, *calculated, *query.context.links.followed])))


def _renames(text: str, paths: dict[tuple[str, ...], list[Field]]) -> Iterator[tuple[Token, str]]:
    for tokens in _dotted_names(text):
        path = paths.get(tuple(token.text for token in tokens), [])
        for token, field in zip(tokens[1:], path, strict=False):
            if (now := field.cell and field.cell.column) and fold(token.text) not in (now.key, fold(now.name)):
                yield token, written_out((now.key if token.text == field.key else now.name,))


def _dotted_names(text: str) -> list[list[Token]]:
    paths: list[list[Token]] = []
    follows_a_dot = False
    for token in scan(text) if "." in text else []:
        if token.kind in ("word", "quoted"):
            if follows_a_dot and paths:
                paths[-1].append(token)
            else:
                paths.append([token])
        follows_a_dot = token.key == "."
    return paths


def _broken(view: View, cause: str, remedy: str = _MEND) -> Refusal:
    message = f"The view {shown(view.name)} no longer means what it did. {cause}"
    return invalid("view", message, remedy, view=view.name)
