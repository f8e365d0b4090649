"""Deciding how a column's numbers or dates are spelled: by its own values, the other columns, and the separator.

One odd value never decides. Where the values that could be read in two ways are not outweighed, the person is asked.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import permutations

import pyarrow as pa
import pyarrow.compute as pc

from tablegate.errors import shown
from tablegate.reading import spelled
from tablegate.reading.arrays import Array, first, matches, scalar
from tablegate.reading.columns import Column, Piece, Place, Source
from tablegate.reading.dates import DATE_SPELLINGS, DateSpelling
from tablegate.reading.files import Content
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.kinds import Kind, kind_of
from tablegate.reading.numbers import COMMA, NUMBER_SPELLINGS, POINT, NumberSpelling

OPTIONS: dict[Kind, str] = {"number": "decimal", "date": "dates"}
_RIVALS: dict[Kind, dict[str, NumberSpelling | DateSpelling]] = {
    "number": {each.name: each for each in NUMBER_SPELLINGS},
    "date": {each.name: each for each in DATE_SPELLINGS},
}
_SAMPLE = 50
_PLENTY = 5
Pair = tuple[str, str]


@dataclass
class _Tally:
    """For each two spellings, by their names."""

    # The values that the first reads and the second doesn't.
    proofs: Counter[Pair] = field(default_factory=Counter)
    # The values that both read, differently, and the first such.
    doubts: Counter[Pair] = field(default_factory=Counter)
    examples: dict[Pair, tuple[Place, str]] = field(default_factory=dict)


class Judge:
    def __init__(self, content: Content, hints: Hints, separator: str | None) -> None:
        self._content, self._hints, self._rows = content, hints, content.count
        # A semicolon is chosen where the comma is taken. A comma makes a decimal comma unlikely, but not impossible.
        self._usual = {";": COMMA.name, ",": POINT.name}.get(separator or "")
        self._tallies: dict[tuple[int, Kind], _Tally] = {}

    def spelling(self, column: Column, kind: Kind) -> str:
        """The column is as `spelled.prepared` gives it. A Refusal, with its `spellings`, if nothing settles it."""
        if told := getattr(self._hints, OPTIONS[kind]):
            return str(told)
        tally, names = _tally(column, kind), list(_RIVALS[kind])
        ranked = sorted(names, key=lambda each: (-_lead(tally, each), each != self._usual))
        for name in ranked:
            if not _disputes(tally, name) and name == ranked[0]:
                return name
            if _disputes(tally, name) and all(self._prevails(tally, pair, kind) for pair in _disputes(tally, name)):
                return name
        place, text = tally.examples[_disputes(tally, ranked[0])[0]]
        meanings = {name: meaning for name in names if (meaning := _RIVALS[kind][name].canonical(text))}
        could_be = " or ".join(dict.fromkeys(meanings.values()))
        message = f"{place().capitalize()}, column {shown(column.name)}: {shown(text)} could be {could_be}."
        choices = " or ".join(self._hints.option(OPTIONS[kind], name) for name in meanings)
        raise bad_file(message, f"Say which with {choices}.", spellings=meanings, example=text)

    def _prevails(self, tally: _Tally, pair: Pair, kind: Kind) -> bool:
        if self._is_proven(tally, pair) or self._is_proven(tally, pair[::-1]):
            return self._is_proven(tally, pair)
        # With points, nobody puts the month first, or a short year.
        if kind == "date" and re.match(r"[0-9]+\.", tally.examples[pair][1]):
            return pair[0] == "dmy"
        others = [self._tally_of(each, kind) for each in self._content.columns.values() if look_of(each) == kind]
        is_supported = any(self._is_proven(each, pair) for each in others)
        is_opposed = any(self._is_proven(each, pair[::-1]) for each in others) or pair == (POINT.name, self._usual)
        return is_supported and not is_opposed

    def _is_proven(self, tally: _Tally, pair: Pair) -> bool:
        """By more values than a few spoilt rows would give."""
        proofs, against = tally.proofs[pair], tally.proofs[pair[::-1]]
        is_many = proofs * 10 > self._rows or (proofs >= 10 * tally.doubts[pair] > 0 and pair[1] != self._usual)
        if proofs < (tally.doubts[pair] if pair[1] == self._usual else min(tally.doubts[pair] / 2, _PLENTY)):
            return False
        return is_many and proofs + (pair[0] == self._usual) > 1 and proofs > 2 * against

    def _tally_of(self, column: Column, kind: Kind) -> _Tally:
        if (key := (id(column), kind)) not in self._tallies:
            self._tallies[key] = _tally(spelled.prepared(column, kind).column, kind)
        return self._tallies[key]


def sample_of(column: Column) -> list[str]:
    """The first values of a column of text."""
    sample: list[str] = []
    for _, values in column:
        if len(sample) >= _SAMPLE or values.type != pa.string():
            break
        sample += filter(None, values.drop_null()[:_SAMPLE].to_pylist())
    return sample


def is_meant_as_text(column: Column, source: Source) -> bool:
    """What JSON quotes is. In a workbook, digits alone that are held as text are a code, but 1.200,50 is an amount."""
    if not source.has_own_types or column.natives * 2 > column.filled:
        return False
    return not source.sheets or sum(map(str.isdigit, sample := sample_of(column))) * 10 >= len(sample) * 9


def look_of(column: Column) -> Kind | None:
    looks = Counter(map(kind_of, sample_of(column)))
    return max(looks, key=lambda each: (looks[each], each is not None), default=None)


def _lead(tally: _Tally, name: str) -> int:
    return sum(count * ((name == pair[0]) - (name == pair[1])) for pair, count in tally.proofs.items())


def _disputes(tally: _Tally, name: str) -> list[Pair]:
    return [pair for pair, count in tally.doubts.items() if count and pair[0] == name]


def _tally(column: Column, kind: Kind) -> _Tally:
    tally = _Tally()
    for piece, values in column:
        (_count_numbers if kind == "number" else _count_dates)(tally, piece, values)
    return tally


def _count_numbers(tally: _Tally, piece: Piece, values: Array) -> None:
    is_plain, values = piece.is_plain(values), piece.typed_by_hand(values)
    marked = pc.match_substring(values, ".") if is_plain else pc.match_substring_regex(values, "[.,]")
    if not marked.true_count:
        return
    point = marked if is_plain else pc.and_(marked, matches(values, POINT.pattern))
    comma = pc.and_(marked, matches(values, COMMA.pattern))
    both = pc.and_(point, comma)
    for pair, read in (((POINT.name, COMMA.name), point), ((COMMA.name, POINT.name), comma)):
        tally.proofs[pair] += read.true_count - both.true_count
        tally.doubts[pair] += both.true_count
        if pair not in tally.examples and (index := first(both)) is not None:
            tally.examples[pair] = piece.cell(index)[0], values[index].as_py()


def _count_dates(tally: _Tally, piece: Piece, values: Array) -> None:
    if piece.is_iso(values):
        return
    days, doubtful = spelled.days_and_clocks(values)[0], defaultdict(list)
    distinct, counts = pc.value_counts(days).flatten()
    for day, count in zip(distinct.to_pylist(), counts.to_pylist(), strict=True):
        read = {each.name: each.day(day) for each in DATE_SPELLINGS if day}
        for one, other in permutations(read, 2):
            if read[one] and not read[other]:
                tally.proofs[one, other] += count
            elif read[one] and read[one] != read[other]:
                tally.doubts[one, other] += count
                doubtful[one, other].append(day)
    for pair in doubtful.keys() - tally.examples.keys():
        day = doubtful[pair][0]
        tally.examples[pair] = piece.cell(first(pc.equal(days, scalar(day))) or 0)[0], day
