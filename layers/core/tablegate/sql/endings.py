"""Whose the ORDER BY and LIMIT at the end of a set operation are. The engine would give them to its last SELECT."""

from collections.abc import Sequence
from dataclasses import replace

from tablegate.sql.tree import Item, Limit, Name, Query, Relation, Select, SortKey, Star, With, number


def with_its_ending(query: Query) -> Query:
    """As in standard SQL they are the whole result's, unless they are plainly written for the engine's way."""
    *earlier, last = query.branches
    if not earlier or not isinstance(last, Select) or not _has_ending(last) or last.limit_by or last.limit.is_top:
        return query
    # Standard SQL allows no such clause without brackets, so here each SELECT has its own.
    if any(isinstance(each, Select) and _has_ending(each) for each in earlier):
        return query
    keys = last.order_by if last.limit != Limit() else _by_place(last, earlier[0])
    branches = (*earlier, replace(last, order_by=[], interpolated=None, limit=Limit()))
    return ended(
        query._replace(branches=branches), Select(order_by=keys, interpolated=last.interpolated, limit=last.limit)
    )


def ended(query: Query, ending: Select) -> Query:
    if not _has_ending(ending):
        return query
    rows = Relation(query._replace(shared=With(values=query.shared.values)))
    return Query((replace(ending, items=[Star()], source=rows, ends_set_operation=True),), (), query.shared)


def _has_ending(select: Select) -> bool:
    return bool(select.order_by or select.limit_by) or select.limit != Limit()


def _by_place(last: Select, first: Select | Query) -> list[SortKey]:
    """The keys, with each that only the last SELECT has a name for as its position."""
    while isinstance(first, Query):
        first = first.branches[0]
    if any(isinstance(each, Star) for each in last.items):
        return last.order_by
    names = {(each.label,) for each in first.items if isinstance(each, Item)}
    places = {name: place for place, item in enumerate(last.items, 1) for name in _names_of(item) if name not in names}
    return [
        key._replace(node=number(places[key.node.parts]))
        if isinstance(key.node, Name) and key.node.parts in places
        else key
        for key in last.order_by
    ]


def _names_of(item: Item | Star) -> Sequence[tuple[str, ...]]:
    assert isinstance(item, Item)
    return [(item.label,), *([item.node.parts] if isinstance(item.node, Name) else [])]
