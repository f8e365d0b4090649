"""A structure in use: its cell types, found by any of their names, and what the SQL guard may see of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from tablegate.cells.base import BadCell, CellType, Workspace
from tablegate.cells.column import Column, key_of
from tablegate.cells.types import cell_type
from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql.fields import Field, Source, fold
from tablegate.tables.model.structure import PROTECTED_NAMES, title_among

BUILT_IN_FIELDS = (
    Field("id", "id", "id", "integer"),
    Field("created_at", "created_at", "created_at", "timestamp"),
    Field("updated_at", "updated_at", "updated_at", "timestamp"),
)
_MOST_HINTS = 20
_PROTECTED_HINTS = {"body": "Write it with db.update_rich.", "id": "To change a row by its id, use db.update."}


class Schema:
    def __init__(self, columns: Sequence[Column], workspace: Workspace, *, is_alone: bool = False) -> None:
        """One that `is_alone` follows only the links to its own table, so that no other table bears on it."""
        self.workspace, self.is_alone = workspace, is_alone
        self.cells = [cell_type(column, workspace) for column in columns]
        self._by_name = {name: cell for cell in self.cells for name in (fold(cell.column.name), cell.column.key)}
        self._hints_given = 0

    @cached_property
    def fields(self) -> list[Field]:
        return [*BUILT_IN_FIELDS, *map(self._field, self.cells)]

    def as_source(self, table: object = None) -> Source:
        title = title_among([cell.column for cell in self.cells])
        label = next((each for each in self.fields if title and each.name == title.name), None)
        return Source(self.workspace.table_id, self.fields, "", is_table=True, label=label, table=table)

    def _field(self, cell: CellType) -> Field:
        table_id = cell.column.table_session

        def target() -> Source | None:
            is_own = table_id == self.workspace.table_id
            if self.is_alone:
                return self.as_source() if is_own else None
            if not (source := self.workspace.linked(str(table_id))):
                message = f"{shown(cell.column.name)} links to a table that you can't read."
                raise Refusal("UNKNOWN_COLUMN", message, "Use the link's id alone.", column=cell.column.name)
            return self.as_source(source.table) if is_own else source

        return replace(cell.field(), target=target) if table_id else cell.field()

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
