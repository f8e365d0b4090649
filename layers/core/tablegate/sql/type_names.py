"""The engine's types: those that a cast may name, and what the guard makes of one."""

import re
from functools import lru_cache
from typing import NamedTuple

from tablegate.errors import did_you_mean, shown
from tablegate.sql.cursor import Cursor
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Kind
from tablegate.sql.profiles import misplaced
from tablegate.sql.quoting import quote_name, quote_text

_INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(_INTEGERS, "integer"),
    **dict.fromkeys(("Decimal", "Decimal32", "Decimal64", "Decimal128", "Decimal256"), "decimal"),
    **dict.fromkeys(("Float32", "Float64"), "number"),
    **dict.fromkeys(("Date", "Date32"), "date"),
    **dict.fromkeys(("DateTime", "DateTime64"), "timestamp"),
    "String": "text",
    "Bool": "boolean",
}
_OTHERS = "Int128 UInt128 Int256 UInt256 FixedString UUID IPv4 IPv6 Time Time64 Enum Enum8 Enum16 JSON"
_CONTAINERS = "Nullable LowCardinality Array Map Tuple"
TYPE_WORDS = frozenset([*_KINDS, *_OTHERS.split(), *_CONTAINERS.split()])
_SPELLINGS = {name.upper(): name for name in TYPE_WORDS} | {
    spelling: name
    for name, spellings in {
        "Int8": "TINYINT",
        "Int16": "SMALLINT",
        "Int32": "INT INTEGER",
        "Int64": "BIGINT SIGNED",
        "UInt64": "UNSIGNED",
        "Float32": "FLOAT REAL",
        "Float64": "DOUBLE",
        "Decimal": "NUMERIC DEC",
        "String": "TEXT CHAR CHARACTER VARCHAR NVARCHAR",
        "DateTime": "TIMESTAMP",
        "Bool": "BOOLEAN",
    }.items()
    for spelling in spellings.split()
}
_BASE = re.compile(r"(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, *)*(\w*)(?:\((?:\d+, *)?(\d+)\))?")


class Shape(NamedTuple):
    base: str
    kind: Kind
    scale: int | None
    wide: bool


@lru_cache(maxsize=512)
def shape_of(type_name: str) -> Shape:
    base, last_number = _BASE.match(type_name).groups()  # type: ignore[union-attr]
    kind = _KINDS.get(base, "other")
    is_scaled = kind == "decimal" and last_number and (base != "Decimal" or "," in type_name)
    return Shape(
        base, kind, int(last_number) if is_scaled else None, kind == "decimal" or base in ("Date32", "DateTime64")
    )


def read_type(cursor: Cursor) -> str:
    token = cursor.take()
    name = _SPELLINGS.get(token.key)
    if name is None:
        hint = did_you_mean(token.text, TYPE_WORDS)
        raise refuse(f"The type {shown(token.text)} is not allowed.{hint}", "Use one such as Int64, String or Date.")
    cursor.skip_one_of("PRECISION", "VARYING", "INTEGER")
    inside = cursor.bracketed(lambda: cursor.nested(lambda: _argument(cursor))) if cursor.skip("(") else ()
    # The engine ignores the 20 of VARCHAR(20).
    return f"{name}({', '.join(inside)})" if inside and _KINDS.get(name) not in ("text", "integer") else name


def _argument(cursor: Cursor) -> str:
    if cursor.next.kind == "text":
        return quote_text(cursor.take().text) + (f" = {_small_number(cursor)}" if cursor.skip("=") else "")
    if cursor.next.kind == "number":
        return _small_number(cursor)
    is_named = cursor.peek(1).kind == "word" and cursor.peek(1).key != "PRECISION"
    return (f"{quote_name(cursor.name('a name'))} " if is_named else "") + read_type(cursor)


def _small_number(cursor: Cursor) -> str:
    sign, token = cursor.skip_one_of("-"), cursor.take()
    if token.kind != "number" or not token.text.isdigit() or len(token.text) > 4:
        raise misplaced(token, "a whole number below 10,000")
    return sign + token.text
