"""A column as it is stored in a table's structure."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from tablegate.reading.names import name_key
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
    description: str | None = None
    # For each option whose cells hold another word, as they do after a rename: that word.
    stored_as: dict[str, str] = field(default_factory=dict)
    # The slots that it has had before, with the same type as now.
    alike_slots: list[int] = field(default_factory=list, compare=False)
    # Those in which it was a file column. A row that a file was put in keeps it in sight through a retype.
    file_slots: list[int] = field(default_factory=list, compare=False)
    # The words of options that were renamed and then removed. A new option with one would be taken for the old one.
    retired_words: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def load(cls, data: dict[str, Any]) -> "Column":
        # Format 1 also listed the slots of its other types, which the journal knows.
        return cls(**{name: value for name, value in data.items() if name != "other_slots"})

    @cached_property
    def key(self) -> str:
        return key_of(self.name)

    @cached_property
    def options_by_word(self) -> dict[str, str]:
        """By what their cells hold, which is the one thing about an option that no edit changes."""
        return {self.stored_as.get(option, option): option for option in self.options}

    def with_words(self, options_by_word: Mapping[str, str]) -> "Column":
        stored_as = {option: word for word, option in options_by_word.items() if word != option}
        return replace(self, options=list(options_by_word.values()), stored_as=stored_as)

    def with_options_like(self, options: Sequence[str], old: "Column") -> "Column":
        """Those that `old` has keep their words, and the others get one that it has no use for."""
        kept = {fold(option): word for word, option in old.options_by_word.items()}
        taken = set(map(fold, [*old.options_by_word, *old.retired_words]))
        words: dict[str, str] = {}
        for option in options:
            word = kept.get(fold(option), option)
            while fold(option) not in kept and fold(word) in taken:
                word += "\t"
            words[word] = option
        return self.with_words(words)

    def succeeding(self, old: "Column") -> "Column":
        """This column, as what `old` has become."""
        is_alike = (old.type, old.table_session) == (self.type, self.table_session)
        alike = {*self.alike_slots, *([old.slot, *old.alike_slots] if is_alike else [])}
        slots = {"alike_slots": alike, "file_slots": {*self.file_slots, *old.slots_of_files}}
        earlier: dict[str, Any] = {name: sorted(each - {self.slot}) for name, each in slots.items()}
        retired = {*self.retired_words, *old.retired_words, *old.stored_as.values()} - self.options_by_word.keys()
        return replace(self, **earlier, retired_words=sorted(retired))

    @property
    def slots_of_files(self) -> set[int]:
        return {*self.file_slots, *([self.slot] if self.type == "file" else [])}

    def stored(self) -> dict[str, Any]:
        unset: tuple[Any, ...] = (None, [], {})
        return {name: value for name, value in asdict(self).items() if value not in unset and value is not False}


def key_of(name: str) -> str:
    """`Company Name` is `company_name`. A key is never something that SQL would read as a value: 2024 is `_2024`."""
    key = name_key(fold(name)) or fold(name)
    return f"_{key}" if key[:1].isdecimal() or key in ("true", "false", "null", "inf", "nan") else key
