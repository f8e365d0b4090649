"""Date literals. The engine reads February 30 as March 1 and clamps what is out of range, so they are read here."""

import re
from datetime import UTC, date, datetime

from tablegate.errors import Refusal, shown
from tablegate.sql.faults import refuse

Span = tuple[date, date]

WIDE_SPAN: Span = (date(1900, 1, 1), date(2299, 12, 31))
# Full SQL leaves the limit to the engine, whose later versions hold more.
ANY_SPAN: Span = (date.min, date.max)
# What a Date and a DateTime hold.
NARROW_SPANS: dict[str, Span] = {
    "date": (date(1970, 1, 1), date(2149, 6, 6)),
    "timestamp": (date(1970, 1, 1), date(2106, 2, 6)),
}

_MOMENT = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)([ T]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?", re.ASCII
)


_COMPACT_DAY = re.compile(r"^(\d{4})(\d\d)(\d\d)\Z")


def now() -> datetime:
    return datetime.now(UTC)


def spelt_out(text: str) -> str:
    """The engine also reads a day as 20250131."""
    return _COMPACT_DAY.sub(r"\1-\2-\3", text)


def read_moment(text: str, span: Span) -> datetime:
    """A day with or without a time, in UTC unless it gives its own offset."""
    match = _MOMENT.fullmatch(text)
    if not match:
        raise not_a_date(text)
    try:
        moment = datetime.fromisoformat(f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}{match[4] or ''}")
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        days = (moment.date(), moment.astimezone(UTC).date())
    except (ValueError, OverflowError):
        raise refuse(f"The date {shown(text)} does not exist.", "Write a real day, as in '2025-01-31'.") from None
    if min(days) < span[0] or max(days) > span[1]:
        raise out_of_span(f"The date {shown(text)}", span)
    return moment


def read_day(text: str, span: Span) -> date:
    moment = read_moment(text, span)
    if ":" in text:
        raise refuse(f"{shown(text)} has a time, but is used as a date.", f"Write the day alone: '{moment.date()}'.")
    return moment.date()


def not_a_date(text: str) -> Refusal:
    return refuse(f"{shown(text)} is not a date.", "Write a date in quotes, year first: '2025-01-31'.")


def out_of_span(what: str, span: Span) -> Refusal:
    return refuse(f"{what} is outside {span[0]} to {span[1]}.", "Use a day within that range.")
