"""From a written expression to a Term: names resolved, types inferred, and SQL of our own printed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from tablegate.errors import shown
from tablegate.sql import calendar, cutting, shadowing, texts
from tablegate.sql.aggregates import Aggregate, aggregate
from tablegate.sql.calls import CUTS_BYTES, apply
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.functions import ME, Function, listed
from tablegate.sql.links import UNKNOWN, is_link
from tablegate.sql.printing import COMPARING, LIKES, MEMBERSHIPS, RANGES, print_operation
from tablegate.sql.quoting import quote_text
from tablegate.sql.scopes import Scope, member_of
from tablegate.sql.terms import Term, branch, literal
from tablegate.sql.tree import (
    Aliased,
    Call,
    Cast,
    Item,
    Lambda,
    Name,
    Node,
    Operation,
    SortKey,
    Subquery,
    Value,
    Window,
)
from tablegate.sql.type_names import shape_of
from tablegate.sql.typed import NULL, Typed, element_of, of_number, of_plain_number, of_text, of_type

# What has no row in functions.tsv, since it can't be called by name.
_SYNTAX = {op: Function(op, "scalar", "boolean", "full", "3") for op in RANGES} | {
    "grouping": Function("grouping", "scalar", "integer", "full", "any")
}
# Each step can make a constant eight times as long, and the planner can't be stopped while it works them out.
_MOST_FOLDS = 2


class Ordering(NamedTuple):
    """How to sort by one key."""

    # Its direction, and what else follows it.
    after: str = ""
    is_alphabetical: bool = False


class ExpressionBinder(ABC):
    def __init__(self, context: Context, outer: Scope | None, shared: Mapping[str, Item]) -> None:
        self.context = context
        self.scope = Scope(context, outer, shared, self._apart)
        self.windows: Mapping[str, Window] = {}
        self.may_be_empty = True
        # The one that is being bound, where that bears on what a name can mean.
        self.clause: Literal["", "SELECT", "GROUP BY"] = ""
        self._parameters: list[dict[str, Term]] = []

    @abstractmethod
    def subquery(self, node: Subquery) -> Term: ...

    @abstractmethod
    def among_rows(self, left: Term, node: Node) -> tuple[Typed, Term] | None:
        """Both sides of IN, if a subquery or the name of a CTE follows it."""

    def bind(self, node: Node, per_row: bool = False) -> Term:
        """`per_row` is for the places where no aggregate can stand."""
        self.context.enter()
        match node:
            case Name():
                term = self._name(node, per_row)
            case Value():
                term = self._value(node)
            case Operation():
                term = self._call(_SYNTAX.get(node.op) or listed()[node.op.upper()], node.args, per_row)
            case Call() if node.function is ME:
                if node.args or node.window:
                    raise refuse("me() takes no argument.", "Write me() for the user's email.")
                # Not known as a literal, so that a saved view is as valid for one person as for another.
                term = literal(Typed(quote_text(self.context.me), "text"))
            case Call() if node.function.aggregates or node.function.role == "window":
                term = self._aggregate(node, per_row)
            case Call():
                _require_arguments(node.function, len(node.args), self.context)
                if node.window:
                    raise refuse(f"{node.function.name}() can't take OVER.", "Put OVER on the aggregate inside it.")
                term = self._call(node.function, node.args, per_row)
            case Cast():
                term = self._cast(node, self.bind(node.value, per_row))
            case Lambda():
                term = self._lambda(node, per_row)
            case Aliased():
                term = self.bind(node.value, per_row) if self._parameters else self.scope.alias(node.name)
            case Subquery():
                term = self.subquery(node)
        self.context.leave()
        return term

    def bind_with(self, parameters: dict[str, Term], node: Node, per_row: bool = False) -> Term:
        self._parameters.append(parameters)
        term = self.bind(node, per_row)
        self._parameters.pop()
        return term

    def sort_keys(self, keys: Iterable[tuple[SortKey, Term]]) -> tuple[dict[str, Ordering], list[Term]]:
        """Each key's SQL with how to sort by it, and every term in them."""
        printed: dict[str, Ordering] = {}
        terms = []
        for key, term in keys:
            if term.op == "tuple" and texts.has_table_text(term.value):
                members, _ = self.sort_keys((key, part) for part in term.parts)
                printed |= {sql: each for sql, each in members.items() if sql not in printed}
                terms.append(term)
                continue
            after = key.direction + (f" COLLATE {quote_text(key.collation)}" if key.collation else "")
            bounds = [(word, self.bind(node)) for word, node in key.fill or ()]
            if key.fill is not None:
                after += " WITH FILL" + "".join(
                    f" {word} {calendar.fill_bound(term.value, bound.value)}" for word, bound in bounds
                )
            terms += [term, *(bound for _, bound in bounds)]
            # The engine would take a constant number for a position.
            if not term.constant:
                printed.setdefault(term.sql, Ordering(after, texts.is_table_text(term.value) and not key.collation))
        return printed, terms

    def _apart(self, node: Node) -> Term:
        """An alias means the same inside a lambda as outside it."""
        parameters, self._parameters = self._parameters, []
        self.context.enter(3)
        term = self.bind(node)
        self.context.leave(3)
        self._parameters = parameters
        return term

    def _name(self, node: Name, per_row: bool, use: Operation | None = None) -> Term:
        for parameters in reversed(self._parameters):
            if node.parts[0] in parameters:
                return member_of(parameters[node.parts[0]], node.parts[1:])
        context = self.context
        term = context.resolve(self.scope, node, per_row)
        if term.op == "column" or term.aggregated or term.windowed or len(node.parts) > 1:
            return term
        could_be_column = self.clause != "GROUP BY" if per_row else self.clause == "SELECT"
        # The narrow tools promise the engine's rule, and a saved view has always had it.
        is_judged = context.profile.is_full or (context.profile.is_table and not context.is_saved)
        hidden = self.scope.hidden_column(node.parts[0]) if could_be_column and is_judged else None
        if not hidden:
            return term
        if meant := shadowing.meant(term, hidden[1], use):
            return meant
        raise shadowing.ambiguous(node.parts[0], hidden[0])

    def _value(self, node: Value, is_compared_with: bool = False) -> Term:
        is_table = self.context.profile.is_table
        if node.kind == "number" and is_table and not is_compared_with:
            (table,) = self.scope.relations.opened
            if node.text in table.names:
                key = table.other_names[table.names.index(node.text)]
                remedy = f"Write {key} for the column, or {node.text}e0 for the number."
                raise refuse(f"{node.text} is both a number and the name of a column.", remedy)
        if node.kind == "number":
            return literal(of_number(node.text) if is_table else of_plain_number(node.text))
        if node.kind == "text":
            return literal(of_text(node.text))
        return literal(NULL if node.kind == "null" else Typed(node.text, "boolean", 1))

    def _call(self, function: Function, nodes: tuple[Node, ...], per_row: bool) -> Term:
        op = function.name
        call = Operation(op, nodes)
        parts = self._arguments(call, nodes[:1] if op in MEMBERSHIPS else nodes, per_row)
        if op in MEMBERSHIPS:
            if len(nodes) == 2 and (sides := self.among_rows(parts[0], nodes[1])):
                return self._among(op, parts[0], *sides)
            parts = self._arguments(call, nodes[1:], per_row, parts)
        if self.context.profile.is_table:
            parts = self._with_labels(op, parts)
            if any(part.sql == UNKNOWN.sql for part in parts):
                return branch(UNKNOWN, op, parts)
        args = [part.value for part in parts]
        if op in MEMBERSHIPS:
            args[1:] = self._members(parts[1:])
        if op in CUTS_BYTES:
            function, args = cutting.by_characters(function, parts, self.context)
        is_left_to_run = _leave_to_run(function, parts, args)
        term = branch(apply(function, args, self.context), op, parts)
        return term._replace(folds=0) if is_left_to_run else term

    def _with_labels(self, op: str, parts: list[Term]) -> list[Term]:
        """Beside text, a link stands for its label. It equals that in any letter case, as it does in a write."""
        is_compared = op in COMPARING or op in LIKES
        if not (is_compared and any(map(is_link, parts)) and any(part.value.kind == "text" for part in parts)):
            return parts
        parts = [self.context.links.label(part) if is_link(part) else part for part in parts]
        if op not in ("equals", "notEquals", *MEMBERSHIPS):
            return parts
        return [
            branch(apply(listed()["LOWER"], [part.value], self.context), "lower", [part])
            if part.value.kind == "text"
            else part
            for part in parts
        ]

    def _arguments(
        self, call: Operation, nodes: tuple[Node, ...], per_row: bool, earlier: Sequence[Term] = ()
    ) -> list[Term]:
        op, parts = call.op, list(earlier)
        if len(nodes) > 1 and isinstance(nodes[0], Lambda) and op != "arrayFold":
            # Its parameters are the elements of the arrays that follow it.
            arrays = [self.bind(node, per_row) for node in nodes[1:]]
            return [*parts, self._lambda(nodes[0], per_row, [each.value for each in arrays]), *arrays]
        for node in nodes:
            is_compared_with = op in COMPARING and bool(parts) and not parts[0].constant
            if isinstance(node, Value):
                parts.append(self._value(node, is_compared_with))
            else:
                parts.append(self._name(node, per_row, call) if isinstance(node, Name) else self.bind(node, per_row))
        return parts

    def _among(self, op: str, left: Term, as_compared: Typed, rows: Term) -> Term:
        self.context.calls.append((op, [as_compared, rows.value]))
        value = Typed(print_operation(op, [as_compared.sql, rows.sql]), "boolean", 1, exact=as_compared.exact)
        return branch(value, op, [left, rows])

    def _members(self, parts: list[Term]) -> list[Typed]:
        if not parts:
            raise refuse("IN takes a value and a list.", "Write x IN (1, 2).")
        are_literals = all(part.op == "literal" or part.value.literal is not None for part in parts)
        if not are_literals and not self.context.profile.is_full:
            raise refuse("IN takes literals only.", "Write the values out, or compare with = and OR.")
        if len(parts) == 1 and not are_literals and parts[0].op not in ("tuple", "array"):
            # Here the engine would take a name for a table's, and a call for a table function.
            return [parts[0].value._replace(sql=f"identity({parts[0].sql})")]
        return [part.value for part in parts]

    def _aggregate(self, node: Call, per_row: bool) -> Term:
        function = node.function
        if function.role == "window" and not node.window:
            raise refuse(f"{function.name}() is a window function.", "Follow it with OVER (ORDER BY …).")
        inside = per_row or not node.window
        parameters = [self.bind(each) for each in node.parameters]
        args = [self.bind(each, inside) for each in node.args]
        conditions = [self.bind(node.condition, inside)] if node.condition else []
        window = self._window(node.window) if node.window else None
        over, keys = self._over(window) if window else ("", [])
        parts = [*parameters, *args, *conditions, *keys]
        if any(part.windowed or (part.aggregated and not window) for part in parts):
            raise refuse(
                f"An aggregate or window function, or an alias of one, can't stand inside {function.name}().",
                "Don't nest them: work the inner one out in a subquery. Rename an alias that hides a column.",
            )
        call = Aggregate(
            function,
            [each.value for each in args],
            [each.value for each in parameters],
            node.distinct,
            [each.value for each in conditions],
            " RESPECT NULLS" * node.respects_nulls + over,
            bool(window.frame) if window else self.may_be_empty,
        ).normalised()
        _require_arguments(function, len(call.args), self.context)
        label = "distinct" if call.distinct or function.name in ("uniq", "uniqExact") else ""
        return branch(aggregate(call, self.context), "window" if window else "aggregate", parts, label)

    def _window(self, window: Window) -> Window:
        for _ in range(len(self.windows) + 1):
            if window.base is None:
                return window
            if window.base not in self.windows:
                break
            base = self.windows[window.base]
            partition, order = window.partition or base.partition, window.order or base.order
            window = Window(base.base, partition, order, window.frame or base.frame)
        raise refuse(f"Unknown window {shown(window.base)}.", "Define it after HAVING: WINDOW w AS (ORDER BY …).")

    def _over(self, window: Window) -> tuple[str, list[Term]]:
        partition = [self.bind(each) for each in window.partition]
        order, terms = self.sort_keys([(key, self.bind(key.node)) for key in window.order])
        clauses = [f"PARTITION BY {', '.join(each.sql for each in partition)}" if partition else ""]
        clauses += [print_order(order).strip(), window.frame]
        return f" OVER ({' '.join(filter(None, clauses))})", [*partition, *terms]

    def _cast(self, node: Cast, part: Term) -> Term:
        value, shape = part.value, shape_of(node.type_name)
        if node.function == "CAST" and shape.base == "Date" and "Nullable" not in node.type_name:
            return branch(calendar.to_date(value, self.context)._replace(exact=value.exact), "toDate", [part])
        # As a float, 0.29 would become the decimal 0.28.
        is_written_out = part.op == "literal" and value.kind == "number" and shape.kind == "decimal"
        sql = f"{node.function}({quote_text(value.sql) if is_written_out else value.sql}, {quote_text(node.type_name)})"
        self.context.calls.append(("CAST", [value]))
        typed = Typed(sql, "number") if shape.kind == "number" else of_type(node.type_name, sql)
        return branch(typed._replace(exact=value.exact), "CAST", [part])

    def _lambda(self, node: Lambda, per_row: bool, arrays: Sequence[Typed] = ()) -> Term:
        # By depth and place, so that the same lambda is printed the same in the select list and in GROUP BY.
        names = [f"_p{len(self._parameters)}_{place}" for place in range(len(node.parameters))]
        arrays = arrays if len(arrays) == len(names) else [NULL] * len(names)
        values = (element_of(array, name) for array, name in zip(arrays, names, strict=True))
        terms = [Term(value, "parameter", constant=True, folds=1) for value in values]
        body = self.bind_with(dict(zip(node.parameters, terms, strict=True)), node.body, per_row)
        return branch(Typed(f"({', '.join(names)}) -> {body.sql}", "other"), "lambda", [body])


