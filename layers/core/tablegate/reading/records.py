"""Separated values as records, each with the number of its first line. pyarrow is the parser.

It reads broken quotes without a word, and takes padding for content. So it is given only text that has neither.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tablegate.reading.arrays import Array, binary, emptied, matches, scalar

# Around a cell, these belong to it only inside quotes.
PADDING = " \t\u00a0"
_MOST_CELLS_A_LINE = 2**14
_BREAK = "\r\n|\r|\n"


class Block(NamedTuple):
    """Records that have the same number of cells. An empty cell is null."""

    lines: Sequence[int]
    columns: list[Array]

    def rows(self) -> list[tuple[int, list[str]]]:
        cells = zip(*(column.to_pylist() for column in self.columns), strict=True)
        return [(line, [cell or "" for cell in row]) for line, row in zip(self.lines, cells, strict=True)]

    def where(self, kept: Array) -> "Block":
        if not kept.false_count:
            return self
        lines = [line for line, is_kept in zip(self.lines, kept.to_pylist(), strict=True) if is_kept]
        return Block(lines, [column.filter(kept) for column in self.columns])


class Parsed(NamedTuple):
    # The first has the expected width, and may have no records. Empty records are left out.
    blocks: list[Block]
    # Lines that can't be cut into cells, with their text.
    broken: dict[int, str]
    # Less than was given, if that ends inside a cell which the rest of the file may close.
    size: int


def parse(stretch: bytes, separator: str, width: int, first_line: int, is_last: bool) -> Parsed:
    """Whole lines, from the start of a record. It raises ArrowInvalid only if they aren't UTF-8."""
    text, broken, size = binary([stretch]).cast(pa.string()), dict[int, str](), len(stretch)
    padded_inside, padded_outside = _grammars(separator)
    needs_trim = not matches(text, padded_inside).true_count
    if needs_trim and not matches(text, padded_outside).true_count:
        (stretch, broken, size), needs_trim = _tidied(stretch.decode(), separator, first_line, is_last), False
    columns, others = _read(stretch, separator, width)
    count = len(columns[0]) + len(others)
    lines: Sequence[int] = range(first_line, first_line + count)
    if count != line_count(stretch) + (not stretch.endswith((b"\n", b"\r"))):
        lines = _first_lines(columns, others, first_line)
    blocks = [Block([line for place, line in enumerate(lines) if place not in others] if others else lines, columns)]
    by_width = defaultdict(list)
    for place, row in others.items():
        if row.actual_columns > _MOST_CELLS_A_LINE:
            broken[lines[place]] = row.text
        else:
            by_width[row.actual_columns].append(place)
    for its_width, places in by_width.items():
        columns, _ = _read("".join(f"{others[place].text}\n" for place in places).encode(), separator, its_width)
        blocks.append(Block([lines[place] for place in places], columns))
    return Parsed([_filled(_trimmed(block) if needs_trim else block) for block in blocks], broken, size)


def line_count(stretch: bytes) -> int:
    return stretch.count(b"\n") + (stretch.count(b"\r") - stretch.count(b"\r\n") if b"\r" in stretch else 0)


def _read(text: bytes, separator: str, width: int) -> tuple[list[Array], dict[int, Any]]:
    """The records of this width, and the others by their place among all."""
    others = {}

    def set_aside(row: Any) -> str:
        others[row.number - 2] = row
        return "skip"

    # The line that is put first keeps a cell's leading U+FEFF from passing for a byte-order mark.
    table = csv.read_csv(
        pa.py_buffer(b"\r\n" + text),
        csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(text) + 3),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(
            default_column_type=pa.string(), strings_can_be_null=True, null_values=[""], check_utf8=False
        ),
    )
    return [(each.chunk(0) if each.num_chunks == 1 else each.combine_chunks())[1:] for each in table.columns], others


def _first_lines(columns: list[Array], others: dict[int, Any], first_line: int) -> list[int]:
    breaks = (pc.coalesce(pc.count_substring_regex(column, _BREAK), scalar(0)) for column in columns)
    usual = iter(reduce(pc.add, breaks).to_pylist())
    places = range(len(columns[0]) + len(others))
    heights = (1 + (line_count(others[each].text.encode()) if each in others else next(usual)) for each in places)
    return list(accumulate(heights, initial=first_line))[:-1]


def _trimmed(block: Block) -> Block:
    trimmed = (pc.utf8_trim(column, PADDING) for column in block.columns)
    return Block(block.lines, [emptied(column, pc.equal(column, scalar(""))) for column in trimmed])


def _filled(block: Block) -> Block:
    if not all(column.null_count for column in block.columns):
        return block
    return block.where(reduce(pc.or_, (column.is_valid() for column in block.columns)))


def _ends_and_padding(separator: str) -> tuple[str, str]:
    return re.escape(separator) + r"\r\n", PADDING.replace(separator, "")


def _grammars(separator: str) -> list[str]:
    """Well-formed quotes with padding inside quotes only, and the same with padding outside quotes only."""
    ends, padding = _ends_and_padding(separator)
    quoted, unpadded = '(?:[^"]|"")', f'(?:[^"{padding}]|"")'
    padded_inside = f'"{quoted}*"|[^"{ends}{padding}](?:[^{ends}]*[^{ends}{padding}])?'
    padded_outside = f'"(?:{unpadded}(?:{quoted}*{unpadded})?)?"|[{padding}]*(?:[^"{ends}{padding}][^{ends}]*)?'
    return [f"(?:(?:{cell})?[{ends}])*(?:{cell})?" for cell in (padded_inside, padded_outside)]


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A record, and a cell with its padding."""
    ends, padding = _ends_and_padding(separator)
    gap, inside, between = f"[{padding}]*+", '(?:[^"]++|"")*+', re.escape(separator)
    cell = f'{gap}(?:"{inside}"{gap}|[^"{ends}][^{ends}]*+)?+'
    record = f'(?:{cell}{between})*+(?:{cell}(?P<end>{_BREAK}|\\Z)|(?P<open>{gap}"{inside}\\Z))|'
    return re.compile(record), re.compile(f'{gap}(?:("{inside}"){gap}|([^{ends}]*[^{ends}{padding}]){gap})?')


def _tidied(text: str, separator: str, first_line: int, is_last: bool) -> tuple[bytes, dict[int, str], int]:
    """Without padding, and with an empty line for each broken one."""
    (record, cell), tidy, broken = _patterns(separator), [], {}
    at, line = 0, first_line
    while at < len(text) and (found := record.match(text, at)):
        if found["open"] and not is_last:
            break
        if found["end"] is None:
            end = re.compile(f"{_BREAK}|\\Z").search(text, at)
            assert end
            broken[line], at = text[at : end.start()], end.end()
            tidy.append("\r\n")
        else:
            tidy.append(cell.sub(r"\1\2", text[at : found.start("end")]) + "\r\n")
            at = found.end()
        line += len(re.findall(_BREAK, tidy[-1]))
    return "".join(tidy).encode(), broken, len(text[:at].encode())
