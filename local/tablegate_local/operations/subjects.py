"""The lines of the call log that are about one table or one dataset."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tablegate.tables.model.gate import directory
from tablegate_local.operations.log_lines import Line
from tablegate_local.target import Target


class Subject(NamedTuple):
    # "table" or "dataset".
    kind: str
    name: str
    # A table's, since sharing it changes who reads the table.
    space_id: str | None = None


def about(subjects: list[Subject], lines: Iterable[Line]) -> Iterator[Line]:
    named = {(each.kind, each.name) for each in subjects} | {("space", each.space_id) for each in subjects}
    for line in lines:
        places = (line, *line.get("access", ()))
        keys = [(kind, place[kind]) for place in places for kind in ("table", "dataset", "space") if kind in place]
        keys += [(kind, name) for kind, sources in line.get("sources", {}).items() for name in sources]
        keys += [tuple(each.split(":", 1)) for place in places for each in place.get("covers", ())]
        if not named.isdisjoint(keys):
            yield line


def names_by_id(target: Target) -> dict[str, str]:
    spaces, tables = directory(target.call("audit"))
    names = {space.space_id: f"{space.name} ({space.space_id})" for space in spaces}
    return names | {table.id: f"{table.space} / {table.name} ({table.id})" for table in tables}
