"""An operator or a scalar function on typed arguments: its SQL, corrected where the engine's default is wrong."""

import decimal
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import cast

from tablegate.errors import shown
from tablegate.sql import calendar
from tablegate.sql.arithmetic import reciprocal
from tablegate.sql.context import Context
from tablegate.sql.exact import RULES, outcomes
from tablegate.sql.faults import Misfit, Unjudged, refuse
from tablegate.sql.fields import Field, Kind
from tablegate.sql.functions import Function, listed
from tablegate.sql.printing import ARITHMETIC, COMPARING, MEMBERSHIPS, print_operation
from tablegate.sql.typed import NULL, NUMERIC, Typed, as_float, element_of, of_number, of_text, of_type

CUTS_BYTES = ("substring", "left", "right", "reverse", "leftPad", "rightPad", "initcap")
_MOMENTS = ("date", "timestamp")
_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "upper": str.upper}
# The narrow tools' `cut` is a limit on what may be seen, so it follows the text through these.
_HANDS_ON_TEXT = {"lower", "upper", "coalesce"}
_EXACTLY = decimal.Context(
    prec=17, Emin=-17, Emax=17, traps=[decimal.Inexact, decimal.InvalidOperation, decimal.DivisionByZero]
)
_UNROUNDED = {"plus": _EXACTLY.add, "minus": _EXACTLY.subtract, "multiply": _EXACTLY.multiply}
_UNROUNDED |= {"divide": _EXACTLY.divide, "modulo": _EXACTLY.remainder}
_FLOAT_DIGITS = 15
_DAY_UNITS = {"year", "quarter", "month", "week"}
# No length, position or part of a date is larger. A hash may be.
_LARGEST_EVERYDAY_INTEGER = 2**40


def apply(function: Function, args: list[Typed], context: Context) -> Typed:
    op, is_exact = function.name, context.profile.is_table or any(arg.exact for arg in args)
    context.calls.append((op, args))
    value = None
    # Beyond its usual arguments, as with a time zone, a function is left to the engine.
    if function.takes(len(args)):
        args = calendar.through_the_day(op, args, context)
        value = _before_rules(op, args, context)
        if not value and is_exact and op in RULES:
            value = attempt(lambda: RULES[op](op, args), context)
        value = value or _corrected(function, args, context)
    if not value:
        is_float = is_exact and function.gives == "number"
        printed = [as_float(arg) if is_float and arg.kind == "decimal" else arg.sql for arg in args]
        value = result_of(function, args, print_operation(op, printed))
    if function.gives == "common" and args and value.kind == "integer":
        value = value._replace(origins=_origins([args[place] for place in outcomes(op, len(args))]))
    if op in _HANDS_ON_TEXT and not context.profile.is_full:
        value = value._replace(cut=min((arg.cut for arg in args if arg.cut), default=None))
    return value._replace(exact=True) if is_exact and not value.exact else value


def attempt(rule: Callable[[], Typed | None], context: Context) -> Typed | None:
    try:
        return rule()
    except Misfit as misfit:
        if context.profile.is_table:
            raise
        if not isinstance(misfit, Unjudged):
            context.doubts.append(misfit)
        return None


def result_of(function: Function, args: list[Typed], sql: str) -> Typed:
    """The type that functions.tsv gives for a call."""
    match function.gives:
        case "same" if args:
            return args[0].through(sql)
        case "common" if len(given := [arg for arg in args if arg.kind != "null"]) == 1 and function.name == "coalesce":
            return given[0].through(sql)._replace(literal=given[0].literal)
        case "common" if args:
            return common([args[place] for place in outcomes(function.name, len(args))], sql)
        case "sum" if args and args[0].kind in NUMERIC:
            return Typed(sql, "integer" if args[0].kind == "boolean" else args[0].kind, scale=args[0].scale, wide=True)
        case "integer" if function.level != "full":
            return Typed(sql, "integer", _LARGEST_EVERYDAY_INTEGER)
        case "date" | "timestamp":
            is_wide = function.name[-2:] in ("32", "64") or any(arg.wide or arg.kind == "other" for arg in args)
            return Typed(sql, function.gives, wide=is_wide)
        case "decimal":
            places = args[1].literal if len(args) > 1 else None
            return Typed(sql, "decimal", scale=int(places) if isinstance(places, Decimal) else None, wide=True)
        case "same" | "common" | "sum":
            return Typed(sql, "other")
    return Typed(sql, cast(Kind, function.gives), 1 if function.gives == "boolean" else 2**64)


