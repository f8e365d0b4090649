"""What templates call to put values into words, and to fill the side bar."""

import re
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from itertools import groupby
from typing import Any

from tablegate.cells.column import Column
from tablegate.cells.numeric import plain_number
from tablegate.containers.visibility import readable_databases
from tablegate.errors import counted
from tablegate.queries.saved import saved_in
from tablegate.tables.rows.files import MOST_FILE_BYTES, file_path
from tablegate.tools.shapes import MOST_DESCRIPTION_CHARACTERS, MOST_NAME_CHARACTERS
from tablegate_functions.web.advice import for_people
from tablegate_functions.web.differences import difference, from_first_change
from tablegate_functions.web.grid_cells import SHOWN_CHARACTERS, drawn_rows
from tablegate_functions.web.query_page import first_look
from tablegate_functions.web.rendering import Renderer
from tablegate_functions.web.visit import Visit

_TINTS = 8
_MOST_TABLES_IN_SIDE_BAR = 60
_SYMBOLS = {"EUR": "€", "USD": "$", "GBP": "£", "INR": "₹"}
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)\S", re.IGNORECASE)
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)")

# An address, an icon and a label.
Place = tuple[str, str, str]


@cache
def pages_renderer() -> Renderer:
    """One for the process: it holds nothing of a deployment, and its templates are slow to compile."""
    renderer = Renderer()
    filters: tuple[Any, ...] = (
        tint,
        utc,
        thousands,
        digits,
        total,
        type_name,
        money,
        duration,
        long_date,
        for_people,
        web_address,
        counted,
    )
    renderer.environment.filters.update((each.__name__, each) for each in filters)
    functions: tuple[Any, ...] = (navigation, drawn_rows, file_path, zip, difference, from_first_change)
    functions += (saved_in, first_look)
    renderer.environment.globals.update((each.__name__, each) for each in functions)
    renderer.environment.globals.update(
        most_file_bytes=MOST_FILE_BYTES,
        most_name_characters=MOST_NAME_CHARACTERS,
        most_description_characters=MOST_DESCRIPTION_CHARACTERS,
        shown_characters=SHOWN_CHARACTERS,
    )
    return renderer


def navigation(visit: Visit) -> list[tuple[str, list[Place]]]:
    tables = visit.directory.tables
    spaces = groupby(tables[:_MOST_TABLES_IN_SIDE_BAR], lambda table: (table.space, table.space_id))
    groups = [(name, [(each.path, "table", each.name) for each in space]) for (name, _), space in spaces]
    if len(tables) > _MOST_TABLES_IN_SIDE_BAR:
        groups.append(("More", [("/#spaces", "right", f"All {len(tables):,} tables")]))
    if databases := readable_databases(visit.deployment.config, visit.session.caller):
        places = [(f"/databases/{lookup}", "database", each.name or lookup) for lookup, each in databases.items()]
        groups.append(("Databases", places))
    return groups


def tint(word: str, column: Column | None = None) -> str:
    """A class that colours a word. A column's options take the colours in turn, so that neighbours differ."""
    number = column.options.index(word) if column and word in column.options else zlib.crc32(word.encode())
    return f"tint-{number % _TINTS}"


def utc(moment: float | str) -> datetime:
    return datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)


def long_date(text: str) -> str:
    day = date.fromisoformat(text)
    return f"{day.day} {day:%b} {day.year}"


def thousands(number: Any) -> str:
    if isinstance(number, bool):
        return str(number).lower()
    return f"{number:,}" if isinstance(number, int | float) else str(number)


def digits(number: Any) -> str:
    """As the engine prints it, which is what a search goes by."""
    return f"{Decimal(repr(number)):f}" if isinstance(number, float) and 1e-6 <= abs(number) < 1e21 else str(number)


def total(number: Any) -> str:
    """A sum of floats, without the last digits, which adding has made up."""
    return thousands(plain_number(float(f"{number:.15g}")) if isinstance(number, float) else number)


def type_name(kind: str) -> str:
    return "URL" if kind == "url" else kind.replace("_", "-").capitalize()


def money(text: str, currency: str | None) -> str:
    """Two decimals, or all four when they hold something."""
    amount = Decimal(text)
    digits = re.sub(r"0{1,2}$", "", f"{amount.copy_abs():,.4f}")
    unit = _SYMBOLS.get(currency, f"{currency} ") if currency else ""
    return f"{'-' * (amount < 0)}{unit}{digits}"


def duration(seconds: int) -> str:
    units = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    return next(counted(seconds // size, unit) for size, unit in units if seconds % size == 0)


def web_address(text: str) -> str | None:
    """Where a url cell may link to."""
    return text if _WEB_ADDRESS.match(text) else f"https://{text}" if _BARE_HOST.match(text) else None
