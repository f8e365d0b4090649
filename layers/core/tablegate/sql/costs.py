"""Caps on work that the engine can't interrupt, and that would therefore outlast its time limit.

It looks at the clock between steps, but not while it plans a query, compiles patterns or runs one function on a block.
"""

import re
from collections import Counter
from collections.abc import Sequence

from tablegate.sql.faults import refuse
from tablegate.sql.printing import COMPARISONS, LIKES, RANGES
from tablegate.sql.terms import Term, is_correlated, walk
from tablegate.sql.texts import count_keys

_PERCENT = "% wildcards"
_UNDERSCORE = "_ wildcards"
_PATTERN = "bytes of LIKE patterns and regular expressions"
_DISTINCT = "aggregates of distinct values"
_SOURCES = "reads of a source, with its CTEs written out"
_SELECTS = "subqueries, with its CTEs written out"
_WINDOWS = "window functions"
_CROSS = "comparisons of one column or calculation with another in one SELECT"
KEYS = "GROUP BY keys"
SETS = "sets of GROUP BY keys"
NESTED = "subqueries in expressions that are inside one another"
SORT_KEYS = "calculated sort keys, with the selected ones that break ties"
_CORRELATED = "subqueries that use an outer query's columns"
_ARRAY_JOINS = "different uses of arrayJoin"
# The label of a subquery that stands in an expression.
OPERAND = "operand"
JOINS = "joins in one SELECT"
_TEXT_KEYS = "texts of a table that are sorted, compared by their order, or given to min or max"
_MOST = {_PERCENT: 1024, _UNDERSCORE: 256, _PATTERN: 6000, _DISTINCT: 256, _SOURCES: 100, _SELECTS: 150, _WINDOWS: 100}
_MOST |= {_CROSS: 100, KEYS: 256, SETS: 64, JOINS: 24, NESTED: 7, SORT_KEYS: 500, _CORRELATED: 32, _ARRAY_JOINS: 32}
_MOST |= {_TEXT_KEYS: 100}
_MOST_UNDERSCORES_IN_A_PATTERN = 64
_MOST_BYTES_MATCHED_ON_EVERY_ROW = 64
_ESCAPED = re.compile(r"\\.", re.DOTALL)
_TAKES_A_REGULAR_EXPRESSION = re.compile("[mM]atch|[rR]egexp|^extract(All|Groups|$)|[sS]imilarTo")
_COUNTED = {"source": _SOURCES, "subquery": _SELECTS, "window": _WINDOWS}


def require_at_most(what: str, count: int) -> None:
    if count > _MOST[what]:
        raise refuse(f"The SQL has more than {_MOST[what]} {what}.", "Split it over several calls.")


def is_operand(term: Term) -> bool:
    return term.op == "subquery" and term.label == OPERAND


def check_comparisons(terms: Sequence[Term]) -> None:
    """The planner derives every consequence of a < b AND b < c AND …"""
    if sum(term.size for term in terms) <= _MOST[_CROSS]:
        return
    compared = (term.parts for term in walk(terms) if term.op in COMPARISONS or term.op in RANGES)
    require_at_most(_CROSS, sum(sum(not part.constant for part in parts) > 1 for parts in compared))


def check_costs(terms: Sequence[Term], printed: str) -> None:
    counts = Counter({_TEXT_KEYS: count_keys(printed)})
    array_joins = set()
    for term in walk(terms, into_subqueries=True):
        counts[_CORRELATED] += is_operand(term) and is_correlated(term)
        if term.op in _COUNTED:
            counts[_COUNTED[term.op]] += 1
        elif term.op == "arrayJoin":
            array_joins.add(term.sql)
        elif term.op == "aggregate":
            counts[_DISTINCT] += term.label == "distinct"
        elif term.op in LIKES and len(term.parts) > 1:
            _count_wildcards(term.parts[0], term.parts[1], counts)
        elif term.parts and _TAKES_A_REGULAR_EXPRESSION.search(term.op):
            counts[_PATTERN] += sum(len(text.encode()) for part in term.parts for text in _texts(part))
    counts[_ARRAY_JOINS] = len(array_joins)
    for what, count in counts.items():
        require_at_most(what, count)


def _count_wildcards(subject: Term, pattern: Term, counts: Counter[str]) -> None:
    for text in _texts(pattern):
        wildcards = _ESCAPED.sub("", text)
        counts[_PATTERN] += len(text.encode())
        counts[_PERCENT] += wildcards.count("%")
        counts[_UNDERSCORE] += wildcards.count("_")
        if wildcards.count("_") > _MOST_UNDERSCORES_IN_A_PATTERN:
            raise refuse(
                f"A LIKE pattern has more than {_MOST_UNDERSCORES_IN_A_PATTERN} _ wildcards.",
                "Use % and length(). For an underscore itself, write \\_.",
            )
    # Blocks are sized by the bytes read, which a literal repeated on every row escapes.
    repeated = [text for part in ([subject] if pattern.constant else [subject, pattern]) for text in _texts(part)]
    if any(len(text.encode()) > _MOST_BYTES_MATCHED_ON_EVERY_ROW for text in repeated):
        raise refuse(
            f"In LIKE, a text over {_MOST_BYTES_MATCHED_ON_EVERY_ROW} bytes can only be the pattern itself.",
            "Put the column on the left and the pattern on the right.",
        )


def _texts(term: Term) -> list[str]:
    return [part.value.literal for part in walk([term]) if part.op == "literal" and isinstance(part.value.literal, str)]
