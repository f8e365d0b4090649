"""Last pass for tables: each expression is typed, and printed so that the engine's answer is exact."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date
from decimal import Decimal

from tablegate.errors import Refusal
from tablegate.sql import dates
from tablegate.sql.arithmetic import MOST_ROWS, calculate, fail_unless, summand
from tablegate.sql.dates import WIDE_SPAN, read_moment
from tablegate.sql.faults import refuse, too_complex
from tablegate.sql.fields import Field
from tablegate.sql.printing import MOST_PRINTED_BYTES, print_operation
from tablegate.sql.tree import AGGREGATES, ARITHMETIC, COMPARISONS, LIKES, MEMBERSHIPS, RANGES, Node
from tablegate.sql.typed import (
    NULL,
    NUMERIC,
    Typed,
    align,
    as_date,
    as_float,
    as_integers,
    of_day,
    of_field,
    of_number,
    of_text,
)

_COMPARING = COMPARISONS | MEMBERSHIPS | RANGES
_AMOUNT = re.compile(r"(-?)([0-9]{1,18}(?:\.[0-9]{1,4})?)")
_EQUATING = MEMBERSHIPS | {"=", "!="}
# The engine's lower() and upper() change ASCII letters only, as those of bytes do.
_CASES: dict[str, Callable[[str], str]] = {
    "lower": lambda text: text.encode().lower().decode(),
    "upper": lambda text: text.encode().upper().decode(),
}


class TablePrinter:
    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._fields = fields
        self._today = dates.today()
        self._printed: dict[Node, Typed] = {}
        self._work = 0

    def key(self, node: Node) -> str:
        return self.value(node).sql

    def condition(self, node: Node) -> str:
        return _truth(self.value(node))

    def value(self, node: Node, is_compared_with: bool = False) -> Typed:
        if node.op == "number" and node.text in self._fields and not is_compared_with:
            raise refuse(
                f"{node.text} is both a number and the name of a column.",
                f"Write {self._fields[node.text].key} for the column, or {node.text}e0 for the number.",
            )
        value = self._printed.get(node)
        if value is None:
            compares = node.op in _COMPARING and not node.args[0].constant
            value = self._printed[node] = self._typed(node, [self.value(arg, compares) for arg in node.args])
        # A range check repeats its operand, so nested ones double the text at each level.
        self._work += len(value.sql)
        if self._work > 20 * MOST_PRINTED_BYTES:
            raise too_complex()
        return value

    def _typed(self, node: Node, args: list[Typed]) -> Typed:
        op = node.op
        if not args:
            return self._leaf(node)
        if op in _COMPARING:
            return _comparison(op, args)
        if op in ("AND", "OR", "NOT"):
            return Typed(print_operation(op, [_truth(arg) for arg in args]), "boolean")
        if op in ARITHMETIC:
            return calculate(op, *args)
        if op == "negate":
            return calculate("-", of_number("0"), args[0])
        if op in LIKES:
            return _like(op, *args)
        if op in AGGREGATES:
            return _aggregate(op, args, node.text)
        if op in _CASES:
            return _in_case(op, args[0])
        if op in ("toDate", "toYear", "toMonth"):
            return _date_part(op, args[0])
        return _FUNCTIONS[op](*args)

    def _leaf(self, node: Node) -> Typed:
        match node.op:
            case "column":
                return of_field(self._fields[node.text])
            case "text":
                return of_text(node.text)
            case "number":
                return of_number(node.text)
            case "boolean":
                return Typed(node.text, "boolean")
            case "today":
                return of_day(self._today)
            case "count":
                return Typed("count()", "integer", MOST_ROWS)
        return NULL


def _expect(value: Typed, kinds: frozenset[str] | set[str], where: str, remedy: str) -> None:
    if value.kind not in kinds and value.kind != "null":
        list_remedy = "Test a list with has(column, 'option')."
        raise refuse(f"{where} can't take {value}.", list_remedy if value.kind == "list" else remedy)


def _truth(value: Typed) -> str:
    _expect(value, {"boolean", "integer"}, "A condition", "Compare it with something, or use IS NOT NULL.")
    return f"({value.sql} != 0)" if value.kind == "integer" else value.sql


def _spelled(value: Typed, beside: Typed) -> Typed:
    return of_text(beside.spell(value.literal)) if beside.spell and isinstance(value.literal, str) else value


def _as_amount(value: Typed) -> Typed:
    """Currency is read and written in quotes, so it may be compared with an amount in quotes."""
    amount = _AMOUNT.fullmatch(value.literal) if isinstance(value.literal, str) else None
    return calculate(amount[1] or "+", of_number("0"), of_number(amount[2])) if amount else value


def _comparison(op: str, args: list[Typed]) -> Typed:
    if args[0].kind == "decimal":
        args = list(map(_as_amount, args))
    if op in _EQUATING:
        if any(arg.kind == "null" for arg in args[1:]) and op not in MEMBERSHIPS:
            raise refuse(f"{op} NULL is never true.", "Use IS NULL or IS NOT NULL.")
        aligned = align(args, "compare")
        args = [_spelled(aligned[0], args[1]), *(_spelled(arg, args[0]) for arg in aligned[1:])]
    else:
        args = align(args, "compare")
    printed = [arg.sql for arg in args]
    if op in MEMBERSHIPS:
        printed[1:] = [_member(arg, args[0]) for arg in args[1:]]
    return Typed(print_operation(op, printed), "boolean")


def _member(value: Typed, operand: Typed) -> str:
    """The engine reads quoted members as the operand's type, far faster than it folds a call for each."""
    if operand.literal is None and operand.kind == "decimal" and isinstance(value.literal, Decimal):
        return f"'{value.literal:f}'"
    if operand.kind == "date" and isinstance(value.literal, date):
        return f"'{value.literal}'"
    return value.sql


