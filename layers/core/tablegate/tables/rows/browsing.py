"""A saved view with a person's filters, search and sort on top, composed as a tree for the guard."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tablegate.cells.base import CellType
from tablegate.errors import invalid, shown
from tablegate.sql.fields import fold
from tablegate.sql.links import find_field
from tablegate.sql.quoting import quote_name, quote_text
from tablegate.sql.table import Output, TableSelect, guard_tree, parse_filter, parse_select
from tablegate.sql.tokens import scan
from tablegate.sql.tree import (
    Aliased,
    Item,
    Limit,
    Name,
    Node,
    Operation,
    Select,
    SortKey,
    Value,
    both,
    number,
    whole_number,
)
from tablegate.sql.writing import amended
from tablegate.tables.model.gate import Table
from tablegate.tables.model.linked_views import in_todays_names
from tablegate.tables.model.structure import View, find_view
from tablegate.tables.rows.filtering import Filter, call_of, condition_of, labelled_source, pattern_for, shows
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import id_among


class Asked(NamedTuple):
    view: str = ""
    filters: Sequence[Filter] = ()
    search: str = ""
    sort: str = ""
    descending: bool = False
    # The labels of the columns to leave out.
    hidden: Collection[str] = ()
    archived: bool = False
    zone: str = ""


@dataclass(frozen=True)
class Selection:
    table: Table
    select: Select
    view: View
    asked: Asked
    # The rows that the view's LIMIT or OFFSET took, where a filter, a search or a sort comes after that.
    taken: TableSelect | None = None

    @property
    def has_all_columns(self) -> bool:
        """Whether the view leaves the choice of columns open."""
        return not self.view.columns

    @property
    def archived(self) -> bool:
        return self.asked.archived

    @property
    def limit(self) -> int | None:
        """The view's own."""
        return whole_number(self.select.limit.rows)

    @property
    def is_whole(self) -> bool:
        return self.limit is None and not whole_number(self.select.limit.offset)

    def query(self, more: Sequence[Item] = (), skip: int = 0, most: int | None = None) -> TableSelect:
        """For all of its rows or a page of them, with `more` after its own columns."""
        left = None if self.limit is None else max(self.limit - skip, 0)
        count = min((each for each in (left, most) if each is not None), default=None)
        offset = number((whole_number(self.select.limit.offset) or 0) + skip)
        limit = Limit(None if count is None else number(count), offset)
        return self._guarded(replace(self.select, items=[*self.select.items, *more], limit=limit))

    def totals(self, cells: Sequence[CellType]) -> TableSelect:
        """The count of its rows, and then each column's sum. For a view that doesn't group them."""
        nodes = [call_of("count"), *(call_of("sum", Name((cell.column.name,))) for cell in cells)]
        items = Select([Item(node, str(place)) for place, node in enumerate(nodes)])
        return replace(guard_tree(items, self.table.schema.fields), within=self.query())

    def only(self, record_ids: Collection[int]) -> "Selection":
        """The same columns of some rows, whether they match or not."""
        where = parse_filter(id_among(record_ids), self.table.schema.fields)
        select = replace(self.select, where=where, order_by=[], limit=Limit())
        return replace(self, select=select, asked=self.asked._replace(search=""), taken=None)

    def as_view(self, name: str) -> View:
        """With the filters, the sort and the hidden columns, but not the search."""
        table, asked, view = self.table, self.asked, self.view
        if self.taken and (asked.filters or asked.sort):
            message = f"The view {shown(view.name)} has a LIMIT or OFFSET, so with this filter or sort it would take"
            raise invalid(
                "view", f"{message} other rows than these.", "To come back to these, keep the page's address."
            )
        filters = [condition_of(table, each, asked.zone) for each in asked.filters]
        own = view.condition or ""
        own = f"WHERE {quote_name(own.strip())}" if table.schema.find(own) else own
        condition = amended(own, filters, self.select.order_by if asked.sort and self.is_whole else ())
        everything = [quote_name("*") if column.name == "*" else column.name for column in table.structure.columns]
        entries = [each for entry in view.columns or ["*"] for each in (everything if entry == "*" else [entry])]
        kept = [entry for entry in entries if not self._hides(entry)]
        if not kept:
            raise invalid("columns", "Every column is hidden.", "Show at least one.")
        aliases = {
            fold(item.label): item.label for item in self.select.items if isinstance(item, Item) and item.aliased
        }
        used = {fold(token.text) for token in scan(condition) if token.kind in ("word", "quoted")}
        for alias in (aliases[each] for each in used & aliases.keys() if aliases[each] in asked.hidden):
            raise invalid(
                "columns", f"The view is sorted or filtered by {alias}, so it must keep that column.", "Show it."
            )
        return View(name, condition or None, view.columns if kept == entries else kept)

    def _hides(self, entry: str) -> bool:
        items = parse_select("", [entry], self.table.schema.fields).items
        return all(isinstance(item, Item) and item.label in self.asked.hidden for item in items)

    def _guarded(self, select: Select) -> TableSelect:
        query = guard_tree(select, self.table.schema.fields, self.table.workspace.me, is_saved=True)
        outputs = [each for each in query.outputs if each.label not in self.asked.hidden] or query.outputs
        tests = [query.where, self._found(outputs, query.grouped)] if self.asked.search else []
        where = " AND ".join(f"({each})" for each in tests if each) or query.where
        selected = ", ".join(each.value.sql for each in outputs)
        return replace(query, outputs=outputs, where=where, selected=selected, within=self.taken)

    def _found(self, outputs: Sequence[Output], is_grouped: bool) -> str:
        """SQL for the rows that show the search's words. A link is not joined, since a query may join only a few."""
        words, pattern = self.asked.search, quote_text(pattern_for(self.asked.search))
        names = {each.field.name for each in outputs if each.field}
        fields = [each for each in self.table.schema.fields if each.name in names]
        own = Operation(
            "or", (*filter(None, (shows(each, words) for each in fields)), *[Value("boolean", "false")] * 2)
        )
        tests = [guard_tree(Select([Item(Name(("id",)), "id")], where=own), self.table.schema.fields).where]
        for field in fields:
            if (source := labelled_source(field)) and source.label:
                labelled = sources.rows(source.table, f"{source.label.sql} ILIKE {pattern}")
                tests.append(f"{field.sql} IN (SELECT toInt64(id) FROM {labelled})")
        others = [each for each in outputs if not (is_grouped or (each.field and "." not in each.field.key))]
        return " OR ".join([*tests, *(f"toString({each.value.sql}) ILIKE {pattern}" for each in others)])


