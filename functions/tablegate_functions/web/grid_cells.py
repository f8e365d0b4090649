"""The grid's cells as HTML. A template would take longer over them than the query takes."""

import json
from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from tablegate.tables.exchange.typed import as_copied, as_typed
from tablegate.tables.rows.expecting import Digest
from tablegate_functions.web.grid import Grid, Heading

SHOWN_CHARACTERS = 120
_CARRIED_CHARACTERS = 400
_NUMERIC = ("number", "currency", "computed")


def drawn_rows(grid: Grid, looks: Any, table_id: str) -> list[Markup]:
    """`looks` is cells.html."""
    drawers = [_drawer(heading, getattr(looks, heading.look), table_id) for heading in grid.headings]
    return [Markup("".join(draw(value) for draw, value in zip(drawers, row.values, strict=True))) for row in grid.rows]


def texts_of(heading: Heading, value: Any) -> tuple[str, str]:
    """For editing, and for copying."""
    copy = as_copied(heading.cell, value)
    return as_typed(heading.cell, value) if heading.cell else copy, copy


def _drawer(heading: Heading, look: Callable[..., Markup], table_id: str) -> Callable[[Any], str]:
    start = '<td class="numeric"' if heading.look in _NUMERIC else "<td"
    column, known = heading.cell and heading.cell.column, {repr(None): "<td></td>"}

    def draw(value: Any) -> str:
        if (key := repr(value)) not in known:
            known[key] = f"{start}{_carried(heading, value)}>{look(value, column, table_id, SHOWN_CHARACTERS)}</td>"
        return known[key]

    return draw


def _carried(heading: Heading, value: Any) -> str:
    """The attributes for the script: a cell's texts, or else a digest of what is too long to carry."""
    text, copy = texts_of(heading, value)
    # HTML has no way to write the one, and changes the other.
    if isinstance(value, str) and (len(copy) > _CARRIED_CHARACTERS or "\0" in copy or "\r" in copy):
        return f' data-digest="{Digest.of(text)}"'
    words = f' data-words="{escape(json.dumps(value))}"' if isinstance(value, list) else ""
    return f' data-text="{escape(text)}"{words}' + ("" if copy == text else f' data-copy="{escape(copy)}"')
