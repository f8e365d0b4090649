"""What a loaded table's comment remembers: which files' rows it has, and the file that it came from."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from clickhouse_connect.driver import Client

from tablegate.config import OWN_DATABASE
from tablegate.reading.hints import Hints
from tablegate.sql.quoting import quote_text
from tablegate_local.loading.staging import own, select

_LOADED, _CAME_FROM = "loaded file ", "came from "
_MOST_MARKS = 1000
# Those that still hold when the file's rows have changed.
_LASTING_HINTS = ("dates", "decimal", "separator", "encoding")


class Origin(NamedTuple):
    # A digest of the file's path, which may hold a person's name.
    place: str
    mark: str
    rows: int
    told: dict[str, Any]

    @property
    def hints(self) -> Hints:
        return replace(Hints(**self.told), nulls=frozenset(self.told["nulls"]))


def origin_of(path: Path, mark: str, rows: int, hints: Hints, sheet: str) -> Origin:
    told = {name: getattr(hints, name) for name in _LASTING_HINTS}
    return Origin(_place(path), mark, rows, told | {"nulls": sorted(hints.nulls), "sheet": sheet or None})


def file_mark(path: Path, sheet: str) -> str:
    """Stands for its content."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(sheet.encode()))
    return f"{_LOADED}{digest.hexdigest()[:24]}"


def comment_of(client: Client, table: str) -> list[str]:
    return _comments(client, f"name = {quote_text(table)}").get(table, [])


def tables_from(client: Client, path: Path) -> dict[str, Origin]:
    lines = ((name, line) for name, its in _comments(client, "position(name, ' ') = 0").items() for line in its)
    origins = {
        name: Origin(*json.loads(line.removeprefix(_CAME_FROM))) for name, line in lines if line.startswith(_CAME_FROM)
    }
    return {name: origin for name, origin in origins.items() if origin.place == _place(path)}


def holds_only(client: Client, table: str, origin: Origin) -> bool:
    [[count]] = select(client, f"SELECT toString(count()) FROM {own(table)}")
    marks = [line for line in comment_of(client, table) if line.startswith(_LOADED)]
    return marks == [origin.mark] and int(count) == origin.rows


def note_origin(client: Client, stage: str, earlier: list[str], origin: Origin) -> None:
    """On the stage, so that its rows and this come into sight together."""
    others = [line for line in earlier if not line.startswith((_LOADED, _CAME_FROM))]
    _set_comment(client, stage, [*others, _CAME_FROM + json.dumps(origin), origin.mark])


def note_added(client: Client, table: str, mark: str) -> None:
    earlier = comment_of(client, table)
    marks = [line for line in earlier if line.startswith(_LOADED)][-_MOST_MARKS:]
    _set_comment(client, own(table), [*(line for line in earlier if not line.startswith(_LOADED)), *marks, mark])


def _set_comment(client: Client, sql_name: str, lines: list[str]) -> None:
    comment = quote_text("\n".join(lines))
    client.command(f"ALTER TABLE {sql_name} MODIFY COMMENT {comment}")


def _comments(client: Client, where: str) -> dict[str, list[str]]:
    sql = f"SELECT name, comment FROM system.tables WHERE database = '{OWN_DATABASE}' AND {where} ORDER BY name"
    return {name: comment.splitlines() for name, comment in select(client, sql)}


def _place(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:24]
