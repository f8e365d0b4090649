"""A spelling applied to a whole column. Each function gives canonical text, and null for what it can't read."""

import re
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tablegate.errors import shown
from tablegate.reading.arrays import Array, emptied, mapped, matches, scalar, texts
from tablegate.reading.booleans import canonical_boolean
from tablegate.reading.columns import Column, Piece
from tablegate.reading.dates import (
    DATE_SPELLINGS,
    DAY_AND_CLOCK,
    ISO_CLOCK,
    SHORT_YEAR,
    canonical_clock,
    century,
    in_the_past,
)
from tablegate.reading.kinds import BIRTHS_NAME, GAPS, Kind
from tablegate.reading.names import name_key
from tablegate.reading.numbers import (
    NUMBER_SPELLINGS,
    POINT,
    SPACES,
    NumberSpelling,
    narrowed,
    unit_of,
    without_exponent,
)

_NOT_FINITE = "(?i:[-+]?(?:nan|inf|infinity))"
_UNIT_SAMPLE = 500


class Prepared(NamedTuple):
    column: Column
    # What was done to it, each to follow its name.
    notes: list[str]
    unit: str | None = None


def as_text(_: Piece, values: Array) -> Array:
    return values if values.type == pa.string() else values.cast(pa.string())


def prepared(column: Column, kind: Kind | None, units: Collection[str] | None = None, floats: bool = False) -> Prepared:
    """Without padding, the words for an empty cell, and the `units`: by default its commonest currency sign."""
    gaps, seen, short = list(GAPS - {"nan"} if floats else GAPS), set[str](), []

    def bare(piece: Piece, given: Array) -> Array:
        values = as_text(piece, given)
        if piece.is_iso(values) if kind == "date" else piece.is_plain(values) if kind else _are_booleans(values):
            return values
        values = pc.utf8_trim_whitespace(values)
        values = mapped(values, narrowed) if pc.match_substring_regex(values, "[０-９]").true_count else values
        is_gap = pc.is_in(pc.utf8_lower(values), texts(gaps))
        seen.update(values.filter(is_gap).unique().to_pylist())
        short.append(kind == "date" and matches(values, SHORT_YEAR).true_count)
        return emptied(values, pc.or_(is_gap, pc.equal(values, scalar(""))))

    column = column.changed(bare)
    notes = [f"has {', '.join(map(shown, sorted(seen)))}, taken for an empty cell."] * bool(seen)
    years = "the last hundred" if _holds_births(column) else f"{century()} to {century() + 99}"
    notes += [f"has years of two digits, taken for {years}."] * any(short)
    if kind != "number" or not (used := _units_in(column)):
        return Prepared(column, notes)
    currencies = [unit for unit, _ in used.most_common() if unit != "%"]
    units = currencies[:1] if units is None else units
    return Prepared(
        column.changed(lambda piece, values: _without(piece, values, units)), notes, next(iter(units), None)
    )


def _holds_births(column: Column) -> bool:
    return bool(BIRTHS_NAME.search(name_key(column.name)))


def _are_booleans(values: Array) -> bool:
    distinct = values.unique().drop_null()
    return len(distinct) < _UNIT_SAMPLE and all(map(canonical_boolean, distinct.to_pylist()))


def booleans(column: Column) -> Column:
    return column.changed(lambda _, values: mapped(values, canonical_boolean))


def numbers(column: Column, name: str, floats: bool = False) -> Column:
    """`floats` lets nan and inf through."""
    spelling = next(each for each in NUMBER_SPELLINGS if each.name == name)

    def canonical(piece: Piece, values: Array) -> Array:
        is_native = piece.native is not None and not piece.typed_by_hand(values).is_valid().true_count
        if piece.is_plain(values) and (
            spelling is POINT or is_native or not pc.match_substring(values, ".").true_count
        ):
            return values
        read = _numbers(piece.typed_by_hand(values), spelling, floats)
        return read if piece.native is None else pc.if_else(piece.native, _numbers(values, POINT, floats), read)

    return column.changed(canonical)


def dates(column: Column, name: str) -> Column:
    """Days, or days with a time. A value in ISO form is left for its user to check against the calendar."""
    spelling = next(each for each in DATE_SPELLINGS if each.name == name)

    def canonical(piece: Piece, values: Array) -> Array:
        if piece.is_iso(values):
            return values
        days, written = days_and_clocks(values)
        days = mapped(days, spelling.day)
        if _holds_births(column):
            days = pc.if_else(matches(values, SHORT_YEAR), mapped(days, in_the_past), days)
        if written.null_count == len(written):
            return days
        clocks = mapped(written, canonical_clock) if matches(written, ISO_CLOCK).false_count else written
        return pc.if_else(written.is_valid(), pc.binary_join_element_wise(days, clocks, scalar("T")), days)

    return column.changed(canonical)


def days_and_clocks(values: Array) -> tuple[Array, Array]:
    """Apart, since a million moments hold few distinct days and few distinct times."""
    encoded = values.dictionary_encode()
    days, clocks = pc.extract_regex(encoded.dictionary, f"^{DAY_AND_CLOCK}$").flatten()
    return days.take(encoded.indices), emptied(clocks, pc.equal(clocks, scalar(""))).take(encoded.indices)


def _numbers(values: Array, spelling: NumberSpelling, floats: bool) -> Array:
    values = emptied(values, pc.invert(matches(values, spelling.pattern + f"|{_NOT_FINITE}" * floats)))
    for old, new in spelling.steps:
        if pc.match_substring_regex(values, old).true_count:
            values = pc.replace_substring_regex(values, old, new)
    has_exponent = pc.match_substring_regex(values, "[eE]")
    if not has_exponent.true_count:
        return values
    return pc.if_else(has_exponent, mapped(emptied(values, pc.invert(has_exponent)), without_exponent), values)


def _units_in(column: Column) -> Counter[str]:
    used: Counter[str] = Counter()
    for piece, values in column:
        if not piece.is_plain(values):
            lettered = values.filter(pc.match_substring_regex(values, r"[^-0-9.,\s]"))
            used.update(filter(None, map(unit_of, lettered[:_UNIT_SAMPLE].to_pylist())))
    return used


def _without(piece: Piece, values: Array, units: Collection[str]) -> Array:
    if piece.native is not None and "%" not in units:
        # A workbook's percentage is the fraction that it holds.
        shares = emptied(values, pc.invert(pc.and_(piece.native, pc.ends_with(values, "%"))))
        values = pc.coalesce(mapped(shares, lambda text: f"{Decimal(text[:-1]).scaleb(-2):f}"), values)
    unit = f"[{SPACES}]?(?:{'|'.join(map(re.escape, sorted(units, key=len, reverse=True)))})[{SPACES}]?"
    return pc.replace_substring_regex(values, rf"^([-−(+]?){unit}|{unit}(\)?)$", r"\1\2") if units else values