def common(values: list[Typed], sql: str) -> Typed:
    """The type of a value that may be any of these."""
    given = [value for value in values if value.kind != "null"] or [NULL]
    kinds = {value.kind for value in given}
    kind: Kind = given[0].kind
    if len(kinds) > 1:
        wider: set[Kind] = kinds - {"boolean", "integer"} or {"integer"}
        kind = wider.pop() if kinds <= NUMERIC and len(wider) == 1 else "other"
    scales = {value.scale for value in given if value.kind == "decimal"} or {0}
    is_wide, is_exact = any(value.wide for value in given) or kind == "decimal", any(value.exact for value in given)
    bound = max(value.bound for value in given)
    scale = None if None in scales else max(filter(None, scales), default=0)
    return Typed(sql, kind, bound, scale, is_wide, exact=is_exact, origins=_origins(given))


def _origins(values: list[Typed]) -> tuple[Field, ...]:
    return tuple({id(field): field for value in values for field in value.origins}.values())


def _before_rules(op: str, args: list[Typed], context: Context) -> Typed | None:
    if op in COMPARING and calendar.equates_time_with_day(op, args, context):
        return _on_the_day(op, args, context)
    # After an outer join, IS NULL asks whether there was a row.
    if op in ("isNull", "isNotNull") and not context.has_outer_join:
        box = args[0].field
        if box and box.kind == "boolean" and not box.type_name:
            if context.is_saved:
                return Typed(f"({args[0].sql} = {str(op != 'isNull').lower()})", "boolean", 1)
            message = f"The checkbox {shown(box.name)} is ticked or not, and is never NULL."
            raise refuse(message, f"Write NOT {box.key} for those that aren't ticked, or {box.key} for those that are.")
    return None


def _on_the_day(op: str, args: list[Typed], context: Context) -> Typed:
    time, *others = sorted(args, key=lambda arg: not (arg.field and arg.kind == "timestamp"))
    day, equals = calendar.to_date(time, context), listed()["EQUALS"]
    tests = [apply(equals, [day if calendar.is_bare_day(each) else time, each], context).sql for each in others]
    is_negated = COMPARING[op] in ("!=", "NOT IN")
    return Typed(f"({'NOT ' * is_negated}({' OR '.join(tests)}))", "boolean", 1)


def _corrected(function: Function, args: list[Typed], context: Context) -> Typed | None:
    op = function.name
    if op in COMPARING or function.gives == "common":
        return _among_dates(function, args, context) or (_comparison(op, args) if op in COMPARING else None)
    if op in ARITHMETIC:
        return _arithmetic(op, *args)
    if op in _CASES:
        return _in_case(op, args[0])
    if op == "arrayJoin":
        return element_of(args[0], print_operation(op, [args[0].sql]))
    if op == "negate" and args[0].unrounded is not None:
        return args[0].through(f"negate({args[0].sql})")._replace(unrounded=-args[0].unrounded)
    if op in ("array", "tuple"):
        return Typed(print_operation(op, [arg.sql for arg in args]), "other", members=tuple(args))
    if op in ("today", "yesterday"):
        return calendar.day_literal(context.now.date() - timedelta(op == "yesterday"))
    if op == "now" and context.profile.is_table:
        return Typed(f"toDateTime64('{context.now:%Y-%m-%d %H:%M:%S.%f}', 3, 'UTC')", "timestamp", wide=True)
    return _with_dates(function, args, context) if args else None


def _with_dates(function: Function, args: list[Typed], context: Context) -> Typed | None:
    op = function.name
    if op == "toDate":
        return calendar.to_date(args[0], context)
    if op == "toUnixTimestamp" and args[0].wide and len(args) == 1:
        # It would wrap round outside 1970 to 2106.
        return Typed(f"toUnixTimestamp64Second(toDateTime64({args[0].sql}, 0))", "integer")
    if function.gives == "interval" and len(args) == 1:
        return calendar.interval(op.removeprefix("toInterval"), args[0])
    if (shift := calendar.SHIFT.fullmatch(op)) and len(args) == 2 and args[0].kind in _MOMENTS:
        return calendar.shifted(op, args, 0, calendar.interval(shift[1], args[1]))
    if op == "dateTrunc":
        kind: Kind = "date" if str(args[0].literal).lower() in _DAY_UNITS else "timestamp"
        return Typed(print_operation(op, [arg.sql for arg in args]), kind, wide=args[1].wide or args[1].kind == "other")
    return None


