"""Dates and times in expressions, where the engine's own reading would wrap round, clamp or miss."""

import re
from datetime import UTC, date
from decimal import Decimal

from tablegate.errors import shown
from tablegate.sql.context import Context
from tablegate.sql.dates import ANY_SPAN, NARROW_SPANS, WIDE_SPAN, not_a_date, read_day, read_moment, spelt_out
from tablegate.sql.faults import refuse
from tablegate.sql.printing import MEMBERSHIPS, print_operation
from tablegate.sql.typed import NULL, Typed

_DAYS_IN = {"Day": 1, "Week": 7, "Month": 31, "Quarter": 92, "Year": 366}
SHIFT = re.compile(r"(?:add|subtract)([A-Z][a-z]+)s")
# A shift of ten years can take a recent day out of what a Date holds.
_FAR_DAYS = 3650
_ONLY_NUMBERS = re.compile(r"[-+*/%(). 0-9]+")
# What a DateTime that can't be NULL holds for "never".
_NEVER = ("1970-01-01", date(1970, 1, 1))
# The places of the value and of its upper bound.
_UP_TO = {"lessOrEquals": (0, 1), "greaterOrEquals": (1, 0), "between": (0, 2), "notBetween": (0, 2)}
_DAY_MILLISECONDS = 86_400_000


def day_literal(day: date) -> Typed:
    first, last = NARROW_SPANS["date"]
    is_wide = not first <= day <= last
    return Typed(f"{'toDate32' if is_wide else 'toDate'}('{day}')", "date", wide=is_wide, literal=day)


def to_date(value: Typed, context: Context) -> Typed:
    if value.kind == "null":
        return NULL
    if isinstance(value.literal, str):
        span = ANY_SPAN if context.profile.is_full else WIDE_SPAN
        return day_literal(read_moment(spelt_out(value.literal), span).astimezone(UTC).date())
    _refuse_number(value, plain_too=not context.profile.is_full)
    if value.kind == "text" and "OrNull(" in value.sql and not context.profile.is_full:
        # Our OrNull has made it Nullable, and of such text the engine makes NULL where it would have failed.
        return Typed(f"if({value.sql} IS NULL, NULL, toDate32(ifNull({value.sql}, '1970-01-01')))", "date", wide=True)
    is_wide = value.wide or value.kind in ("text", "other")
    return Typed(f"{'toDate32' if is_wide else 'toDate'}({value.sql})", "date", wide=is_wide)


def interval(unit: str, count: Typed) -> Typed:
    """Its `bound` is in days, or 0 if its unit is shorter."""
    days = (int(abs(count.literal)) if isinstance(count.literal, Decimal) else count.bound) * _DAYS_IN.get(unit, 0)
    return Typed(f"toInterval{unit}({count.sql})", "interval", days, wide=unit not in _DAYS_IN)


def shifted(op: str, args: list[Typed], place: int, by: Typed) -> Typed:
    """The date or time at `place`, moved by an interval."""
    moment = args[place]
    if by.bound >= _FAR_DAYS and not moment.wide:
        sql = f"toDate32({moment.sql})" if moment.kind == "date" else f"toDateTime64({moment.sql}, 0)"
        moment = Typed(sql, moment.kind, wide=True)
    printed = print_operation(op, [(moment if index == place else arg).sql for index, arg in enumerate(args)])
    return Typed(printed, "timestamp" if by.wide else moment.kind, wide=moment.wide)


def fill_bound(key: Typed, bound: Typed) -> str:
    """WITH FILL takes only its key's own type."""
    if not key.wide or key.kind != bound.kind or key.kind not in NARROW_SPANS:
        return bound.sql
    return f"toDate32({bound.sql})" if key.kind == "date" else f"toDateTime64({bound.sql}, 3)"


def is_bare_day(value: Typed) -> bool:
    day = value.literal
    is_day = isinstance(day, date) or (isinstance(day, str) and re.fullmatch(r"[-/\d]{8,10}", day) is not None)
    return is_day and day not in _NEVER


def equates_time_with_day(op: str, args: list[Typed], context: Context) -> bool:
    """Only a saved view may, and then means the whole day. The engine would match only midnight."""
    if op not in MEMBERSHIPS and op not in ("equals", "notEquals"):
        return False
    column = next((arg.field for arg in args[:2] if arg.field and arg.kind == "timestamp"), None)
    day = next((arg.literal for arg in args if is_bare_day(arg)), None) if column else None
    if column and day and not context.is_saved:
        raise refuse(
            f"{shown(column.name)} has a time of day, so it equals '{day}' only at midnight.",
            f"For the whole day, write toDate({column.key}) = '{day}'. For midnight, write '{day} 00:00:00'.",
        )
    return bool(day)


def through_the_day(op: str, args: list[Typed], context: Context) -> list[Typed]:
    """`created_at <= day` would end at the day's first moment. Only a saved view may, and then means its last."""
    if op not in _UP_TO:
        return args
    time, end = (args[place] for place in _UP_TO[op])
    if not (time.field and time.kind == "timestamp" and not time.field.type_name):
        return args
    day = to_date(end, context).literal if is_bare_day(end) else None
    # No record is from a day that is still to come.
    if not (day <= context.now.date() if isinstance(day, date) else end.kind == "date"):
        return args
    if not context.is_saved:
        key = time.field.key
        message = f"{key} has a time of day, so this would leave out all of the last day but its midnight."
        raise refuse(message, f"To take in that day, compare toDate({key}). To leave it out, use <.")
    last = f"(toDateTime64({to_date(end, context).sql}, 3, 'UTC') + toIntervalMillisecond({_DAY_MILLISECONDS - 1}))"
    return [Typed(last, "timestamp", wide=True) if arg is end else arg for arg in args]


def beside(moment: Typed, value: Typed, context: Context) -> Typed:
    """A value that is compared or mixed with a date or time."""
    has_time = moment.kind == "timestamp"
    # A time may be given as seconds since 1970, but 2025-01-31 without quotes is a subtraction.
    _refuse_number(value, plain_too=not has_time and not context.profile.is_full)
    if not isinstance(value.literal, str):
        return value
    first, last = NARROW_SPANS[moment.kind]
    span = ANY_SPAN if context.profile.is_full else WIDE_SPAN if moment.wide else (first, last)
    if has_time or (context.profile.is_full and ":" in value.literal):
        time = read_moment(value.literal, span).astimezone(UTC)
        if has_time and first <= time.date() <= last:
            return value
        return Typed(f"toDateTime64('{time.date()} {time.time()}', 6, 'UTC')", "timestamp", wide=True)
    day = read_day(spelt_out(value.literal), span)
    return value if first <= day <= last else day_literal(day)


def _refuse_number(value: Typed, plain_too: bool) -> None:
    if (plain_too or value.literal is None) and _ONLY_NUMBERS.fullmatch(value.sql):
        raise not_a_date(value.sql.replace("(", "").replace(")", ""))
