"""A query that has been bound and printed, and the set operations on such queries."""

from collections.abc import Sequence
from typing import NamedTuple

from tablegate.sql import costs
from tablegate.sql.calls import common
from tablegate.sql.faults import refuse
from tablegate.sql.selects import CARRIER, Column
from tablegate.sql.terms import Term, require_room, walk
from tablegate.sql.typed import Typed, of_one_type


class Bound(NamedTuple):
    """Its outputs are called _c1, _c2 and so on."""

    columns: list[Column]
    # Without its last LIMIT.
    body: str
    limit: str
    terms: list[Term]

    def as_term(self, value: Typed) -> Term:
        size = 1 + sum(term.size for term in self.terms)
        require_room(size, value.sql)
        return Term(value, "subquery", tuple(self.terms), size=size)

    def as_operand(self, value: Typed) -> Term:
        """The planner goes through a subquery in an expression twice, and so through one inside it four times."""
        inner = (term.depth for term in walk(self.terms, into_subqueries=True) if costs.is_operand(term))
        costs.require_at_most(costs.NESTED, depth := 1 + max(inner, default=0))
        return self.as_term(value)._replace(label=costs.OPERAND, depth=depth)

    @property
    def sql(self) -> str:
        return self.body + self.limit

    def output(self, place: int, alias: str = CARRIER) -> Typed:
        """As a SELECT around it sees it."""
        return self.columns[place].term.value._replace(sql=f"{alias}._c{place + 1}", literal=None, members=())

    def giving(self, values: Sequence[Typed]) -> "Bound":
        """With these, which are made from `output`, in place of its columns."""
        if all(value.sql == self.output(place).sql for place, value in enumerate(values)):
            return self
        selected = ", ".join(f"{value.sql} AS _c{place}" for place, value in enumerate(values, 1))
        return self._replace(body=f"SELECT {selected} FROM ({self.sql}) AS {CARRIER}", limit="")


def select_from(columns: int, source: str, alias: str) -> str:
    places = range(1, columns + 1)
    return f"SELECT {', '.join(f'{alias}._c{place} AS _c{place}' for place in places)} FROM {source} AS {alias}"


def combined(branches: list[Bound], operators: Sequence[str]) -> Bound:
    widths = sorted({len(each.columns) for each in branches})
    if len(widths) > 1:
        message = f"One side of {operators[0].split()[0]} has {widths[0]} columns, and another {widths[-1]}."
        raise refuse(message, "Select as many on each side, in the same order.")
    by_column = [of_one_type([each.output(place) for each in branches]) for place in range(widths[0])]
    columns = []
    for sides, values in zip(zip(*(each.columns for each in branches), strict=True), by_column, strict=True):
        cut, spells = min((each.cut for each in values if each.cut), default=None), {each.spell for each in values}
        value = common(values, "")._replace(cut=cut, spell=spells.pop() if len(spells) == 1 else None)
        heaviest = max((side.term for side in sides), key=lambda term: (term.size * term.folds, term.unfolded_size))
        columns.append(Column(sides[0].label, heaviest._replace(value=value)))
    branches = [each.giving(values) for each, values in zip(branches, zip(*by_column, strict=True), strict=True)]
    body = f"({branches[0].sql})" + "".join(
        f" {op} ({each.sql})" for op, each in zip(operators, branches[1:], strict=True)
    )
    return Bound(columns, body, "", [each.as_term(Typed(body, "other")) for each in branches])
