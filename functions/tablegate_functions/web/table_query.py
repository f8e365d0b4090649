"""A table page's query string: which rows and columns it asks for. An export and a new view take the same one."""

import hashlib
from collections.abc import Sequence
from urllib.parse import urlencode

from tablegate.sql.fields import fold
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import View
from tablegate.tables.rows.browsing import Asked, Selection, selection_of
from tablegate.tables.rows.filtering import Filter
from tablegate_functions.web.visit import Fields

_SETTINGS = ("view", "archived", "search", "sort", "order", "zone")
_FILTER_PARTS = ("column", "test", "value")
Pairs = list[tuple[str, str]]


def _meaning(view: View) -> str:
    return hashlib.sha256(repr((view.condition, view.columns)).encode()).hexdigest()[:12]


class TableQuery:
    def __init__(self, query: Fields) -> None:
        self.settings = {name: query[name] for name in _SETTINGS}
        self.filters = [Filter(*parts) for parts in zip(*map(query.every, _FILTER_PARTS), strict=False)]
        self.hidden = query.every("hide")
        self._known = dict(each.partition(" ")[::2] for each in query.every("knew"))

    def lasting(self, address: str, table: Table) -> str:
        """For an open page: an address that also says what its names stand for, so that it outlasts a rename."""
        cells = (
            (name, table.schema.find(name))
            for name in (self.settings["sort"], *self.hidden, *(each.column for each in self.filters))
        )
        known = {str(cell.column.id): name for name, cell in cells if cell}
        if view := table.structure.views_by_name.get(fold(self.settings["view"])):
            known["view"] = _meaning(view)
        return address + "".join(f"&{urlencode({'knew': f'{key} {name}'})}" for key, name in known.items())

    def follow(self, table: Table) -> None:
        columns, views = {str(each.id): each.name for each in table.structure.columns}, table.structure.views_by_name
        now = {
            name: columns[key] for key, name in self._known.items() if key in columns and not table.schema.find(name)
        }
        if any(name == self.settings["sort"] and key not in columns for key, name in self._known.items()):
            self.settings["sort"] = ""
        self.settings["sort"] = now.get(self.settings["sort"], self.settings["sort"])
        self.hidden = [now.get(name, name) for name in self.hidden]
        self.filters = [each._replace(column=now.get(each.column, each.column)) for each in self.filters]
        if fold(self.settings["view"]) not in views:
            alike = (view.name for view in views.values() if _meaning(view) == self._known.get("view"))
            self.settings["view"] = next(alike, self.settings["view"])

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
