"""Cells that hold words from a known set: options, members and agents. They match in any letter case."""

import csv
import io
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

from tablegate.cells.base import BadCell, CellType, Stored
from tablegate.errors import did_you_mean, shown
from tablegate.sql.fields import fold
from tablegate.sql.quoting import quote_text

# Finding the nearest word is slow, and a batch can hold a thousand wrong ones.
_MOST_HINTS = 10


class _Choice(CellType):
    # How `describe` names the set, what one of it is, and the code for a word outside it.
    set_name: ClassVar[str]
    noun: ClassVar[str]
    unknown_code: ClassVar[str]
    _hints_given = 0

    @cached_property
    def choices(self) -> Sequence[str]:
        return self.column.options

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {fold(choice): choice for choice in self.choices}

    def describe(self) -> dict[str, Any]:
        return super().describe() | {self.set_name: self.choices}

    def _store(self, value: Any) -> Stored | None:
        return self._choose(value)

    def _choose(self, word: Any) -> str:
        if not isinstance(word, str):
            raise self._invalid(word)
        if choice := self._by_folded.get(fold(word.strip())):
            return choice
        self._hints_given += 1
        hint = did_you_mean(word, self.choices) if self._hints_given <= _MOST_HINTS else ""
        raise BadCell(self.unknown_code, f"{shown(word)} is not {self.noun}.{hint}", self.choices)

    def _canonical(self) -> Callable[[str], str]:
        return self._as_stored

    def _as_stored(self, word: str) -> str:
        try:
            return self._choose(word)
        except BadCell as bad:
            raise bad.refusal(self.column.name) from None


class Select(_Choice):
    tag = "$select"
    settings = frozenset({"options"})
    expects = "one of the options"
    set_name, noun, unknown_code = "options", "an option of this column", "INVALID_OPTION"

    def sql(self, prefix: str = "") -> str:
        word = f"{prefix}texts[{self.column.slot}]"
        return f"nullIf({self._as_option(word)}, '')" if self.column.stored_as else super().sql(prefix)

    def unpack(self, stored: Any) -> Any:
        return self.column.options_by_word.get(stored, stored)

    def adopt(self, value: Any, source: CellType) -> tuple[Stored | None, bool]:
        return super().adopt(self._renamed(value, source) if isinstance(value, str) else value, source)

    def _renamed(self, option: str, source: CellType) -> str:
        """An option that the column had at another time, under the name that it has here."""
        word = source.column.stored_as.get(option, option)
        return self.column.options_by_word.get(word, option) if isinstance(source, Select) else option

    def _store(self, value: Any) -> Stored | None:
        return self._word_for(value)

    def _word_for(self, value: Any) -> str:
        option = self._choose(value)
        return self.column.stored_as.get(option, option)

    def _as_option(self, word: str) -> str:
        stored_as = self.column.stored_as
        words, options = (", ".join(map(quote_text, each)) for each in (stored_as.values(), stored_as))
        return f"transform({word}, [{words}], [{options}])"


class Status(Select):
    """Stored and checked as a select. Pages show it as a stage."""


class MultiSelect(Select):
    tag = "$multi_select"
    kind = "list"
    expects = "a list of options"

    def sql(self, prefix: str = "") -> str:
        # Each option is stored with a line break after it, which no option can contain.
        words = f"arrayPopBack(splitByChar('\\n', {prefix}texts[{self.column.slot}]))"
        return f"arrayMap(word -> {self._as_option('word')}, {words})" if self.column.stored_as else words

    def unpack(self, stored: Any) -> list[str]:
        return list(map(super().unpack, (stored or "").split("\n")[:-1]))

    def read(self, value: Any) -> list[str] | None:
        return value or None

    def to_text(self, value: Any) -> str:
        return ", ".join('"' + word.replace('"', '""') + '"' if {",", '"'} & set(word) else word for word in value)

    def from_text(self, text: str) -> Any:
        try:
            words = [word.strip() for line in csv.reader(io.StringIO(text), skipinitialspace=True) for word in line]
        except csv.Error:
            return text
        words = list(filter(None, words))
        # A person may type an option that has a comma in it without the quotes.
        as_one = fold(text.strip()) in self._by_folded and any(fold(word) not in self._by_folded for word in words)
        return [text] if as_one else words

    def adopt(self, value: Any, source: CellType) -> tuple[Stored | None, bool]:
        text = source.to_text(value)
        words = value if isinstance(value, list) else [text] if isinstance(source, _Choice) else self.from_text(text)
        options = [self._renamed(word, source) for word in words] if isinstance(words, list) else []
        kept = [option for option in options if fold(option.strip()) in self._by_folded]
        return self.store(kept), len(kept) == len(words)

    def holds(self, read: Any, given: Any) -> bool:
        given = self._unwrapped(given)
        return super().holds(_sorted(read), _sorted(given))

    def amendment(self, add: Any, remove: Any) -> Callable[[list[str]], list[str]]:
        """What $add and $remove make of a cell's options."""
        added, removed = (
            [self._choose(word) for word in (each if isinstance(each, list) else [each])] for each in (add, remove)
        )
        for option in set(added) & set(removed):
            raise BadCell("INVALID_VALUE", f"{shown(option)} is both added and removed.")
        return lambda held: [option for option in (*held, *added) if option not in removed]

    def _store(self, value: Any) -> Stored | None:
        if not isinstance(value, list):
            raise self._invalid(value)
        return "".join(f"{word}\n" for word in dict.fromkeys(map(self._word_for, value))) or None


def _sorted(options: Any) -> Any:
    return sorted(options, key=lambda option: fold(str(option).strip())) if isinstance(options, list) else options


class Person(_Choice):
    tag = "$person"
    expects = "a member's email address"
    set_name, noun, unknown_code = "assignees", "a member", "PERSON_NOT_FOUND"

    @cached_property
    def choices(self) -> Sequence[str]:
        return [email for email, is_current in self.workspace.people().items() if is_current]

    def _as_stored(self, word: str) -> str:
        # A former member can no longer be assigned, but their rows can still be found.
        return word.lower() if word.lower() in self.workspace.people() else super()._as_stored(word)


class Agent(_Choice):
    tag = "$agent"
    expects = "an agent's name"
    set_name, noun, unknown_code = "agents", "an agent of this workspace", "AGENT_NOT_FOUND"

    @cached_property
    def choices(self) -> Sequence[str]:
        return self.workspace.agents
