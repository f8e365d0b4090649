"""Choosing a column's type from all of its values. Where any other type would lose something, it is text."""

import re
from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tablegate.errors import shown
from tablegate.reading.arrays import Array, largest, matches, scalar
from tablegate.reading.booleans import CERTAIN, is_certain
from tablegate.reading.columns import Column, Source, Unfit
from tablegate.reading.evidence import is_meant_as_text, sample_of
from tablegate.reading.hints import bad_file
from tablegate.reading.kinds import DAYS_NAME, GAPS, are_codes, kind_of
from tablegate.reading.numbers import CODE_LIKE
from tablegate_local.loading.casting import UUID, Reading, cast, years_of
from tablegate_local.loading.column_types import DATE_YEARS, DATETIME_YEARS, ColumnType, column_type, type_for_arrow

# Longer strings of digits are card, account and tracking numbers, which spreadsheets and JSON readers round.
_MOST_INTEGER_DIGITS = 15
# With more places than this, a column holds measurements, not amounts.
_MOST_AMOUNT_PLACES = 9
# This is never inferred. Knowing it lets a note say why the column is text.
_NUMBER_WITH_UNIT = re.compile(r"-?[0-9.,]+ ?°?[A-Za-z]{1,3}")
_VERSIONS_NAME = re.compile("(^|_)(version|ver|release|revision|rev|section|chapter)s?($|_)")
# From 1982 to 2064.
_SERIAL_DAY = r"[3-5][0-9]{4}(?:\.[0-9]+)?"
_FEWEST_FOR_A_TYPO = 4


class Typed(NamedTuple):
    column: Column
    kind: ColumnType
    # Each follows the column's name.
    notes: list[str]
    unit: str | None = None


