"""The spellings of a date, with or without a time. The patterns mean the same to Python's `re` and to RE2."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
ZONE = "Z|[-+][0-9]{2}:[0-9]{2}"
ISO_CLOCK = rf"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{{1,9}})?(?:{ZONE})?"
SHORT_YEAR = r"[0-9]{1,2}[-/. ]+(?:[0-9]{1,2}|\pL{3,9}\.?)[-/. ]+[0-9]{2}(?:[T, ].*)?"
DAY_AND_CLOCK = r"(?P<day>[^:]{6,30}?)(?:(?:T|,? +)(?P<clock>[0-9]{1,2}:.{2,30}))?"

_DAY_AND_CLOCK = re.compile(DAY_AND_CLOCK)
_YEAR, _MONTH, _DAY = "(?P<year>[0-9]{4})", "(?P<month>[0-9]{1,2})", "(?P<day>[0-9]{1,2})"
_NAMED_MONTH, _NTH = r"(?P<month>[^\W\d]{3,10})\.?", "(?:st|nd|rd|th|er)?"
_ANY_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
_IN_ANY_ORDER = (
    rf"{_YEAR}([-/.]){_MONTH}\2{_DAY}",
    f"{_YEAR}年{_MONTH}月{_DAY}日",
    rf"{_DAY}{_NTH}\.?[- /](?:de )?{_NAMED_MONTH},?[- /](?:de )?{_ANY_YEAR}",
    f"{_NAMED_MONTH}[- ]{_DAY}{_NTH},?[- ]{_YEAR}",
    rf"{_YEAR}[- /]{_NAMED_MONTH}[- /]{_DAY}",
)
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_STARTS = [(name[:size], n) for names in _MONTH_NAMES for n, name in enumerate(names.split(), 1) for size in (3, 4, 10)]
# June and July start alike in French.
_MONTHS = {start: number for start, number in _STARTS if start != "jui"}
_YEARS_AHEAD = 20
_CLOCK = re.compile(
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])m)?"
    r" ?(?:(?P<utc>z|utc|gmt)|(?P<hours>[-+](?:0[0-9]|1[0-4]))(?::?(?P<minutes>[0-5][0-9]))?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DateSpelling:
    name: str
    # The days that have their year first or their month in words are read alike by every spelling.
    forms: tuple[re.Pattern[str], ...]

    def day(self, text: str) -> str | None:
        for form in self.forms:
            if found := form.fullmatch(text):
                month = found["month"]
                number = int(month) if month.isdigit() else _MONTHS.get(month.lower(), 0)
                year = int(found["year"])
                try:
                    return date(
                        year if found["year"][2:] else century() + (year - century()) % 100, number, int(found["day"])
                    ).isoformat()
                except ValueError:
                    return None
        return None

    def canonical(self, text: str) -> str | None:
        """2024-01-31, or 2024-01-31T09:30:00 with any fraction and zone. Midnight with no zone is the day alone."""
        parts = _DAY_AND_CLOCK.fullmatch(text)
        if not parts or not (day := self.day(parts["day"])):
            return None
        clock = canonical_clock(parts["clock"] or "00:00")
        return clock and (day if not clock.strip("0:.") else f"{day}T{clock}")


def in_the_past(day: str) -> str:
    """A day whose year had two digits, where it can't be yet to come."""
    return f"{int(day[:4]) - 100}{day[4:]}" if day > datetime.now(UTC).date().isoformat() else day


def century() -> int:
    """The first of the hundred years that a year of two digits can be."""
    return datetime.now(UTC).year + _YEARS_AHEAD - 100


def canonical_clock(text: str) -> str | None:
    found = _CLOCK.fullmatch(text)
    if not found:
        return None
    hour = int(found["hour"])
    if hour > (12 if found["half"] else 23):
        return None
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "pP" else 0)
    fraction = f".{found['fraction']}" if found["fraction"] else ""
    zone = "Z" if found["utc"] else f"{found['hours']}:{found['minutes'] or '00'}" if found["hours"] else ""
    return f"{hour:02}:{found['minute']}:{found['second'] or '00'}{fraction}{zone}"


def _spelling(name: str, first: str, second: str, third: str) -> DateSpelling:
    forms = (*_IN_ANY_ORDER, rf"{first}([-/]|\. ?){second}\2{third}")
    return DateSpelling(name, tuple(re.compile(form, re.IGNORECASE) for form in forms))


DATE_SPELLINGS = (
    _spelling("dmy", _DAY, _MONTH, _ANY_YEAR),
    _spelling("mdy", _MONTH, _DAY, _ANY_YEAR),
    _spelling("ymd", "(?P<year>[0-9]{2})", "(?P<month>[0-9]{2})", "(?P<day>[0-9]{2})"),
)
