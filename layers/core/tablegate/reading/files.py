"""Any file that holds a table, as columns of what is written in it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa

from tablegate.reading.columns import Column, OddRow, Source, Spool
from tablegate.reading.delimited import open_delimited
from tablegate.reading.encodings import as_utf8
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.names import name_key
from tablegate.reading.totals import Totals

Progress = Callable[[str, float], None]
MOST_COLUMNS = 1000
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {b"\x1f\x8b": "compressed with gzip", b"%PDF-": "a PDF", b"\x89PNG": "a picture"}


@dataclass(frozen=True)
class Request:
    """What the reader of a file knows beforehand, and wants to be told."""

    hints: Hints
    # Names that help to find the header.
    expected: Collection[str] = ()
    # Names whose numbers are wanted as text, digit for digit. None is all.
    verbatim: Collection[str] | None = ()
    # Called with the rows, odd ones too, and the columns so far. It may refuse.
    on_rows: Callable[[int, int], None] = lambda rows, columns: None
    # Without it, a row that can't be cut into the header's cells is refused.
    on_odd: Callable[[OddRow], None] | None = None
    progress: Progress = lambda step, done: None


@dataclass
class Content:
    """`lines` has, for each piece of the columns, where its rows stand in the file."""

    columns: dict[str, Column] = field(default_factory=dict)
    lines: list[Sequence[int]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(map(len, self.lines))


class TableFile:
    def __init__(self, source: Source, request: Request, spool: Spool) -> None:
        self.source, self._request, self._spool = source, request, spool
        # Where any line may bring a new name, they are known only at the end.
        self._content = None if source.names else self._gather(None)
        names = source.names or list(self._content.columns if self._content else ())
        if not names:
            raise bad_file("The file is empty.", "Export it again.")
        _limit_columns(len(names))
        uses = Counter(map(name_key, names))
        # From each column's name in SQL to its name in the file. `Price ($)` and `Price (%)` keep their own names:
        # numbering them would swap them in a file with another order.
        self.names = {(key if (key := name_key(n)) and uses[key] == 1 else n or "(unnamed)"): n for n in names}

    def find(self, name: str) -> str | None:
        """The SQL name of the column that a person or a declaration means."""
        exact = (key for key, original in self.names.items() if original == name)
        return next(exact, None) or next((key for key in (name, name_key(name)) if key in self.names), None)

    def read(self, wanted: list[str]) -> Content:
        """By their names in the file. It can be called once."""
        return self._content or self._gather(wanted)

    def _gather(self, wanted: list[str] | None) -> Content:
        request, noun, odd_rows, totals = self._request, self.source.noun, 0, Totals()
        # Programs write JSON and Parquet, and add no totals.
        may_have_totals = self.source.names and not (self.source.is_typed or request.hints.keep_totals)
        content = Content({name: Column(name, self._spool) for name in wanted or ()})
        for batch in self.source.batches(wanted):
            for row in batch.odd:
                (request.on_odd or self._refuse)(row)
            if batch.odd and not (batch.lines or content.columns):
                self._refuse(batch.odd[0])
            odd_rows += len(batch.odd)
            for name in (each for each in batch.values if wanted is None and each not in content.columns):
                _limit_columns(len(content.columns) + 1)
                content.columns[name] = Column(name, self._spool)
                for lines in content.lines:
                    content.columns[name].append(pa.nulls(len(lines), pa.string()), lines, noun)
            if batch.lines:
                if may_have_totals:
                    totals.look_in(batch)
                for name, column in content.columns.items():
                    values = batch.values.get(name, pa.nulls(len(batch.lines), pa.string()))
                    column.append(values, batch.lines, noun, batch.native.get(name))
                content.lines.append(batch.lines)
            request.on_rows(content.count + odd_rows, len(content.columns))
            request.progress("Reading", batch.read)
        totals.refuse(request.hints)
        return content

    def _refuse(self, row: OddRow) -> None:
        message, mend = row.fault
        raise bad_file(
            message, f"{mend}, or leave the line out with {self._request.hints.option('skip-line', row.line)}."
        )


@contextmanager
def open_table(file: IO[bytes], name: str, request: Request) -> Iterator[TableFile]:
    """`file` can seek."""
    with TemporaryFile() as recoded, TemporaryFile() as overflow:
        yield TableFile(_source(file, PurePath(name).suffix.lower(), recoded, request), request, Spool(overflow))


def _source(file: IO[bytes], suffix: str, recoded: IO[bytes], request: Request) -> Source:
    start, hints = file.read(256), request.hints
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise bad_file(f"The file is {what}.", "Unpack it, or save its table as a workbook or CSV.")
    if start.startswith(_WORKBOOK_STARTS):
        from tablegate.reading.workbooks.opening import open_workbook

        return open_workbook(file, hints, request.expected)
    if suffix == ".parquet" or re.match(rb"PAR1[\x00-\x1f]", start):
        from tablegate.reading.parquet import open_parquet

        return open_parquet(file)
    text = as_utf8(file, recoded, hints)
    offset, start = text.tell(), text.read(256)
    text.seek(offset)
    if suffix in (".jsonl", ".ndjson", ".json") or _JSON_START.match(start):
        from tablegate.reading.json_lines import open_json_lines

        return open_json_lines(text, hints, request.verbatim)
    return open_delimited(text, hints, request.expected)


def _limit_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise bad_file(f"The file has more than {MOST_COLUMNS:,} columns.", "Export fewer of them.")