def print_order(keys: Mapping[str, Ordering]) -> str:
    # A row that WITH FILL adds takes the values of the keys before it, so the text itself must be among them.
    fills = any(" WITH FILL" in each.after for each in keys.values())
    printed = (
        texts.sort_key(sql) + after + f", {sql}" * fills if is_alphabetical else sql + after
        for sql, (after, is_alphabetical) in keys.items()
    )
    return f" ORDER BY {', '.join(printed)}" if keys else ""


def _leave_to_run(function: Function, parts: list[Term], args: list[Typed]) -> bool:
    """Hides a constant argument from the planner, if the result could be huge. A running query can be stopped."""
    places = [place for place, part in enumerate(parts) if part.op != "lambda" and (place or function.name != "format")]
    if not places or not all(part.folds for part in parts) or function.gives in ("date", "timestamp", "interval"):
        return False
    place = max(places, key=lambda place: parts[place].folds)
    if function.role != "growing" and parts[place].folds <= _MOST_FOLDS:
        return False
    args[place] = args[place].through(f"materialize({args[place].sql})")
    return True


def _require_arguments(function: Function, count: int, context: Context) -> None:
    if not context.profile.is_full and not function.takes(count):
        wanted = function.arguments.replace("-", " to ")
        given = f"{count} argument{'s' * (count != 1)}"
        raise refuse(f"{function.name}() was given {given}, but takes {wanted}.", "Mend the call.")
