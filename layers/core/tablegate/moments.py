"""A moment as people and assistants give one, to bound a search of the feed or the log."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from tablegate.errors import invalid, shown

_MINUTES = {"m": 1, "h": 60, "d": 1440, "w": 10_080}


def moment_of(text: str, bound: Literal["since", "until"]) -> datetime:
    """A day alone means all of it."""
    text = text.strip()
    if ago := re.fullmatch(r"([0-9]{1,4})([mhdw])", text):
        return datetime.now(UTC) - timedelta(minutes=int(ago[1]) * _MINUTES[ago[2]])
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if not moment or not date(1970, 1, 2) <= moment.date() < date(4000, 1, 1):
        remedy = "Give a UTC day such as 2025-01-31, a time such as 2025-01-31T09:00+01:00, or 30m, 12h or 7d ago."
        raise invalid(bound, f"{shown(text)} is no moment for {bound}.", remedy)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment + timedelta(days=bound == "until" and len(text) <= len("2025-01-31"))
