"""Checking a batch of records against a table. Every bad cell is reported, and each kind of look-up is made once."""

from collections.abc import Iterable, Mapping
from typing import Any

from tablegate.cells.base import BadCell, CellType, Stored
from tablegate.cells.links import Label, Link
from tablegate.errors import Refusal, shown
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import Targets
from tablegate.tools.call import Call
from tablegate.tools.verbs import RowError

FORMULAS = frozenset({"$expr", "$add", "$remove"})
# A record's index, and its link to another record of the same batch.
Sibling = tuple[int, Link, Label]


def address(cell: CellType) -> tuple[str, int]:
    return cell.map, cell.column.slot


class Batch:
    """`rows` holds the stored cells of the records that are good so far, by their index."""

    def __init__(self, call: Call, table: Table, records: Iterable[Mapping[str, Any]], *, is_new: bool = False) -> None:
        """New records may link to each other by label. Such links wait in `siblings` until the records have ids."""
        self.siblings: list[Sibling] = []
        self.rows: dict[int, dict[tuple[str, int], Stored | None]] = {}
        self._schema = table.schema
        self._faults: list[tuple[int, str, BadCell]] = []
        self._columns: dict[str, CellType | BadCell] = {}
        self._links: list[tuple[int, Link, Stored]] = []
        self._addresses = {cell: address(cell) for cell in table.schema.cells}
        for row, record in enumerate(records):
            self._check(row, record)
        targets = Targets(call, table, ((cell, target) for _, cell, target in self._links))
        for row, cell, target in self._links:
            found, is_own = targets.find(cell, target), cell.column.table_session == table.id
            is_missing = is_new and is_own and isinstance(found, BadCell) and not found.record_ids
            if isinstance(target, Label) and (is_missing or target.sibling is not None):
                self.siblings.append((row, cell, target))
                found = 0.0
            if isinstance(found, BadCell):
                self.reject(row, cell.column.name, found)
            elif row in self.rows:
                self.rows[row][self._addresses[cell]] = found

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(cell.column.name for cell in self._columns.values() if isinstance(cell, CellType)))

    @property
    def cells(self) -> list[CellType]:
        """Of the columns that the good records write."""
        written = {each for cells in self.rows.values() for each in cells}
        return [cell for cell in self._schema.cells if address(cell) in written]

    def reject(self, row: int, column: str, fault: BadCell) -> None:
        self.rows.pop(row, None)
        self._faults.append((row, column, fault))

    def errors(self) -> list[RowError]:
        errors, explained = [], set()
        for row, column, fault in sorted(self._faults, key=lambda each: each[0]):
            errors.append(RowError(row=row, code=fault.code, column=column, message=fault.message))
            if fault.record_ids:
                errors[-1]["record_ids"] = fault.record_ids
            # The columns that exist are the same for every unknown one.
            subject = None if fault.code == "UNKNOWN_COLUMN" else column
            if fault.allowed is not None and subject not in explained:
                explained.add(subject)
                errors[-1]["allowed"] = fault.allowed
        return errors

    def require_all_good(self) -> None:
        if errors := self.errors():
            first: dict[str, Any] = dict(errors[0])
            code, message = first.pop("code"), f"{first['column']}: {first.pop('message')}"
            remedy = "Nothing was written. Mend the values and call again."
            others = [{name: value for name, value in errors[0].items() if name != "allowed"}, *errors[1:1000]]
            raise Refusal(code, message, remedy, **first, row_errors=others)

    def _check(self, row: int, record: Mapping[str, Any]) -> None:
        cells = self.rows[row] = {}
        for name, value in record.items():
            cell = self._columns.get(name) or self._resolve(name)
            if isinstance(cell, BadCell):
                self.reject(row, shown(name, 200)[1:-1], cell)
                continue
            try:
                if self._addresses[cell] in cells:
                    raise BadCell("INVALID_VALUE", f"The record names this column twice, once as {shown(name)}.")
                if isinstance(value, BadCell):
                    raise value
                if isinstance(value, dict) and not FORMULAS.isdisjoint(value):
                    raise BadCell("INVALID_VALUE", "$expr, $add and $remove change a cell in db.update. Give a value.")
                stored = cells[self._addresses[cell]] = cell.store(value)
            except BadCell as bad:
                self.reject(row, cell.column.name, bad.with_traceback(None))
                continue
            if stored is not None and isinstance(cell, Link):
                self._links.append((row, cell, stored))

    def _resolve(self, name: str) -> CellType | BadCell:
        try:
            self._columns[name] = self._schema.writable(name)
        except BadCell as bad:
            self._columns[name] = bad
        return self._columns[name]


def record_not_found(*record_ids: int) -> Refusal:
    listed = ", ".join(map(str, record_ids[:20]))
    message = f"The table has no record {listed}, or it is archived."
    return Refusal("RECORD_NOT_FOUND", message, "Find the ids with db.select.", record_ids=list(record_ids))
