"""Users' values as tables that go with a statement. They never meet the SQL parser, or a server's log of statements."""

import base64
import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

FORMAT = "JSONCompactEachRow"
# No caller knows it, so no text in a query can pass for a table.
_MARK = f"/*{secrets.token_hex(16)}*/"
_SENT = re.compile(rf"{re.escape(_MARK)}format\({FORMAT}, '([^']*)', base64Decode\('([^']*)'\)\)")


class SentTable(NamedTuple):
    name: str
    structure: str
    data: bytes


def sent_table(structure: str, rows: Iterable[Sequence[Any]]) -> str:
    """What follows FROM. The embedded engine, which keeps no log and takes no external data, runs it as it is."""
    data = base64.b64encode(b"\n".join(map(to_json, rows))).decode()
    return f"{_MARK}format({FORMAT}, '{structure}', base64Decode('{data}'))"


def taken_out(sql: str) -> tuple[str, list[SentTable]]:
    """The statement with a name in place of each table, and the tables."""
    names: dict[tuple[str, str], str] = {}
    bare = _SENT.sub(lambda found: names.setdefault((found[1], found[2]), f"_sent{len(names)}"), sql)
    return bare, [SentTable(name, structure, base64.b64decode(data)) for (structure, data), name in names.items()]
