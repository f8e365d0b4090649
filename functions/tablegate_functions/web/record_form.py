"""A record's form. It carries what it first showed, so that only the cells that the person changed are written."""

import re
from dataclasses import dataclass
from typing import Any

from tablegate.cells.base import CellType
from tablegate.cells.links import File, Relation
from tablegate.errors import Refusal, invalid
from tablegate.tables.model.gate import Table, open_tables
from tablegate.tables.rows.files import list_files
from tablegate.tables.rows.selecting import select_rows
from tablegate_functions.web.visit import Fields, Visit

# Beyond this a menu is no help, and the record's number or the file's name is typed.
_MOST_CHOICES = 300


@dataclass
class Control:
    """Named by its column's slot, which a rename keeps and a retype changes."""

    cell: CellType
    value: Any
    # One text, or one for each ticked box. An empty cell has none.
    was: list[str]
    typed: list[str]
    fault: str = ""
    # Value to label. None when the value is typed.
    choices: dict[str, str] | None = None


def controls(visit: Visit, table: Table, row: dict[str, Any], refusal: Refusal | None, editable: bool) -> list[Control]:
    """After a refusal, the controls hold what was typed."""
    kept = _changed_slots(visit.form) if refusal else set()
    faults = {each["column"]: each["message"] for each in refusal.details.get("row_errors", [])} if refusal else {}
    made = []
    for cell in table.schema.cells:
        value, slot = row.get(cell.column.name), str(cell.column.slot)
        was = typed = _texts(cell, value)
        if slot in kept:
            was, typed = _sent(visit.form, "was", slot), _sent(visit.form, "cell", slot)
        made.append(Control(cell, value, was, typed, faults.get(cell.column.name, "")))
        if editable and not cell.column.managed and (choices := _choices(visit, table, cell)) is not None:
            # A former member or an archived record is no longer offered, but stays where it already is.
            label = value["label"] if isinstance(value, dict) and typed == _texts(cell, value) else None
            made[-1].choices = choices | {text: label or text for text in typed if text not in choices}
    return made


def changed_cells(form: Fields, table: Table) -> dict[str, Any]:
    """By column name, ready for the same checks as a verb's values."""
    cells = {str(cell.column.slot): cell for cell in table.schema.cells}
    changed = _changed_slots(form)
    if changed - cells.keys():
        message = "A column that you changed has been dropped or retyped since you opened this page."
        raise invalid("columns", message, "Nothing was saved. Check the form, and save it again.")
    return {
        cell.column.name: _value(cell, _sent(form, "cell", slot)) for slot, cell in cells.items() if slot in changed
    }


def _changed_slots(form: Fields) -> set[str]:
    slots = {name.partition(".")[2] for name in form if name.startswith(("cell.", "was."))}
    return {slot for slot in slots if set(_sent(form, "cell", slot)) != set(_sent(form, "was", slot))}


def _sent(form: Fields, part: str, slot: str) -> list[str]:
    return [re.sub("\r\n?", "\n", text) for text in form.every(f"{part}.{slot}") if text]


def _texts(cell: CellType, value: Any) -> list[str]:
    if value is None or value is False:
        return []
    return value if isinstance(value, list) else [cell.to_text(value)]


def _value(cell: CellType, texts: list[str]) -> Any:
    if cell.kind == "boolean":
        return bool(texts)
    if not texts:
        return None
    if isinstance(cell, Relation) and texts[0].isdecimal() and len(texts[0]) < 16:
        # The form shows and offers ids, so one is never taken for a label.
        return int(texts[0])
    return texts if cell.kind == "list" else cell.from_text(texts[0])


def _choices(visit: Visit, table: Table, cell: CellType) -> dict[str, str] | None:
    if isinstance(cell, Relation):
        choices = _records_of(visit, str(cell.column.table_session))
    elif isinstance(cell, File):
        choices = {name: name for name in list_files(visit.looking, table, _MOST_CHOICES + 1)}
    else:
        return {word: word for word in cell.choices} if hasattr(cell, "choices") else None
    return choices if len(choices) <= _MOST_CHOICES else None


def _records_of(visit: Visit, table_id: str) -> dict[str, str]:
    with visit.call("page.choices") as call:
        if not (table := open_tables(call, [table_id]).get(table_id)):
            return {}
        titles = [title.name] if (title := table.structure.title_column) else []
        rows = select_rows(call, table, f"LIMIT {_MOST_CHOICES + 1}", ["id", *titles])["rows"]
    labels = {str(row["id"]): f"{record_title(table, row)[:80]} (#{row['id']})" for row in rows}
    return dict(sorted(labels.items(), key=lambda pair: pair[1].casefold()))


def record_title(table: Table, row: dict[str, Any]) -> str:
    column = table.structure.title_column
    return str((column and row[column.name]) or f"Record {row['id']}")
