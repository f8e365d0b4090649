"""Cells that point at a record or a file. Only their shape is checked here: whether the target exists takes I/O."""

import re
from typing import Any

from tablegate.cells.base import BadCell, CellType, Stored
from tablegate.cells.plain import MOST_CELL_BYTES, Text
from tablegate.errors import shown

LABEL_CHARACTERS = 200
# As people write one, with its digits as the group.
RECORD_ID = re.compile("#?([0-9]{1,15})")


class Label(str):
    """What a relation stores until its record has been looked up."""

    # The id that the same text could be.
    record_id: int | None = None
    # Whether the id was given beside it, so that the two must agree.
    is_both = False
    # The index of the new record that it means, if that is known.
    sibling: int | None = None


class Link(CellType):
    def missing(self, target: Stored) -> BadCell:
        raise NotImplementedError


class Relation(Link):
    map = "numbers"
    kind = "integer"
    tag = "$relation"
    settings = frozenset({"table_session"})
    expects = 'a record\'s id or its label, such as 42 or "Acme"'

    def sql(self, prefix: str = "") -> str:
        return f"toInt64({super().sql(prefix)})"

    def read(self, value: Any) -> dict[str, Any]:
        return {"table_session": self.column.table_session, "record_id": value, "label": None}

    def to_text(self, value: Any) -> str:
        return str(value["record_id"])

    def adopt(self, value: Any, source: CellType) -> tuple[Stored | None, bool]:
        # The same id in another table is another record.
        if isinstance(source, Relation):
            return None, False
        return (float(value), True) if type(value) is int else super().adopt(value, source)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"table_session": self.column.table_session}

    def missing(self, target: Stored) -> BadCell:
        wanted = f"labelled {shown(str(target))}" if isinstance(target, Label) else int(target)
        message = f"The table {self.column.table_session} has no record {wanted} that you can see."
        return BadCell("RELATION_RECORD_NOT_FOUND", message)

    def _store(self, value: Any) -> Stored:
        if isinstance(value, Label):
            return value
        if isinstance(value, str) and value.strip():
            label, digits = self._label(value), RECORD_ID.fullmatch(value.strip())
            label.record_id = int(digits[1]) if digits else None
            return label
        record_id = value
        if isinstance(value, dict) and value.keys() <= {"table_session", "record_id", "label", "archived"}:
            if value.get("table_session", self.column.table_session) != self.column.table_session:
                message = f"This column links to {self.column.table_session}, not to {shown(value['table_session'])}."
                raise BadCell("RELATION_RECORD_NOT_FOUND", message)
            record_id = value.get("record_id")
            if record_id is None and isinstance(value.get("label"), str) and value["label"].strip():
                return self._label(value["label"])
        if type(record_id) is not int or abs(record_id) > 2**53:
            raise self._invalid(value)
        return float(record_id)

    def _label(self, text: str) -> Label:
        if self._size_of(text) > MOST_CELL_BYTES:
            raise self._invalid(text, "is longer than any label")
        return Label(text.strip(" "))


class File(Link, Text):
    tag = "$file"
    expects = "the name of a file that was uploaded to this table"

    def missing(self, target: Stored) -> BadCell:
        message = f"No file {shown(target)} has been uploaded to this table. A person can upload it on a record's page."
        return BadCell("FILE_NOT_FOUND", message)
