"""Binding the clauses of one SELECT, once what it reads from is known."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql import costs
from tablegate.sql.binding import ExpressionBinder, Ordering, print_order
from tablegate.sql.exact import truth
from tablegate.sql.faults import blamed_on, refuse
from tablegate.sql.relations import TIMES
from tablegate.sql.terms import Term, is_correlated, require_room
from tablegate.sql.texts import is_table_text
from tablegate.sql.tree import (
    Aliased,
    Call,
    Item,
    Limit,
    Name,
    Node,
    Select,
    SortKey,
    Star,
    Value,
    walk,
    whole_number,
)

CARRIER = "_t0"
# A group's later keys need only some fixed order, and a query may have only so many alphabetical ones.
_MOST_ALPHABETICAL_TIES = 8
_AFTER_SET_OPERATION = (
    "After UNION, INTERSECT or EXCEPT, ORDER BY and LIMIT are for all rows: sort by the first SELECT's names, or by "
    "position. For the last SELECT alone, put it in brackets with them."
)


class Column(NamedTuple):
    label: str
    term: Term


class Clauses(NamedTuple):
    columns: list[Column]
    where: str
    # From GROUP BY up to, but without, the last LIMIT.
    tail: str
    # Its ORDER BY alone.
    order: str
    limit: str
    grouped: bool
    # Every expression of the SELECT.
    terms: list[Term]
    # If there are any, these are selected too, and an outer SELECT from CARRIER sorts by them.
    carried: list[str]
    outer_tail: str


def declare_aliases(select: Select, binder: ExpressionBinder, own_values: Sequence[Item] = ()) -> None:
    items = [item for item in select.items if isinstance(item, Item)]
    for item in (*own_values, *items):
        if item.aliased:
            binder.scope.declare(item)
        elif isinstance(item.node, Name) and len(item.node.parts) > 1:
            binder.scope.selected.setdefault(item.label, item.node)
    for node in (*select.inner_aliases, *walk(*(item.node for item in own_values))):
        if isinstance(node, Aliased):
            binder.scope.declare(Item(node.value, node.name, True))
    binder.windows = select.windows
    binder.may_be_empty = not select.group_by or bool(select.grouping) or select.totals


def bind_clauses(select: Select, binder: ExpressionBinder, breaks_ties: bool) -> Clauses:
    try:
        return _ClauseBinder(select, binder).clauses(breaks_ties)
    except Refusal as refusal:
        if select.ends_set_operation:
            refusal.remedy = _AFTER_SET_OPERATION
        raise


class _ClauseBinder:
    def __init__(self, select: Select, binder: ExpressionBinder) -> None:
        self._select, self._binder, self._profile = select, binder, binder.context.profile
        self._items_argument = "columns" if self._profile.is_table else "sql"
        self._terms: list[Term] = []
        self._size = 0
        # Among a group's outputs the column can't be meant.
        binder.clause = "" if select.group_by or select.grouping else "SELECT"
        with blamed_on(self._items_argument):
            self._columns = list(self._outputs())
        binder.clause = ""
        if select.items and not self._columns:
            raise refuse("No column is left to select.", "Name one.")

    def clauses(self, breaks_ties: bool) -> Clauses:
        select, outputs = self._select, [column.term for column in self._columns]
        where = self._per_row("WHERE", self._clause(select.where, per_row=True))
        self._binder.clause = "GROUP BY"
        sets = self._group_sets()
        self._binder.clause = ""
        keys = [key for each in sets for key in each]
        having, qualify = self._clause(select.having), self._clause(select.qualify)
        sorted_by = [(key, self._key("ORDER BY", key.node)) for key in self._sort_keys()]
        order, order_terms = self._binder.sort_keys(sorted_by)
        if select.limit.rows or select.limit.offset or select.limit_by:
            self._binder.context.ranking += [term.value for term in order_terms]
        by = [self._key("LIMIT BY", node) for node in select.limit_by.by] if select.limit_by else []
        results = [*filter(None, (having, qualify)), *order_terms, *by]
        self._count(*order_terms, *by)
        has_totals = select.grouping not in ("", "ALL")
        if has_totals:
            self._binder.context.totals.add(keys, outputs)
        self._binder.context.totals.look_for_tests(*outputs, *results, *([where] if where and not has_totals else []))
        grouped = bool(keys) or any(term.aggregated for term in (*outputs, *results))
        if grouped:
            with blamed_on(self._items_argument):
                _require_grouped(outputs, keys)
            _require_grouped(results, keys)
        if select.distinct and not self._profile.is_full:
            _require_selected(order_terms, outputs)
        if breaks_ties:
            order |= {sql: after for sql, after in self._tie_breakers(keys, grouped).items() if sql not in order}
        costs.check_comparisons(self._terms)
        costs.require_at_most(
            costs.SORT_KEYS, sum(term.sql in order for term in (*order_terms, *outputs) if term.parts)
        )
        tail = self._print_grouping(sets) + " WITH TOTALS" * select.totals
        tail += f" HAVING {self._truth(having)}" if having else ""
        tail += f" QUALIFY {qualify.sql}" if qualify else ""
        by_keys, carried = list(map(_as_key, by)), []
        # The engine can select a subquery that uses this SELECT's columns, but can't sort by one.
        if any(term.sql in order and is_correlated(term) for term in (*order_terms, *outputs)):
            carried = list(dict.fromkeys([*order, *by_keys]))
            names = {sql: f"{CARRIER}._c{place}" for place, sql in enumerate(carried, len(outputs) + 1)}
            order, by_keys = {names[sql]: after for sql, after in order.items()}, [names[sql] for sql in by_keys]
        ending = order_by = print_order(order)
        if select.interpolated is not None:
            ending += self._interpolation(select.interpolated)
        if select.limit_by:
            ending += f"{self._limit(select.limit_by)} BY {', '.join(by_keys)}"
        limit = "" if self._profile.is_table else self._limit(select.limit)
        tail, ending = (tail, ending) if carried else (tail + ending, "")
        condition = self._truth(where) if where else ""
        return Clauses(self._columns, condition, tail, order_by, limit, grouped, self._terms, carried, ending)

    def _count(self, *counted: Term) -> None:
        self._terms += counted
        self._size += sum(term.size for term in counted)
        require_room(self._size)

    def _clause(self, node: Node | None, per_row: bool = False) -> Term | None:
        if node is None:
            return None
        self._count(term := self._binder.bind(node, per_row))
        return term

    def _truth(self, term: Term) -> str:
        return truth(term.value) if self._profile.is_table else term.sql

    def _outputs(self) -> Iterator[Column]:
        labels: set[str] = set()
        for item in self._select.items:
            for qualifier, label, term in self._starred(item) if isinstance(item, Star) else [self._item(item)]:
                self._count(term)
                yield Column(f"{qualifier}.{label}" if qualifier and label in labels else label, term)
                labels.add(label)

    def _item(self, item: Item) -> tuple[str, str, Term]:
        if item.aliased:
            return "", item.label, self._binder.scope.alias(item.label)
        qualifier = ".".join(item.node.parts[:-1]) if isinstance(item.node, Name) and self._profile.is_full else ""
        return qualifier, item.label, self._binder.bind(item.node)

    def _starred(self, star: Star) -> Iterator[tuple[str, str, Term]]:
        relations = self._binder.scope.relations
        only = relations.qualified(star.qualifier, self._profile.is_full) if star.qualifier else None
        if (star.qualifier and not only) or not relations.opened:
            raise self._binder.scope.unknown((*star.qualifier, "*"))
        columns = list(relations.star(only))
        replaced = {item.label: item.node for item in star.replaced}
        names = [name for name, _, _ in columns]
        for name in sorted({*star.excepted, *replaced}.difference(names)):
            raise refuse(f"Unknown column {shown(name)}.{did_you_mean(name, names)}", "Name a column that * has.")
        for name, relation, term in columns:
            if name in star.excepted or not re.search(star.pattern, name) or (self._profile.is_table and name in TIMES):
                continue
            qualifier = relation.qualifiers[0][-1] if relation and relation.qualifiers and self._profile.is_full else ""
            node, label = replaced.get(name) or Name((qualifier, name) if qualifier else (name,)), name
            for function in star.applied:
                node, label = Call(function, (node,)), f"{function.name}({label})"
            yield qualifier, label, self._binder.bind(node) if star.applied or name in replaced else term()

    def _per_row(self, clause: str, term: Term | None) -> Term | None:
        if term and term.aggregated:
            raise refuse(
                f"An aggregate, or an alias of one, can't stand in {clause}.",
                "Filter on aggregates with HAVING. If an alias has a column's name, rename the alias.",
            )
        if term and term.windowed:
            raise refuse(
                f"A window function can't stand in {clause}.", "Filter on it with QUALIFY, or in an outer query."
            )
        return term

    def _key(self, clause: str, node: Node) -> Term:
        is_grouping, position = clause == "GROUP BY", whole_number(node)
        if position is not None and (is_grouping or self._profile.is_full):
            if not 1 <= position <= len(self._columns):
                raise refuse(f"{clause} {position} is not a position in the select list.", "Count its entries from 1.")
            return self._columns[position - 1].term
        is_constant = not self._profile.is_full and not any(isinstance(each, Name) for each in walk(node))
        term = self._binder.bind(node, per_row=is_grouping)
        if (is_constant and term.constant) or (isinstance(node, Value) and node.kind in ("text", "number")):
            if is_grouping:
                raise refuse(
                    "A GROUP BY key is a constant.", "Group by a column, an alias or an expression over columns."
                )
            raise refuse(
                f"{clause} {'a constant' if self._profile.is_full else 'a position or a constant'} is not allowed.",
                'Sort by the column\'s name or alias. A name takes "double quotes" or none.',
            )
        return term

    def _group_sets(self) -> list[list[Term]]:
        select = self._select
        costs.require_at_most(costs.KEYS, sum(map(len, select.group_by)))
        sets = [[self._key("GROUP BY", node) for node in keys] for keys in select.group_by]
        if select.grouping == "ALL":
            sets = [[key for column in self._columns for key in _plain_parts(column.term)]]
        keys = [key for each in sets for key in each]
        costs.require_at_most(costs.KEYS, len(keys))
        costs.require_at_most(costs.SETS, {"CUBE": 2 ** len(keys), "ROLLUP": len(keys)}.get(select.grouping, len(sets)))
        for key in keys:
            self._per_row("GROUP BY", key)
        self._count(*keys)
        return sets

    def _print_grouping(self, sets: list[list[Term]]) -> str:
        grouping = self._select.grouping
        printed = [", ".join(dict.fromkeys(map(_as_key, keys))) for keys in sets]
        if grouping == "GROUPING SETS":
            return f" GROUP BY GROUPING SETS ({', '.join(f'({keys})' for keys in printed)})"
        if not any(printed):
            return ""
        return f" GROUP BY {printed[0]}" + (f" WITH {grouping}" if grouping in ("ROLLUP", "CUBE") else "")

    def _sort_keys(self) -> list[SortKey]:
        keys = self._select.order_by
        names = [part.upper() for key in keys if isinstance(key.node, Name) for part in key.node.parts]
        if names == ["ALL"] and len(keys) == 1 and not self._binder.scope.relations.find("all"):
            return [keys[0]._replace(node=Value("number", str(place + 1))) for place in range(len(self._columns))]
        return keys

    def _tie_breakers(self, keys: list[Term], grouped: bool) -> dict[str, Ordering]:
        """Keys on which rows that still tie look the same, so that their order can't show."""
        if self._profile.is_table:
            in_order = {
                key.sql: Ordering(is_alphabetical=is_table_text(key.value) and place < _MOST_ALPHABETICAL_TIES)
                for place, key in enumerate(keys)
                if not key.constant
            }
            return in_order if grouped else {"id": Ordering()}
        shown_terms = [*([] if self._select.distinct else keys), *(column.term for column in self._columns)]
        return {_sortable(term): Ordering() for term in shown_terms if not term.constant}

    def _interpolation(self, items: Sequence[Item]) -> str:
        """Its names are the outputs of the row before."""
        outputs = {
            label: Term(term.value.through(f"_c{place}"), "column", label=label)
            for place, (label, term) in enumerate(self._columns, 1)
        }
        printed = []
        for item in items:
            if item.label not in outputs:
                raise refuse(f"INTERPOLATE names {shown(item.label)}, which is not selected.", "Select it too.")
            self._count(term := self._binder.bind_with(outputs, item.node))
            printed.append(f"{outputs[item.label].sql} AS {term.sql}")
        return " INTERPOLATE" + (f" ({', '.join(printed)})" if printed else "")

    def _limit(self, limit: Limit) -> str:
        clauses = (("LIMIT", self._clause(limit.rows)), ("OFFSET", self._clause(limit.offset)))
        return "".join(f" {word} {term.sql}" for word, term in clauses if term) + " WITH TIES" * limit.with_ties


