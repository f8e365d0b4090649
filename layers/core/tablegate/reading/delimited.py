"""CSV and TSV: the separator, the header, and then the rows, a stretch at a time."""

import os
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import pyarrow as pa

from tablegate.reading.arrays import flags, texts, without_nulls
from tablegate.reading.columns import THREADS, Batch, OddRow, Source
from tablegate.reading.encodings import not_unicode
from tablegate.reading.header import SAMPLE_RECORDS, Record, open_header
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.records import Block, Parsed, line_count, parse

STRETCH_BYTES = 4 * 2**20
_SAMPLE_BYTES = 2**16
_MOST_RECORD_BYTES = 16 * 2**20
_MOST_LINES_IN_A_CELL = 1000
# In the order in which they win a tie: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_EXCEL_SEPARATOR = re.compile(rb'"?sep=([\t!#-~])"?[ \t,;]*(\r\n|\r|\n)', re.IGNORECASE)


def open_delimited(file: IO[bytes], hints: Hints, expected: Collection[str]) -> Source:
    """`file` is in UTF-8, and stands at its first character."""
    start, line, first = file.tell(), 1, file.read(64)
    if first.startswith(b"```"):
        raise bad_file("Line 1 is a Markdown code fence (```).", "Delete the fences above and below the table.")
    separators = hints.separator or _SEPARATORS
    if told := _EXCEL_SEPARATOR.match(first):
        start, line, separators = start + told.end(), 2, hints.separator or told[1].decode()
    samples = {each: _Reader(file, each, hints).sample(start, line) for each in separators}
    separator = max(separators, key=lambda each: _score(samples[each], hints))
    if len(separators) > 1 and _score(samples[separator], hints) == (0, 0):
        separator = ","
    header = open_header(samples[separator], hints, expected)
    if len(header.record.cells) == 1:
        # What looked like a separator is part of the only column's text.
        whole = (each for each in separators if all(len(cells) == 1 for _, cells in samples[each]))
        separator = next(whole, separator)
    reader = _Reader(file, separator, hints)
    return Source(
        header.names, lambda _: reader.batches(header.names, header.record, start, line), header.notes, separator
    )


def _score(sample: list[Record], hints: Hints) -> tuple[float, int]:
    """The best separator cuts the most records into the same number of cells, and then into the most cells."""
    widths = [len(cells) for line, cells in sample if line >= (hints.header_line or 0)]
    if not widths or (hints.header_line and widths[0] == 1):
        return 0, 0
    width, count = max(Counter(widths).items(), key=lambda each: (each[1], each[0]))
    # A cell of text may hold any separator, but a header that splits is no accident.
    return (count, width) if width > 1 else (0.5 if widths[0] > 1 else 0, 0)


