"""The tables' own rules: what doesn't fit is refused, options are checked, and nothing is rounded on the way."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal

from tablegate.errors import Refusal
from tablegate.sql.arithmetic import calculate, fail_unless, rounded
from tablegate.sql.dates import WIDE_SPAN
from tablegate.sql.faults import Misfit, refuse
from tablegate.sql.printing import ARITHMETIC, COMPARING, LIKES, MEMBERSHIPS, print_operation
from tablegate.sql.texts import comparable, first_in_order, has_table_text, sort_key
from tablegate.sql.typed import (
    NULL,
    NUMERIC,
    Typed,
    align,
    as_date,
    as_float,
    as_integers,
    exactly,
    expect,
    of_number,
    of_text,
)

_AMOUNT = re.compile(r"(-?)([0-9]{1,18}(?:\.[0-9]{1,4})?)")
_EQUATING = {*MEMBERSHIPS, "equals", "notEquals"}


def truth(value: Typed) -> str:
    expect(value, {"boolean", "integer"}, "A condition", "Compare it with something, or use IS NOT NULL.")
    return f"({value.sql} != 0)" if value.kind == "integer" else value.sql


def _spelled(value: Typed, beside: Typed) -> Typed:
    return of_text(beside.spell(value.literal)) if beside.spell and isinstance(value.literal, str) else value


def _as_amount(value: Typed) -> Typed:
    """Currency is read and written in quotes, so it may be compared with an amount in quotes."""
    amount = _AMOUNT.fullmatch(value.literal) if isinstance(value.literal, str) else None
    return of_number(amount[0]) if amount else value


def _like_its_members(value: Typed, beside: Typed) -> str:
    """An array that is compared with a list, or a tuple with another."""
    if beside.kind == "list" and value.members:
        return f"arraySort({print_operation('array', [_spelled(each, beside).sql for each in value.members])})"
    if value.sql.startswith("tuple(") and value.members and len(value.members) == len(beside.members):
        return print_operation(
            "tuple", [_spelled(*pair).sql for pair in zip(value.members, beside.members, strict=True)]
        )
    return value.sql


def _comparison(op: str, args: list[Typed]) -> Typed:
    if op in MEMBERSHIPS and args[-1].kind == "list" and len(args) == 2:
        found = _has("has", [args[1], args[0]])
        return _logic("not", [found]) if "NOT" in MEMBERSHIPS[op] else found
    if op in _EQUATING and any(arg.members for arg in args[1:]):
        return Typed(
            print_operation(op, [args[0].sql, *(_like_its_members(arg, args[0]) for arg in args[1:])]), "boolean", 1
        )
    if op not in _EQUATING and (like := next((arg for arg in args if arg.members and has_table_text(arg)), None)):
        return Typed(print_operation(op, [comparable(arg, like) for arg in args]), "boolean", 1)
    args = list(map(exactly, map(_as_amount, args) if args[0].kind == "decimal" else args))
    if op in _EQUATING:
        if any(arg.kind == "null" for arg in args[1:]) and op not in MEMBERSHIPS:
            raise refuse(f"{COMPARING[op]} NULL is never true.", "Use IS NULL or IS NOT NULL.")
        aligned = align(args, "compare")
        args = [_spelled(aligned[0], args[1]), *(_spelled(arg, args[0]) for arg in aligned[1:])]
    else:
        args = align(args, "compare")
    is_alphabetical = op not in _EQUATING and all(arg.kind == "text" for arg in args)
    printed = [sort_key(arg.sql) if is_alphabetical else arg.sql for arg in args]
    if (
        op == "equals"
        and {arg.kind for arg in args} == {"integer", "number"}
        and all(arg.literal is None for arg in args)
    ):
        # A join needs keys of one type. An integer that no float holds equals none.
        as_key = "coalesce(accurateCastOrNull({0}, 'Float64'), {0} * nan)"
        printed = [as_key.format(arg.sql) if arg.kind == "integer" else arg.sql for arg in args]
    if op in MEMBERSHIPS:
        printed[1:] = [_member(arg, args[0]) for arg in args[1:]]
    return Typed(print_operation(op, printed), "boolean", 1)


def _member(value: Typed, operand: Typed) -> str:
    """The engine reads quoted members as the operand's type, far faster than it folds a call for each."""
    if operand.literal is None and operand.kind == "decimal" and isinstance(value.literal, Decimal):
        return f"'{value.literal:f}'"
    if operand.kind == "date" and isinstance(value.literal, date):
        return f"'{value.literal}'"
    return value.sql


def _logic(op: str, args: list[Typed]) -> Typed:
    return Typed(print_operation(op, list(map(truth, args))), "boolean", 1)


def _arithmetic(op: str, args: list[Typed]) -> Typed | None:
    if any(arg.kind == "interval" for arg in args):
        return None
    left, right = (of_number("0"), args[0]) if op == "negate" else args
    return calculate(ARITHMETIC.get(op, "-"), exactly(left), exactly(right))


def _like(op: str, args: list[Typed]) -> Typed:
    text, pattern, *escape = args
    for value in args:
        expect(value, {"text"}, LIKES[op], "Use it on text. Compare numbers and dates with =, < or BETWEEN.")
    if isinstance(pattern.literal, str) and not set(pattern.literal) & set("%_\\"):
        pattern = _spelled(pattern, text)
    return Typed(print_operation(op, [each.sql for each in (text, pattern, *escape)]), "boolean", 1)


