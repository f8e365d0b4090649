"""A bound expression: its SQL and type, and as much of its shape as the checks need."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tablegate.sql.faults import too_complex
from tablegate.sql.printing import MEMBERSHIPS, RANGES
from tablegate.sql.typed import Typed

# The engine's analysis of a query can't be interrupted, so its work is bounded here.
MOST_NODES = 5000
MOST_DEPTH = 64
# Well within what the engine is set to accept.
MOST_PRINTED_CHARACTERS = 200 * 1024
_CHARACTERS_PER_NODE = 16


class Term(NamedTuple):
    value: Typed
    # A function's name, or "literal", "column", "aggregate", "window", "lambda", "subquery", "source" or "outer".
    op: str
    parts: tuple["Term", ...] = ()
    # A column's name, or an aggregate's.
    label: str = ""
    size: int = 1
    depth: int = 1
    aggregated: bool = False
    windowed: bool = False
    constant: bool = False
    # If the planner can work it out: through how many steps that could each lengthen it. Otherwise 0.
    folds: int = 0
    # Its size with the subqueries' columns written out too, as the planner does when it pushes a filter down.
    unfolded_size: int = 1

    @property
    def sql(self) -> str:
        return self.value.sql

    @property
    def may_be_long(self) -> bool:
        return self.value.kind in ("text", "other")


def literal(value: Typed) -> Term:
    return Term(value, "literal", size=1 + len(value.sql) // _CHARACTERS_PER_NODE, constant=True, folds=1)


def branch(value: Typed, op: str, parts: Sequence[Term], label: str = "") -> Term:
    size, depth, folds = 1, 0, 1
    aggregated, windowed, constant = op == "aggregate", op == "window", op not in ("aggregate", "window", "arrayJoin")
    foldable = constant and op != "materialize"
    for part in parts:
        size, depth, folds = size + part.size, max(depth, part.depth), max(folds, part.folds)
        aggregated, windowed = aggregated or part.aggregated, windowed or part.windowed
        constant, foldable = constant and part.constant, foldable and part.folds > 0
    if op in RANGES:
        # The engine turns BETWEEN into two comparisons, each with a copy of the operand.
        size += parts[0].size
    elif op in MEMBERSHIPS or op == "array":
        # A list of literals is one value to the engine.
        size -= sum(part.op == "literal" for part in parts) * 3 // 4
    if depth >= MOST_DEPTH:
        raise too_complex(f"{MOST_DEPTH} levels of operators and calls")
    require_room(size, value.sql)
    require_room(unfolded_size := 1 + sum(part.unfolded_size for part in parts if part.op != "literal"))
    folds = (
        (folds + (op not in ("array", "tuple", "lambda")) if value.kind in ("text", "other") else 1) if foldable else 0
    )
    return Term(value, op, tuple(parts), label, size, depth + 1, aggregated, windowed, constant, folds, unfolded_size)


def require_room(size: int, sql: str = "") -> None:
    if size > MOST_NODES:
        raise too_complex(f"{MOST_NODES:,} terms")
    if len(sql) > MOST_PRINTED_CHARACTERS:
        raise too_complex(f"{MOST_PRINTED_CHARACTERS // 1024} KiB")


def is_correlated(term: Term) -> bool:
    """Whether it holds a subquery that uses the columns of a SELECT around it."""
    subqueries = [part for part in walk([term]) if part.op == "subquery"]
    return any(part.op == "outer" for part in walk(subqueries, into_subqueries=True))


def walk(terms: Sequence[Term], *, into_subqueries: bool = False) -> Iterator[Term]:
    """Each as often as it occurs."""
    pending = list(terms)
    while pending:
        yield (term := pending.pop())
        if into_subqueries or term.op != "subquery":
            pending += term.parts
