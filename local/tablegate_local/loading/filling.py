"""From a file's columns to the rows of a staged table."""

import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
from clickhouse_connect.driver import Client

from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate.reading.columns import THREADS, Source, Unfit
from tablegate.reading.evidence import Judge
from tablegate.reading.files import Progress, Request, TableFile, open_table
from tablegate.reading.hints import Hints, bad_file
from tablegate_local.loading.casting import Reading
from tablegate_local.loading.column_types import ColumnType
from tablegate_local.loading.inference import Typed, infer
from tablegate_local.loading.staging import select

_INSERT_BYTES = 12 * 2**20
_INSERTS_AT_ONCE = 2


@dataclass(frozen=True)
class Wanted:
    """A column of the table: its SQL name in the file, and its type unless that is to be inferred."""

    key: str
    kind: ColumnType | None
    is_insisted: bool = False


@dataclass(frozen=True)
class Rows:
    count: int
    columns: dict[str, Typed]
    notes: list[str] = field(default_factory=list)

    @property
    def types(self) -> dict[str, str]:
        return {name: typed.kind.text for name, typed in self.columns.items()}

    @property
    def units(self) -> dict[str, str]:
        return {name: typed.unit for name, typed in self.columns.items() if typed.unit}


@contextmanager
def open_file(path: Path, request: Request) -> Iterator[TableFile]:
    if not path.is_file():
        raise bad_file(f"{path} is not a regular file, and so can't be read twice.", "Save it to a file first.")
    with path.open("rb") as file, open_table(file, path.name, request) as table:
        yield table


def read_rows(file: TableFile, wanted: dict[str, Wanted], hints: Hints, progress: Progress) -> Rows:
    """Every value has been checked by the time that this returns."""
    content = file.read(list(dict.fromkeys(file.names[each.key] for each in wanted.values())))
    judge = Judge(content, hints, file.source.separator)
    if not content.count:
        raise bad_file("The file has column names, but no rows.", "Export it again.")

    def check(name: str) -> Typed:
        column = replace(content.columns[file.names[wanted[name].key]], name=name)
        return _typed(Reading(column, judge), wanted[name], file.source)

    typed: dict[str, Typed] = {}
    pool = ThreadPoolExecutor(THREADS)
    try:
        for name, each in zip(wanted, pool.map(check, wanted), strict=True):
            typed[name] = each
            progress("Checking", len(typed) / len(wanted))
    finally:
        pool.shutdown(cancel_futures=True)
    notes = [f"{name} {note}" for name, each in typed.items() for note in each.notes]
    return Rows(content.count, typed, file.source.notes + notes)


def _typed(reading: Reading, wanted: Wanted, source: Source) -> Typed:
    column = reading.column
    if wanted.kind is None:
        return infer(reading, source)
    try:
        return Typed(reading.as_declared(wanted.kind, wanted.is_insisted), wanted.kind, reading.notes, reading.unit)
    except Unfit as unfit:
        fix = unfit.fix or "Mend the value. If it stands for an empty cell, name it with --null."
        raise bad_file(f"{unfit.place().capitalize()}, column {shown(column.name)}: {unfit.fault}.", fix) from None


def require_room_to_load(deployment: Deployment, size: int = 0) -> None:
    if not deployment.engine.is_server:
        deployment.require_room(size)


def fill(deployment: Deployment, client: Client, stage: str, rows: Rows, progress: Progress) -> None:
    def insert(batches: list[pa.RecordBatch]) -> int:
        stream = io.BytesIO()
        with pa.ipc.new_stream(stream, batches[0].schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        require_room_to_load(deployment, stream.tell())
        with deployment.engine.operator() as inserter:
            inserter.raw_insert(stage, list(rows.columns), stream.getvalue(), fmt="ArrowStream")
        return sum(map(len, batches))

    sent, inserts = 0, _inserts(rows)
    with ThreadPoolExecutor(_INSERTS_AT_ONCE) as pool:
        running = deque(pool.submit(insert, batches) for batches in islice(inserts, _INSERTS_AT_ONCE))
        while running:
            sent += running.popleft().result()
            running.extend(pool.submit(insert, batches) for batches in islice(inserts, 1))
            progress("Loading", sent / rows.count)
    # The driver sends an INSERT again when a connection breaks, and a server may drop a block as a duplicate.
    [[landed]] = select(client, f"SELECT toString(count()) FROM {stage}")
    if int(landed) != rows.count:
        message = f"ClickHouse took {int(landed):,} of {rows.count:,} rows, so nothing was loaded."
        raise Refusal("unavailable", message, "Run the command again.")


def _inserts(rows: Rows) -> Iterator[list[pa.RecordBatch]]:
    batches, size = [], 0
    for pieces in zip(*(typed.column.pieces for typed in rows.columns.values()), strict=True):
        batches.append(pa.RecordBatch.from_arrays([piece.values() for piece in pieces], list(rows.columns)))
        size += batches[-1].nbytes
        if size >= _INSERT_BYTES:
            yield batches
            batches, size = [], 0
    if batches:
        yield batches