def _to_date(op: str, args: list[Typed]) -> Typed | None:
    (value,) = args
    expect(value, {"date", "timestamp", "text"}, "toDate()", "Write a date in quotes: '2025-01-31'.")
    if value.kind != "text" or value.literal is not None:
        return None
    day = f"toDate32OrZero({value.sql})"
    is_exact = f"toString({day}) = {value.sql} AND {value.sql} BETWEEN '{WIDE_SPAN[0]}' AND '{WIDE_SPAN[1]}'"
    return Typed(f"({day} + {fail_unless(is_exact)})", "date", wide=True)


def _date_part(op: str, args: list[Typed]) -> Typed:
    value = as_date(args[0])
    expect(value, {"date", "timestamp"}, f"{op}()", "Use it on a date.")
    return NULL if value.kind == "null" else Typed(f"{op}({value.sql})", "integer", WIDE_SPAN[1].year)


def _text_function(op: str, args: list[Typed]) -> None:
    kinds = {"text", "list"} if op == "length" else {"text"}
    expect(args[0], kinds, f"{op}()", "Use it on text.")


def _is_null(op: str, args: list[Typed]) -> Typed | None:
    test = "empty" if op == "isNull" else "notEmpty"
    return Typed(f"{test}({args[0].sql})", "boolean", 1) if args[0].kind == "list" else None


def _has(op: str, args: list[Typed]) -> Typed:
    options, wanted = args
    if options.kind != "list":
        raise Misfit(f"{op}() takes a list first, not {options}.", "Compare a single value with =, or use LIKE.")
    if op == "has":
        expect(wanted, {"text"}, "The second place of has()", "Give one option, in quotes.")
    members = print_operation("array", [_spelled(each, options).sql for each in wanted.members])
    return Typed(f"{op}({options.sql}, {members if wanted.members else _spelled(wanted, options).sql})", "boolean", 1)


def _round(op: str, args: list[Typed]) -> Typed:
    expect(args[0], NUMERIC, "round()", "Use it on a number.")
    return rounded(*args)


def _null_if(op: str, args: list[Typed]) -> Typed:
    value = exactly(args[0])
    return value.through(f"if({_comparison('equals', args).sql}, NULL, {value.sql})")


def outcomes(op: str, count: int) -> list[int]:
    """The places of the arguments of which a function gives one."""
    return [*range(1, count - 1, 2), count - 1] if op in ("if", "multiIf") else list(range(count))


def _choice(op: str, args: list[Typed]) -> Typed:
    places = outcomes(op, len(args))
    aligned = dict(zip(places, align([exactly(args[place]) for place in places], "choose between"), strict=True))
    given = {place: value for place, value in aligned.items() if value.kind != "null"}
    if not given:
        return NULL
    values = list(given.values())
    kinds, bound = {value.kind for value in values}, max(value.bound for value in values)
    printed = [value.sql for value in values]
    if "number" in kinds:
        printed = list(map(as_float, values))
    elif kinds == {"integer"}:
        printed = as_integers(values, bound)
    chosen = dict.fromkeys(places, "NULL") | dict(zip(given, printed, strict=True))
    sql = print_operation(op, [chosen.get(place) or truth(arg) for place, arg in enumerate(args)])
    if "number" in kinds:
        return Typed(sql, "number")
    if op in ("least", "greatest") and kinds == {"text"}:
        sql = first_in_order(printed, op == "greatest")
    return values[0].through(sql)._replace(bound=bound, spell=_either_spelling(values) if "text" in kinds else None)


def _either_spelling(values: list[Typed]) -> Callable[[str], str] | None:
    spellings = list(dict.fromkeys(value.spell for value in values if value.spell))
    if not spellings or any(value.spell is None and value.literal is None for value in values):
        return None
    fallbacks = {value.literal.casefold(): value.literal for value in values if isinstance(value.literal, str)}

    def spell(text: str) -> str:
        if text in fallbacks.values():
            return text
        refusals = []
        for spelling in spellings:
            try:
                return spelling(text)
            except Refusal as refusal:
                refusals.append(refusal)
        if text.casefold() in fallbacks:
            return fallbacks[text.casefold()]
        raise refusals[0]

    return spell


# A rule gives None where, after its checks, the engine's own meaning is right.
RULES: dict[str, Callable[[str, list[Typed]], Typed | None]] = {
    **dict.fromkeys(COMPARING, _comparison),
    **dict.fromkeys(("and", "or", "not"), _logic),
    **dict.fromkeys((*ARITHMETIC, "negate"), _arithmetic),
    **dict.fromkeys(LIKES, _like),
    **dict.fromkeys(("toYear", "toMonth"), _date_part),
    **dict.fromkeys(("lower", "upper", "length"), _text_function),
    **dict.fromkeys(("isNull", "isNotNull"), _is_null),
    **dict.fromkeys(("has", "hasAny", "hasAll"), _has),
    **dict.fromkeys(("coalesce", "ifNull", "if", "multiIf", "greatest", "least"), _choice),
    "toDate": _to_date,
    "round": _round,
    "nullIf": _null_if,
}