def _as_key(term: Term) -> str:
    # The engine would take a constant number for a position. Any constant makes the same one group.
    return "''" if term.op == "literal" and term.value.kind != "text" else term.sql


def _sortable(term: Term) -> str:
    is_state = term.value.field and term.value.field.type_name.startswith("AggregateFunction")
    return f"toString({term.sql})" if is_state else term.sql


def _plain_parts(term: Term) -> Iterator[Term]:
    """The keys of GROUP BY ALL."""
    if term.aggregated or term.windowed:
        for part in () if term.op == "aggregate" else term.parts:
            yield from _plain_parts(part)
    elif not term.constant and term.op != "subquery":
        yield term


def _require_grouped(results: Sequence[Term], keys: Sequence[Term]) -> None:
    known = {key.sql for key in keys}
    for loose in filter(None, (_outside(term, known, aggregates_cover=True) for term in results)):
        raise refuse(
            f"The column {shown(loose.label)} is neither in GROUP BY nor inside an aggregate.",
            "Select only the group's keys and aggregates: add it to GROUP BY, or wrap it in min() or max().",
        )


def _require_selected(order: Sequence[Term], outputs: Sequence[Term]) -> None:
    """The engine would sort each row by whichever of its duplicates it met first, so pages could repeat it."""
    known = {term.sql for term in outputs}
    for loose in filter(None, (_outside(term, known, aggregates_cover=False) for term in order)):
        name = shown(loose.label) if loose.op == "column" else "an aggregate in it"
        raise refuse(
            f"With DISTINCT, ORDER BY can use only what is selected, and {name} is not.",
            "Select it too, or use GROUP BY and sort by min() or max() of it.",
        )


def _outside(term: Term, known: set[str], aggregates_cover: bool) -> Term | None:
    """The first part of an expression whose value doesn't follow from the known ones."""
    if term.constant or term.op == "subquery" or term.sql in known:
        return None
    if term.op == "aggregate":
        return None if aggregates_cover else term
    if term.op == "column":
        return term
    return next(filter(None, (_outside(part, known, aggregates_cover) for part in term.parts)), None)
