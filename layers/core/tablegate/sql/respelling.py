"""A SELECT that was written when its tables and columns had other names, in the names that they have now.

The guard prints a query by its columns' places, with no name in it. So a new text is taken only if, under the new
names, it prints just as the old one does under the old names.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL, KEYWORDS
from tablegate.sql.queries import Shared, bind_query
from tablegate.sql.quoting import quote_name
from tablegate.sql.relations import star_order
from tablegate.sql.scopes import Scope
from tablegate.sql.terms import Term
from tablegate.sql.tokens import Token, scan
from tablegate.sql.tree import Name, Query, Relation

Written = tuple[str, ...]
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")
# A name that comes through a subquery is found one pass after the name inside it.
_MOST_PASSES = 16


class Renamed(NamedTuple):
    """A source in FROM. Its two forms have the same fields, in the same order."""

    then: Source
    now: Source
    # What to write for it now.
    name: Written


def respelled(sql: str, sources: Mapping[Written, Renamed]) -> str:
    """`sources` is by the name in `sql`. Raises a Refusal if no text means the same."""
    before = _Listening({name: each.then for name, each in sources.items()})
    printed, now = before.printed(sql), {each.name: each.now for each in sources.values()}
    # From the least change to the most. The last keeps the old names, since a new one can make an alias ambiguous.
    for columns, may_mend in ((None, True), (_common_names(sources), True), ({}, True), ({}, False)):
        draft = _Draft(sql, sources)
        if columns is not None:
            draft.rename_everywhere(columns)
            draft.list_columns(columns, before.meanings.keys() if may_mend else ())
        for _ in range(_MOST_PASSES):
            text, attempt = draft.text(), _Mending(now, draft, before)
            with suppress(Refusal):
                if attempt.printed(text) == printed and draft.text() == text:
                    return text
            if draft.text() == text:
                break
    raise refuse("Its tables have changed in a way that would change its meaning.", "Check it, and save it again.")


def roughly_respelled(sql: str, sources: Mapping[Written, Renamed]) -> str:
    """For someone to mend."""
    draft = _Draft(sql, sources)
    draft.rename_everywhere(_common_names(sources))
    return draft.text()


def spellings_in(sql: str) -> set[str]:
    return {fold(token.text) for token in scan(sql) if _is_name(token)}


def written_out(parts: Written) -> str:
    return ".".join(
        part if _PLAIN_NAME.fullmatch(part) and part.upper() not in KEYWORDS else quote_name(part) for part in parts
    )


def _is_name(token: Token) -> bool:
    return token.kind in ("word", "quoted")


def _pairs(source: Renamed) -> Iterator[tuple[Field, Field]]:
    return zip(source.then.fields, source.now.fields, strict=True)


def _common_names(sources: Mapping[Written, Renamed]) -> dict[str, str]:
    """One new name for each that no column has kept, for USING and the like, which know no qualifier."""
    pairs = [pair for source in sources.values() for pair in _pairs(source)]
    kept = {now.key for then, now in pairs if then.key == now.key}
    changed = (pair for pair in reversed(pairs) if pair[0].key not in kept)
    return {fold(spelling): now.key for then, now in changed for spelling in (then.key, then.name)}


class _Mention(NamedTuple):
    """A source in FROM: the places of its name's first token and of the last one of its alias."""

    relation: Relation
    name: Written
    first: int
    end: int


class _Locating(Parser):
    def __init__(self, sql: str) -> None:
        super().__init__(sql, FULL)
        self.mentions: list[_Mention] = []
        self.aliases: set[str] = set()
        self.patterns: list[str] = []
        self.statement()

    def _pattern(self) -> str:
        self.patterns.append(super()._pattern())
        return self.patterns[-1]

    def _relation(self) -> Relation:
        first, relation = self.position, super()._relation()
        if not isinstance(relation.origin, Query):
            self.mentions.append(_Mention(relation, relation.origin, first, self.position - 1 - relation.is_final))
        self.aliases.add(fold(relation.alias or ""))
        return relation

    def _cte(self, may_recur: bool) -> Relation:
        relation = super()._cte(may_recur)
        self.aliases.add(fold(relation.alias or ""))
        return relation


