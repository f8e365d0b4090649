"""A saved view with a person's filters, search and sort on top, composed as a tree for the guard."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tablegate.cells.base import CellType
from tablegate.errors import invalid, shown
from tablegate.sql.exact import truth
from tablegate.sql.fields import fold
from tablegate.sql.links import MOST_HOPS, find_field
from tablegate.sql.quoting import quote_name
from tablegate.sql.table import Output, TableSelect, guard_tree, parse_select
from tablegate.sql.tokens import scan
from tablegate.sql.tree import (
    OWN_ID,
    Aliased,
    Item,
    Limit,
    Name,
    Node,
    Operation,
    Select,
    SortKey,
    both,
    number,
    whole_number,
)
from tablegate.sql.writing import amended
from tablegate.tables.model.gate import Table
from tablegate.tables.model.linked_views import in_todays_names
from tablegate.tables.model.structure import View, find_view
from tablegate.tables.rows.filtering import Filter, call_of, condition_of, labelled_source
from tablegate.tables.rows.searching import searched

# The label of an output that only serves the query. No column can have it.
_UNSEEN = "\nunseen"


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
        query = _guarded(self.table, self.select, *more)
        outputs = [each for each in query.outputs if each.label not in self.asked.hidden] or query.outputs
        query = replace(query.showing(outputs), within=self.taken)
        return (searched(query, self.asked.search) if self.asked.search else query).page(skip, most)

    def totals(self, cells: Sequence[CellType]) -> TableSelect:
        """The count of its rows, and then each column's sum. For a view that doesn't group them."""
        nodes = [call_of("count"), *(call_of("sum", Name((cell.column.name,))) for cell in cells)]
        items = Select([Item(node, str(place)) for place, node in enumerate(nodes)])
        return replace(guard_tree(items, self.table.schema.fields), within=self.query())

    def has_order(self, output: Output) -> bool:
        """A link sorts by its label. That takes one more link, and the least of a group has none."""
        if not (output.field and output.field.target):
            return True
        items = (each for each in self.select.items if isinstance(each, Item) and each.label == output.label)
        return output.field.key.count(".") < MOST_HOPS and all(isinstance(each.node, Name) for each in items)

    def only(self, record_ids: Collection[int]) -> "Selection":
        """The same columns of some rows, whether they match or not."""
        where = Operation("in", (OWN_ID, *map(number, record_ids)))
        select = replace(self.select, where=where, order_by=[], limit=Limit())
        return replace(self, select=select, asked=self.asked._replace(search=""), taken=None)

    def as_view(self, name: str) -> View:
        """With the filters, the sort and the hidden columns, but not the search."""
        table, asked, view = self.table, self.asked, self.view
        if self.taken and (asked.filters or asked.sort):
            message = f"With this filter or sort, the LIMIT or OFFSET of {shown(view.name)} would take other rows."
            raise invalid("view", message, "To come back to these, keep the page's address.")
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


def selection_of(table: Table, asked: Asked) -> Selection:
    view = in_todays_names(find_view(table.structure.views, asked.view), table.schema) if asked.view else View("")
    fields = table.schema.fields
    select = parse_select(view.condition or "", view.columns, fields)
    selection = Selection(table, select, view, asked)
    if (asked.filters or asked.search or asked.sort) and not selection.is_whole:
        own = _guarded(table, select)
        if not own.grouped:
            select = replace(select, where=None, limit=Limit())
            selection = replace(selection, select=select, taken=own)
    select.where = both(select.where, *(condition_of(table, each, asked.zone) for each in asked.filters))
    # Where a LIMIT takes some of the groups, the order chooses them, so it can't be replaced.
    if asked.sort and selection.is_whole:
        select.order_by = [SortKey(_sort_key(table, select, asked.sort), " DESC" * asked.descending)]
    return selection


def _guarded(table: Table, select: Select, *more: Item) -> TableSelect:
    with_more = replace(select, items=[*select.items, *more])
    return guard_tree(with_more, table.schema.fields, table.workspace.me, is_saved=True)


def _sort_key(table: Table, select: Select, heading: str) -> Node:
    """A link sorts by its label, also under an alias or behind another link."""
    fields = table.schema.fields
    name = Name((heading,) if find_field(fields, heading) else tuple(heading.split(".")))
    if not any(each.target for each in fields):
        return name
    field = _guarded(table, select, Item(name, _UNSEEN)).outputs[-1].field
    if not (field and (source := labelled_source(field)) and source.label):
        return name
    label = Name((*name.parts, source.label.name))
    return call_of("max", label) if select.group_by else label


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
    select = replace(own, where=both(own.where, asked.where), order_by=asked.order_by or own.order_by)
    query = _guarded(saved.table, replace(select, having=both(own.having, asked.having)))
    if not saved.is_whole:
        query = _guarded(saved.table, select, Item(asked.having or number(1), _UNSEEN))
        query = query.showing(query.outputs[:-1]).passing(truth(query.outputs[-1].value))
    return query.page(whole_number(asked.limit.offset) or 0, whole_number(asked.limit.rows))