def selection_of(table: Table, asked: Asked) -> Selection:
    view = in_todays_names(find_view(table.structure.views, asked.view), table.schema) if asked.view else View("")
    fields = table.schema.fields
    select = parse_select(view.condition or "", view.columns, fields)
    selection = Selection(table, select, view, asked)
    if (asked.filters or asked.search or asked.sort) and not selection.is_whole:
        own = guard_tree(select, fields, table.workspace.me, is_saved=True)
        if not own.grouped:
            select = replace(select, where=None, limit=Limit())
            selection = replace(selection, select=select, taken=own)
    select.where = both(select.where, *(condition_of(table, each, asked.zone) for each in asked.filters))
    # Where a LIMIT takes some of the groups, the order chooses them, so it can't be replaced.
    if asked.sort and selection.is_whole:
        field = find_field(fields, asked.sort)
        key: Node = Name((asked.sort,) if field else tuple(asked.sort.split(".")))
        if field and (source := labelled_source(field)) and source.label:
            label = Name((field.name, source.label.name))
            key = call_of("max", label) if select.group_by else label
        select.order_by = [SortKey(key, " DESC" * asked.descending)]
    return selection


def narrowed_view(table: Table, name: str, condition: str, columns: Sequence[str] | None) -> TableSelect:
    """The view's rows that also meet a condition, with its columns and order unless others are given."""
    saved, fields, me = selection_of(table, Asked(name)), table.schema.fields, table.workspace.me
    whole, asked = saved.query(), parse_select(condition, columns or saved.view.columns, fields)
    if whole.grouped:
        return _narrowed_groups(saved, asked, bool(columns))
    query = guard_tree(asked, fields, me, is_saved=not condition)
    if not (asked.order_by or query.grouped):
        own = {fold(item.label) for item in asked.items if isinstance(item, Item) and item.aliased}
        named = (item for item in saved.select.items if isinstance(item, Item) and item.aliased)
        asked.order_by = saved.select.order_by
        asked.inner_aliases = [Aliased(item.node, item.label) for item in named if fold(item.label) not in own]
        query = guard_tree(asked, fields, me, is_saved=True)
    return replace(query, within=whole, limit=whole.limit if query.limit is None else query.limit)


def _narrowed_groups(saved: Selection, asked: Select, has_columns: bool) -> TableSelect:
    if has_columns or asked.group_by or (asked.order_by and not saved.is_whole):
        message = "This view groups its rows, so it keeps its own columns and groups, and the order of its LIMIT."
        raise invalid("view", message, "Narrow it with WHERE or HAVING, or write the whole query without the view.")
    own = saved.select
    select = replace(own, where=both(own.where, asked.where), having=both(own.having, asked.having))
    select.order_by, skip = asked.order_by or own.order_by, whole_number(asked.limit.offset) or 0
    return replace(saved, select=select).query((), skip, whole_number(asked.limit.rows))
