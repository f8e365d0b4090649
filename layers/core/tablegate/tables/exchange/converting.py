"""A file's column as values for a table's. What can't be understood is a bad cell, and never another value."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from tablegate.cells.base import BadCell, CellType
from tablegate.cells.numeric import Currency, Number, Progress
from tablegate.cells.plain import Checkbox, Date
from tablegate.errors import Refusal, invalid, shown
from tablegate.reading import spelled
from tablegate.reading.arrays import emptied, mapped, matches
from tablegate.reading.columns import Column, Spool
from tablegate.reading.evidence import Judge
from tablegate.reading.files import Content
from tablegate.reading.hints import Hints
from tablegate.reading.kinds import Kind
from tablegate.reading.numbers import CURRENCY_SIGNS, PADDED
from tablegate.tables.exchange.exporting import unmistakable

SPELLINGS: dict[Kind, dict[str, str]] = {
    "number": {"point": "Decimal point: 1,234.50", "comma": "Decimal comma: 1.234,50"},
    "date": {"dmy": "Day first: 31/01/25", "mdy": "Month first: 01/31/25", "ymd": "Year first: 25/01/31"},
}
_MIDNIGHT = re.compile(r"[T ]00:00:00(\.0+)?(Z|[-+]00:00)?$")


@dataclass
class Converted:
    # One for each row: None, a value in its written form, or a BadCell.
    values: list[Any]
    kind: Kind | None = None
    spelling: str | None = None
    # Each follows the column's name.
    notes: list[str] = field(default_factory=list)
    # Then there are no values, until the person has chosen a spelling.
    question: Refusal | None = None

    def unmistakable(self, row: int) -> str | None:
        """A good number or date, written so that it means the same without the rest of its column."""
        if not (self.kind and isinstance(value := self.values[row], str)):
            return None
        return unmistakable(value).replace(".", ",") if self.spelling == "comma" else unmistakable(value)


def convert_texts(cell: CellType, texts: list[str], spellings: Mapping[str, str]) -> list[Any]:
    """For numbers, dates or ticks that were typed or pasted. `spellings` has the answers to earlier questions."""
    lines, kind = range(1, len(texts) + 1), "date" if isinstance(cell, Date) else "number"
    with TemporaryFile() as overflow:
        column = Column(cell.column.name, Spool(overflow))
        column.append(pa.array([text.strip() or None for text in texts], pa.string()), lines, "row")
        judge = Judge(Content({column.name: column}, [lines]), Hints(), None)
        converted = convert(column, cell, judge, spellings.get(kind), str)
    if converted.question:
        example, meanings = converted.question.details["example"], converted.question.details["spellings"]
        message = f"{shown(example)} in {column.name} could be {' or '.join(dict.fromkeys(meanings.values()))}."
        raise invalid("spelling", message, "Write it in one of those ways.", kind=kind, meanings=meanings)
    # A file's n/a is an empty cell, but here it would empty one that has a value.
    pairs = zip(texts, converted.values, strict=True)
    return [cell.from_text(text) if value is None and text.strip() else value for text, value in pairs]


def convert(
    column: Column, cell: CellType, judge: Judge, chosen: str | None, unguard: Callable[[str], str]
) -> Converted:
    """`chosen` is the spelling that the person gave for this column. `unguard` undoes a guard against formulas."""
    column = column.changed(spelled.as_text)
    if isinstance(cell, Checkbox):
        given, notes, _ = spelled.prepared(column, None)
        fault = "is neither true nor false"
        return Converted(_values(column, given, spelled.booleans(given), cell.from_text, fault), notes=notes)
    kind: Kind | None = "number" if isinstance(cell, Number | Currency) else "date" if isinstance(cell, Date) else None
    if cell.kind == "list":
        lists = ((text, json_list(text or "[]")) for text in column.to_list())
        return Converted([cell.from_text(unguard(text or "")) if its is None else its or None for text, its in lists])
    if kind is None:
        return Converted([cell.from_text(unguard(text)) if text else None for text in column.to_list()])
    # A file of bad rows guards -5 as it guards any text.
    plain = column.changed(lambda _, texts: mapped(texts, unguard) if matches(texts, "'.*").true_count else texts)
    given, notes, _ = spelled.prepared(plain, kind, _units(cell))
    try:
        spelling = chosen if chosen in SPELLINGS[kind] else judge.spelling(given, kind)
    except Refusal as question:
        return Converted([], kind, None, notes, question)
    assert spelling
    if kind == "date":
        fault = f"is not a date with the {SPELLINGS[kind][spelling].partition(':')[0].lower()}"
        values = _values(column, given, spelled.dates(given, spelling), lambda text: _MIDNIGHT.sub("", text), fault)
        return Converted(values, kind, spelling, notes)
    # As a number, the code 01234 would lose its zero.
    read = spelled.numbers(given.changed(lambda _, texts: emptied(texts, matches(texts, PADDED))), spelling)
    within = f" in {cell.column.currency}" if cell.column.currency else ""
    fault = f"is not {'an amount' if isinstance(cell, Currency) else 'a number'}{within} with a decimal {spelling}"
    values = _values(column, given, read, _amount if isinstance(cell, Currency) else _number, fault)
    return Converted(values, kind, spelling, notes)


def json_list(text: str) -> list[str] | None:
    with suppress(ValueError, RecursionError):
        if text.startswith("[") and all(isinstance(each, str) for each in json.loads(text, parse_int=str)):
            return list(json.loads(text, parse_int=str))
    return None


def _units(cell: CellType) -> list[str] | None:
    """None is whichever currency sign the column mostly has."""
    code = cell.column.currency
    return ["%"] if isinstance(cell, Progress) else CURRENCY_SIGNS.get(code, [code]) if code else None


def _values(column: Column, given: Column, read: Column, finish: Callable[[str], Any], fault: str) -> list[Any]:
    finish = cache(finish)
    values = [None if text is None else finish(text) for text in read.to_list()]
    if any(given.lost_in(read)):
        for row, (written, bare) in enumerate(zip(column.to_list(), given.to_list(), strict=True)):
            if bare is not None and values[row] is None:
                values[row] = BadCell("INVALID_VALUE", f"{shown(written)} {fault}.")
    return values


def _amount(digits: str) -> str:
    """A program that prints a float with 16 digits or more writes 0.1 as 0.10000000000000001."""
    if len(digits.partition(".")[2]) > 4:
        with suppress(ArithmeticError):
            if Decimal(digits) in (Decimal(f"{float(digits):.{count}g}") for count in (16, 17, 19)):
                return repr(float(digits))
    return digits


def _number(digits: str) -> str:
    """1e20 has come as its digits, which are more than a whole number may have."""
    is_float = abs(number := float(digits)) >= 1e16 and Decimal(repr(number)) == Decimal(digits)
    return repr(number) if is_float else _amount(digits)
