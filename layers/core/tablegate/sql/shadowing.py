"""A name that is both a column and an alias made from it, as in `price * 2 AS price`.

The engine takes the alias, and standard SQL the column. Where a query could mean either, it has to say which.
"""

import re

from tablegate.errors import Refusal, shown
from tablegate.sql.faults import refuse
from tablegate.sql.printing import LIKES, MEMBERSHIPS
from tablegate.sql.terms import Term, walk
from tablegate.sql.tree import Operation, Value

_CASES = {"lower": str.lower, "lowerUTF8": str.lower, "upper": str.upper, "upperUTF8": str.upper}
# After these it is still the column's value, in the only form in which it could be used.
_KEEPS = {"toNullable", "assumeNotNull", "arrayJoin"}
_READS_TEXT = re.compile(r"CAST|(to(U?Int|Float|Decimal|Date|UUID)|parseDateTime).*")
# And after these, in the form in which one would match it with a literal.
_TIDIES = {*_CASES, "trimBoth", "trimLeft", "trimRight", "toString"}
_MATCHING = {"equals", "notEquals", "empty", "notEmpty", *MEMBERSHIPS, *LIKES}
_CAN_FILL_NULLS = {"coalesce", "ifNull", "if", "multiIf", "isNull", "isNotNull", "assumeNotNull"}


def meant(alias: Term, column: Term, use: Operation | None) -> Term | None:
    """`use` is the call that has the name as an argument. None if either could be meant."""
    if use and use.op in ("isNull", "isNotNull"):
        if alias.op == "assumeNotNull" or (alias.op in ("coalesce", "ifNull") and alias.parts[-1].constant):
            # The alias is never NULL, so nobody would ask.
            return column
        return alias if _CAN_FILL_NULLS.isdisjoint(each.op for each in walk([alias])) else None
    core = alias
    while core.parts:
        is_read = column.value.kind == "text" and _READS_TEXT.fullmatch(core.op)
        if not (core.op in _KEEPS or is_read or (core.op in _TIDIES and use and _is_matched(core.op, use))):
            break
        core = core.parts[0]
    return alias if core.sql == column.sql else None


def _is_matched(tidy: str, use: Operation) -> bool:
    """With literals that the tidied value could equal."""
    literals = [each.text for each in use.args if isinstance(each, Value)]
    is_in_case = tidy not in _CASES or use.op in ("ilike", "notILike") or list(map(_CASES[tidy], literals)) == literals
    return use.op in _MATCHING and len(literals) == len(use.args) - 1 and is_in_case


def ambiguous(name: str, qualified: str) -> Refusal:
    or_else = f" Or, for the column, write {qualified}." if qualified else ""
    return refuse(
        f"{shown(name)} is both a column and an alias that is made from it, and could mean either here.",
        f"Give the alias another name, and use the one that you mean.{or_else}",
    )
