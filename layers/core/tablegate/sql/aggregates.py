"""An aggregate or a window function on typed arguments."""

import re
from typing import NamedTuple

from tablegate.sql.arithmetic import MOST_ROWS, summand
from tablegate.sql.calls import attempt, result_of
from tablegate.sql.context import Context
from tablegate.sql.exact import truth
from tablegate.sql.functions import Function
from tablegate.sql.printing import print_operation
from tablegate.sql.texts import comparable, has_table_text, sort_key
from tablegate.sql.typed import NULL, NUMERIC, Typed, align, as_float, exactly, expect

_COUNTS = ("count", "uniqExact", "uniq")
_ESTIMATES = ("uniq", "quantile", "quantiles")
_INTERPOLATES = re.compile(r"quantiles?(Deterministic|ExactExclusive|ExactInclusive|\w*Interpolated\w*)?")


class Aggregate(NamedTuple):
    function: Function
    args: list[Typed]
    parameters: list[Typed]
    distinct: bool
    conditions: list[Typed]
    # What follows the call, such as its OVER clause.
    suffix: str
    # Whether it may be asked about no rows at all.
    may_be_empty: bool

    def normalised(self) -> "Aggregate":
        """With the combinators that SQL also has words for, in those words."""
        rest, args, conditions = self.function.combinators, self.args, self.conditions
        if rest[-1:] == ("If",) and args:
            rest, args, conditions = rest[:-1], args[:-1], [*conditions, args[-1]]
        distinct = self.distinct or rest[-1:] == ("Distinct",)
        function = self.function._replace(combinators=rest[:-1] if rest[-1:] == ("Distinct",) else rest)
        may_be_empty = self.may_be_empty or bool(conditions)
        return Aggregate(function, args, self.parameters, distinct, conditions, self.suffix, may_be_empty)

    def sql(self, name: str, args: list[str], *more_conditions: str) -> str:
        distinct, combinators = self.distinct, "".join(self.function.combinators)
        if name in _COUNTS and distinct and not combinators:
            name, distinct = "uniqExact" if name == "count" else name, False
        # Over no rows the engine gives 0, 1970 or nan for a type that isn't Nullable.
        if (
            self.function.role == "picking"
            and self.may_be_empty
            and not combinators
            and "NULLS " not in self.suffix[:15]
        ):
            combinators = "OrNull"
        conditions = [*(each.sql for each in self.conditions), *more_conditions]
        name += combinators + "Distinct" * distinct + "If" * bool(conditions)
        name += f"({', '.join(each.sql for each in self.parameters)})" if self.parameters else ""
        condition = [print_operation("and", conditions)] if len(conditions) > 1 else conditions
        return f"{name}({', '.join([*args, *condition])}){self.suffix}"


def aggregate(call: Aggregate, context: Context) -> Typed:
    function, args = call.function, call.args
    is_exact = any(arg.exact for arg in args) if args else {each.is_table for each in context.read} == {True}
    is_exact = is_exact or context.profile.is_table
    context.calls.append((function.name, args))
    if context.profile.is_table:
        call = call._replace(conditions=[Typed(truth(each), "boolean") for each in call.conditions])
    context.follows_reading_order |= bool(call.suffix) or not _is_order_free(call)
    # A value between two decimals would be cut off at their places.
    is_float = (is_exact and function.gives == "number") or _INTERPOLATES.fullmatch(function.name)
    printed = [as_float(arg) if is_float and arg.kind == "decimal" else arg.sql for arg in args]
    if function.name in ("lag", "lead") and 0 < len(args) < 3 and args[0].kind not in ("other", "list"):
        # Past the edge the engine gives 0 or 1970 for a type that isn't Nullable.
        printed[0] = f"toNullable({printed[0]})"
    sql = _without_estimating(call, printed)
    if set(function.combinators) - {"OrNull", "OrDefault"}:
        return Typed(sql, "other")
    value = None
    if is_exact and function.takes(len(args)) and not function.combinators:
        value = attempt(lambda: _exact(call), context)
    value = value or result_of(function, args, sql)
    if function.gives == "same" and args:
        # It is one of the cells, so it is read and spelt as they are.
        cut = None if context.profile.is_full else args[0].cut
        value = value._replace(field=args[0].field, spell=args[0].spell, cut=cut)
    return value._replace(exact=is_exact)


def _without_estimating(call: Aggregate, printed: list[str]) -> str:
    """The engine's uniq is an estimate, and its quantile is of a random sample. A stored state can only be theirs."""
    name, combinators = call.function.name, set(call.function.combinators)
    if name not in _ESTIMATES or not combinators.isdisjoint({"State", "Merge"}):
        return call.sql(name, printed)
    if name == "uniq":
        return call.sql("uniqExact", printed)
    if combinators - {"OrNull", "OrDefault"} or len(printed) != 1:
        return call.sql(f"{name}ExactInclusive", printed)
    if call.args[0].kind in NUMERIC:
        return call.sql(f"{name}ExactInclusive", [as_float(call.args[0])])
    # It is slower, but keeps a date a date.
    return call.sql(f"{name}ExactWeightedInterpolated", [*printed, "1"])


def _is_order_free(call: Aggregate) -> bool:
    """A sum of floats is rounded at each step, so even that depends on the order of its terms."""
    if call.function.name in ("sum", "avg"):
        return all(arg.kind in ("boolean", "integer", "decimal") for arg in call.args)
    return call.function.name in (*_COUNTS, *_ESTIMATES, "min", "max")


def _exact(call: Aggregate) -> Typed | None:
    name, args = call.function.name, call.args
    if name in _COUNTS:
        filled = [f"notEmpty({arg.sql})" for arg in args if arg.kind == "list"]
        sql = call.sql(name if name == "count" else "uniqExact", [arg.sql for arg in args], *filled)
        return Typed(f"ifNull({sql}, 0)" if args else sql, "integer", MOST_ROWS)
    if name.startswith(("lag", "lead")) and len(args) == 3:
        value, otherwise = align([exactly(args[0]), exactly(args[2])], "choose between")
        return value.through(call.sql(name, [value.sql, args[1].sql, otherwise.sql]))
    if name in ("argMin", "argMax") and has_table_text(args[1]):
        return args[0].through(call.sql(name, [args[0].sql, comparable(args[1], args[1])]))
    if name in ("min", "max"):
        expect(args[0], NUMERIC | {"text", "date", "timestamp"}, f"{name}()", "")
        if args[0].kind == "text":
            sql = call._replace(distinct=False).sql(f"arg{name.title()}", [args[0].sql, sort_key(args[0].sql)])
            return args[0].through(sql)
    if name not in ("sum", "avg", "quantile", "stddevPop", "stddevSamp"):
        return None
    value = exactly(args[0])
    expect(value, NUMERIC, f"{name}()", "Use it on numbers, or count() the rows.")
    if value.kind == "null":
        return NULL
    if name == "sum":
        total = summand(value)
        sql = call.sql(name, [total.sql])
        return total._replace(sql=f"ifNull({sql}, 0)" if call.may_be_empty else sql)
    if name == "avg":
        return Typed(call.sql(name, [summand(value).sql]), "number")
    call = call._replace(parameters=[Typed(as_float(each), "number") for each in call.parameters])
    return Typed(_without_estimating(call._replace(args=[value]), [as_float(value)]), "number")