def infer(reading: Reading, source: Source) -> Typed:
    """A Refusal when the column is surely numbers or dates, and could be read in two ways or has a typo."""
    column = reading.column

    def typed(values: Column, name: str) -> Typed:
        is_nullable = any(each.null_count for _, each in values)
        kind = column_type(f"Nullable({name})" if is_nullable else name, column.name)
        if name == "String":
            return Typed(reading.as_declared(kind, False), kind, reading.notes)
        return Typed(cast(values, kind), kind, reading.notes, reading.unit)

    try:
        return typed(*(_by_format(column) if source.is_typed else _by_spelling(reading, source)))
    except Unfit as unfit:
        # As text, the column would be sorted and compared wrongly for the sake of a typo.
        if 0 < unfit.odd <= max(column.filled // 10, 1) and column.filled >= _FEWEST_FOR_A_TYPO:
            message = f"{unfit.place().capitalize()}, column {shown(column.name)}: {unfit.fault}."
            fix = f"Mend it, or use --skip-line or --null. If the column is text, say --type '{column.name}=String'."
            raise bad_file(message, fix) from None
        return typed(column, "String")._replace(notes=[f"is text: on {unfit.place()}, {unfit.fault}."])


def _by_format(column: Column) -> tuple[Column, str]:
    kind = column.pieces[0].values().type
    if pa.types.is_date(kind):
        return column, _day_type(column)
    if pa.types.is_timestamp(kind):
        return column, f"DateTime64({3 * ['s', 'ms', 'us', 'ns'].index(kind.unit)}, 'UTC')"
    return column, type_for_arrow(kind)


def _by_spelling(reading: Reading, source: Source) -> tuple[Column, str]:
    column = reading.column
    sample = [text for text in sample_of(column) if text.lower() not in GAPS]
    looks = Counter(map(_look, sample))
    look = max(looks, key=lambda each: (looks[each], each is not None), default=None)
    if look in ("number", "boolean") and is_meant_as_text(column, source):
        reading.notes.append("is text, as it is in the file. To load it as anything else, use --type.")
    elif look == "number":
        _refuse_serial_days(digits := reading.numbers(CODE_LIKE))
        return digits, _number_type(digits)
    elif look == "date" and are_codes(column.name, sample):
        reading.notes.append(f"is text. If {shown(sample[0])} is a day, say so with --type.")
    elif look == "date":
        dates = reading.dates()
        return dates, _date_type(dates)
    elif look == "boolean":
        words = f"(?i:{'|'.join(map(re.escape, (*CERTAIN['true'], *CERTAIN['false'], *GAPS)))})"
        for piece, values in column:
            if matches(values.unique(), words).false_count:
                piece.refuse(pc.invert(matches(values, words)), "is neither true nor false")
        return reading.booleans(), "Bool"
    return column, "UUID" if look == "uuid" else "String"


def _refuse_serial_days(column: Column) -> None:
    if DAYS_NAME.search(column.name.lower()) and not any(matches(each, _SERIAL_DAY).false_count for _, each in column):
        message = f"Column {shown(column.name)} holds numbers such as a spreadsheet keeps its dates in."
        raise bad_file(message, f"Format it as dates and save it again, or say --type '{column.name}=Float64'.")


def _look(text: str) -> str | None:
    if is_certain(text):
        return "boolean"
    if re.fullmatch(UUID, text):
        return "uuid"
    return "number" if _NUMBER_WITH_UNIT.fullmatch(text) else kind_of(text)


def _number_type(column: Column) -> str:
    whole = places = 0
    is_written = not column.natives
    for _, values in column:
        point, length = pc.find_substring(values, "."), pc.binary_length(values)
        end = pc.if_else(pc.less(point, scalar(0)), length, point)
        whole = max(whole, largest(pc.subtract(end, pc.starts_with(values, "-").cast(pa.int32()))))
        places = max(places, largest(pc.subtract(length, end)) - 1)
    # pandas writes 12.0 for a whole number in a column that has gaps.
    if places == 0 or (places == 1 and not _any(column, r".*\.[1-9]")):
        if whole > _MOST_INTEGER_DIGITS and is_written:
            _refuse(column, f"-?[0-9]{{{_MOST_INTEGER_DIGITS + 1},}}.*", "has too many digits to be a quantity")
        return "Int64" if whole <= 18 or _fits(column, "Int64") else "Decimal(38, 0)"
    # Prices are written in just the same way, so only the name can tell.
    if is_written and _VERSIONS_NAME.search(column.name.lower()):
        _refuse(column, r"[0-9]+\.[0-9]+", "is a version number, in which 1.10 isn't 1.1")
    if (places > _MOST_AMOUNT_PLACES or whole + places > 38) and all(_are_floats(values) for _, values in column):
        return "Float64"
    return f"Decimal({18 if whole + places <= 15 else 38}, {min(places, 38)})"


def _any(column: Column, pattern: str) -> bool:
    return any(matches(values, pattern).true_count for _, values in column)


def _refuse(column: Column, pattern: str, fault: str) -> None:
    for piece, values in column:
        piece.refuse(matches(values, pattern), fault)


def _fits(column: Column, name: str) -> bool:
    try:
        cast(column, column_type(f"Nullable({name})", column.name))
    except Unfit:
        return False
    return True


def _are_floats(values: Array) -> bool:
    """Whether a Float64 gives back every digit. It always does up to 15 of them."""
    long = values.filter(pc.greater(pc.binary_length(values), scalar(16)))
    again = long.cast(pa.float64()).cast(pa.string())
    differs = pc.not_equal(long, again)

    def digits(texts: Array) -> Array:
        return pc.utf8_trim(pc.replace_substring_regex(texts.filter(differs), r"e.*|[-.]", ""), "0")

    return not pc.not_equal(digits(long), digits(again)).true_count


def _date_type(column: Column) -> str:
    if not _any(column, ".{11}(?:.*[1-9Z+].*)"):
        return _day_type(column)
    for places in (9, 6, 3):
        if _any(column, rf".*\.[0-9]{{{places - 3}}}0*[1-9].*"):
            return f"DateTime64({places}, 'UTC')"
    return "DateTime('UTC')" if _within(column, DATETIME_YEARS) else "DateTime64(0, 'UTC')"


def _day_type(column: Column) -> str:
    return "Date" if _within(column, DATE_YEARS) else "Date32"


def _within(column: Column, years: tuple[int, int]) -> bool:
    return all(years[0] <= year < years[1] for _, values in column for year in years_of(values) or ())
