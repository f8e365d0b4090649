"""A structure in use: its cell types, found by any of their names, and what the SQL guard may see of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property

from tablegate.access.members import all_members
from tablegate.cells.base import BadCell, CellType, Workspace
from tablegate.cells.column import Column, key_of
from tablegate.cells.types import cell_type
from tablegate.errors import did_you_mean, shown
from tablegate.sql.fields import Field, fold
from tablegate.tables.model.structure import PROTECTED_NAMES
from tablegate.tools.call import Call

BUILT_IN_FIELDS = (
    Field("id", "id", "id", "integer"),
    Field("created_at", "created_at", "created_at", "timestamp"),
    Field("updated_at", "updated_at", "updated_at", "timestamp"),
)
_MOST_HINTS = 20
_PROTECTED_HINTS = {"body": "Write it with db.update_rich.", "id": "To change a row by its id, use db.update."}


def workspace_of(call: Call) -> Workspace:
    """It looks the members up at most once, and only if a cell needs them."""
    people = cache(lambda: {member.email: member.active for member in all_members(call.state)})
    return Workspace(people, call.deployment.config.agents, call.caller.email)


class Schema:
    def __init__(self, columns: Sequence[Column], workspace: Workspace) -> None:
        self.workspace = workspace
        self.cells = [cell_type(column, workspace) for column in columns]
        self._by_name = {name: cell for cell in self.cells for name in (fold(cell.column.name), cell.column.key)}
        self._hints_given = 0

    @cached_property
    def fields(self) -> list[Field]:
        return [*BUILT_IN_FIELDS, *(cell.field() for cell in self.cells)]

    def find(self, name: str) -> CellType | None:
        return self._by_name.get(fold(name.strip()))

    def cells_in(self, slots: Collection[int]) -> list[tuple[CellType, CellType]]:
        """For each slot of a history that can still be shown: its cells as they were stored, and their column now."""
        return [
            (cell if slot == cell.column.slot else cell_type(replace(cell.column, slot=slot), self.workspace), cell)
            for cell in self.cells
            for slot in (cell.column.slot, *cell.column.alike_slots)
            if slot in slots
        ]

    def writable(self, name: str) -> CellType:
        """The column that a caller names for writing or changing, or BadCell."""
        cell = self.find(name)
        if cell and not cell.column.managed:
            return cell
        if cell:
            raise BadCell("PROTECTED_COLUMN", f"{shown(name)} is managed by a task system, and can't be changed here.")
        if (key := key_of(name[:200])) in PROTECTED_NAMES:
            hint = _PROTECTED_HINTS.get(key, "Leave it out.")
            raise BadCell("PROTECTED_COLUMN", f"{shown(name)} is protected. {hint}")
        names = [cell.column.name for cell in self.cells if not cell.column.managed]
        self._hints_given += 1
        hint = did_you_mean(name, names) if self._hints_given <= _MOST_HINTS else ""
        raise BadCell("UNKNOWN_COLUMN", f"There is no column {shown(name)}.{hint}", names)

    def require_writable(self, name: str) -> CellType:
        try:
            return self.writable(name)
        except BadCell as bad:
            raise bad.refusal(name[:200]) from None
