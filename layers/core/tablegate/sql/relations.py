"""What one SELECT reads from, and which of its columns a name means.

No name is left for the engine to look up, so no alias or scope can make it read a hidden column.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tablegate.errors import shown
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.quoting import quote_name
from tablegate.sql.terms import Term
from tablegate.sql.typed import of_field

TIMES = ("created_at", "updated_at")


@dataclass(eq=False)
class Opened:
    """A source or a subquery in FROM."""

    # In the order of *.
    names: list[str]
    # By its place in `names`. A column is noted as read only when it is asked for.
    column: Callable[[int], Term]
    # Its alias first.
    qualifiers: Sequence[tuple[str, ...]] = ()
    # A table's columns answer to these too, and in any letter case.
    other_names: Sequence[str] = ()
    # Those that ARRAY JOIN has turned into their elements.
    unnested: dict[int, Term] = field(default_factory=dict)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in reversed(list(enumerate(self.names)))}

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {fold(name): place for names in (self.other_names, self.names) for place, name in enumerate(names)}

    def place(self, name: str, any_case: bool = False) -> int | None:
        place = self._places.get(name)
        return self._folded.get(fold(name)) if place is None and (any_case or self.other_names) else place

    def term(self, place: int) -> Term:
        return self.unnested.get(place) or self.column(place)

    def find(self, name: str, any_case: bool = False) -> Term | None:
        place = self.place(name, any_case)
        return None if place is None else self.term(place)


def star_order(each: Field) -> tuple[bool, bool]:
    """In a table's *, the id comes first and the times last."""
    return each.key != "id", each.key in TIMES


def open_source(source: Source, alias: str, context: Context) -> Opened:
    """With no `alias`, a table's fields are read straight from its stored rows."""
    read = context.read.setdefault(source, {})
    fields = source.fields
    if source.is_table:
        fields = sorted(fields, key=star_order)

    def sql_of(each: Field) -> str:
        if not alias:
            return each.sql if each.sql.isidentifier() else f"({each.sql})"
        return f"{alias}.{inner_name(source, each) if source.is_table else quote_name(each.name)}"

    def column(place: int) -> Term:
        read[fields[place].name] = each = fields[place]
        return Term(of_field(each, sql_of(each)), "column", label=each.name)

    keys, names = [each.key for each in fields], [each.name for each in fields]
    if not source.is_table:
        return Opened(names, column)
    return Opened(keys, column, other_names=names) if alias else Opened(names, column, other_names=keys)


def prelude_name(source: Source, context: Context, is_final: bool = False) -> str:
    """For a source of which only some rows may be read."""
    return f"_{'f' if is_final else 's'}{list(context.read).index(source) + 1}"


def inner_name(source: Source, each: Field) -> str:
    return f"_c{source.fields.index(each) + 1}"


class Relations:
    def __init__(self) -> None:
        self.opened: list[Opened] = []
        # The columns that USING has made one, and the aliases of ARRAY JOIN.
        self.made: dict[str, Term] = {}
        # The SQL of columns that a join has found equal to a namesake.
        self.equated: set[str] = set()
        self._merged: list[str] = []

    def merge(self, columns: dict[str, Term]) -> None:
        self.made |= columns
        self._merged = list(dict.fromkeys([*columns, *self._merged]))

    def find(
        self, name: str, any_case: bool = False, selected: Callable[[], Term | None] = lambda: None
    ) -> Term | None:
        if name in self.made:
            return self.made[name]
        having = [(each, place) for each in self.opened if (place := each.place(name, any_case)) is not None]
        # Of just two sources, the engine would silently take the first one's.
        if len(having) > 1 and not all(each.term(place).sql in self.equated for each, place in having):
            if term := selected():
                return term
            choices = " or ".join(f"{each.qualifiers[0][-1]}.{name}" for each, _ in having if each.qualifiers)
            raise refuse(f"Several sources have a column {shown(name)}.", f"Say whose it is: {choices[:300]}.")
        return having[0][0].term(having[0][1]) if having else None

    def qualified(self, qualifier: tuple[str, ...], any_case: bool = False) -> Opened | None:
        wanted = tuple(map(fold, qualifier)) if any_case else qualifier
        for most in (1, None):
            for each in self.opened:
                if any(wanted == (tuple(map(fold, own)) if any_case else own) for own in each.qualifiers[:most]):
                    return each
        return None

    def star(self, only: Opened | None = None) -> Iterator[tuple[str, Opened | None, Callable[[], Term]]]:
        merged = [] if only else self._merged
        for name in merged:
            yield name, None, lambda name=name: self.made[name]  # type: ignore[misc]
        for each in [only] if only else self.opened:
            hidden = {each.place(name) for name in merged}
            for place, name in enumerate(each.names):
                if place not in hidden:
                    yield name, each, lambda each=each, place=place: each.term(place)  # type: ignore[misc]
