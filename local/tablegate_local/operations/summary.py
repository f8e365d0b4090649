"""Who read and wrote what: the call log's lines, added up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tablegate_local.operations.log_lines import Line

ACCESSES = ("read", "wrote", "refused", "other")
_ROUTES = {"page": "pages", "oauth": "pages", "command": "commands"}


class Actor(NamedTuple):
    member: str
    # "assistants", "pages" or "commands".
    through: str


class Touch(NamedTuple):
    # One of ACCESSES.
    access: str
    # "dataset", "table", "query" or "database", or "" for a call that names none.
    kind: str
    subject: str


@dataclass
class Total:
    calls: int = 0
    rows: int = 0
    columns: set[str] = field(default_factory=set)
    clients: set[str] = field(default_factory=set)


def summarise(lines: Iterable[Line]) -> dict[Actor, dict[Touch, Total]]:
    # Keyed by the lines' own fields at first, which leaves the least to do for each of a million.
    alike: dict[tuple[object, ...], tuple[Line, Total]] = {}
    for line in _by_source(lines):
        get = line.get
        columns, rows = get("columns"), get("rows")
        outcome = get("wrote"), "error" in line, not (columns or rows)
        key = (line["member"], get("tool"), get("client"), get("dataset"), get("table"), get("saved_query"), outcome)
        _, total = alike.get(key) or alike.setdefault(key, (line, Total()))
        total.calls += 1
        total.rows += rows or 0
        total.columns.update(columns or ())
    summary: dict[Actor, dict[Touch, Total]] = defaultdict(lambda: defaultdict(Total))
    for line, part in alike.values():
        actor, touch = _actor(line), _touch(line)
        total = summary[actor][touch]
        total.calls += part.calls
        total.clients.add(line["client"])
        # Columns that a refused call asked for were never read, and the rows of a search for tools are no data.
        if touch.access in ("read", "wrote"):
            total.rows += part.rows
            total.columns |= part.columns
    return summary


def _by_source(lines: Iterable[Line]) -> Iterator[Line]:
    """A query of several sources is a read of each, beside whatever it did to a table of its own."""
    for line in lines:
        if "table" in line or "saved_query" in line or not line.get("sources"):
            yield line
        for kind, sources in line["sources"].items() if "sources" in line else ():
            read = {name: value for name, value in line.items() if name not in ("table", "wrote", "saved_query")}
            read["rows"] = line.get("rows_read", line.get("rows"))
            yield from (read | {kind: name, "columns": columns} for name, columns in sources.items())


def _actor(line: Line) -> Actor:
    # A dataset's own tool may have any name. It alone names a dataset and no sources.
    route = None if "dataset" in line and "sources" not in line else _ROUTES.get(line["tool"].partition(".")[0])
    return Actor(line["member"], route or "assistants")


def _touch(line: Line) -> Touch:
    subject: str = line.get("dataset") or line.get("table") or ""
    kind = "dataset" if "dataset" in line else "table" if subject.startswith("tbl_") else "database" if subject else ""
    if "saved_query" in line:
        kind, subject = "query", line["saved_query"]
    if "error" in line:
        return Touch("refused", kind, subject)
    if line.get("wrote"):
        return Touch("wrote", kind, subject)
    if subject and (line.get("columns") or line.get("rows")):
        return Touch("read", kind, subject)
    return Touch("other", "", "")
