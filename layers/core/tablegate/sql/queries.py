"""Binding a whole query: its CTEs, sources, joins, subqueries and set operations.

Aliases and CTEs are written out where they are used, so the size that is capped is the size that the engine plans.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tablegate.errors import shown
from tablegate.sql import costs
from tablegate.sql.binding import ExpressionBinder
from tablegate.sql.bound import Bound, combined, select_from
from tablegate.sql.calls import apply
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.functions import listed
from tablegate.sql.relations import Opened, open_source, prelude_name
from tablegate.sql.scopes import Scope
from tablegate.sql.selects import CARRIER, bind_clauses, declare_aliases
from tablegate.sql.terms import Term, branch, is_correlated, require_room, walk
from tablegate.sql.texts import is_table_text, sort_key
from tablegate.sql.tree import ArrayJoin, Item, Join, Name, Node, Query, Relation, Select, Star, Subquery
from tablegate.sql.typed import NULL, Typed, element_of, of_one_type

_LEVELS_A_QUERY = 5


class Shared(NamedTuple):
    """What the enclosing WITH clauses have defined."""

    tables: Mapping[str, "_Cte"]
    values: Mapping[str, Item]


class _Cte:
    def __init__(self, definition: Relation, shared: Shared, outer: Scope | None, may_recur: bool) -> None:
        self.definition, self._shared, self._outer, self._may_recur = definition, shared, outer, may_recur
        self._bound: Bound | None = None
        # While its own later branches are bound: the name by which they read the rows so far.
        self.so_far: str | None = None
        self.recurs = False

    def bound(self, context: Context) -> Bound:
        if self._bound is None:
            query = self.definition.origin
            assert isinstance(query, Query)
            self._bound = (
                self._recursive(query, context) if self._may_recur and query.operators else self._plain(query, context)
            )
        return self._bound

    def _plain(self, query: Query, context: Context) -> Bound:
        return bind_query(query, context, self._shared, self._outer)

    def _recursive(self, query: Query, context: Context) -> Bound:
        self._bound = self._plain(query._replace(branches=query.branches[:1], operators=()), context)
        self.so_far = name = context.new_name("r")
        self._shared = self._shared._replace(tables={**self._shared.tables, str(self.definition.alias): self})
        whole, self.so_far = self._plain(query, context), None
        if not self.recurs:
            return whole
        rows = select_from(len(whole.columns), name, context.new_name("t"))
        return whole._replace(body=f"WITH RECURSIVE {name} AS ({whole.sql}) {rows}")


def bind_query(query: Query, context: Context, shared: Shared, outer: Scope | None, is_whole: bool = False) -> Bound:
    context.enter(_LEVELS_A_QUERY)
    shared = Shared(shared.tables, {**shared.values, **{item.label: item for item in query.shared.values}})
    for definition in query.shared.tables:
        cte = _Cte(definition, shared, outer, query.shared.is_recursive)
        shared = shared._replace(tables={**shared.tables, str(definition.alias): cte})
    is_whole, branches, size = is_whole and not query.operators, [], 0
    for each in query.branches:
        if isinstance(each, Query):
            branches.append(bind_query(each, context, shared, outer, is_whole))
        else:
            branches.append(SelectBinder(context, outer, shared).select(each, query.shared.values, is_whole))
        require_room(size := size + sum(term.size for term in branches[-1].terms))
    context.leave(_LEVELS_A_QUERY)
    return combined(branches, query.operators) if query.operators else branches[0]


class SelectBinder(ExpressionBinder):
    def __init__(self, context: Context, outer: Scope | None, shared: Shared) -> None:
        super().__init__(context, outer, shared.values)
        self._shared = shared
        self._terms: list[Term] = []

    def select(self, select: Select, own_values: Sequence[Item], is_whole: bool) -> Bound:
        declare_aliases(select, self, own_values)
        costs.require_at_most(costs.JOINS, len(select.joins))
        source = f" FROM {self._open(select.source)}" if select.source else ""
        source += "".join(self._join(join) if isinstance(join, Join) else self._unnest(join) for join in select.joins)
        chooses_rows = is_whole or select.limit.rows or select.limit.offset or select.limit_by
        breaks_ties = bool(self.context.is_paged and select.order_by and chooses_rows and not select.limit.with_ties)
        takes_first = select.limit_by or (not is_whole and (select.limit.rows or select.limit.offset))
        self.context.follows_reading_order |= bool(takes_first and not select.order_by)
        clauses = bind_clauses(select, self, breaks_ties)
        costs.check_comparisons(self._terms)
        # DISTINCT has to see whole texts. Elsewhere, cutting in the engine spares sending them.
        as_shown = is_whole and not select.distinct
        outputs = [_shown(term, clauses.grouped) if as_shown else term.sql for _, term in clauses.columns]
        selected = ", ".join(f"{sql} AS _c{place}" for place, sql in enumerate([*outputs, *clauses.carried], 1))
        where = f" WHERE {clauses.where}" if clauses.where else ""
        body = f"SELECT {'DISTINCT ' * select.distinct}{selected}{source}{where}{clauses.tail}"
        if clauses.carried:
            body = select_from(len(outputs), f"({body})", CARRIER) + clauses.outer_tail
        return Bound(clauses.columns, body, clauses.limit, [*self._terms, *clauses.terms])

    def subquery(self, node: Subquery) -> Term:
        bound = bind_query(node.query, self.context, self._shared, self.scope)
        if node.use == "EXISTS":
            return bound.as_operand(Typed(f"EXISTS ({bound.sql})", "boolean", 1))
        if len(bound.columns) > 1:
            return bound.as_operand(Typed(f"({bound.sql})", "other"))._replace(folds=1)
        first, sql = bound.columns[0].term, f"({bound.sql})"
        if node.use:
            each = f"{CARRIER}._c1"
            by_key = f"arg{node.use.title()}OrNull({each}, {sort_key(each)})"
            extreme = by_key if is_table_text(first.value) else f"{node.use}OrNull({each})"
            sql = f"(SELECT {extreme} FROM {sql} AS {CARRIER})"
        elif first.aggregated and _is_one_group(node.query) and is_correlated(bound.as_term(NULL)):
            # For no rows the engine then gives NULL, even as a count.
            sql = f"ifNull({sql}, {otherwise})" if (otherwise := _of_no_rows(first)) else sql
        return bound.as_operand(first.value.through(sql))._replace(folds=max(first.folds, 1))

    def among_rows(self, left: Term, node: Node) -> tuple[Typed, Term] | None:
        if isinstance(node, Name) and len(node.parts) == 1 and node.parts[0] in self._shared.tables:
            node = Subquery(Query((Select([Star()], source=Relation(node.parts)),)))
        if not isinstance(node, Subquery) or node.use:
            return None
        bound, value = bind_query(node.query, self.context, self._shared, self.scope), left.value
        if len(bound.columns) == 1:
            value, member = of_one_type([value, bound.output(0)])
            bound = bound.giving([member])
        return value, bound.as_operand(Typed(bound.sql, "other"))

    def _count(self, term: Term) -> None:
        self._terms.append(term)
        require_room(sum(each.size for each in self._terms))

    def _open(self, relation: Relation) -> str:
        origin, alias, final = relation.origin, self.context.new_name("t"), ""
        named = () if isinstance(origin, Query) else (origin, origin[-1:])
        if isinstance(origin, Query):
            sql, opened = self._derived(bind_query(origin, self.context, self._shared, self.scope.outer), alias)
        elif len(origin) == 1 and (cte := self._shared.tables.get(origin[0])):
            sql, opened = self._derived(cte.bound(self.context), alias)
            sql, cte.recurs = cte.so_far or sql, cte.recurs or bool(cte.so_far)
            _rename(opened, cte.definition.column_names)
        else:
            source = self.context.find_source(origin)
            opened = open_source(source, alias, self.context)
            if source.restriction and relation.is_final:
                self.context.read_final.add(source)
                sql = prelude_name(source, self.context, is_final=True)
            elif source.restriction or source.is_table:
                sql = prelude_name(source, self.context)
            else:
                sql, final = source.sql, " FINAL" * relation.is_final
            self._count(Term(Typed(sql, "other"), "source"))
        _rename(opened, relation.column_names)
        opened.qualifiers = ((relation.alias,), *named) if relation.alias else named
        self.scope.relations.opened.append(opened)
        return f"{sql} AS {alias}{final}"

    def _derived(self, bound: Bound, alias: str) -> tuple[str, Opened]:
        def column(place: int) -> Term:
            label, inner = bound.columns[place]
            value = bound.output(place, alias)
            self.context.totals.follow(inner, value.sql)
            # The planner follows a constant out of its subquery.
            size = inner.size if inner.folds and inner.may_be_long else 1
            return Term(value, "column", label=label, size=size, folds=inner.folds, unfolded_size=inner.unfolded_size)

        self._count(bound.as_term(Typed(bound.sql, "other")))
        labels = [label for label, _ in bound.columns]
        # A table's column that comes through * keeps its name beside its key.
        fields = [term.value.field if term.value.exact else None for _, term in bound.columns]
        titles = [
            each.name if each and each.key == label else label for each, label in zip(fields, labels, strict=True)
        ]
        return f"({bound.sql})", Opened(labels, column, other_names=titles if any(fields) else ())

    def _join(self, join: Join) -> str:
        relations, words = self.scope.relations, join.kind.split()
        self.context.has_outer_join |= bool({"LEFT", "RIGHT", "FULL"}.intersection(words))
        self.context.follows_reading_order |= bool({"ANY", "ASOF", "SEMI", "PASTE"}.intersection(words))
        names = list(dict.fromkeys(name for name, _, _ in relations.star())) if join.using is None else join.using
        lefts = {name: relations.find(name) or relations.find(name, True) for name in join.using or ()}
        sql = f"{',' if join.kind == ',' else f' {join.kind}'} {self._open(join.relation)}"
        right = relations.opened[-1]
        if join.using is None:
            relations.opened.pop()
            lefts = {name: relations.find(name) for name in names if right.place(name) is not None}
            relations.opened.append(right)
        if join.on:
            on = self.bind(join.on, per_row=True)
        elif join.using != ():
            on = self._using(lefts, right, words)
        else:
            return sql
        if on.aggregated or on.windowed:
            raise refuse(
                "An aggregate, or an alias of one, can't stand in ON.", "Work it out in a subquery, and join that."
            )
        self._count(on)
        for term in walk([on]):
            if term.op == "equals" and len({part.label for part in term.parts}) == 1:
                relations.equated.update(part.sql for part in term.parts)
        return f"{sql} ON {on.sql}"

    def _using(self, lefts: Mapping[str, Term | None], right: Opened, words: list[str]) -> Term:
        tests: list[Term] = []
        merged = {}
        for name, left in lefts.items():
            left, other = left or self._alias_for_using(name), right.find(name, True)
            if not left or not other:
                raise refuse(
                    f"USING names {shown(name)}, which is not on both sides of the join.", "Join with ON instead."
                )
            is_nearest = "ASOF" in words and len(tests) == len(lefts) - 1
            tests.append(self._applied("greaterOrEquals" if is_nearest else "equals", left, other))
            merged[name] = (
                self._applied("coalesce", left, other) if "FULL" in words else other if "RIGHT" in words else left
            )
        if not tests:
            raise refuse("The two sides of a NATURAL JOIN have no column in common.", "Join with ON instead.")
        self.scope.relations.merge(merged)
        return self._applied("and", *tests) if len(tests) > 1 else tests[0]

    def _alias_for_using(self, name: str) -> Term | None:
        right = self.scope.relations.opened.pop()
        term = self.scope.name((name,), per_row=True)
        self.scope.relations.opened.append(right)
        return term

    def _applied(self, op: str, *parts: Term) -> Term:
        return branch(apply(listed()[op.upper()], [part.value for part in parts], self.context), op, parts)

    def _unnest(self, join: ArrayJoin) -> str:
        relations, printed = self.scope.relations, []
        costs.require_at_most(costs.JOINS, len(join.items))
        for item, array in [(item, self.bind(item.node, per_row=True)) for item in join.items]:
            self._count(array)
            name, value = self.context.new_name("a"), array.value
            printed.append(f"{array.sql} AS {name}")
            element = Term(element_of(value, name), "column", label=item.label)
            if item.aliased or array.op != "column":
                self.scope.replace(item.label, element)
            for opened in () if item.aliased else relations.opened:
                if (place := opened.place(item.label, True)) is not None and opened.term(place).sql == array.sql:
                    opened.unnested[place] = element
        return f" {join.kind} {', '.join(printed)}"


def _of_no_rows(term: Term) -> str | None:
    """What standard SQL makes of an aggregated term over no rows, if that is never NULL."""
    parts = list(walk([term]))
    counts = {
        each.sql: each.sql.removeprefix("ifNull(").startswith(("count", "uniq"))
        for each in parts
        if each.op == "aggregate"
    }
    is_null_for_rows = any(each.op == "nullIf" or each.value.kind == "null" for each in parts)
    if is_null_for_rows or not (any(counts.values()) or any(each.op in ("coalesce", "ifNull") for each in parts)):
        return None
    sql = term.sql
    for aggregate in sorted(counts, key=len, reverse=True):
        sql = sql.replace(aggregate, "0" if counts[aggregate] else "NULL")
    return sql


def _is_one_group(query: Query) -> bool:
    select = query.branches[0]
    return not query.operators and isinstance(select, Select) and not (select.group_by or select.having)


def _rename(opened: Opened, names: Sequence[str]) -> None:
    if names and len(names) != len(opened.names):
        raise refuse(f"{len(names)} names are given to {len(opened.names)} columns.", "Give one name to each column.")
    opened.names = list(names) or opened.names


def _shown(term: Term, grouped: bool) -> str:
    value = term.value
    if value.cut and value.kind == "text":
        return f"substringUTF8({term.sql}, 1, {value.cut})"
    return term.sql if grouped else as_stored(term)


def as_stored(term: Term) -> str:
    """A column on its own, without what makes its values compare rightly."""
    for start, end in (("arraySort(", ")"), ("toFloat64(toString(", "))")):
        if term.op == "column" and term.sql.startswith(start):
            return term.sql.removeprefix(start).removesuffix(end)
    return term.sql
