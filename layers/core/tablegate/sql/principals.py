"""{member} and {groups} in a row filter. They match in any letter case, so what they meet is folded too."""

from collections.abc import Collection, Sequence

from tablegate.config import GROUP, principal
from tablegate.sql.faults import refuse
from tablegate.sql.functions import listed
from tablegate.sql.printing import LIKES, MEMBERSHIPS
from tablegate.sql.tree import Aliased, Call, Cast, Lambda, Name, Node, Operation, Value, walk

MEMBER, GROUPS = "{member}", "{groups}"
# Each takes texts, but for the places that take an array of them.
_ARRAY_PLACES: dict[str, Collection[int]] = {
    **dict.fromkeys(("equals", "notEquals", *LIKES, "startsWith", "endsWith", "position", "positionUTF8"), ()),
    **dict.fromkeys(("has", "indexOf", "countEqual"), (0,)),
    **dict.fromkeys(("hasAny", "hasAll", "arrayIntersect"), range(99)),
}
_HANDS_ON = ("if", "multiIf", "coalesce", "ifNull", "concat", "array", "arrayConcat", "arrayElement")


def folded_names(groups: Sequence[str]) -> Node:
    names = (principal(GROUP + each) for each in groups)
    array = Operation("array", tuple(Value("text", each.removeprefix(GROUP)) for each in names if each))
    return array if array.args else Cast(array, "Array(String)")


def in_any_case(condition: Node) -> Node:
    return _rewritten(condition, {MEMBER: MEMBER, GROUPS: GROUPS})[0]


def _rewritten(node: Node, named: dict[str, str]) -> tuple[Node, str]:
    """With the placeholder that its value is made of, if any. `named` has the same for each name."""
    if isinstance(node, Name):
        return node, named.get(node.parts[0], "")
    if isinstance(node, Cast | Aliased):
        value, has_names = _rewritten(node.value, named)
        if has_names and isinstance(node, Aliased):
            raise refuse("A row filter can't give a placeholder another name.", "Write it out each time.")
        return node._replace(value=value), has_names
    if not isinstance(node, Call | Operation) or not node.args:
        return node, ""
    op = node.op if isinstance(node, Operation) else node.function.name
    first, rest = node.args[0], [_rewritten(each, named) for each in node.args[1:]]
    if isinstance(first, Lambda):
        of_names = _given_names(op, first, [has for _, has in rest])
        body, has_names = _rewritten(first.body, named | of_names)
        args = [(first._replace(body=body), has_names), *rest]
    else:
        args = [_rewritten(first, named), *rest]
    nodes, has_names = [each for each, _ in args], max(has for _, has in args)
    if has_names and (op in _ARRAY_PLACES or op in MEMBERSHIPS):
        return _compared(node, op, nodes, has_names), has_names if op == "arrayIntersect" else ""
    gives = listed()[op.upper()].gives if op.upper() in listed() else "boolean"
    is_test = gives in ("boolean", "integer", "number")
    meets_row = any(not has and any(isinstance(each, Name) for each in walk(arg)) for arg, has in args)
    # A map compares its keys with the one that is looked up.
    hands_on = op in _HANDS_ON and not (op == "arrayElement" and args[-1][1])
    if has_names and meets_row and not hands_on and not isinstance(first, Lambda):
        raise refuse(
            f"{op}() would compare {MEMBER} or {GROUPS} in one letter case, though they match in any.",
            "Use has, hasAny, hasAll or IN, or else =, LIKE, startsWith or endsWith inside arrayExists.",
        )
    return node._replace(args=tuple(nodes)), "" if is_test else has_names


def _given_names(op: str, function: Lambda, placeholders: list[str]) -> dict[str, str]:
    """As a rule, each of its parameters takes the elements of one array."""
    if op == "arrayFold" or len(function.parameters) != len(placeholders):
        return dict.fromkeys(function.parameters, max(placeholders, default=""))
    return dict(zip(function.parameters, placeholders, strict=True))


def _compared(node: Call | Operation, op: str, args: list[Node], placeholder: str) -> Node:
    is_of_array = (
        op in MEMBERSHIPS and len(args) == 2 and not (isinstance(args[1], Name) and args[1].parts == (MEMBER,))
    )
    places = (1,) if is_of_array else _ARRAY_PLACES.get(op, ())
    return node._replace(args=tuple(_folded(arg, placeholder, place in places) for place, arg in enumerate(args)))


def _folded(node: Node, placeholder: str, is_array: bool = False) -> Node:
    if isinstance(node, Name) and node.parts == (GROUPS,):
        return node
    if is_array:
        return Operation("arrayMap", (Lambda(("name",), _folded(Name(("name",)), placeholder)), node))
    text = folded = Operation("toString", (node,))
    # Each as Tablegate tells them apart: groß@ and gross@ are two members, but would be one group.
    for op in ("toValidUTF8", *(["lowerUTF8"] if placeholder == MEMBER else ["caseFoldUTF8", "normalizeUTF8NFC"])):
        folded = Operation(op, (folded,))
    # Folding is ten times as slow as lowering, which is enough for ASCII.
    is_ascii = Operation("equals", (Operation("length", (text,)), Operation("lengthUTF8", (text,))))
    return Operation("if", (is_ascii, Operation("lower", (Operation("toValidUTF8", (text,)),)), folded))
