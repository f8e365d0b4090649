"""A saved view with a person's filters, search and sort on top, composed as a tree for the guard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tablegate.cells.plain import Checkbox
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import Field, fold
from tablegate.sql.table import Output, TableSelect, guard_tree, parse_select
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
from tablegate.sql.typed import Typed
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import View, find_view

_COMPARISONS = {
    "is above": "greater",
    "is at least": "greaterOrEquals",
    "is below": "less",
    "is at most": "lessOrEquals",
}
TESTS = ("contains", "is", "is not", *_COMPARISONS, "is empty", "is not empty")
_NUMBER = re.compile(r"[+-]?([0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})")
_FALSE = Value("boolean", "false")


class Filter(NamedTuple):
    column: str
    # One of TESTS.
    test: str
    value: str = ""


@dataclass(frozen=True)
class Selection:
    table: Table
    select: Select
    # Whether the view leaves the choice of columns open.
    has_all_columns: bool
    archived: bool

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

    def count(self) -> TableSelect:
        """Of the rows that match, in a view that doesn't group them."""
        return replace(
            self.query(),
            outputs=[Output("count", Typed("count()", "integer"))],
            selected="count()",
            tail="",
            limit=1,
            offset=0,
        )

    def _guarded(self, select: Select) -> TableSelect:
        return guard_tree(select, self.table.schema.fields, self.table.workspace.me, is_saved=True)


def selection_of(
    table: Table,
    view_name: str = "",
    filters: Sequence[Filter] = (),
    search: str = "",
    sort: str = "",
    descending: bool = False,
    archived: bool = False,
) -> Selection:
    view = find_view(table.structure.views, view_name) if view_name else View("")
    select = parse_select(view.condition or "", view.columns, table.schema.fields)
    select.where = both(select.where, *(_test(table, each) for each in filters), _search(table, search.strip()))
    selection = Selection(table, select, not view.columns, archived)
    # In a view such as "Top ten" the order chooses the rows, so it can't be replaced.
    if sort and selection.is_whole:
        select.order_by = [
            SortKey(Name((sort,) if table.schema.find(sort) else tuple(sort.split("."))), " DESC" * descending)
        ]
    return selection


def narrowed_view(table: Table, name: str, condition: str, columns: Sequence[str] | None) -> TableSelect:
    """The view's rows that also meet a condition, with its columns and order unless others are given."""
    view, fields, me = find_view(table.structure.views, name), table.schema.fields, table.workspace.me
    saved = selection_of(table, name)
    whole, asked = saved.query(), parse_select(condition, columns or view.columns, fields)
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


def _search(table: Table, words: str) -> Node | None:
    tests = tuple(_contains(each, words) for each in table.schema.fields if each.kind == "text")
    return (Operation("or", (*tests, _FALSE)) if tests else _FALSE) if words else None


def _test(table: Table, given: Filter) -> Node:
    wanted, test, value = fold(given.column), given.test, given.value.strip()
    field = next((each for each in table.schema.fields if wanted in (each.key, fold(each.name))), None)
    if field is None:
        raise _bad_filter(f"There is no column {shown(given.column)}.")
    if test not in TESTS:
        raise _bad_filter(f"{shown(test)} is not a way to filter.")
    name = Name((field.name,))
    if test in ("is empty", "is not empty"):
        return Operation("isNull" if test == "is empty" else "isNotNull", (name,))
    if not value:
        raise _bad_filter(f"The filter on {field.name} needs a value.")
    operand = Operation("toDate", (name,)) if field.kind == "timestamp" else name
    if test in _COMPARISONS:
        return Operation(_COMPARISONS[test], (operand, _literal(field, value)))
    if field.kind == "list":
        matches = Operation("has", (name, Value("text", value)))
    elif isinstance(cell := table.schema.find(field.name), Checkbox):
        is_ticked = cell.from_text(value)
        if not isinstance(is_ticked, bool):
            raise _bad_filter(f"{field.name} is either yes or no, not {shown(value)}.")
        matches = Operation("equals", (name, Value("boolean", str(is_ticked).lower())))
    elif field.kind == "text" and (test == "contains" or not field.canonical):
        matches = _contains(field, value, "%" if test == "contains" else "")
    else:
        matches = Operation("equals", (operand, _literal(field, value)))
    # To a person, an empty cell "is not" any value.
    return Operation("not", (Operation("coalesce", (matches, _FALSE)),)) if test == "is not" else matches


def _literal(field: Field, value: str) -> Value:
    if field.kind not in ("number", "integer", "decimal"):
        return Value("text", value)
    if not _NUMBER.fullmatch(value):
        raise _bad_filter(f"{field.name} is filtered by a plain number, such as 1200, and {shown(value)} isn't one.")
    return Value("number", value.lstrip("+"))


def _contains(field: Field, text: str, ends: str = "%") -> Operation:
    return Operation("ilike", (Name((field.name,)), Value("text", ends + re.sub(r"[%_\\]", r"\\\g<0>", text) + ends)))


def _bad_filter(message: str) -> Refusal:
    return invalid("filter", message, "Remove that filter.")
