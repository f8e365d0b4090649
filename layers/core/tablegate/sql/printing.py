"""An operation as SQL. Every operator is bracketed, so that no rule of precedence matters."""

from collections.abc import Sequence

ARITHMETIC = {"plus": "+", "minus": "-", "multiply": "*", "divide": "/", "modulo": "%"}
COMPARISONS = {
    "equals": "=",
    "notEquals": "!=",
    "less": "<",
    "lessOrEquals": "<=",
    "greater": ">",
    "greaterOrEquals": ">=",
}
LIKES = {"like": "LIKE", "notLike": "NOT LIKE", "ilike": "ILIKE", "notILike": "NOT ILIKE"}
MEMBERSHIPS = {"in": "IN", "notIn": "NOT IN", "globalIn": "IN", "globalNotIn": "NOT IN"}
RANGES = {"between": "BETWEEN", "notBetween": "NOT BETWEEN"}
COMPARING = COMPARISONS | MEMBERSHIPS | RANGES
INFIX = ARITHMETIC | COMPARISONS | LIKES


def print_operation(op: str, args: Sequence[str]) -> str:
    if op in INFIX and len(args) == 2:
        return f"({args[0]} {INFIX[op]} {args[1]})"
    if op in ("and", "or") and len(args) > 1:
        return f"({f' {op.upper()} '.join(args)})"
    if op in MEMBERSHIPS:
        return f"({args[0]} {MEMBERSHIPS[op]} ({', '.join(args[1:])}))"
    if op in RANGES:
        # Not as the negation of BETWEEN, which differs for nan.
        return f"({args[0]} {RANGES[op]} {args[1]} AND {args[2]})"
    if op == "not" and len(args) == 1:
        return f"(NOT {args[0]})"
    return f"[{', '.join(args)}]" if op == "array" else f"{op}({', '.join(args)})"
