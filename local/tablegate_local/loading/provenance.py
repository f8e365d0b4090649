"""What a loaded table's comment remembers: which files' rows it has, in what currency, and where any have come from."""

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

_LOADED, _CAME_FROM, _UNITS = "loaded file ", "came from ", "amounts in "
# Rows are added in one step and noted in the next. The first of these stands between the two, and becomes the second
# if a load never got further.
_ADDING, _PERHAPS = "adding up to ", "perhaps "
_MOST_ORIGINS = 200
# Those that still hold when the file's rows have changed.
_LASTING_HINTS = ("dates", "decimal", "separator", "encoding", "sheet", "header_line", "keep_totals")


class Identity(NamedTuple):
    """Of a file, taken before it is read: if it changes meanwhile, the next look finds it changed."""

    # A digest of its path, which may hold a person's name.
    place: str
    content: str
    size: int

    @classmethod
    def of(cls, path: Path) -> "Identity":
        place = hashlib.sha256(bytes(path.absolute().parent.resolve() / path.name)).hexdigest()[:24]
        if not path.is_file():
            return cls(place, "", 0)
        with path.open("rb") as file:
            return cls(place, hashlib.file_digest(file, "sha256").hexdigest()[:24], file.tell())

    def mark(self, sheet: str) -> str:
        return _LOADED + hashlib.sha256(f"{self.content}{sheet}".encode()).hexdigest()[:24]


class Origin(NamedTuple):
    place: str
    content: str
    # The one that was read, of a workbook.
    sheet: str
    rows: int
    told: dict[str, Any]
    has_skipped_lines: bool
    size: int = 0

    @classmethod
    def of(cls, file: Identity, sheet: str, rows: int, hints: Hints) -> "Origin":
        told = {name: getattr(hints, name) for name in _LASTING_HINTS} | {"nulls": sorted(hints.nulls)}
        return cls(file.place, file.content, sheet, rows, told, bool(hints.skip_lines), file.size)

    @property
    def mark(self) -> str:
        return Identity(self.place, self.content, self.size).mark(self.sheet)

    @property
    def hints(self) -> Hints:
        return replace(Hints(**self.told), nulls=frozenset(self.told["nulls"]))


def comment_of(client: Client, table: str) -> list[str]:
    lines = []
    for line in _comments(client, f"name = {quote_text(table)}").get(table, []):
        count, _, mark = line.removeprefix(_ADDING).partition(" ")
        if not line.startswith(_ADDING):
            lines.append(line)
        elif _count(client, table) >= int(count):
            lines.append(_PERHAPS + mark)
    return lines


def may_have_landed(comment: list[str], mark: str) -> bool:
    return _PERHAPS + mark in comment


def has_grown(path: Path, comment: list[str]) -> bool:
    """Whether the file begins with all the lines of one whose rows the table has."""
    digest, last = hashlib.sha256(), b""
    earlier = sorted((each.size, each.content) for each in _origins(comment) if each.rows and each.mark in comment)
    with path.open("rb") as file:
        for size, content in earlier:
            while piece := file.read(min(size - file.tell(), 2**20)):
                digest.update(piece)
                last = piece[-1:]
            if digest.hexdigest().startswith(content) and {last, file.peek(1)[:1]} & {b"\r", b"\n"}:
                return True
    return False


def units_in(comment: list[str]) -> dict[str, str]:
    """The currency signs that were taken off each column's numbers."""
    return next((json.loads(line.removeprefix(_UNITS)) for line in comment if line.startswith(_UNITS)), {})


def tables_from(client: Client, file: Identity) -> dict[str, Origin]:
    """Those that have had rows from this path, or else from the same content elsewhere."""
    comments = _comments(client, "position(name, ' ') = 0")
    origins = [(name, origin) for name, lines in comments.items() for origin in _origins(lines)]
    by_place = {name: origin for name, origin in origins if origin.place == file.place}
    return by_place or {name: origin for name, origin in origins if origin.content == file.content}


def holds_only(client: Client, table: str, origin: Origin) -> bool:
    marks = [line for line in comment_of(client, table) if line.startswith(_LOADED)]
    return marks == [origin.mark] and _count(client, table) == origin.rows


def note_adding(client: Client, table: str, origin: Origin) -> None:
    adding = f"{_ADDING}{_count(client, table) + origin.rows} {origin.mark}"
    _write(client, own(table), [*comment_of(client, table), adding])


def note_load(
    client: Client, sql_name: str, earlier: list[str], origin: Origin, units: dict[str, str], is_alone: bool
) -> None:
    """One that `is_alone` is noted on the stage, so that its rows and this come into sight together."""
    others = [line for line in earlier if not line.startswith((_LOADED, _PERHAPS, _CAME_FROM, _UNITS))]
    kept = [] if is_alone else [line for line in earlier if line != _PERHAPS + origin.mark]
    origins = [each for each in _origins(earlier) if each.place != origin.place or each.mark in kept][-_MOST_ORIGINS:]
    marks = [line for line in kept if line.startswith((_LOADED, _PERHAPS))]
    others += [_UNITS + json.dumps(units)] if (units := units_in(kept) | units) else []
    came_from = (_CAME_FROM + json.dumps(each) for each in (*origins, origin))
    _write(client, sql_name, [*others, *came_from, *marks, origin.mark])


def _write(client: Client, sql_name: str, lines: list[str]) -> None:
    comment = "\n".join(lines)
    client.command(f"ALTER TABLE {sql_name} MODIFY COMMENT {quote_text(comment)}")


def _count(client: Client, table: str) -> int:
    [[count]] = select(client, f"SELECT toString(count()) FROM {own(table)}")
    return int(count)


def _origins(lines: list[str]) -> list[Origin]:
    return [Origin(*json.loads(line.removeprefix(_CAME_FROM))) for line in lines if line.startswith(_CAME_FROM)]


def _comments(client: Client, where: str) -> dict[str, list[str]]:
    sql = f"SELECT name, comment FROM system.tables WHERE database = '{OWN_DATABASE}' AND {where} ORDER BY name"
    return {name: comment.splitlines() for name, comment in select(client, sql)}
