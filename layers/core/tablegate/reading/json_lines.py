"""JSON Lines. Numbers keep their digits, and what is quoted is text."""

import json
import os
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from tablegate.errors import shown
from tablegate.reading.arrays import binary, flags, nullable, without_nulls
from tablegate.reading.columns import THREADS, Batch, Native, OddRow, Source
from tablegate.reading.encodings import not_unicode
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.names import name_key
from tablegate.reading.records import line_count

FIRST_BYTES, STRETCH_BYTES = 2**18, 4 * 2**20
_ONE_A_LINE = "Write one whole JSON object on each line"


class _Odd(Exception):
    pass


def open_json_lines(file: IO[bytes], hints: Hints, verbatim: Collection[str] | None) -> Source:
    return Source([], lambda _: _batches(file, hints, verbatim), [], has_own_types=True)


def _batches(file: IO[bytes], hints: Hints, verbatim: Collection[str] | None) -> Iterator[Batch]:
    """The first lines give the keys and their types, with which pyarrow can take the stretches that are like them."""
    start, size, line = file.tell(), file.seek(0, os.SEEK_END), 1
    file.seek(start)
    ahead: deque[Future[Batch]] = deque()
    schema = None
    with ThreadPoolExecutor(THREADS) as pool:
        while stretch := file.read(STRETCH_BYTES if line > 1 else FIRST_BYTES) + file.readline():
            ahead.append(pool.submit(_batch, stretch, line, file.tell() / size, hints, schema))
            if line == 1 and verbatim is not None and not hints.skip_lines:
                schema = _schema(ahead[0].result(), set(map(name_key, verbatim)))
            line += line_count(stretch)
            if len(ahead) > THREADS:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def _batch(stretch: bytes, first_line: int, read: float, hints: Hints, schema: pa.Schema | None) -> Batch:
    try:
        text = binary([stretch]).cast(pa.string())
    except pa.ArrowInvalid:
        raise not_unicode(stretch, first_line, hints) from None
    lines = range(first_line, first_line + stretch.count(b"\n") + (not stretch.endswith(b"\n")))
    batch = (schema and _in_bulk(stretch, text, lines, schema)) or _line_by_line(stretch, first_line, hints)
    return batch._replace(read=read, values={key: without_nulls(its, hints.nulls) for key, its in batch.values.items()})


def _schema(first: Batch, verbatim: set[str]) -> pa.Schema | None:
    kinds = {}
    for key, values in first.values.items():
        if not (key in first.native and first.native[key].true_count):
            kinds[key] = pa.string()
        elif name_key(key) in verbatim:
            return None
        elif pc.match_substring_regex(values, "^[tf]").true_count:
            kinds[key] = pa.bool_()
        else:
            kinds[key] = pa.float64() if pc.match_substring_regex(values, "[.eE]").true_count else pa.int64()
    return pa.schema(kinds)


def _in_bulk(stretch: bytes, text: pa.Array, lines: range, schema: pa.Schema) -> Batch | None:
    """None if the stretch has anything else, or a number that a float might round."""
    if (
        pa.float64() in schema.types
        and pc.match_substring_regex(text, r":\s*-?(?:[0-9]{16}|[0-9.]{17}|[0-9.]+[eE]-[0-9]{3}|[NI])").true_count
    ):
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(stretch),
            arrow_json.ReadOptions(use_threads=False, block_size=len(stretch) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None
    values = {key: table[key].cast(pa.string()).combine_chunks() for key in schema.names}
    native = {each.name: values[each.name].is_valid() for each in schema if each.type != pa.string()}
    return Batch(lines, values, 0, native) if len(table) == len(lines) else None


def _line_by_line(stretch: bytes, first_line: int, hints: Hints) -> Batch:
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=Native, parse_int=Native, parse_constant=str)
    rows, odd = {}, []
    for line, written in enumerate(stretch.splitlines(), first_line):
        if (text := written.decode().strip()) and line not in hints.skip_lines:
            if line == 1 and text[0] == "[":
                raise bad_file("Line 1 starts a JSON array.", f"{_ONE_A_LINE}. `jq -c '.[]'` does that.")
            try:
                rows[line] = _parsed(decoder, text)
            except _Odd as fault:
                odd.append(OddRow(line, [text], (f"Line {line} {fault}.", _ONE_A_LINE)))
    columns = {key: [row.get(key) for row in rows.values()] for key in dict.fromkeys(chain(*rows.values()))}
    values = {key: nullable(cells, keeps_empty=True) for key, cells in columns.items()}
    native = {key: flags([type(cell) is Native for cell in cells]) for key, cells in columns.items()}
    return Batch(list(rows), values, 0, native, odd)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key, kept in zip(keys, [*found, None], strict=False) if key != kept)
        raise _Odd(f"has the key {shown(repeated)} twice")
    return found


def _parsed(decoder: json.JSONDecoder, text: str) -> dict[str, str | None]:
    try:
        row, end = decoder.raw_decode(text)
        if not isinstance(row, dict) or end < len(text):
            raise _Odd(f"has {shown(text[end:])} after its object" if isinstance(row, dict) else "is not a JSON object")
        cells = {key: cell if cell is None or isinstance(cell, str) else _as_json(cell) for key, cell in row.items()}
        if "\\u" in text:
            "".join(filter(None, chain(*cells.items()))).encode()
    except json.JSONDecodeError as error:
        raise _Odd(
            f"is not valid JSON from character {error.pos + 1} on: {shown(text[max(error.pos - 10, 0) :])}"
        ) from None
    except UnicodeEncodeError:
        raise _Odd("holds half of a \\u surrogate pair") from None
    except RecursionError:
        raise _Odd("is nested too deeply") from None
    return cells


def _as_json(value: Any) -> str:
    if isinstance(value, bool):
        return Native("true" if value else "false")
    if isinstance(value, dict):
        return "{" + ",".join([f"{_as_json(key)}:{_as_json(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return f"[{','.join([_as_json(item) for item in value])}]"
    return value if isinstance(value, Native) else json.dumps(value, ensure_ascii=False)
