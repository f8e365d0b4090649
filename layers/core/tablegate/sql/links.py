"""Reading through a relation in a table's own language: `company.country`, and a link's label beside text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.terms import Term
from tablegate.sql.typed import NULL, of_field

MOST_HOPS = 3
_MOST_LINKS = 8
# What lies behind a link that isn't followed, and whatever is made of that.
UNKNOWN = NULL._replace(sql="_unknown")


@dataclass
class Link:
    """A table that must be joined, with its id as `alias` and each of `read` under its name there."""

    relation: str
    source: Source
    alias: str
    hops: int
    read: dict[str, Field] = field(default_factory=dict)
    is_labelled: bool = False


class Links:
    def __init__(self) -> None:
        self.followed: dict[str, Link] = {}
        # Each name that goes through a link, with the fields that its parts after the first stand for.
        self.reached: list[tuple[tuple[str, ...], list[Field]]] = []

    def member(self, term: Term, parts: tuple[str, ...]) -> Term:
        """The `term` is that of the first part."""
        path: list[Field] = []
        self.reached.append((parts, path))
        for name in parts[1:]:
            if not is_link(term):
                raise refuse(f"{shown(term.label)} is not a relation, so nothing follows it.", "Write the name alone.")
            if not (link := self._follow(term)):
                return Term(UNKNOWN, "column", label=term.label)
            path.append(find_field(link.source.fields, name) or _unknown(term, name, link.source))
            term = self._column(link, path[-1], term)
        return term

    def label(self, term: Term) -> Term:
        if not (link := self._follow(term)):
            return Term(UNKNOWN, "column", label=term.label)
        if not link.source.label:
            message = f"The rows that {shown(term.label)} links to have no text column, and so no label."
            raise refuse(message, "Compare it with a record's id.")
        link.is_labelled = True
        return self._column(link, link.source.label, term)

    def _follow(self, term: Term) -> Link | None:
        assert term.value.field and term.value.field.target
        if term.sql not in self.followed:
            if not (source := term.value.field.target()):
                return None
            hops = 1 + max((each.hops for each in self.followed.values() if term.sql in each.read), default=0)
            if hops > MOST_HOPS or len(self.followed) == _MOST_LINKS:
                message = f"A name goes through at most {MOST_HOPS} links, and a query through {_MOST_LINKS}."
                raise refuse(message, "Use run_query, with joins.")
            self.followed[term.sql] = Link(term.sql, source, f"_l{len(self.followed) + 1}", hops)
        return self.followed[term.sql]

    @staticmethod
    def _column(link: Link, found: Field, relation: Term) -> Term:
        name = f"{link.alias}_{link.source.fields.index(found)}"
        link.read[name] = found
        whole = replace(found, name=f"{relation.label}.{found.name}", key=f"{relation.label}.{found.key}")
        return Term(of_field(whole, name), "column", label=whole.name)


def is_link(term: Term) -> bool:
    return term.op == "column" and bool(term.value.field and term.value.field.target)


def find_field(fields: Sequence[Field], name: str) -> Field | None:
    wanted = fold(name)
    return next((each for each in fields if wanted in (each.key, fold(each.name))), None)


def _unknown(relation: Term, name: str, source: Source) -> NoReturn:
    keys = [each.key for each in source.fields]
    message = f"The table that {shown(relation.label)} links to has no column {shown(name)}.{did_you_mean(name, keys)}"
    column = f"{relation.label}.{name}"[:200].encode(errors="replace").decode()
    raise Refusal("UNKNOWN_COLUMN", message, f"It has: {', '.join(keys[:50])}.", column=column)
