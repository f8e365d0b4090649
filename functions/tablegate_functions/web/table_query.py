"""A table page's query string: which rows and columns it asks for. An export and a new view take the same one."""

import hashlib
from collections.abc import Sequence
from urllib.parse import urlencode

from tablegate.cells.column import Column
from tablegate.sql.fields import fold
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import View
from tablegate.tables.rows.browsing import Asked, Selection, selection_of
from tablegate.tables.rows.filtering import Filter
from tablegate_functions.web.visit import Fields

_SETTINGS = ("view", "archived", "search", "sort", "order", "zone")
_FILTER_PARTS = ("column", "test", "value")
Pairs = list[tuple[str, str]]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _meaning(view: View) -> str:
    return _digest((view.condition, view.columns))


def _options(column: Column) -> dict[str, str]:
    """By keys that no rename changes."""
    return {f"{column.id}.{_digest(word)}": option for word, option in column.options_by_word.items()}


class TableQuery:
    def __init__(self, query: Fields) -> None:
        self.settings = {name: query[name] for name in _SETTINGS}
        self.filters = [Filter(*parts) for parts in zip(*map(query.every, _FILTER_PARTS), strict=False)]
        self.hidden = query.every("hide")
        # What stood behind each name: a column's id, an option's key, or the view's meaning.
        self._known = [each.partition(" ")[::2] for each in query.every("knew")]

    def lasting(self, address: str, table: Table) -> str:
        """For an open page: an address that also says what its names stand for, so that it outlasts a rename."""
        names = (self.settings["sort"], *self.hidden, *(each.column for each in self.filters))
        known = {(str(cell.column.id), name): None for name in names if (cell := table.schema.find(name))}
        for each in self.filters:
            options = _options(cell.column) if (cell := table.schema.find(each.column)) else {}
            word = fold(each.value.strip())
            # A word that several options contain stands for no one of them.
            if each.test != "contains" or sum(word in fold(now) for now in options.values()) == 1:
                known |= {(key, each.value): None for key, now in options.items() if fold(now) == word}
        if view := table.structure.views_by_name.get(fold(self.settings["view"])):
            known["view", _meaning(view)] = None
        return address + "".join(f"&{urlencode({'knew': f'{key} {name}'})}" for key, name in known)

    def follow(self, table: Table) -> None:
        known, self._known = self._known, []
        columns, views = {str(each.id): each for each in table.structure.columns}, table.structure.views_by_name
        meant = {name: columns.get(key) for key, name in known if key.isdecimal()}

        def today(name: str) -> str:
            column = meant.get(name)
            return column.name if column and fold(name.strip()) not in (column.key, fold(column.name)) else name

        def followed(each: Filter) -> Filter:
            options = _options(column) if (column := meant.get(each.column)) else {}
            now = next((options[key] for key, value in known if value == each.value and key in options), each.value)
            if fold(now.strip()) == fold(each.value.strip()):
                return each._replace(column=today(each.column))
            return Filter(today(each.column), "is" if each.test == "contains" else each.test, now)

        sort = self.settings["sort"]
        self.settings["sort"] = today(sort) if meant.get(sort, sort) else ""
        self.hidden, self.filters = list(map(today, self.hidden)), list(map(followed, self.filters))
        if fold(self.settings["view"]) not in views:
            alike = (view.name for view in views.values() if ("view", _meaning(view)) in known)
            self.settings["view"] = next(alike, self.settings["view"])

    @property
    def differs_from_view(self) -> bool:
        return bool(self.filters or self.hidden or self.settings["sort"])

    def selection(self, table: Table) -> Selection:
        self.follow(table)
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
