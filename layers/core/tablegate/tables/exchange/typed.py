"""A cell as the text that a person edits or copies, and what the text that they type or paste means."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tablegate.cells.base import BadCell, CellType
from tablegate.cells.links import Label, Relation
from tablegate.cells.numeric import Currency, Number
from tablegate.cells.plain import Checkbox, Date
from tablegate.errors import Refusal
from tablegate.tables.exchange.exporting import calculated_text, unmistakable
from tablegate.tables.exchange.formulas import guarded, unguarded

# A multi-select's options may come as a list.
Typed = str | list[str]
_CHOSEN = re.compile(r"(.+) \(#([0-9]{1,15})\)")


def as_typed(cell: CellType, value: Any) -> str:
    if value is None or value is False:
        return ""
    return chosen_record(value["record_id"], value["label"]) if isinstance(cell, Relation) else cell.to_text(value)


def chosen_record(record_id: int, label: str | None) -> str:
    name = " ".join((label or "").split())
    return f"{name} (#{record_id})" if name and "\0" not in name else f"#{record_id}"


def as_copied(cell: CellType | None, value: Any) -> str:
    """For a spreadsheet, in which text must not become a formula."""
    if value is None:
        return ""
    if isinstance(cell, Relation):
        return guarded(value["label"] or f"#{value['record_id']}")
    text = cell.to_text(value) if cell else calculated_text(value)
    return unmistakable(text) if isinstance(cell, Number | Currency) or type(value) in (int, float) else guarded(text)


def values_of(cell: CellType, texts: Sequence[Typed], is_pasted: bool, spellings: Mapping[str, str]) -> list[Any]:
    """Of one column. Numbers and dates in other spellings are read as a file's are, and may raise a question."""
    plain = [unguarded(text) if is_pasted and isinstance(text, str) else text for text in texts]
    values = [_value(cell, text) for text in plain]
    if isinstance(cell, Number | Currency | Date | Checkbox) and not all(
        _is_plain(cell, each, is_pasted) for each in values
    ):
        # Imported here, because the reader would slow every page's start.
        from tablegate.tables.exchange.converting import convert_texts

        return convert_texts(cell, list(map(str, plain)), spellings)
    return values


def value_seen(cell: CellType, text: Typed) -> Any:
    """What a cell is expected to hold. A link is known by its id, whatever has become of its label."""
    value = _value(cell, text)
    # It may be the person's own spelling, where they change a cell again before the page has shown it.
    with suppress(Refusal):
        value = value if isinstance(read := values_of(cell, [text], False, {})[0], BadCell) else read
    with suppress(BadCell):
        if isinstance(cell, Relation) and isinstance(link := cell.store(value), Label):
            return link.record_id if link.is_both or link.startswith("#") else value
    return value


def _value(cell: CellType, text: Typed) -> Any:
    if isinstance(cell, Checkbox) and not text:
        return False
    if isinstance(text, list) or not text:
        return text or None
    if isinstance(cell, Relation) and (chosen := _CHOSEN.fullmatch(text.strip())):
        label = Label(chosen[1])
        label.record_id, label.is_both = int(chosen[2]), True
        return label
    return cell.from_text(text)


def _is_plain(cell: CellType, value: Any, is_pasted: bool) -> bool:
    try:
        cell.store(value)
    except BadCell as bad:
        return bad.code == "OUT_OF_RANGE" and not is_pasted
    return not (is_pasted and isinstance(value, str) and unmistakable(value) != value)
