"""One table's own writes in order, and the structures that it has had."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tablegate.cells.column import Column
from tablegate.stores.state import Key
from tablegate.tables.model.edits import before_edit
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.journal import ACTIVITY, EDITS, WRITES, Activity, Head
from tablegate.tools.call import Call

_PAGE = 500


class Line(NamedTuple):
    id: str
    revision: int
    member: str
    client: str
    is_change: bool


def writes_of(call: Call, table: Table, before: str | None = None, page: int = _PAGE) -> Iterator[Line]:
    """Newest first."""
    for item in call.state.scan(f"{WRITES}#{table.id}", page, after=before, descending=True):
        yield Line(item.key.name, **item.data)
    for each in _of_format_1(call, table, before):
        yield Line(each.id, each.revision, each.member, each.client, each.is_change)


def _of_format_1(call: Call, table: Table, before: str | None = None) -> Iterator[Activity]:
    """It kept no list for a table, so the whole feed is read back from where that list begins."""
    if Head.load(table.head).format_1_until:
        listed = [item.key.name for item in call.state.query(f"{WRITES}#{table.id}", limit=1)]
        start = min(filter(None, [before, *listed]), default=None)
        for item in call.state.scan(ACTIVITY, _PAGE, after=start, descending=True):
            if item.data["table_id"] == table.id and not item.data["pending"]:
                yield Activity.load(item)
                if item.data["revision"] == 0:
                    return


class Past:
    """A table's structures, from just before one revision until now."""

    def __init__(self, call: Call, table: Table, since: int, write: Activity | None = None) -> None:
        """Given the `write` of that revision, it asks nothing when the structure hasn't changed since."""
        if write and write.structure_version == table.structure.version:
            self.edits = [write] if write.edit else []
        else:
            self.edits = _edits(call, table, since)
        # Newest first, each with the revision that made it.
        self._structures, structure = [], table.structure
        for each in self.edits:
            self._structures.append((each.revision, structure))
            structure = before_edit(structure, each.edit or {})
        self._structures.append((0, structure))
        self.first = structure

    def after(self, revision: int) -> Structure:
        return next(structure for made_at, structure in self._structures if made_at <= revision)

    @property
    def by_slot(self) -> dict[int, Column]:
        """Each as it last was."""
        return {column.slot: column for _, structure in reversed(self._structures) for column in structure.columns}


def _edits(call: Call, table: Table, since: int) -> list[Activity]:
    listed = call.state.query(f"{EDITS}#{table.id}", after=f"{since - 1:020d}")
    items = call.state.get_many([Key(ACTIVITY, item.data["id"]) for item in listed])
    edits = [Activity.load(item) for item in items if item]
    if since <= Head.load(table.head).format_1_until:
        edits += (
            each for each in takewhile(lambda each: each.revision >= since, _of_format_1(call, table)) if each.edit
        )
    # One may have landed since the table was opened.
    known = (each for each in edits if each.structure_version <= table.structure.version)
    return sorted(known, key=lambda each: -each.revision)
