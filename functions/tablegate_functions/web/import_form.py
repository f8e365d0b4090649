"""The choices of an import's preview, as the fields of its form."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, get_args

from tablegate.errors import invalid, shown
from tablegate.reading.encodings import ENCODINGS
from tablegate.reading.hints import Hints
from tablegate.tables.exchange.mapping import Choices, Mode
from tablegate_functions.web.once import ONCE_FIELD
from tablegate_functions.web.sessions import CSRF_FIELD
from tablegate_functions.web.visit import Fields

LABELS = {
    "encoding": "Encoding",
    "sheet": "Sheet",
    "separator": "Separator",
    "header-line": "Header line",
    "skip-line": "Lines to leave out",
    "null": "Text for an empty cell",
    "keep-totals": "Keep rows of totals",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe"}
MODES = {
    "add": "Add every row",
    "update": "Update the rows that match, and add the others",
    "fill": "Fill only the empty cells of rows that match, and add the others",
    "skip": "Add only the rows that match none",
}
# The fields that say nothing of how the file is read or where it goes.
_NO_CHOICE = {CSRF_FIELD, ONCE_FIELD, "seen", "do", "after", "again", "changes"}
_MOST_HEADER_LINE = 1000


class _FormHints(Hints):
    def option(self, name: str, value: object = "") -> str:
        return f"the option “{LABELS.get(name, name)}{f': {value}' if value else ''}”"

    def repeated(self, name: str, values: Iterable[object]) -> str:
        return self.option(name, ", ".join(map(str, values)))


def choices_in(form: Fields) -> Choices:
    """A field for one of the file's columns is named `field:column`."""
    header_line = min(_lines(form, "header-line"), default=None)
    if header_line and header_line > _MOST_HEADER_LINE:
        message = f"The header must be within the first {_MOST_HEADER_LINE:,} lines."
        raise invalid("header-line", message, "Delete the lines above it.")
    hints = _FormHints(
        separator=form["separator"] if form["separator"] in SEPARATORS else None,
        encoding=form["encoding"] if form["encoding"] in ENCODINGS else None,
        sheet=form["sheet"] or None,
        header_line=header_line,
        skip_lines=_lines(form, "skip-line"),
        keep_totals=bool(form["keep-totals"]),
        nulls=frozenset(filter(None, [form["null"].strip()])),
    )
    mode: Any = form["mode"] if form["mode"] in get_args(Mode) else "add"
    return Choices(hints, by_column(form, "to"), by_column(form, "as"), mode, form["key"], bool(form["add-options"]))


def with_encoding(choices: Choices, encoding: str) -> Choices:
    return replace(choices, hints=replace(choices.hints, encoding=encoding))


def by_column(form: Fields, field: str) -> dict[str, str]:
    return {name.partition(":")[2]: value for name, value in form.items() if name.startswith(f"{field}:")}


def fingerprint(fields: dict[str, str], *facts: object) -> str:
    """Of what a preview showed. An import goes ahead only with the same."""
    chosen = sorted(
        (name, value.strip(" ").splitlines()) for name, value in fields.items() if value and name not in _NO_CHOICE
    )
    return hashlib.sha256(repr((chosen, facts)).encode()).hexdigest()


def _lines(form: Fields, name: Literal["header-line", "skip-line"]) -> frozenset[int]:
    words = form[name].replace(",", " ").split()
    for word in words:
        if not re.fullmatch("[1-9][0-9]{0,8}", word):
            raise invalid(name, f"{LABELS[name]}: {shown(word)} is not a line's number.", "Give one such as 3.")
    return frozenset(map(int, words))
