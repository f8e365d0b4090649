"""A proposed package's form, and the amendments that it stands for."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tablegate.cells.base import Workspace
from tablegate.cells.choices import MultiSelect
from tablegate.cells.column import Column
from tablegate.cells.numeric import plain_number
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import Refusal, invalid, shown
from tablegate.tables.model.structure import declare_column
from tablegate.tables.spaces.packages import Amendments
from tablegate.tools import shapes
from tablegate_functions.web.visit import Fields

# Only offered: any three letters will do.
COMMON_CURRENCIES = ("EUR", "USD", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN", "BRL")


@dataclass(frozen=True)
class ColumnLine:
    proposed: shapes.ProposedColumn
    # Follows each of `typed`'s keys, and "drop", in its controls' names.
    place: str
    typed: Mapping[str, str]
    is_dropped: bool

    @property
    def types(self) -> list[str]:
        """Nothing else becomes a relation, since that would need a table to link to."""
        return [name for name in CELL_TYPES if name != "relation" or self.proposed.type == "relation"]

    def changes(self) -> tuple[list[shapes.Change], list[shapes.Change]]:
        """Those to make first, and those to make once every other column has given up its name."""
        old_name = self.proposed.name
        if self.is_dropped:
            return [shapes.DropColumn(op="drop", column=old_name)], []
        name, retyped = _name(self.typed["name"], f"name.{self.place}"), self._retyped()
        first: list[shapes.Change] = [shapes.RetypeColumn(op="retype", column=old_name, to=retyped)] if retyped else []
        if name == old_name:
            return first, []
        # By way of a passing name, so that a column can take the name that another gives up.
        passing = f"column {self.place} on its way to a new name"
        first.append(shapes.RenameColumn(op="rename", column=old_name, to=passing))
        return first, [shapes.RenameColumn(op="rename", column=passing, to=name)]

    def _retyped(self) -> shapes.TypeShape | None:
        """From the controls that its type shows. The others are hidden, and count for nothing."""
        kind = self.typed["type"]
        if kind not in self.types:
            raise _fault(f"type.{self.place}", f"{shown(kind)} is not a column type.", "Choose one from the list.")
        settings = CELL_TYPES[kind].settings
        proposed = _as_typed(self.proposed)
        if all(self.typed[name] == proposed[name] for name in {"type", *settings} & proposed.keys()):
            return None
        given: dict[str, Any] = {"type": kind}
        if "options" in settings:
            given["options"] = self._options()
        if "min" in settings:
            given |= {"min": self._end("min"), "max": self._end("max")}
        if "currency" in settings:
            given["currency"] = self._currency()
        with _blaming(f"{'options' if 'options' in settings else 'min'}.{self.place}"):
            shape = shapes.TypeShape.parse(given)
            declare_column(shape, self.typed["name"].strip(), 0, 0)
        return shape

    def _options(self) -> Any:
        if options := _option_list().from_text(self.typed["options"]):
            return options
        message = f"{shown(self.typed['name'])} needs options."
        raise _fault(f"options.{self.place}", message, "Type them with commas between.")

    def _end(self, which: str) -> float | None:
        if not (text := self.typed[which].strip()):
            return None
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise _fault(f"{which}.{self.place}", f"{shown(text)} is not a number.", "Write one such as 1200.5, or none.")

    def _currency(self) -> str | None:
        if re.fullmatch("([A-Za-z]{3})?", code := self.typed["currency"].strip()):
            return code or None
        raise _fault(f"currency.{self.place}", f"{shown(code)} is not a currency.", "Write three letters, such as EUR.")


@dataclass(frozen=True)
class TableLines:
    proposed: shapes.TableShape
    position: int
    name: str
    is_dropped: bool
    columns: list[ColumnLine]

    def changes(self) -> list[shapes.Change]:
        renamed = shapes.RenameTable(op="rename_table", to=_name(self.name, f"name.{self.position}"))
        stages = [line.changes() for line in self.columns]
        if all(line.is_dropped for line in self.columns):
            message = f"Every column of {shown(renamed.to)} is dropped."
            raise _fault(f"name.{self.position}", message, "Keep one, or drop the table.")
        return [
            renamed,
            *(each for first, _ in stages for each in first),
            *(each for _, last in stages for each in last),
        ]

    def control_of(self, column: str | None) -> str:
        """Of two columns with one name, the fault lies with the one that was renamed."""
        named = [line for line in self.columns if not line.is_dropped and line.typed["name"].strip() == column]
        line = min(named, key=lambda line: line.proposed.name == column, default=None)
        return f"name.{line.place if line else self.position}"


@dataclass(frozen=True)
class PackageForm:
    name: str
    is_private: bool
    tables: list[TableLines]

    def checked_name(self) -> str:
        return _name(self.name, "name")

    def amendments(self) -> Amendments:
        return {table.position: None if table.is_dropped else table.changes() for table in self.tables}

    def blamed(self, refusal: Refusal) -> str | None:
        """The name of the control to mend."""
        for table in self.tables:
            if table.proposed.name == refusal.details.get("table"):
                return table.control_of(refusal.details.get("column"))
        return refusal.details.get("control")


def package_form(package: shapes.PackageShape, form: Fields | None = None) -> PackageForm:
    """As proposed, except for what `form` holds."""
    sent, tables = form or Fields([]), []
    for at, table in enumerate(package.tables):
        lines = []
        for position, column in enumerate(table.columns):
            place = f"{at}.{position}"
            typed = {name: sent.get(f"{name}.{place}", text) for name, text in _as_typed(column).items()}
            lines.append(ColumnLine(column, place, typed, f"drop.{place}" in sent))
        tables.append(TableLines(table, at, sent.get(f"name.{at}", table.name), f"drop.{at}" in sent, lines))
    return PackageForm(sent.get("name", package.name), package.private if form is None else "private" in form, tables)


def _as_typed(column: shapes.ProposedColumn) -> dict[str, str]:
    lowest, highest = ("" if end is None else str(plain_number(end)) for end in (column.min, column.max))
    return {
        "name": column.name,
        "type": column.type,
        "options": _option_list().to_text(column.options or []),
        "min": lowest,
        "max": highest,
        "currency": (column.currency or "").upper(),
    }


def _name(text: str, control: str) -> str:
    try:
        return shapes.tidy_name(text)
    except ValueError as fault:
        raise _fault(control, f"That name can't be used: {fault}.", "") from None


def _fault(control: str, message: str, remedy: str) -> Refusal:
    return invalid("package", message, remedy, control=control)


@contextmanager
def _blaming(control: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if "column" in refusal.details:
            raise _fault(control, refusal.message, refusal.remedy) from None
        raise _fault(control, f"That can't be used: {refusal.message.partition(': ')[2]}", "") from None


def _option_list() -> MultiSelect:
    """Options are typed as a multi-select cell's are: with commas between, and quotes round one that has a comma."""
    return MultiSelect(Column(0, 0, "", "multi_select"), Workspace(dict, ()))
