"""Checking a batch of records against a table. Every bad cell is reported, and each kind of look-up is made once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tablegate.cells.base import BadCell, CellType, Stored
from tablegate.cells.links import File, Link, Relation
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.files import uploaded_among
from tablegate.tables.storage.layout import CELL_SHEET, PRESENT, ROWS
from tablegate.tables.storage.sources import LIVE, id_among


def address(cell: CellType) -> tuple[str, int]:
    return cell.map, cell.column.slot


class Batch:
    """`rows` holds the stored cells of the records that are good so far, by their index."""

    def __init__(self, deployment: Deployment, table: Table, records: Sequence[Mapping[str, Any]]) -> None:
        self.rows: dict[int, dict[tuple[str, int], Stored | None]] = {}
        self._schema = table.schema
        self._faults: list[tuple[int, str, BadCell]] = []
        self._columns: dict[str, CellType | BadCell] = {}
        self._links: list[tuple[int, Link, Stored]] = []
        for row, record in enumerate(records):
            self._check(row, record)
        missing = missing_targets(deployment, table.id, ((cell, target) for _, cell, target in self._links))
        for row, cell, target in self._links:
            if (cell, target) in missing:
                self.reject(row, cell.column.name, cell.missing(target))

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(cell.column.name for cell in self._columns.values() if isinstance(cell, CellType)))

    def reject(self, row: int, column: str, fault: BadCell) -> None:
        self.rows.pop(row, None)
        self._faults.append((row, column, fault))

    def errors(self) -> list[dict[str, Any]]:
        errors, explained = [], set()
        for row, column, fault in sorted(self._faults, key=lambda each: each[0]):
            errors.append({"row": row, "code": fault.code, "column": column, "message": fault.message})
            # The columns that exist are the same for every unknown one.
            subject = None if fault.code == "UNKNOWN_COLUMN" else column
            if fault.allowed is not None and subject not in explained:
                explained.add(subject)
                errors[-1]["allowed"] = fault.allowed
        return errors

    def require_all_good(self) -> None:
        if errors := self.errors():
            first = dict(errors[0])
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
                if address(cell) in cells:
                    raise BadCell("INVALID_VALUE", f"The record names this column twice, once as {shown(name)}.")
                stored = cells[address(cell)] = cell.store(value)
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


def missing_targets(
    deployment: Deployment, table_id: str, links: Iterable[tuple[Link, Stored]]
) -> set[tuple[Link, Stored]]:
    """The links whose record or file doesn't exist. One query covers every linked table."""
    wanted = set(links)
    record_ids: dict[str | None, set[int]] = defaultdict(set)
    for cell, target in wanted:
        if isinstance(cell, Relation) and int(target) > 0:
            record_ids[cell.column.table_session].add(int(target))
    file_names = {str(target) for cell, target in wanted if isinstance(cell, File)}
    found: set[tuple[str | None, Stored]] = {
        (None, name) for name in uploaded_among(deployment.state, table_id, file_names)
    }
    if record_ids:
        sql = f"SELECT table_id, id FROM {linked_rows(record_ids)} WHERE {LIVE}"
        found.update((table, record_id) for table, record_id in deployment.engine.read(sql).rows)
    return {(cell, target) for cell, target in wanted if (cell.column.table_session, target) not in found}


def linked_rows(record_ids: Mapping[Any, Iterable[int]]) -> str:
    """What follows FROM, for some present rows of several tables."""
    tables = " OR ".join(f"table_id = '{table}' AND {id_among(ids)}" for table, ids in record_ids.items())
    return f"{ROWS} FINAL PREWHERE sheet = {CELL_SHEET} AND revision = {PRESENT} AND ({tables})"
