"""substring and its kin on a column's text, which work on characters where the engine's work on bytes."""

import re
from collections.abc import Sequence

from tablegate.sql.context import Context
from tablegate.sql.functions import Function, listed
from tablegate.sql.terms import Term, walk
from tablegate.sql.texts import is_table_text
from tablegate.sql.typed import Typed

_MEASURES_BYTES = ("length", "position", "positionCaseInsensitive", "locate")
# What any other function gives may be bytes, as a hash is.
_KEEPS_TEXT = re.compile(
    "(lower|upper|substring|left|right|reverse)(UTF8)?|trim.*|concat.*|replace.*|splitBy.*|substringIndex|extract"
    "|arrayElement|coalesce|ifNull|nullIf|if|multiIf|toString"
)


def by_characters(function: Function, parts: Sequence[Term], context: Context) -> tuple[Function, list[Typed]]:
    """Inside the counts, length() and position() then count characters too."""
    # reverse also takes an array.
    takes_text = parts and function.takes(len(parts)) and (function.name != "reverse" or parts[0].value.kind == "text")
    if not (takes_text and _is_of_column(parts[0])) or _must_count_bytes(parts[1:], context):
        return function, [part.value for part in parts]
    return listed()[f"{function.name}UTF8".upper()], [parts[0].value, *map(_in_characters, parts[1:])]


def _is_of_column(term: Term) -> bool:
    if term.value.kind == "text" and (term.value.field or is_table_text(term.value)):
        return True
    return bool(_KEEPS_TEXT.fullmatch(term.op)) and any(map(_is_of_column, term.parts))


def _must_count_bytes(counts: Sequence[Term], context: Context) -> bool:
    """A subquery that has measured a text has done so in bytes."""
    is_handed_on = any(
        each.op in ("subquery", "outer") or (each.op == "column" and each.value.kind != "text" and not each.value.field)
        for each in walk(counts)
    )
    return is_handed_on and any(op in _MEASURES_BYTES and args and args[0].kind == "text" for op, args in context.calls)


def _in_characters(count: Term) -> Typed:
    sql = count.sql
    # From the outside in, since each is found by its own SQL.
    for term in walk([count]):
        if term.op in _MEASURES_BYTES and term.parts and term.parts[0].value.kind == "text":
            sql = sql.replace(term.sql, _measured_in_characters(term))
    return count.value._replace(sql=sql)


def _measured_in_characters(term: Term) -> str:
    if term.op != "locate" or len(term.parts) < 2:
        return term.sql.replace(f"{term.op}(", f"{term.op}UTF8(", 1)
    needle, text, *start = (part.sql for part in term.parts)
    return f"positionUTF8({', '.join([text, needle, *start])})"
