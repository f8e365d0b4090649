"""A record's form. It carries what it first showed, so that it writes only what the person changed and had seen."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tablegate.cells.base import CellType
from tablegate.errors import Refusal
from tablegate.tables.exchange.entering import Entered
from tablegate.tables.exchange.typed import Typed, as_typed
from tablegate.tables.model.gate import Table
from tablegate_functions.web.visit import Fields


@dataclass
class Control:
    """Named by its column's slot, which a rename keeps and a retype changes."""

    cell: CellType
    value: Any
    was: Typed
    typed: Typed
    fault: str = ""
    is_conflict: bool = False

    @property
    def basis(self) -> str:
        return basis_of(self.was)

    @property
    def choices(self) -> list[str] | None:
        """None when the value is typed. A former member is no longer offered, but stays where they already are."""
        if not hasattr(self.cell, "choices"):
            return None
        held = [self.typed] if self.typed and isinstance(self.typed, str) else []
        return list(dict.fromkeys([*self.cell.choices, *held]))


def controls(table: Table, row: dict[str, Any], form: Fields, refusal: Refusal | None) -> list[Control]:
    """After a refusal, the controls hold what was typed."""
    kept = changed_cells(form) if refusal else {}
    faults = {each.slot: each for each in refusal.details.get("faults", ())} if refusal else {}
    made = []
    for cell in table.schema.cells:
        value, slot = row.get(cell.column.name), cell.column.slot
        now = shown_in_control(cell, value)
        typed, was = kept.get(slot, (now, now))
        made.append(control := Control(cell, value, was, typed))
        if fault := faults.get(slot):
            control.fault, control.is_conflict = fault.message, fault.is_conflict
            # The page shows the newer value, so the next save may replace it.
            control.was = now if fault.is_conflict else was
    return made


def stranded(table: Table, form: Fields) -> list[str]:
    """What was typed for columns that have since been dropped or retyped."""
    slots = {column.slot for column in table.structure.columns}
    texts = (each.text for slot, each in changed_cells(form).items() if slot not in slots)
    return [text if isinstance(text, str) else ", ".join(text) for text in texts if text]


def changed_cells(form: Fields) -> dict[int, Entered]:
    slots = {found[1] for name in form if (found := re.fullmatch(r"(?:cell|was)\.([0-9]{1,9})", name))}
    changed = {}
    for slot in sorted(map(int, slots)):
        was = seen_in(form[f"was.{slot}"])
        typed = typed_in(form, slot, is_list=isinstance(was, list))
        if set(typed) != set(was) if isinstance(was, list) else typed != _as_a_browser_has_it(was):
            changed[slot] = Entered(typed, was)
    return changed


def typed_in(form: Fields, slot: int, *, is_list: bool) -> Typed:
    return form.every(f"cell.{slot}") if is_list else _as_a_browser_has_it(form[f"cell.{slot}"])


def shown_in_control(cell: CellType, value: Any) -> Typed:
    return list(value or ()) if cell.kind == "list" else as_typed(cell, value)


def basis_of(was: Typed) -> str:
    """As JSON, since a form changes line breaks."""
    return json.dumps(was)


def seen_in(basis: str) -> Typed:
    try:
        was = json.loads(basis)
    except (ValueError, RecursionError):
        return ""
    return list(map(str, was)) if isinstance(was, list) else str(was)


def record_title(table: Table, row: dict[str, Any]) -> str:
    column = table.structure.title_column
    return str((column and row[column.name]) or f"Record {row['id']}")


def _as_a_browser_has_it(text: str) -> str:
    return re.sub("\r\n?", "\n", text).replace("\0", "\ufffd")
