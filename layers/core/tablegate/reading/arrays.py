"""Small steps on Arrow arrays.

Handing pyarrow a Python value makes it import pandas, which takes as long as reading 300,000 rows. So values are made
from their bytes here, and compute functions are given no bare Python values.
"""

import struct
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Array = Any


def binary(values: Sequence[bytes]) -> Array:
    offsets = struct.pack(f"={len(values) + 1}i", 0, *accumulate(map(len, values)))
    return pa.Array.from_buffers(pa.binary(), len(values), [None, *map(pa.py_buffer, (offsets, b"".join(values)))])


def texts(values: Sequence[str]) -> Array:
    return binary([value.encode() for value in values]).view(pa.string())


def flags(values: Sequence[bool]) -> Array:
    return pa.Array.from_buffers(pa.uint8(), len(values), [None, pa.py_buffer(bytes(values))]).cast(pa.bool_())


def nullable(values: Sequence[str | None], *, keeps_empty: bool = False) -> Array:
    is_null = [value is None for value in values] if keeps_empty else [not value for value in values]
    return emptied(texts([value or "" for value in values]), flags(is_null))


def scalar(value: str | int) -> Any:
    text = texts([str(value)])
    return (text if isinstance(value, str) else text.cast(pa.int32()))[0]


def emptied(values: Array, where: Array) -> Array:
    return pc.if_else(where, pa.nulls(1, values.type)[0], values) if where.true_count else values


def matches(values: Array, pattern: str) -> Array:
    return pc.match_substring_regex(values, f"^(?:{pattern})$")


def first(mask: Array) -> int | None:
    return int(pc.indices_nonzero(mask)[0].as_py()) if mask.true_count else None


def largest(values: Array) -> int:
    return int(pc.max(values).as_py() or 0)


def mapped(values: Array, change: Callable[[str], str | None]) -> Array:
    """Call a Python function once for each distinct value. An empty result is null."""
    encoded = values.dictionary_encode()
    return nullable(list(map(change, encoded.dictionary.to_pylist()))).take(encoded.indices)


def without_nulls(values: Array, nulls: frozenset[str]) -> Array:
    return emptied(values, pc.is_in(values, texts(list(nulls)))) if nulls else values
