"""Arithmetic in tables: exact, or a float, or an error. Nothing wraps round."""

from datetime import date, timedelta
from decimal import Context, Decimal, Inexact

from tablegate.errors import Refusal
from tablegate.sql.dates import WIDE_SPAN, out_of_span
from tablegate.sql.faults import Misfit, refuse
from tablegate.sql.typed import (
    MOST_DIGITS,
    NULL,
    NUMERIC,
    Typed,
    as_date,
    as_float,
    as_integers,
    as_wide_decimal,
    of_day,
    of_number,
    too_large,
)

MOST_ROWS = 2**40
# Enough for every digit of a float from 1e-7 up, and in 128 bits for any below 1e14.
_SHOWN_PLACES = 24

_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in WIDE_SPAN)


def calculate(op: str, left: Typed, right: Typed) -> Typed:
    kinds = {left.kind, right.kind}
    if "null" in kinds:
        return NULL
    if "date" in kinds:
        return _with_date(op, left, right)
    if not kinds <= NUMERIC:
        raise _wrong_kinds(op, left, right)
    if op == "/" and left.kind == "decimal" and (factor := reciprocal(right)):
        op, right = "*", factor
    if kinds == {"decimal", "number"} and op != "/" and (nearest := _nearest_float(op, left, right)):
        return nearest
    # A decimal quotient would be cut off at the dividend's places.
    if op == "/" or "number" in kinds:
        return Typed(f"({as_float(left)} {op} {as_float(right)})", "number")
    if "decimal" in kinds:
        return _with_decimal(op, left, right)
    bound = {"*": left.bound * right.bound, "%": left.bound}.get(op, left.bound + right.bound)
    return Typed(f"({f' {op} '.join(as_integers([left, right], bound))})", "integer", bound)


def rounded(value: Typed, places: Typed | None = None) -> Typed:
    """Halves go away from zero. The engine takes a float's to the even neighbour, and 1.005 for less than it shows."""
    to = f", {places.sql}" if places else ""
    if value.kind != "number":
        return value.through(f"round({value.sql}{to})")._replace(bound=value.bound * 2)
    # A calculation can end just short of its half, as 0.15 / 6 does, so it is given the last bit or two.
    digits = places.literal if places else Decimal(0)
    is_lifted = not value.field and isinstance(digits, Decimal) and abs(digits) <= 12
    lift = f"abs({value.sql}) < 1e{12 - int(digits or 0)}, 1.0000000000000004, " if is_lifted else ""  # type: ignore[arg-type]
    as_shown = f"toDecimal256OrNull(toString({value.sql} * multiIf({lift}abs({value.sql}) < 1e30, 1, NULL)), 40)"
    return Typed(f"coalesce(toFloat64(toString(round({as_shown}{to}))), {value.sql})", "number")


def summand(value: Typed) -> Typed:
    """The value in a type that holds its sum over a whole table."""
    if value.kind == "decimal":
        return Typed(as_wide_decimal(value), "decimal", scale=value.scale, wide=True)
    if value.kind in ("integer", "boolean"):
        bound = value.bound * MOST_ROWS
        return Typed(as_integers([value], bound)[0], "integer", bound)
    return Typed(value.sql, value.kind)


def fail_unless(condition: str) -> str:
    """Zero, or the query's failure. A NULL condition passes."""
    return f"throwIf(NOT ifNull({condition}, 1))"


def _nearest_float(op: str, left: Typed, right: Typed) -> Typed | None:
    """An amount and a number as it is shown, worked out exactly: in floats, 19.99 * 100 isn't 1999."""
    amount, number = (left, right) if left.kind == "decimal" else (right, left)
    if op == "%" or amount.literal is not None or (amount.scale or 0) > _SHOWN_PLACES:
        return None
    whole = f"if(abs({number.sql}) >= 1e-7, {number.sql}, NULL)"
    shown = f"toDecimal256(toDecimal128OrNull(toString({whole}), {_SHOWN_PLACES}), {_SHOWN_PLACES})"
    operands = [as_wide_decimal(amount), shown][:: 1 if amount is left else -1]
    in_floats = f"{as_float(left)} {op} {as_float(right)}"
    return Typed(f"coalesce(toFloat64(toString({f' {op} '.join(operands)})), {in_floats})", "number")


def _with_decimal(op: str, left: Typed, right: Typed) -> Typed:
    scales = left.scale or 0, right.scale or 0
    if op == "*":
        scale = sum(scales)
        operands = as_wide_decimal(left), as_wide_decimal(right)
    else:
        scale = max(scales)
        operands = as_wide_decimal(left, scale), as_wide_decimal(right, scale)
    if scale > MOST_DIGITS:
        raise too_large()
    return Typed(f"({operands[0]} {op} {operands[1]})", "decimal", scale=scale, wide=True)


def reciprocal(divisor: Typed) -> Typed | None:
    """For a literal such as 4 or 100, which can be divided by exactly."""
    if not isinstance(divisor.literal, Decimal) or not divisor.literal:
        return None
    try:
        factor = of_number(f"{Context(prec=10, traps=[Inexact]).divide(1, divisor.literal):f}")
    except Inexact:
        return None
    return factor if factor.kind != "number" and (factor.scale or 0) <= 10 else None


def _with_date(op: str, left: Typed, right: Typed) -> Typed:
    if op == "-":
        left, right = as_date(left), as_date(right)
        if left.kind == right.kind:
            return Typed(f"(toInt32({left.sql}) - toInt32({right.sql}))", "integer", _LAST_DAY - _FIRST_DAY)
    day, days = (right, left) if op == "+" and right.kind == "date" else (left, right)
    if op not in ("+", "-") or day.kind != "date" or days.kind not in NUMERIC:
        raise _wrong_kinds(op, left, right)
    if isinstance(days.literal, Decimal):
        if days.scale:
            raise refuse(f"A date moves by whole days, not by {days.literal}.", "Use a whole number.")
        if days.bound > _LAST_DAY - _FIRST_DAY:
            raise out_of_span(f"A date {op} {days.literal} days", WIDE_SPAN)
        if isinstance(day.literal, date):
            return of_day(day.literal + timedelta(int(days.literal) * (1 if op == "+" else -1)))
    count = as_float(days)
    middle, reach = (_FIRST_DAY + _LAST_DAY) / 2, (_LAST_DAY - _FIRST_DAY) / 2
    is_valid = f"abs(toInt32({day.sql}) {op} {count} - {middle}) <= {reach}"
    if days.kind != "integer":
        is_valid += f" AND {count} % 1 = 0"
    return Typed(f"({day.sql} {op} (toInt32({count}) + {fail_unless(is_valid)}))", "date", wide=True)


def _wrong_kinds(op: str, left: Typed, right: Typed) -> Refusal:
    return Misfit(
        f"Can't work out {left} {op} {right}.",
        "Arithmetic takes numbers. Add days or an INTERVAL to a date. toDate() makes a date of a timestamp or text.",
    )
