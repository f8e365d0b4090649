"""A query as it was written. It can hold only what is allowed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tablegate.sql.functions import Function


class Value(NamedTuple):
    kind: Literal["text", "number", "boolean", "null"]
    text: str


class Name(NamedTuple):
    parts: tuple[str, ...]
    # Where its last part stands in the SQL.
    start: int = 0
    end: int = 0
    # Made by a page, for the column itself even where an alias has its name.
    is_column: bool = False


class Operation(NamedTuple):
    """An operator or another piece of syntax, by the name of the engine's function for it."""

    op: str
    args: tuple["Node", ...] = ()


class Call(NamedTuple):
    function: Function
    args: tuple["Node", ...]
    # The first brackets of quantile(0.9)(x).
    parameters: tuple["Node", ...] = ()
    distinct: bool = False
    # Of FILTER (WHERE …).
    condition: "Node | None" = None
    respects_nulls: bool = False
    window: "Window | None" = None


class Cast(NamedTuple):
    value: "Node"
    type_name: str
    function: str = "CAST"


class Lambda(NamedTuple):
    parameters: tuple[str, ...]
    body: "Node"


class Aliased(NamedTuple):
    """(expression AS name), inside another expression."""

    value: "Node"
    name: str


class Subquery(NamedTuple):
    query: "Query"
    # "EXISTS", or "min" or "max" for a comparison with ANY or ALL of its rows.
    use: str = ""


Node = Value | Name | Operation | Call | Cast | Lambda | Aliased | Subquery
NULL = Value("null", "NULL")
OWN_ID = Name(("id",), is_column=True)


class Item(NamedTuple):
    """One entry of a select list. `label` is its alias, or else its spelling."""

    node: Node
    label: str
    aliased: bool = False


class Star(NamedTuple):
    qualifier: tuple[str, ...] = ()
    excepted: tuple[str, ...] = ()
    replaced: tuple[Item, ...] = ()
    # Of COLUMNS('…'), and of APPLY.
    pattern: str = ""
    applied: tuple[Function, ...] = ()


class SortKey(NamedTuple):
    node: Node
    # What follows the key in SQL, such as " DESC NULLS FIRST".
    direction: str = ""
    collation: str | None = None
    # With WITH FILL, its FROM, TO and STEP.
    fill: tuple[tuple[str, Node], ...] | None = None


class Window(NamedTuple):
    base: str | None = None
    partition: tuple[Node, ...] = ()
    order: tuple[SortKey, ...] = ()
    # Of keywords and digits alone.
    frame: str = ""


class Relation(NamedTuple):
    """A source or a CTE by its name, or a subquery."""

    origin: "tuple[str, ...] | Query"
    alias: str | None = None
    column_names: tuple[str, ...] = ()
    is_final: bool = False


class Join(NamedTuple):
    # "," or keywords, such as "LEFT JOIN".
    kind: str
    relation: Relation
    on: Node | None = None
    # None for NATURAL.
    using: tuple[str, ...] | None = ()


class ArrayJoin(NamedTuple):
    kind: str
    items: tuple[Item, ...]


class Limit(NamedTuple):
    rows: Node | None = None
    offset: Node | None = None
    by: tuple[Node, ...] = ()
    with_ties: bool = False
    # Whether it was written as SELECT TOP.
    is_top: bool = False


class With(NamedTuple):
    tables: tuple[Relation, ...] = ()
    values: tuple[Item, ...] = ()
    is_recursive: bool = False


@dataclass
class Select:
    items: list[Item | Star] = field(default_factory=list)
    distinct: bool = False
    source: Relation | None = None
    joins: list[Join | ArrayJoin] = field(default_factory=list)
    where: Node | None = None
    # One set of keys, unless `grouping` is "GROUPING SETS".
    group_by: list[tuple[Node, ...]] = field(default_factory=list)
    grouping: Literal["", "ALL", "ROLLUP", "CUBE", "GROUPING SETS"] = ""
    totals: bool = False
    having: Node | None = None
    windows: dict[str, Window] = field(default_factory=dict)
    qualify: Node | None = None
    order_by: list[SortKey] = field(default_factory=list)
    # With INTERPOLATE, what each column that it names is filled with.
    interpolated: tuple[Item, ...] | None = None
    # Those that are given inside its expressions.
    inner_aliases: list[Aliased] = field(default_factory=list)
    limit_by: Limit | None = None
    limit: Limit = field(default_factory=Limit)
    # Whether all that was written of it is the ORDER BY and LIMIT after the set operation that it reads.
    ends_set_operation: bool = False


class Query(NamedTuple):
    branches: tuple["Select | Query", ...]
    # Between the branches, such as "UNION ALL".
    operators: tuple[str, ...] = ()
    shared: With = With()


def children(node: Node) -> tuple[Node, ...]:
    """Those of the same SELECT."""
    match node:
        case Operation():
            return node.args
        case Call():
            window = node.window or Window()
            condition = (node.condition,) if node.condition else ()
            return (*node.parameters, *node.args, *condition, *window.partition, *(key.node for key in window.order))
        case Cast() | Aliased():
            return (node.value,)
        case Lambda():
            return (node.body,)
    return ()


def walk(*nodes: Node | None) -> Iterator[Node]:
    pending = [node for node in nodes if node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def is_aggregate(node: Node) -> bool:
    return isinstance(node, Call) and node.function.aggregates and not node.window


def whole_number(node: Node | None) -> int | None:
    is_whole = isinstance(node, Value) and node.kind == "number" and node.text.isdigit()
    return int(node.text) if is_whole and isinstance(node, Value) else None


def number(value: int) -> Value:
    return Value("number", str(value))


def both(*conditions: Node | None) -> Node | None:
    given = tuple(each for each in conditions if each)
    return Operation("and", given) if len(given) > 1 else next(iter(given), None)
