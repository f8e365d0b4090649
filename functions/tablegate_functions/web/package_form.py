"""A proposed package's form, and the amendments that it stands for."""

from dataclasses import dataclass
from typing import Any, TypeVar

from tablegate.cells.base import Workspace
from tablegate.cells.choices import MultiSelect
from tablegate.cells.column import Column
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import Refusal, invalid, shown
from tablegate.tables.spaces.proposals import Amendments
from tablegate.tools import shapes
from tablegate.tools.contract import Arguments
from tablegate_functions.web.visit import Fields

Shape = TypeVar("Shape", bound=Arguments)


@dataclass(frozen=True)
class ColumnLine:
    proposed: shapes.ProposedColumn
    # Follows "name.", "type.", "options." and "drop." in its controls' names.
    place: str
    name: str
    type: str
    options: str
    is_dropped: bool

    @property
    def types(self) -> list[str]:
        """Nothing else becomes a relation, since that would need a table to link to."""
        return [name for name in CELL_TYPES if name != "relation" or self.proposed.type == "relation"]

    def is_blamed(self, table: str, refusal: Refusal | None) -> bool:
        blamed = (refusal.details.get("table"), refusal.details.get("column")) if refusal else None
        return not self.is_dropped and blamed in ((table, self.name.strip()), (table, self.proposed.name))


@dataclass(frozen=True)
class TableLines:
    proposed: shapes.TableShape
    is_dropped: bool
    columns: list[ColumnLine]


def package_form(package: shapes.PackageShape, form: Fields) -> list[TableLines]:
    """As proposed, except for what `form` holds."""
    tables = []
    for table_position, table in enumerate(package.tables):
        lines = []
        for position, column in enumerate(table.columns):
            place = f"{table_position}.{position}"
            name, kind = form.get(f"name.{place}", column.name), form.get(f"type.{place}", column.type)
            options = form.get(f"options.{place}", _option_list().to_text(column.options or []))
            lines.append(ColumnLine(column, place, name, kind, options, f"drop.{place}" in form))
        tables.append(TableLines(table, f"drop.{table_position}" in form, lines))
    return tables


def amendments(tables: list[TableLines]) -> Amendments:
    return {position: None if table.is_dropped else _changes(table) for position, table in enumerate(tables)}


def _changes(table: TableLines) -> list[shapes.Change]:
    changes: list[shapes.Change] = []
    renames: list[shapes.Change] = []
    for line in table.columns:
        old_name = line.proposed.name
        if line.is_dropped:
            changes.append(shapes.DropColumn(op="drop", column=old_name))
            continue
        if retyped := _retyped(line):
            changes.append(_checked(shapes.RetypeColumn, table, line, op="retype", column=old_name, to=retyped))
        if line.name.strip() != old_name:
            # By way of a passing name, so that a column can take the name that another gives up.
            passing = f"column {line.place} on its way to a new name"
            changes.append(shapes.RenameColumn(op="rename", column=old_name, to=passing))
            renames.append(_checked(shapes.RenameColumn, table, line, op="rename", column=passing, to=line.name))
    return changes + renames


def _retyped(line: ColumnLine) -> dict[str, Any] | None:
    proposed = line.proposed
    takes_options = line.type in CELL_TYPES and "options" in CELL_TYPES[line.type].settings
    options = _option_list().from_text(line.options) if takes_options else None
    if line.type == proposed.type and options == (proposed.options or None):
        return None
    ends = {"min": proposed.min, "max": proposed.max} if line.type in ("number", "currency") else {}
    return {"type": line.type, "options": options} | ends


def _checked(shape: type[Shape], table: TableLines, line: ColumnLine, **given: Any) -> Shape:
    try:
        return shape.parse(given)
    except Refusal as refusal:
        where = {"table": table.proposed.name, "column": line.proposed.name}
        fault = refusal.message.partition(": ")[2]
        message = f"In the table {shown(where['table'])}, the column {shown(where['column'])}: {fault}"
        raise invalid("columns", message, "", **where) from None


def _option_list() -> MultiSelect:
    """Options are typed as a multi-select cell's are: with commas between, and quotes round one that has a comma."""
    return MultiSelect(Column(0, 0, "", "multi_select"), Workspace(dict, ()))
