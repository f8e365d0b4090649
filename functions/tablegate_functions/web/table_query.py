"""A table page's query string: which rows and columns it asks for. An export and a new view take the same one."""

from collections.abc import Sequence
from urllib.parse import urlencode

from tablegate.tables.model.gate import Table
from tablegate.tables.rows.browsing import Asked, Selection, selection_of
from tablegate.tables.rows.filtering import Filter
from tablegate_functions.web.visit import Fields

_SETTINGS = ("view", "archived", "search", "sort", "order", "zone")
_FILTER_PARTS = ("column", "test", "value")
Pairs = list[tuple[str, str]]


class TableQuery:
    def __init__(self, query: Fields) -> None:
        self.settings = {name: query[name] for name in _SETTINGS}
        self.filters = [Filter(*parts) for parts in zip(*map(query.every, _FILTER_PARTS), strict=False)]
        self.hidden = query.every("hide")

    @property
    def differs_from_view(self) -> bool:
        return bool(self.filters or self.hidden or self.settings["sort"])

    def selection(self, table: Table) -> Selection:
        view, archived, search, sort, order, zone = self.settings.values()
        if archived:
            table.require("full")
        asked = Asked(view, self.filters, search.strip(), sort, order == "desc", self.hidden, bool(archived), zone)
        return selection_of(table, asked)

    def pairs(
        self, filters: Sequence[Filter] | None = None, hidden: Sequence[str] | None = None, **changes: str | int
    ) -> Pairs:
        """The same query with some of it changed, and back on its first page unless one is given."""
        pairs = [(name, str(value)) for name, value in (self.settings | changes).items() if value]
        pairs += [("hide", label) for label in (self.hidden if hidden is None else hidden)]
        kept = self.filters if filters is None else filters
        return pairs + [pair for each in kept for pair in zip(_FILTER_PARTS, each, strict=True)]

    def address(
        self,
        path: str,
        filters: Sequence[Filter] | None = None,
        hidden: Sequence[str] | None = None,
        **changes: str | int,
    ) -> str:
        return f"{path}?{urlencode(self.pairs(filters, hidden, **changes))}".removesuffix("?")
