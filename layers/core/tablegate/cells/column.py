"""A column as it is stored in a table's structure."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from tablegate.reading.header import name_key
from tablegate.sql.fields import fold


@dataclass(frozen=True)
class Column:
    # Stays the same through renames and retypes.
    id: int
    # The key of its cells in a row's maps. A retype fills a fresh slot, so the old values remain for an undo.
    slot: int
    name: str
    type: str
    options: list[str] = field(default_factory=list)
    table_session: str | None = None
    min: float | None = None
    max: float | None = None
    currency: str | None = None
    managed: bool = False
    # The slots that it has had before, with the same type as now.
    alike_slots: list[int] = field(default_factory=list, compare=False)
    # Those in which it was a file column. A row that a file was put in keeps it in sight through a retype.
    file_slots: list[int] = field(default_factory=list, compare=False)

    @classmethod
    def load(cls, data: dict[str, Any]) -> "Column":
        # Format 1 also listed the slots of its other types, which the journal knows.
        return cls(**{name: value for name, value in data.items() if name != "other_slots"})

    @cached_property
    def key(self) -> str:
        return key_of(self.name)

    def succeeding(self, old: "Column") -> "Column":
        """This column, as what `old` has become."""
        is_alike = (old.type, old.table_session) == (self.type, self.table_session)
        alike = {*self.alike_slots, *([old.slot, *old.alike_slots] if is_alike else [])}
        slots = {"alike_slots": alike, "file_slots": {*self.file_slots, *old.slots_of_files}}
        earlier: dict[str, Any] = {name: sorted(each - {self.slot}) for name, each in slots.items()}
        return replace(self, **earlier)

    @property
    def slots_of_files(self) -> set[int]:
        return {*self.file_slots, *([self.slot] if self.type == "file" else [])}

    def stored(self) -> dict[str, Any]:
        unset: tuple[Any, ...] = (None, [])
        return {name: value for name, value in asdict(self).items() if value not in unset and value is not False}


def key_of(name: str) -> str:
    """`Company Name` is `company_name`. A key is never something that SQL would read as a value: 2024 is `_2024`."""
    key = name_key(fold(name)) or fold(name)
    return f"_{key}" if key[:1].isdecimal() or key in ("true", "false", "null", "inf", "nan") else key