def _among_dates(function: Function, args: list[Typed], context: Context) -> Typed | None:
    places = outcomes(function.name, len(args))
    moment = next((args[place] for place in places if args[place].kind in _MOMENTS), None)
    if not moment:
        return None
    args = [calendar.beside(moment, arg, context) if place in places else arg for place, arg in enumerate(args)]
    return result_of(function, args, print_operation(function.name, [arg.sql for arg in args]))


def _comparison(op: str, args: list[Typed]) -> Typed:
    printed = [arg.sql for arg in args]
    for place, arg in enumerate(args):
        if place and args[0].kind == "decimal" and arg.kind == "number" and isinstance(arg.literal, Decimal):
            printed[place] = _beside_decimal(op, args[0], arg.literal) or arg.sql
        elif arg.sql.startswith("toFloat32(") or arg.sql.endswith("'Float32')"):
            printed[place] = of_type("Float32", arg.sql).sql
    return Typed(print_operation(op, printed), "boolean", 1)


def _beside_decimal(op: str, operand: Typed, number: Decimal) -> str | None:
    """As a float, the member 0.29 would be cut to 0.28, and any literal after its fifteenth digit."""
    if op not in MEMBERSHIPS:
        return of_number(str(number)).sql if len(number.as_tuple().digits) > _FLOAT_DIGITS else None
    scaled = None if operand.scale is None else number.scaleb(operand.scale)
    # The engine reads a quoted member far faster, but fails on one that the operand's type can't hold.
    is_small = scaled is not None and scaled == int(scaled) and abs(scaled) < 10**9
    return f"'{number:f}'" if is_small else of_number(str(number)).sql


def _arithmetic(op: str, left: Typed, right: Typed) -> Typed:
    value = _calculation(op, left, right)
    if left.unrounded is not None and right.unrounded is not None:
        with suppress(ArithmeticError):
            return value._replace(unrounded=_UNROUNDED[op](left.unrounded, right.unrounded))
    return value


def _calculation(op: str, left: Typed, right: Typed) -> Typed:
    if op == "divide":
        return _quotient(left, right)
    sql, kinds = print_operation(op, [left.sql, right.sql]), {left.kind, right.kind}
    for place, (moment, by) in enumerate(((left, right), (right, left))):
        if moment.kind in _MOMENTS and by.kind in ("interval", "integer") and op in ("plus", "minus"):
            days = by if by.kind == "interval" else calendar.interval("Day" if moment.kind == "date" else "Second", by)
            return calendar.shifted(op, [left, right], place, days)
    if kinds <= NUMERIC:
        kind: Kind = "number" if "number" in kinds else "decimal" if "decimal" in kinds else "integer"
        return Typed(sql, kind, scale=None if kind == "decimal" else 0)
    return Typed(sql, "integer" if kinds == {"date"} else "other")


def _quotient(left: Typed, right: Typed) -> Typed:
    """The engine cuts a quotient of decimals off at the dividend's places, and fails the query on a zero divisor."""
    if left.kind == "decimal" and right.kind == "integer" and (factor := reciprocal(right)):
        sql = f"({left.sql} * toDecimal256('{factor.literal:f}', {factor.scale}))"
        return Typed(sql, "decimal", scale=None, wide=True)
    printed = [f"toFloat64({each.sql})" if each.kind in ("decimal", "other") else each.sql for each in (left, right)]
    return Typed(print_operation("divide", printed), "number")


def _in_case(op: str, value: Typed) -> Typed:
    change, spell = _CASES[op], value.spell
    if isinstance(value.literal, str):
        return of_text(change(value.literal))
    # Only the ASCII version takes a FixedString.
    text = f"toString({value.sql})" if value.kind == "other" else value.sql
    return Typed(f"{op}UTF8({text})", "text", spell=(lambda option: change(spell(option))) if spell else None)
