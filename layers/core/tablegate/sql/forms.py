"""Parsing what standard SQL writes with keywords, such as CASE, INTERVAL and EXTRACT, into plain operations."""

import re
from typing import TYPE_CHECKING

from tablegate.sql.cursor import Cursor
from tablegate.sql.faults import refuse
from tablegate.sql.functions import require_function
from tablegate.sql.profiles import misplaced
from tablegate.sql.tokens import Token
from tablegate.sql.tree import NULL, Call, Cast, Node, Operation, Subquery, Value
from tablegate.sql.type_names import read_type

if TYPE_CHECKING:
    from tablegate.sql.expressions import ExpressionParser

_UNITS = {
    spelling.upper(): unit
    for unit in (
        "Nanosecond",
        "Microsecond",
        "Millisecond",
        "Second",
        "Minute",
        "Hour",
        "Day",
        "Week",
        "Month",
        "Quarter",
        "Year",
    )
    for spelling in (unit, f"{unit}s")
}
_PARTS = {key: f"to{unit}" for key, unit in _UNITS.items()} | {
    "DAY": "toDayOfMonth",
    "WEEK": "toISOWeek",
    "DOY": "toDayOfYear",
    "ISODOW": "toDayOfWeek",
    "ISOYEAR": "toISOYear",
    "EPOCH": "toUnixTimestamp",
}
_SHIFTS = {
    f"{start}{joint}{end}": op
    for start in ("DATE", "TIMESTAMP")
    for joint in ("", "_")
    for end, op in (("ADD", "plus"), ("SUB", "minus"))
}
_CASTS = {name.upper(): name for name in ("CAST", "accurateCast", "accurateCastOrNull")}
_TRIMS = {"BOTH": "trimBoth", "LEADING": "trimLeft", "TRAILING": "trimRight"}
_SPANS_IN_TEXT = re.compile(r"\s*([-+]?[0-9]{1,15})\s*([A-Za-z]+)\s*")


def keyword_form(parser: "ExpressionParser") -> Node | None:
    """None, with nothing taken, if the next word is a plain name or call."""
    key, following = parser.next.key, parser.peek(1)
    if key == "CASE" and (following.key in ("WHEN", "(") or parser.starts_operand(1)):
        return _case(parser)
    if key == "INTERVAL" and _starts_interval(parser):
        return _interval(parser)
    if key in ("DATE", "TIMESTAMP") and following.kind == "text":
        parser.skip_construct(key)
        return Operation("toDate" if key == "DATE" else "toDateTime", (Value("text", parser.take().text),))
    if following.key != "(":
        return None
    if parser.skip_construct("EXISTS", "("):
        return Subquery(parser.bracketed_query(), "EXISTS")
    if key in _CASTS:
        return _cast(parser)
    if parser.profile.is_full and parser.skip("GROUPING", "("):
        return Operation("grouping", parser.bracketed(parser.inner))
    if "INTERVAL" not in parser.profile.constructs:
        return None
    if key in _SHIFTS:
        return _shift(parser)
    if key == "TRIM" and parser.peek(2).key in _TRIMS:
        return _trim(parser)
    is_extract = key == "EXTRACT" and parser.peek(3).key == "FROM"
    return _extract(parser) if is_extract or key == "DATE_PART" else None


def keyword_arguments(parser: "ExpressionParser", function: str) -> tuple[Node, ...]:
    """The arguments and closing bracket of a function that may have keywords among them, or nothing."""
    if function == "dateDiff" and parser.next.key in _UNITS and parser.peek(1).key == ",":
        unit = Value("text", _UNITS[parser.take().key].lower())
        parser.expect(",")
        return (unit, *parser.bracketed(parser.argument))
    if function not in ("substring", "position"):
        return ()
    args = [parser.before_in()]
    if parser.skip("IN"):
        args.insert(0, parser.inner())
    while parser.skip_one_of(",", "FROM", "FOR"):
        args.append(parser.inner())
    parser.expect(")")
    return tuple(args)