def _like(op: str, text: Typed, pattern: Typed) -> Typed:
    for value in (text, pattern):
        _expect(value, {"text"}, op, "Use it on text. Compare numbers and dates with =, < or BETWEEN.")
    if isinstance(pattern.literal, str) and not set(pattern.literal) & set("%_\\"):
        pattern = _spelled(pattern, text)
    return Typed(print_operation(op, [text.sql, pattern.sql]), "boolean")


def _aggregate(op: str, args: list[Typed], distinct: str) -> Typed:
    value = args[0]
    if op in ("count", "uniqExact"):
        name = "uniqExact" if distinct else op
        filled = " AND ".join(f"notEmpty({arg.sql})" for arg in args if arg.kind == "list")
        printed = [arg.sql for arg in args]
        sql = print_operation(f"{name}If", [*printed, filled]) if filled else print_operation(name, printed)
        return Typed(f"ifNull({sql}, 0)", "integer", MOST_ROWS)
    if value.kind == "null":
        return NULL
    # Over no rows the engine gives 0 or 1970 for a type that isn't Nullable.
    if op in ("min", "max"):
        _expect(value, NUMERIC | {"text", "date", "timestamp"}, f"{op}()", "")
        return value._replace(sql=f"{op}OrNull({value.sql})", literal=None)
    _expect(value, NUMERIC, f"{op}()", "Use it on numbers, or count() the rows.")
    total = summand(value)
    sql = print_operation(op, [f"toNullable({total.sql})" if op == "avg" else total.sql], distinct)
    return Typed(sql, "number") if op == "avg" else total._replace(sql=sql)


def _in_case(op: str, value: Typed) -> Typed:
    _expect(value, {"text"}, f"{op}()", "Use it on text.")
    change, spell = _CASES[op], value.spell
    if isinstance(value.literal, str):
        return of_text(change(value.literal))
    return Typed(f"{op}({value.sql})", value.kind, spell=(lambda text: change(spell(text))) if spell else None)


def _date_part(op: str, value: Typed) -> Typed:
    if value.kind == "null":
        return NULL
    if op != "toDate":
        value = as_date(value)
        _expect(value, {"date", "timestamp"}, f"{op}()", "Use it on a date.")
        return Typed(f"{op}({value.sql})", "integer", WIDE_SPAN[1].year)
    _expect(value, {"date", "timestamp", "text"}, "toDate()", "Write a date in quotes: '2025-01-31'.")
    if isinstance(value.literal, str):
        return of_day(read_moment(value.literal, WIDE_SPAN).astimezone(UTC).date())
    if value.kind == "text":
        day = f"toDate32OrZero({value.sql})"
        is_exact = f"toString({day}) = {value.sql} AND {value.sql} BETWEEN '{WIDE_SPAN[0]}' AND '{WIDE_SPAN[1]}'"
        return Typed(f"({day} + {fail_unless(is_exact)})", "date")
    return value._replace(field=None) if value.kind == "date" else Typed(f"toDate32({value.sql})", "date")


def _length(value: Typed) -> Typed:
    _expect(value, {"text", "list"}, "length()", "Use it on text or a list.")
    return NULL if value.kind == "null" else Typed(f"length({value.sql})", "integer", 2**32)


def _is_null(value: Typed) -> Typed:
    return Typed(f"empty({value.sql})" if value.kind == "list" else f"({value.sql} IS NULL)", "boolean")


def _has(options: Typed, option: Typed) -> Typed:
    if options.kind != "list":
        raise refuse(f"has() takes a list first, not {options}.", "Compare a single value with =, or use LIKE.")
    _expect(option, {"text"}, "The second place of has()", "Give one option, in quotes.")
    return Typed(f"has({options.sql}, {_spelled(option, options).sql})", "boolean")


def _coalesce(*args: Typed) -> Typed:
    values = [value for value in align(args, "coalesce") if value.kind != "null"]
    if not values:
        return NULL
    kinds = {value.kind for value in values}
    bound = max(value.bound for value in values)
    if "number" in kinds:
        return Typed(print_operation("coalesce", [as_float(value) for value in values]), "number")
    printed = as_integers(values, bound) if kinds == {"integer"} else [value.sql for value in values]
    first = values[0]
    spell = _either_spelling(values) if first.kind == "text" else None
    return Typed(print_operation("coalesce", printed), first.kind, bound, first.scale, first.wide, spell=spell)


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


_FUNCTIONS: dict[str, Callable[..., Typed]] = {
    "length": _length,
    "IS NULL": _is_null,
    "has": _has,
    "coalesce": _coalesce,
}
