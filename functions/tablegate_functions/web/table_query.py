"""A table page's query string: which rows and columns it asks for. An export takes the same one."""

from collections.abc import Sequence
from urllib.parse import urlencode

from tablegate.tables.model.gate import Table
from tablegate.tables.rows.browsing import Filter, Selection, selection_of
from tablegate_functions.web.visit import Fields

_SETTINGS = ("view", "archived", "search", "sort", "order")
_FILTER_PARTS = ("column", "test", "value")


class TableQuery:
    def __init__(self, query: Fields) -> None:
        self.settings = {name: query[name] for name in _SETTINGS}
        self.filters = [Filter(*parts) for parts in zip(*map(query.every, _FILTER_PARTS), strict=False)]

    def selection(self, table: Table) -> Selection:
        view, archived, search, sort, order = self.settings.values()
        if archived:
            table.require("full")
        return selection_of(table, view, self.filters, search, sort, order == "desc", bool(archived))

    def pairs(self, filters: Sequence[Filter] | None = None, **changes: str | int) -> list[tuple[str, str]]:
        """The same query with some of it changed, and back on its first page unless one is given."""
        pairs = [(name, str(value)) for name, value in (self.settings | changes).items() if value]
        kept = self.filters if filters is None else filters
        return pairs + [pair for each in kept for pair in zip(_FILTER_PARTS, each, strict=True)]

    def address(self, path: str, filters: Sequence[Filter] | None = None, **changes: str | int) -> str:
        return f"{path}?{urlencode(self.pairs(filters, **changes))}".removesuffix("?")
