"""Parquet, whose columns come with their types."""

import json
from collections.abc import Iterator
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from tablegate.errors import Refusal, shown
from tablegate.reading.arrays import Array
from tablegate.reading.columns import Batch, Source
from tablegate.reading.hints import bad_file

_BATCH_ROWS = 32_768


def open_parquet(file: IO[bytes]) -> Source:
    try:
        # In nanoseconds, the default, such a time wraps round outside 1677 to 2262.
        table = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us")
    except (pa.ArrowException, OSError):
        raise _damaged() from None
    names: list[str] = table.schema_arrow.names
    if len(set(names)) < len(names):
        raise bad_file("Two of the file's columns have the same name.", "Rename one of them.")
    return Source(names, partial(_batches, table), [], has_own_types=True, is_typed=True, noun="row")


def _batches(table: pq.ParquetFile, wanted: list[str] | None) -> Iterator[Batch]:
    done = 0
    try:
        for batch in table.iter_batches(_BATCH_ROWS, columns=wanted):
            values = {name: _simplified(name, batch.column(name)) for name in batch.schema.names}
            native = {name: its.is_valid() for name, its in values.items() if its.type != pa.string()}
            rows, done = range(done + 1, done + len(batch) + 1), done + len(batch)
            yield Batch(rows, values, done / table.metadata.num_rows, native)
    except (pa.ArrowException, OSError):
        raise _damaged() from None


def _damaged() -> Refusal:
    return bad_file("The file is not Parquet, or it is damaged or cut short.", "Export or copy it again.")


def _in_json(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _simplified(name: str, values: Array) -> Array:
    """As a number, a boolean, a date or a moment; and anything else as text."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind, types = values.type, pa.types
    if types.is_float16(kind):
        return values.cast(pa.float32())
    if types.is_date(kind):
        return values.cast(pa.date32())
    if types.is_timestamp(kind):
        return values.cast(pa.timestamp(kind.unit, "UTC" if kind.tz else None))
    if any(test(kind) for test in (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)):
        return values
    try:
        if types.is_nested(kind) or types.is_duration(kind) or getattr(kind, "extension_name", "") == "arrow.uuid":
            write = partial(json.dumps, ensure_ascii=False, separators=(",", ":"), default=_in_json)
            text = write if types.is_nested(kind) else str
            return pa.array([None if each is None else text(each) for each in values.to_pylist()], pa.string())
        return values.cast(pa.string())
    except (pa.ArrowException, ValueError, OverflowError):
        message = f"Column {shown(name)} holds {kind} values that can't be written as text."
        raise bad_file(message, "Leave that column out, or export it as text.") from None