class _Reader:
    def __init__(self, file: IO[bytes], separator: str, hints: Hints) -> None:
        self._file, self._separator, self._hints = file, separator, hints
        self._size = file.seek(0, os.SEEK_END)

    def sample(self, offset: int, line: int) -> list[Record]:
        """The first records that are not empty."""
        most, records = SAMPLE_RECORDS + (self._hints.header_line or 0), list[Record]()
        while offset < self._size and len(records) < most and (len(records) < 4 or offset < 2**20):
            stretch, parsed = self._next(offset, line, 1, _SAMPLE_BYTES)
            rows = (row for block in parsed.blocks for row in block.rows() if row[0] not in self._hints.skip_lines)
            records += map(Record._make, sorted(rows))
            offset, line = offset + parsed.size, line + line_count(stretch[: parsed.size])
        return records[:most]

    def batches(self, names: list[str], header: Record, offset: int, line: int) -> Iterator[Batch]:
        for parsed, done in self._stretches(len(header.cells), offset, line):
            skipped = self._hints.skip_lines | set(range(1, header.line + 1))
            odd = [OddRow(at, [text], self._is_broken(at)) for at, text in parsed.broken.items() if at not in skipped]
            fitting = []
            for block in parsed.blocks:
                if block.lines and any(block.lines[0] <= each <= block.lines[-1] for each in skipped):
                    block = block.where(flags([each not in skipped for each in block.lines]))
                fitting.append(self._fitted(block, len(names), odd))
            rows = _merged([each for each in fitting if each.lines], len(names))
            values = [without_nulls(column, self._hints.nulls) for column in rows.columns]
            yield Batch(rows.lines, dict(zip(names, values, strict=True)), done, odd=sorted(odd))

    def _fitted(self, block: Block, width: int, odd: list[OddRow]) -> Block:
        """The rows that have a cell for each name, and nothing beyond. The others go to `odd`."""
        if len(block.columns) < width or any(each.null_count < len(each) for each in block.columns[width:]):
            rows = block.rows()
            fits = [len(cells) >= width and not any(cells[width:]) for _, cells in rows]
            odd += [OddRow(*row, self._is_ragged(*row, width)) for row, fit in zip(rows, fits, strict=True) if not fit]
            block = block.where(flags(fits))
        return Block(block.lines, block.columns[:width])

    def _is_broken(self, line: int) -> tuple[str, str]:
        mend = 'Put the whole cell in quotes, and write a quote inside it twice ("")'
        return f"Line {line} opens a quote that is never closed, or has text after a closing quote.", mend

    def _is_ragged(self, line: int, cells: list[str], width: int) -> tuple[str, str]:
        count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
        quoting = f"Put quotes around a cell that holds {self._separator!r}"
        mend = quoting if len(cells) > width else "Give it a cell for each column"
        return f"Line {line} has {count}, and the header has {width}.", mend

    def _stretches(self, width: int, offset: int, line: int) -> Iterator[tuple[Parsed, float]]:
        ahead: deque[tuple[int, int, bytes, Future[Parsed]]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            while ahead or offset < self._size:
                while offset < self._size and len(ahead) <= THREADS:
                    stretch = self._stretch(offset, STRETCH_BYTES)
                    ahead.append((offset, line, stretch, pool.submit(self._parse, stretch, offset, line, width)))
                    offset, line = offset + len(stretch), line + line_count(stretch)
                start, first_line, stretch, future = ahead.popleft()
                if (parsed := future.result()).size < len(stretch):
                    # The stretch ended inside a cell, so those after it began inside one.
                    ahead.clear()
                    if not parsed.size:
                        stretch, parsed = self._next(start, first_line, width, 2 * STRETCH_BYTES)
                    offset, line = start + parsed.size, first_line + line_count(stretch[: parsed.size])
                yield parsed, (start + parsed.size) / self._size

    def _next(self, offset: int, line: int, width: int, size: int) -> tuple[bytes, Parsed]:
        """At least one record."""
        while not (parsed := self._parse(stretch := self._stretch(offset, size), offset, line, width)).size:
            size *= 4
        return stretch, parsed

    def _parse(self, stretch: bytes, offset: int, line: int, width: int) -> Parsed:
        is_last = offset + len(stretch) >= self._size or len(stretch) > _MOST_RECORD_BYTES
        try:
            return parse(stretch, self._separator, width, line, is_last)
        except pa.ArrowInvalid:
            raise not_unicode(stretch, line, self._hints) from None

    def _stretch(self, offset: int, size: int) -> bytes:
        """Whole lines, which end outside quotes unless the quotes are irregular."""
        self._file.seek(offset)
        stretch = self._file.read(size)
        if not stretch:
            raise bad_file("The file got shorter while it was being read.", "Wait until it is complete.")
        if len(stretch) < size:
            return stretch
        # A carriage return at the very end may be half of a line end.
        end = (stretch.rfind(b"\n") + 1) or (stretch.rfind(b"\r", 0, -1) + 1)
        if not end:
            return self._stretch(offset, size * 4)
        cut, quotes = end, stretch.count(b'"', 0, end) if b'"' in stretch else 0
        for _ in range(_MOST_LINES_IN_A_CELL if size <= STRETCH_BYTES else 0):
            if quotes % 2 == 0 or not cut:
                break
            cut, before = stretch.rfind(b"\n", 0, cut - 1) + 1, cut
            quotes -= stretch.count(b'"', cut, before)
        return stretch[: cut if cut and quotes % 2 == 0 else end]


def _merged(blocks: list[Block], width: int) -> Block:
    if len(blocks) < 2:
        return blocks[0] if blocks else Block([], [texts([])] * width)
    lines = [line for block in blocks for line in block.lines]
    order = texts([str(each) for each in sorted(range(len(lines)), key=lines.__getitem__)]).cast(pa.int32())
    columns = zip(*(block.columns for block in blocks), strict=True)
    return Block(sorted(lines), [pa.concat_arrays(parts).take(order) for parts in columns])
