"""A person's filters and search. Both go by what the grid shows: labels, options, amounts and local days."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tablegate.cells.links import RECORD_ID
from tablegate.cells.plain import Checkbox
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.dates import WIDE_SPAN
from tablegate.sql.fields import Field, Source
from tablegate.sql.functions import find_function
from tablegate.sql.links import find_field
from tablegate.sql.tree import Call, Name, Node, Operation, Value
from tablegate.tables.model.gate import Table

_COMPARISONS = {
    "is above": "greater",
    "is at least": "greaterOrEquals",
    "is below": "less",
    "is at most": "lessOrEquals",
}
TESTS = ("contains", "is", "is not", *_COMPARISONS, "is empty", "is not empty")
_NUMERIC = ("number", "integer", "decimal")
_UNIT = re.compile(r"[€$£₹]|%$|(?<![^-+])[A-Z]{3} ")
_NUMBER = re.compile(r"[+-]?(([0-9]{1,40}|[1-9][0-9]{0,2}(,[0-9]{3}){1,12})\.?[0-9]{0,40}|\.[0-9]{1,40})")
_PART_OF_A_DAY = re.compile(r"[0-9-]+|[0-9]{1,2} [a-z]{1,2}|([0-9]{1,2} )?[a-z]{3}( [0-9]{1,4})?", re.IGNORECASE)
_FALSE = Value("boolean", "false")


class Filter(NamedTuple):
    column: str
    # One of TESTS.
    test: str
    value: str = ""


def condition_of(table: Table, given: Filter, zone: str = "") -> Node:
    """`zone` is where the days of a timestamp begin and end."""
    field, test, value = find_field(table.schema.fields, given.column), given.test, given.value.strip()
    if field is None:
        raise _bad_filter(f"There is no column {shown(given.column)}.")
    if test not in TESTS:
        raise _bad_filter(f"{shown(test)} is not a way to filter.")
    if test in ("is empty", "is not empty"):
        return Operation("isNull" if test == "is empty" else "isNotNull", (Name((field.name,)),))
    if not value:
        raise _bad_filter(f"The filter on {field.name} needs a value.")
    if field.kind == "timestamp":
        matches = _on_local_day(field, test, _day(field, value), zone)
    elif test in _COMPARISONS:
        if field.target or field.kind in ("list", "boolean"):
            raise _bad_filter(f"{field.name} has no order, so nothing in it {test} {shown(value)}.")
        matches = Operation(_COMPARISONS[test], (Name((field.name,)), _literal(field, value)))
    elif field.target:
        matches = _links_to(field, value, is_whole=test != "contains")
    else:
        matches = (test == "contains" and shows(field, value)) or _holds(field, value)
    # To a person, an empty cell "is not" any value.
    return Operation("not", (call_of("coalesce", matches, _FALSE),)) if test == "is not" else matches


def shows(field: Field, words: str) -> Node | None:
    """Whether a cell that is no link has the words in it, as it is shown. None if it never can."""
    name = Name((field.name,))
    if field.kind == "text":
        return like(name, words)
    if field.kind == "list":
        return like(call_of("arrayStringConcat", name, Value("text", ", ")), words)
    if field.kind == "date" and _PART_OF_A_DAY.fullmatch(words):
        # The engine pads the day with a blank, which keeps 1 Mar from finding 11 Mar.
        in_words = like(call_of("formatDateTime", name, Value("text", " %e %b %Y")), " " * (" " in words) + words)
        return Operation("or", (in_words, like(call_of("toString", name), words)))
    if field.key == "id":
        return Operation("equals", (name, Value("number", found[1]))) if (found := RECORD_ID.fullmatch(words)) else None
    part = _UNIT.sub("", words).replace(",", "")
    if field.kind in _NUMERIC and not field.target and re.fullmatch(r"-?[0-9]*\.?[0-9]+\.?", part):
        text = call_of("toString", name)
        if field.kind == "decimal" and "." in part:
            # An amount is shown with two decimals at least.
            text = call_of("concat", text, call_of("if", like(text, "."), Value("text", "0"), Value("text", ".00")))
        return like(text, part)
    return None


def labelled_source(field: Field) -> Source | None:
    """The table that a link leads to, if it can be read and has a text column."""
    with suppress(Refusal):
        if field.target and (source := field.target()) and source.label:
            return source
    return None


def like(text: Node, words: str, ends: str = "%") -> Operation:
    return Operation("ilike", (text, Value("text", pattern_for(words, ends))))


def pattern_for(words: str, ends: str = "%") -> str:
    return ends + re.sub(r"[%_\\]", r"\\\g<0>", words) + ends


def call_of(name: str, *args: Node) -> Call:
    function = find_function(name.upper())
    assert function
    return Call(function, args)


def _holds(field: Field, value: str) -> Node:
    name = Name((field.name,))
    if field.kind == "list":
        return call_of("has", name, Value("text", value))
    if isinstance(field.cell, Checkbox):
        if not isinstance(is_ticked := field.cell.from_text(value), bool):
            raise _bad_filter(f"{field.name} is either yes or no, not {shown(value)}.")
        return Operation("equals", (name, Value("boolean", str(is_ticked).lower())))
    if field.kind == "text" and not field.canonical:
        return like(name, value, "")
    return Operation("equals", (name, _literal(field, value)))


def _links_to(field: Field, value: str, is_whole: bool) -> Node:
    name, record = Name((field.name,)), RECORD_ID.fullmatch(value)
    tests = [Operation("equals", (name, Value("number", record[1])))] if record and is_whole else []
    if labelled_source(field) and not (tests and value.startswith("#")):
        # Beside text a link stands for its label, whatever that column comes to be called.
        tests.append(like(name, value, "" if is_whole else "%"))
    if not tests:
        raise _bad_filter(f"The records of {field.name} have no names that you can see. Filter by is, with a number.")
    return Operation("or", tuple(tests)) if tests[1:] else tests[0]


def _on_local_day(field: Field, test: str, day: date, zone: str) -> Node:
    try:
        local = ZoneInfo(zone or "UTC")
    except (KeyError, ValueError, OSError):
        raise _bad_filter(f"{shown(zone)} is not a time zone.") from None

    def bound(op: str, days_later: int) -> Operation:
        midnight = datetime.combine(day + timedelta(days_later), time(), local).astimezone(UTC)
        return Operation(op, (Name((field.name,)), Value("text", f"{midnight:%Y-%m-%d %H:%M:%S}")))

    one_sided = {
        "is above": bound("greaterOrEquals", 1),
        "is at least": bound("greaterOrEquals", 0),
        "is below": bound("less", 0),
        "is at most": bound("less", 1),
    }
    return one_sided.get(test) or Operation("and", (one_sided["is at least"], one_sided["is at most"]))


def _literal(field: Field, value: str) -> Value:
    if field.kind not in _NUMERIC:
        return Value("text", _day(field, value).isoformat() if field.kind == "date" else value)
    if not (digits := _digits(value)):
        raise _bad_filter(f"{field.name} is filtered by a number, such as 1,200.50, and {shown(value)} isn't one.")
    return Value("number", digits)


def _digits(text: str) -> str | None:
    bare = _UNIT.sub("", text)
    return bare.replace(",", "").lstrip("+").rstrip(".") if _NUMBER.fullmatch(bare) else None


def _day(field: Field, value: str) -> date:
    for spelling in ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y"):
        with suppress(ValueError):
            if WIDE_SPAN[0] <= (day := datetime.strptime(value, spelling).replace(tzinfo=UTC).date()) <= WIDE_SPAN[1]:
                return day
    raise _bad_filter(f"{field.name} is filtered by a day, such as 1 Mar 2025, and {shown(value)} isn't one.")


def _bad_filter(message: str) -> Refusal:
    return invalid("filter", message, "Remove that filter.")