def _case(parser: "ExpressionParser") -> Node:
    parser.skip_construct("CASE")
    subject = None if parser.at("WHEN") else parser.inner()
    args: list[Node] = []
    while not args or parser.at("WHEN"):
        parser.expect("WHEN")
        test = parser.inner()
        parser.expect("THEN")
        args += [Operation("equals", (subject, test)) if subject else test, parser.inner()]
    args.append(parser.inner() if parser.skip("ELSE") else NULL)
    parser.expect("END")
    return Operation("multiIf", tuple(args))


def _starts_interval(parser: Cursor) -> bool:
    following = parser.peek(1).key
    is_signed = following in ("-", "+") and (parser.peek(3).key in _UNITS or parser.peek(2).key == "(")
    return is_signed or following == "(" or parser.starts_operand(1)


def _interval(parser: "ExpressionParser") -> Node:
    parser.skip_construct("INTERVAL")
    count = parser.inner()
    if isinstance(count, Value) and count.kind == "text":
        whole = _SPANS_IN_TEXT.fullmatch(count.text)
        if whole and whole[2].upper() in _UNITS:
            return _span(_UNITS[whole[2].upper()], Value("number", whole[1].lstrip("+")))
        if not re.fullmatch("-?[0-9]{1,15}", count.text):
            raise refuse("An INTERVAL has one whole number and one unit.", "Write INTERVAL 1 DAY + INTERVAL 2 HOUR.")
        count = Value("number", count.text)
    return _span(_unit(parser.take(), _UNITS), count)


def _span(unit: str, count: Node) -> Node:
    return Operation(f"toInterval{unit}", (count,))


def _unit(token: Token, units: dict[str, str]) -> str:
    if token.text.upper() not in units:
        raise misplaced(token, "a unit, such as DAY or MONTH")
    return units[token.text.upper()]


def _shift(parser: "ExpressionParser") -> Node:
    op = _SHIFTS[parser.take().key]
    parser.expect("(")
    has_unit = parser.next.text.upper() in _UNITS and parser.peek(1).key == "," and parser.peek(2).key != "INTERVAL"
    unit = _unit(parser.take(), _UNITS) if has_unit else ""
    parser.skip(",")
    first = parser.inner()
    parser.expect(",")
    second = parser.inner()
    parser.expect(")")
    return Operation(op, (second, _span(unit, first)) if unit else (first, second))


def _cast(parser: "ExpressionParser") -> Node:
    parser.require_full("A cast", "Use toDate() for dates.")
    function = _CASTS[parser.take().key]
    parser.expect("(")
    value = parser.inner()
    if parser.skip("AS"):
        type_name = read_type(parser)
    else:
        parser.expect(",")
        if parser.next.kind != "text":
            raise misplaced(parser.next, "a type, in quotes")
        inside = Cursor(parser.take().text, parser.profile)
        type_name = read_type(inside)
        if inside.next.kind != "end":
            raise misplaced(inside.next, "the end of the type")
    parser.expect(")")
    return Cast(value, type_name, function)


def _extract(parser: "ExpressionParser") -> Node:
    parser.take()
    parser.expect("(")
    part = parser.take()
    if not parser.skip(","):
        parser.expect("FROM")
    value = parser.inner()
    parser.expect(")")
    if part.text.upper() == "DOW":
        # Sunday is 0.
        return Operation("toDayOfWeek", (value, Value("number", "2")))
    return Call(require_function(_unit(part, _PARTS), parser.profile), (value,))


def _trim(parser: "ExpressionParser") -> Node:
    parser.skip("TRIM", "(")
    op = _TRIMS[parser.take().key]
    characters = () if parser.at("FROM") else (parser.inner(),)
    parser.expect("FROM")
    value = parser.inner()
    parser.expect(")")
    return Operation(op, (value, *characters))
