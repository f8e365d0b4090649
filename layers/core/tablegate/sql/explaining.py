"""Why the engine refused a query, in our words and with the caller's names.

Its text can quote a cell, so all that is taken from it are words that the query or our list of types already holds.
"""

import re

from tablegate.engine_codes import BAD_ARGUMENT, NOT_A_LIST, OUT_OF_MEMORY, UNREADABLE, WRONG_COUNT, WRONG_TYPES
from tablegate.errors import Refusal
from tablegate.sql.context import Context
from tablegate.sql.printing import INFIX, MEMBERSHIPS
from tablegate.sql.type_names import TYPE_WORDS, shape_of
from tablegate.sql.typed import Typed

_ESTIMATED_BY = {"uniq": "uniqCombined()", "quantile": "quantileTDigest()", "quantiles": "quantilesTDigest()"}
_END_OF_CAUSE = re.compile(r"[Ii]n scope |while executing|[Ww]hile processing")
_NAMED = re.compile(r"[fF]unction '?(\w+)")
_RUNNING = re.compile(r"while executing (?:'FUNCTION|function) _?(\w+)")
_END_OF_TYPES = re.compile(" because |signature ")
_TELLING_TYPES = TYPE_WORDS - {"Nullable", "LowCardinality"}
_OPERATORS = INFIX | MEMBERSHIPS


def explain(refusal: Refusal, code: int | None, text: str, context: Context) -> Refusal:
    """`refusal` is what the engine's code alone says."""
    if refusal.code != "query_failed":
        return refusal
    cause = _END_OF_CAUSE.split(text, maxsplit=1)[0]
    if code == OUT_OF_MEMORY and any(op in _ESTIMATED_BY for op, _ in context.calls):
        estimates = dict.fromkeys(_ESTIMATED_BY[op] for op, _ in context.calls if op in _ESTIMATED_BY)
        refusal.remedy += f" In full SQL, {' and '.join(estimates)} can estimate in little memory."
    if context.doubts and code in WRONG_TYPES | NOT_A_LIST:
        return Refusal("query_failed", context.doubts[0].message, context.doubts[0].remedy)
    if code in UNREADABLE:
        if call := _culprit(_RUNNING.findall(text)[-1:], [], context):
            refusal.message = f"{call} met a value that it can't read."
            refusal.remedy = "Filter such rows out, or use its OrNull form, as in toInt64OrNull() or toDate32OrNull()."
    elif code in WRONG_TYPES | WRONG_COUNT | BAD_ARGUMENT:
        # Only the planner's errors, which it meets on a block of no rows, are sure to hold nothing from a cell.
        is_planned = code in WRONG_TYPES and ("while executing" not in text or "(size = 0" in text)
        words = re.findall(r"\w+", _END_OF_TYPES.split(cause)[0]) if is_planned else []
        types = list(dict.fromkeys(word for word in words if word in _TELLING_TYPES))
        types += ["String"] * ("Cannot convert string" in cause and is_planned)
        call = _culprit([*_NAMED.findall(cause), *_RUNNING.findall(text)[-1:]], types, context)
        if code in WRONG_COUNT:
            refusal.message = f"{call or 'A function'} has the wrong number of arguments."
        elif call or types:
            named = f" It meets {' and '.join(types[:4])}." if types else ""
            refusal.message = f"{call or 'An operation'} has an argument that doesn't fit.{named}"
        if code in WRONG_TYPES:
            refusal.remedy = "Make the types agree, as with toString(), toFloat64OrNull() or toDate()."
    return refusal


def _culprit(names: list[str], types: list[str], context: Context) -> str | None:
    kinds = {shape_of(each).kind for each in types[:2]}
    calls = [call for name in names for call in context.calls if _is_printed_as(call[0], name)]
    if not names and len(kinds) > 1:
        calls = [call for call in context.calls if kinds <= {arg.kind for arg in call[1]}]
    if not calls:
        return None
    op, args = max(calls, key=lambda call: len(kinds & {arg.kind for arg in call[1]}))
    return _spelled(op, args[:6])


def _is_printed_as(op: str, name: str) -> bool:
    return re.fullmatch(rf"{op}(32|UTF8|Exact|Inclusive|WeightedInterpolated|OrNull|Distinct|If)*", name) is not None


def _spelled(op: str, args: list[Typed]) -> str:
    if op in _OPERATORS and len(args) > 1:
        return f"{args[0]} {_OPERATORS[op]} {args[1]}"
    return f"{op}({', '.join(map(str, args))})"