class _Draft:
    """The old text, with some tokens replaced. All between them stays, comments too."""

    def __init__(self, sql: str, sources: Mapping[Written, Renamed]) -> None:
        parser = _Locating(sql)
        self._sql, self._tokens, self._patterns = sql, parser.tokens, parser.patterns
        self._pieces = [sql[token.start : token.end] for token in self._tokens]
        self._mentions = [(each, sources[each.name]) for each in parser.mentions if each.name in sources]
        self._before_dots = [place - 1 for place, token in enumerate(self._tokens) if token.key == "."]
        self._of_sources: set[int] = set()
        # By where a token ends in the latest text: its place.
        self.places: dict[int, int] = {}
        for mention, source in self._mentions:
            self._rename_source(mention, source.name, parser.aliases)

    def text(self) -> str:
        text, done, self.places = "", 0, {}
        for place, (token, piece) in enumerate(zip(self._tokens, self._pieces, strict=True)):
            text, done = text + self._sql[done : token.start] + piece, token.end
            self.places.setdefault(len(text), place)
        return text

    def old_end(self, place: int) -> int:
        return self._tokens[place].end

    def put(self, last: int, old_parts: int, parts: Written) -> None:
        first = last - 2 * (old_parts - 1)
        self._pieces[first : last + 1] = [*[""] * (last - first), written_out(parts)]

    def rename_everywhere(self, names: Mapping[str, str]) -> None:
        for place, token in enumerate(self._tokens):
            is_free = _is_name(token) and place not in self._of_sources
            if is_free and fold(token.text) in names and self._tokens[place + 1].key not in ("(", "."):
                self.put(place, 1, (names[fold(token.text)],))

    def list_columns(self, names: Mapping[str, str], mendable: Collection[int]) -> None:
        """Writes FROM deals AS deals (id, …) for a table with a column that the text can't call by its own name."""
        fixed = {fold(each.text) for each in self._tokens if _is_name(each) and each.end not in mendable}

        def name_of(then: Field, now: Field) -> str:
            if not then.key.isprintable():
                return now.key
            if any(bool(re.search(each, then.key)) != bool(re.search(each, now.key)) for each in self._patterns):
                return then.key
            return now.key if fixed.isdisjoint({then.key, "natural"}) else names.get(then.key, then.key)

        for (relation, _, _, end), source in self._mentions:
            pairs = sorted(_pairs(source), key=lambda pair: star_order(pair[1]))
            listed = [name_of(*pair) for pair in pairs]
            if listed != [now.key for _, now in pairs] and not relation.column_names:
                alias = "" if relation.alias else f" AS {written_out(source.name[-1:])}"
                self._pieces[end] += f"{alias} ({', '.join(written_out((each,)) for each in listed)})"

    def _rename_source(self, mention: _Mention, name: Written, aliases: set[str]) -> None:
        old = mention.name
        last = mention.first + 2 * (len(old) - 1)
        self._of_sources.update(range(mention.first, mention.end + 1))
        if name == old:
            return
        self.put(last, len(old), name)
        qualifiers = {old: name} | ({} if fold(old[-1]) in aliases or len(old) == 1 else {old[-1:]: name[-1:]})
        for qualifier, renamed in qualifiers.items():
            wanted = [each for part in qualifier for each in (fold(part), ".")]
            for place in self._before_dots:
                run = self._tokens[place : place + len(wanted)]
                is_qualifier = self._tokens[place - 1].key != "." and [fold(each.text) for each in run] == wanted
                if is_qualifier and not any(each.first == place for each, _ in self._mentions):
                    self.put(place + len(wanted) - 2, len(qualifier), renamed)


class _Listening(Context):
    """Notes what each name means, by where it ends."""

    def __init__(self, sources: Mapping[Written, Source]) -> None:
        def find(name: Written) -> Source:
            if name not in sources:
                raise refuse("It names a source that it didn't when it was saved.", "")
            return sources[name]

        super().__init__(FULL, find, "", is_paged=False)
        self.meanings: dict[int, set[str]] = {}
        self.lengths: dict[int, int] = {}

    def printed(self, sql: str) -> tuple[str, list[str]]:
        bound = bind_query(Parser(sql, FULL).statement(), self, Shared({}, {}), None, is_whole=True)
        return bound.sql, [source.name for source in self.read]

    def resolve(self, scope: Scope, name: Name, per_row: bool) -> Term:
        term = scope.name(name.parts, per_row)
        self.meanings.setdefault(name.end, set()).add(term.sql)
        self.lengths[name.end] = len(name.parts)
        return term


class _Mending(_Listening):
    """Where a name no longer means what it did, it puts one that does into the draft."""

    def __init__(self, sources: Mapping[Written, Source], draft: _Draft, before: _Listening) -> None:
        super().__init__(sources)
        self._draft, self._before, self._places, self.now = draft, before, draft.places, before.now

    def resolve(self, scope: Scope, name: Name, per_row: bool) -> Term:
        # A name that * has made stands nowhere in the text.
        place = self._places.get(name.end) if name.end else None
        if place is None or (old_end := self._draft.old_end(place)) not in self._before.meanings:
            return scope.name(name.parts, per_row)
        meant = self._before.meanings[old_end]
        for parts in _candidates(scope, name.parts, meant):
            with suppress(Refusal):
                if (term := scope.name(parts, per_row)).sql in meant:
                    if parts != name.parts:
                        self._draft.put(place, self._before.lengths[old_end], parts)
                    return term
        raise refuse("No name means the same.", "")


def _candidates(innermost: Scope, written: Written, meant: set[str]) -> Iterator[Written]:
    """Those that are most like the written one come first."""
    yield written
    scope: Scope | None = innermost
    while scope:
        for opened in scope.relations.opened:
            for place, key in enumerate(opened.names):
                if opened.term(place).sql in meant:
                    titles = opened.other_names[place : place + 1] if written[-1] != fold(written[-1]) else []
                    qualifiers = sorted([(), *opened.qualifiers], key=lambda each: abs(len(each) + 1 - len(written)))
                    yield from ((*qualifier, column) for qualifier in qualifiers for column in (*titles, key))
        scope = scope.outer
