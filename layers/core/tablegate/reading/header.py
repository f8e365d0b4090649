"""Finding a table's header among the first records of a file, and making names of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from tablegate.errors import Refusal, shown
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.kinds import GAPS, kind_of
from tablegate.reading.names import name_key

SAMPLE_RECORDS = 100
_MOST_TITLE_ROWS = 30
# A row of units, where no column has one.
_NO_UNITS = {"", "-"}
_YEAR = re.compile(r"(19|20)[0-9]{2}")


class Record(NamedTuple):
    line: int
    cells: list[str]


class Header(NamedTuple):
    record: Record
    names: list[str]
    notes: list[str]


def open_header(sample: list[Record], hints: Hints, expected: Collection[str]) -> Header:
    """`sample` has the first records that are not empty. `expected` names, if any are known, help to find it."""
    if not sample:
        raise bad_file("The file is empty.", "Export it again.")
    index = _find_header(sample, hints, expected)
    notes = [f"The header is on line {sample[index].line}. What stands above it was left out."] * bool(index)
    return Header(sample[index], _column_names(sample[index], sample[index + 1 :]), notes)


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _find_header(sample: list[Record], hints: Hints, expected: Collection[str]) -> int:
    """The header's index among the first records that are not empty."""
    if hints.header_line:
        for index, record in enumerate(sample):
            if record.line == hints.header_line:
                return index
        message = f"Line {hints.header_line} is empty, or is not among the file's first lines."
        raise bad_file(message, f"Give {hints.option('header-line')} the line that holds the column names.")
    keys = set(map(name_key, expected))
    known = (
        [len(keys.intersection(map(name_key, record.cells))) for record in sample[:_MOST_TITLE_ROWS]] if keys else []
    )
    if known and max(known) >= min(2, len(keys)):
        index = known.index(max(known))
    else:
        index = _first_full(sample)
        _require_sure(sample, index, hints)
    _refuse_second_header(sample[index:], hints)
    return index


def _first_full(sample: list[Record]) -> int:
    body = [record.cells for record in sample[len(sample) // 2 :]]
    span = median_low(max(place for place, cell in enumerate(cells) if cell) + 1 for cells in body)
    width = Counter(len(record.cells) for record in sample).most_common(1)[0][0]
    needed = max(median_low(map(filled, body)), span // 2 + 1)
    for index, (_, cells) in enumerate(sample[:_MOST_TITLE_ROWS]):
        # The corner above a column of row labels is often empty.
        if filled(cells) + (not cells[0] and filled(cells) > 1) >= min(needed, width):
            is_title = filled(cells) == 1 and any(filled(record.cells) > 1 for record in sample[index + 1 : index + 3])
            if not is_title or len(cells) == width == 1:
                return index
    return 0


def _typed_columns(rows: Sequence[Record]) -> set[int]:
    """The columns that hold numbers or dates and nothing else."""
    seen: dict[int, bool] = {}
    for record in rows[:20]:
        for place, cell in enumerate(record.cells):
            if cell and cell.lower() not in GAPS:
                seen[place] = seen.get(place, True) and kind_of(cell) is not None
    return {place for place, is_typed in seen.items() if is_typed}


def _require_sure(sample: list[Record], index: int, hints: Hints) -> None:
    line, cells = sample[index]
    confirm = f"Name the line that holds the column names with {hints.option('header-line', 'N')}"
    for cell in cells:
        if kind_of(cell) and not _YEAR.fullmatch(cell):
            message = f"Line {line} should be the header, but {shown(cell)} looks like a value, not a column's name."
            raise bad_file(message, f"{confirm}, or add such a line.")
    follows_a_title = index > 0 and sample[index - 1].line == line - 1
    if follows_a_title and not _typed_columns(sample[index + 1 :]):
        message = f"The header could be line {line - 1} or line {line}, which hold different numbers of cells."
        raise bad_file(message, f"{confirm}.")


def _is_like(cells: list[str], rows: Sequence[Record]) -> bool:
    """A first row with one bad cell shares others with the rows below. A row of names or units doesn't."""
    return any(cell and cell in record.cells[place : place + 1] for record in rows for place, cell in enumerate(cells))


def _refuse_second_header(table: list[Record], hints: Hints) -> None:
    """Units, or names under group names or under a block of export details, would turn every column into text."""
    header = table[0].line
    for index, (above, (line, cells)) in enumerate(pairwise(table[:_MOST_TITLE_ROWS]), 1):
        if (index > 1 and above.line == line - 1) or len(table) < index + 3 or any(map(kind_of, cells)):
            continue
        if index == 1 and "" in cells and set(cells) <= _NO_UNITS and _typed_columns(table[2:]):
            raise _second_header(line, header, "-", hints)
        words = [cells[place] for place in sorted(_typed_columns(table[index + 1 :])) if place < len(cells)]
        is_like_the_rest = _is_like(cells, table[index + 1 :])
        for cell in (each for each in words if each and not is_like_the_rest):
            if cell.lower() not in GAPS and cell not in hints.nulls:
                raise _second_header(line, header, cell, hints)


def _second_header(line: int, header: int, cell: str, hints: Hints) -> Refusal:
    return bad_file(
        f"Line {line} looks like units or a second header: it has {shown(cell)} above numbers or dates.",
        f"Leave it out with {hints.option('skip-line', line)}, take the names from it with "
        f"{hints.option('header-line', line)}, or load it with {hints.option('header-line', header)}.",
    )


def _column_names(header: Record, body: Sequence[Record]) -> list[str]:
    """With white space evened out. A nameless column is `column_N`, unless it is empty and at the end."""
    line, cells = header
    names = [" ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").split()) for cell in cells]
    while names and not names[-1] and not any(any(record.cells[len(names) - 1 : len(names)]) for record in body):
        names.pop()
    names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    places: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        if (first := places.setdefault(name.casefold(), place)) != place:
            message = f"Line {line}: columns {first} and {place} are both named {shown(name)}."
            raise bad_file(message, "Rename one of them.")
    return names
