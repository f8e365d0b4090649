"""Users' values as tables that go with a statement. They never meet the SQL parser, or a server's log of statements."""

import base64
import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

FORMAT = "JSONCompactEachRow"
_MARK: str
_VALUE: re.Pattern[str]
_TABLE: re.Pattern[str]


def renew_mark() -> None:
    """No caller knows it, so no text in a query can pass for a table."""
    global _MARK, _VALUE, _TABLE
    _MARK = f"/*{secrets.token_hex(16)}*/"
    _VALUE = re.compile(rf"{re.escape(_MARK)}JSONExtract\(base64Decode\('([^']*)'\), '([^']*)'\)")
    _TABLE = re.compile(rf"{re.escape(_MARK)}format\({FORMAT}, '([^']*)', base64Decode\('([^']*)'\)\)")


renew_mark()


class SentTable(NamedTuple):
    name: str
    structure: str
    data: bytes


def sent_table(structure: str, rows: Iterable[Sequence[Any]]) -> str:
    """What follows FROM. The embedded engine, which keeps no log and takes no external data, runs it as it is."""
    return f"{_MARK}format({FORMAT}, '{structure}', {_encoded(map(to_json, rows))})"


def sent_value(kind: str, value: Any) -> str:
    """A constant of this type. Embedded, it is quicker than a table of one row."""
    return f"{_MARK}JSONExtract({_encoded([to_json(value)])}, '{kind}')"


def taken_out(sql: str) -> tuple[str, list[SentTable]]:
    """The statement with a name in place of each table, and the tables."""
    names: dict[tuple[str, bytes], str] = {}

    def name(structure: str, data: bytes) -> str:
        return names.setdefault((structure, data), f"_sent{len(names)}")

    def one_row(found: re.Match[str]) -> str:
        return f"(SELECT value FROM {name(f'value {found[2]}', b'[%b]' % base64.b64decode(found[1]))})"

    bare = _VALUE.sub(one_row, _TABLE.sub(lambda found: name(found[1], base64.b64decode(found[2])), sql))
    return bare, [SentTable(its_name, *table) for table, its_name in names.items()]


def _encoded(lines: Iterable[bytes]) -> str:
    data = base64.b64encode(b"\n".join(lines))
    return f"base64Decode('{data.decode()}')"
