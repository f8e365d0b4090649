"""A cell's value as text."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from tablegate.reading.columns import Native
from tablegate.reading.workbooks.formats import PLAIN, Format


def as_text(value: Any, form: Format = PLAIN) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return Native("true" if value else "false")
    if isinstance(value, (int, float)):
        return _number(value, form)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.isoformat() if isinstance(value, date | time) else str(value.value)


def moment(days: float, form: Format, from_1904: bool = False) -> datetime | time | timedelta:
    """A spreadsheet keeps a date or a time as a count of days."""
    length = timedelta(milliseconds=round(days * 86_400_000))
    if form.is_elapsed:
        return length
    # Excel counts a 29 February 1900.
    start = date(1904, 1, 1) if from_1904 else date(1899, 12, 31 if 0 <= days < 60 else 30)
    reached = datetime.combine(start, time()) + length
    return reached.time() if 0 <= days < 1 else reached


def _number(value: float, form: Format) -> str:
    """To 15 digits, as a spreadsheet shows it: beyond them lies only the noise of its sums."""
    digits = str(int(value)) if abs(value) <= 2**53 and value == int(value) else f"{value:.15g}"
    if form is PLAIN:
        return Native(digits)
    if form.unit:
        return Native(f"{Decimal(digits).scaleb(2):f}%" if form.unit == "%" else f"{digits} {form.unit}")
    for picture in form.pictures if digits.isdigit() else ():
        if code := picture.shown(digits):
            return code
    return Native(digits)
