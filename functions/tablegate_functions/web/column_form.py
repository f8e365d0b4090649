"""A column's form, and the changes that it stands for. What the person left as it was shown is not changed."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from tablegate.cells.column import Column
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import invalid
from tablegate.sql.fields import fold
from tablegate.tools import shapes
from tablegate_functions.web.visit import Fields

_SETTINGS = ("table_session", "min", "max", "currency")
_PLAIN = ("name", "type", "description", "position", *_SETTINGS)


@dataclass(frozen=True)
class OptionLine:
    was: str
    name: str
    is_removed: bool = False

    @property
    def key(self) -> str:
        """In its controls' names. Its place would come to mean another option."""
        return hashlib.sha256(self.was.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class ColumnForm:
    # By field, as they were first shown and as they are typed.
    was: dict[str, str]
    typed: dict[str, str]
    options: list[OptionLine]
    # One a line.
    new_options: str = ""

    @classmethod
    def of(cls, column: Column | None, position: int) -> "ColumnForm":
        stored = (column.stored() if column else {"type": "text"}) | {"position": position}
        shown = {name: re.sub(r"[\r\n]+", " ", str(stored.get(name, ""))).strip() for name in _PLAIN}
        return cls(shown, shown, [OptionLine(each, each) for each in (column.options if column else ())])

    @classmethod
    def sent(cls, form: Fields) -> "ColumnForm":
        was = {name: form[f"was.{name}"] for name in _PLAIN}
        typed = {name: form.get(name, was[name]).strip() for name in _PLAIN}
        places = (name.removeprefix("was.option.") for name in form if name.startswith("was.option."))
        options = [
            OptionLine(form[f"was.option.{place}"], form[f"option.{place}"].strip(), f"remove.{place}" in form)
            for place in places
        ]
        return cls(was, typed, options, form.lines("options"))

    @property
    def added(self) -> list[str]:
        return [line.strip() for line in self.new_options.split("\n") if line.strip()]

    @property
    def lacks_options(self) -> bool:
        return self._takes("options") and not (self.options or self.added)

    def new_column(self) -> shapes.Change:
        described = {"name": self.typed["name"], "description": self.typed["description"] or None}
        return shapes.AddColumn.parse({"op": "add", "column": self._type(self.typed, self.added) | described})

    def changes(self, column: Column) -> list[shapes.Change]:
        changed = {name: text for name, text in self.typed.items() if text != self.was[name].strip()}
        own: dict[str, Any] = {"column": column.name}
        renamed = {each.was: each.name for each in self.options if each.name != each.was and not each.is_removed}
        removed = [each.was for each in self.options if each.is_removed]
        changes: list[shapes.Change] = []
        if any(name in changed and (name == "type" or self._takes(name)) for name in ("type", *_SETTINGS)):
            # Cells follow an option's new name only if it gets that before they are converted.
            if renamed and self._takes("options"):
                changes.append(shapes.ChangeOptions.parse(own | {"op": "options", "rename": renamed}))
            options = [renamed.get(each, each) for each in column.options if each not in removed] + self.added
            to = self._type(ColumnForm.of(column, 0).was | changed, options)
            changes.append(shapes.RetypeColumn.parse(own | {"op": "retype", "to": to}))
        elif self._takes("options") and (renamed or removed or self.added):
            # Someone else may have added the same one meanwhile.
            known = {fold(each) for each in column.options} - {fold(each.was) for each in self.options}
            options = [each for each in self.added if fold(each) not in known]
            given = {"op": "options", "rename": renamed, "remove": removed, "add": options}
            changes += [shapes.ChangeOptions.parse(own | given)] * bool(renamed or removed or options)
        if "description" in changed:
            changes.append(shapes.Describe.parse(own | {"op": "describe", "description": changed["description"]}))
        if "position" in changed:
            changes.append(shapes.MoveColumn.parse(own | {"op": "move", "position": changed["position"]}))
        if "name" in changed:
            changes.append(shapes.RenameColumn.parse(own | {"op": "rename", "to": changed["name"]}))
        return changes

    def _takes(self, setting: str) -> bool:
        return self.typed["type"] in CELL_TYPES and setting in CELL_TYPES[self.typed["type"]].settings

    def _type(self, values: dict[str, str], options: list[str]) -> dict[str, Any]:
        """Without the settings of other types, whose fields the form only hides."""
        given = {name: values[name] for name in _SETTINGS} | {"options": options}
        taken = {name: value for name, value in given.items() if value and self._takes(name)}
        if self._takes("table_session") and "table_session" not in taken:
            raise invalid("table_session", "A relation needs a table to link to.", "Choose one.")
        return {"type": values["type"]} | taken
