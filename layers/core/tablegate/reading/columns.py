"""A file's columns, held in pieces: in memory while they are small, and on disk from then on."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tablegate.errors import shown
from tablegate.reading.arrays import Array, emptied, first, matches
from tablegate.reading.dates import ISO_CLOCK, ISO_DAY
from tablegate.reading.numbers import PLAIN

MOST_BYTES_IN_MEMORY = 160 * 2**20
# Each thread holds a piece or two in memory.
THREADS = min(os.cpu_count() or 1, 4)
# Gives such words as "line 12".
Place = Callable[[], str]


class Native(str):
    """A number or a boolean that the format itself marks as one, so that no country's spelling applies."""

    __slots__ = ()


class OddRow(NamedTuple):
    """One that can't be cut into the header's cells."""

    line: int
    cells: list[str]
    # What is wrong, and how to mend it.
    fault: tuple[str, str]


class Batch(NamedTuple):
    """Some rows of a file, with their lines. `read` is the file's part that is done."""

    lines: Sequence[int]
    values: dict[str, Array]
    read: float
    # Which of the values are Native.
    native: Mapping[str, Array] = {}
    odd: Sequence[OddRow] = ()


class Source(NamedTuple):
    """A table in a file of some format. Without `names`, any batch may bring new ones."""

    names: list[str]
    batches: Callable[[list[str] | None], Iterable[Batch]]
    # What was left out or assumed, in sentences.
    notes: list[str]
    separator: str | None = None
    # Whether its text is text because the format says so, and not for want of a way to say otherwise.
    has_own_types: bool = False
    # Whether each column as a whole has a type.
    is_typed: bool = False
    noun: str = "line"
    # Of a workbook: the sheet that was read and the others.
    sheets: Sequence[str] = ()


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._held = 0
        self._lock = threading.Lock()

    def keep(self, values: Array) -> Callable[[], Array]:
        with self._lock:
            if self._held + values.nbytes <= MOST_BYTES_IN_MEMORY:
                self._held += values.nbytes
                return lambda: values
            batch = pa.RecordBatch.from_arrays([values], ["values"])
            offset = self._file.tell()
            size = self._file.write(batch.serialize())
            self._file.flush()
        return partial(self._fetch, batch.schema, offset, size)

    def _fetch(self, schema: pa.Schema, offset: int, size: int) -> Array:
        return pa.ipc.read_record_batch(pa.py_buffer(os.pread(self._file.fileno(), size, offset)), schema).column(0)


class Unfit(Exception):
    """A value that a type can't hold."""

    def __init__(self, place: Place, text: str | None, fault: str, fix: str = "", odd: int = 0) -> None:
        """`odd` counts the column's values that no spelling of its kind reads, if this is one of them."""
        self.place, self.odd = place, odd
        self.fault = f"{'an empty cell' if text is None else shown(text)} {fault}"
        self.fix = fix


@dataclass(frozen=True)
class Piece:
    values: Callable[[], Array]
    lines: Sequence[int]
    noun: str
    # As the file has them, for messages.
    original: Callable[[], Array]
    native: Array | None
    _looks: dict[str, bool] = field(default_factory=dict, init=False)

    def is_plain(self, values: Array) -> bool:
        """Whether its values, which the caller has at hand, are all numbers in their canonical form."""
        return self._all_match(values, PLAIN)

    def is_iso(self, values: Array) -> bool:
        return self._all_match(values, f"{ISO_DAY}(?:[T ]{ISO_CLOCK})?")

    def _all_match(self, values: Array, pattern: str) -> bool:
        if pattern not in self._looks:
            self._looks[pattern] = not matches(values, pattern).false_count
        return self._looks[pattern]

    def typed_by_hand(self, values: Array) -> Array:
        return values if self.native is None else emptied(values, self.native)

    def cell(self, index: int) -> tuple[Place, str]:
        value = self.original()[index : index + 1].cast(pa.string())[0].as_py()
        return partial("{} {}".format, self.noun, self.lines[index]), value

    def refuse(self, where: Array, fault: str, fix: str = "") -> None:
        if (index := first(where)) is not None:
            raise Unfit(*self.cell(index), fault, fix)


@dataclass(frozen=True)
class Column:
    name: str
    spool: Spool
    pieces: list[Piece] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[Piece, Array]]:
        return ((piece, piece.values()) for piece in self.pieces)

    @property
    def filled(self) -> int:
        return sum(len(values) - values.null_count for _, values in self)

    @property
    def natives(self) -> int:
        return sum(piece.native.true_count for piece in self.pieces if piece.native is not None)

    def append(self, values: Array, lines: Sequence[int], noun: str, native: Array | None = None) -> None:
        kept = self.spool.keep(values)
        self.pieces.append(Piece(kept, lines, noun, kept, native if native is not None and native.true_count else None))

    def to_list(self) -> list[str | None]:
        return [value for _, values in self for value in values.to_pylist()]

    def lost_in(self, read: "Column") -> Iterator[tuple[Piece, Array]]:
        """Where a value of this column has become null."""
        for (piece, before), (_, after) in zip(self, read, strict=True):
            if after.null_count > before.null_count:
                yield piece, pc.and_(before.is_valid(), after.is_null())

    def changed(self, change: Callable[[Piece, Array], Array]) -> "Column":
        pieces = []
        for piece, values in self:
            new = change(piece, values)
            pieces.append(piece if new is values else replace(piece, values=self.spool.keep(new)))
        return replace(self, pieces=pieces)
