"""A tree as text in a table's own language, for the few kinds of node that a page's filters and sort are made of."""

from collections.abc import Sequence

from tablegate.sql.quoting import quote_name, quote_text
from tablegate.sql.tokens import scan
from tablegate.sql.tree import Call, Name, Node, Operation, SortKey, Value

_CLAUSES = ("WHERE", "GROUP BY", "HAVING", "ORDER BY", "LIMIT", "OFFSET")
_INFIX = {
    "and": "AND",
    "or": "OR",
    "equals": "=",
    "greater": ">",
    "greaterOrEquals": ">=",
    "less": "<",
    "lessOrEquals": "<=",
    "ilike": "ILIKE",
}
_AROUND = {"isNull": "{} IS NULL", "isNotNull": "{} IS NOT NULL", "not": "NOT {}"}


def amended(condition: str, more: Sequence[Node], order: Sequence[SortKey]) -> str:
    """A condition that also needs `more`, with another order if one is given. The rest keeps its spelling."""
    clauses = _clauses(condition)
    own = clauses.pop("WHERE", "")
    tests = [f"({own})" if more else own] * bool(own) + [_operand(each, ("and", "or")) for each in more]
    clauses |= {"WHERE": " AND ".join(tests)}
    clauses |= {"ORDER BY": ", ".join(written(key.node) + key.direction for key in order)} if order else {}
    return " ".join(f"{name} {clauses[name]}" for name in _CLAUSES if clauses.get(name))


def written(node: Node) -> str:
    match node:
        case Name():
            return ".".join(map(quote_name, node.parts))
        case Value():
            return quote_text(node.text) if node.kind == "text" else node.text
        case Operation(op) if op in _INFIX:
            return f" {_INFIX[op]} ".join(_operand(each) for each in node.args)
        case Operation(op) if op in _AROUND:
            return _AROUND[op].format(_operand(node.args[0]))
        case Call():
            return f"{node.function.name}({', '.join(map(written, node.args))})"
    raise ValueError("no filter is made of such a node")


def _operand(node: Node, looser: Sequence[str] | None = None) -> str:
    is_loose = isinstance(node, Operation) and (looser is None or node.op in looser)
    return f"({written(node)})" if is_loose else written(node)


def _clauses(condition: str) -> dict[str, str]:
    """Each without the comments round it, which could swallow what is put after it."""
    tokens = [token for token in scan(condition) if token.key != ";"]
    spans: dict[str, list[int]] = {}
    name, depth, place = "WHERE", 0, 0
    while (token := tokens[place]).kind != "end":
        following = tokens[place + 1]
        pair, is_count = f"{token.key} {following.key}", following.kind == "number"
        starts = pair if pair in _CLAUSES else token.key if is_count or token.key in ("WHERE", "HAVING") else ""
        if starts in _CLAUSES and not depth:
            name, place = starts, place + len(starts.split())
            continue
        depth += (token.key in ("(", "[")) - (token.key in (")", "]"))
        spans.setdefault(name, [token.start, 0])[1] = token.end
        place += 1
    return {name: condition[start:end] for name, (start, end) in spans.items()}
