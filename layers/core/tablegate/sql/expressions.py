"""Parsing an expression, by ClickHouse's rules of precedence."""

import math
import re
from abc import ABC, abstractmethod

from tablegate.errors import shown
from tablegate.sql import forms
from tablegate.sql.cursor import Cursor
from tablegate.sql.faults import refuse
from tablegate.sql.functions import require_function
from tablegate.sql.profiles import KEYWORDS, Profile, is_construct, misplaced
from tablegate.sql.tree import (
    NULL,
    Aliased,
    Call,
    Cast,
    Lambda,
    Name,
    Node,
    Operation,
    Query,
    Subquery,
    Value,
    Window,
    number,
)
from tablegate.sql.type_names import read_type

_CHOICE, _OR, _AND, _NOT, _IS, _BETWEEN, _COMPARE, _CONCAT, _ADD, _MULTIPLY, _NEGATE, _POSTFIX = range(1, 13)
_INFIX = {
    key: (strength, op)
    for strength, operators in {
        _CHOICE: {"?": "if"},
        _OR: {"OR": "or"},
        _AND: {"AND": "and"},
        _IS: {"IS": ""},
        _BETWEEN: {"BETWEEN": "between"},
        _COMPARE: {"=": "equals", "==": "equals", "!=": "notEquals", "<>": "notEquals", "<=>": "isNotDistinctFrom"}
        | {"<": "less", "<=": "lessOrEquals", ">": "greater", ">=": "greaterOrEquals"}
        | {"LIKE": "like", "ILIKE": "ilike", "REGEXP": "match", "IN": "in", "GLOBAL": ""},
        _CONCAT: {"||": "concat"},
        _ADD: {"+": "plus", "-": "minus"},
        _MULTIPLY: {"*": "multiply", "/": "divide", "%": "modulo", "MOD": "modulo", "DIV": "intDiv"},
        _POSTFIX: {"[": "arrayElement", "::": "", ".": "tupleElement"},
    }.items()
    for key, op in operators.items()
}
_NEGATED = {"between": "notBetween", "like": "notLike", "ilike": "notILike", "in": "notIn", "match": "notMatch"}
_CHAINS = ("and", "or", "concat")
_CONSTANTS = {"NULL": NULL, "TRUE": Value("boolean", "true"), "FALSE": Value("boolean", "false")}
_OTHER_BASE = re.compile(r"0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|[1-9][0-9]{0,2}(_[0-9]{3}){1,6}")
_OPERAND = "a column or a value"


class ExpressionParser(Cursor, ABC):
    def __init__(self, sql: str, profile: Profile) -> None:
        super().__init__(sql, profile)
        # Of the SELECT that is being parsed.
        self.inner_aliases: list[Aliased] = []
        # Every name after FROM or JOIN, so that all can be looked up at once.
        self.named_sources: list[tuple[str, ...]] = []

    @abstractmethod
    def query(self) -> Query: ...

    @abstractmethod
    def window(self) -> Window: ...

    def expression(self, weakest: int = 0) -> Node:
        """Up to the first operator that binds no more strongly than `weakest`."""
        left = self._operand()
        while True:
            token = self.next
            if token.kind == "number" and token.text[0] == "." and token.text[1:].isdigit():
                self.require_full("A tuple's member", "Select its members one by one.")
                left = Operation("tupleElement", (left, Value("number", self.take().text[1:])))
                continue
            is_negated = token.key == "NOT"
            strength, op = _INFIX.get(self.peek(1).key if is_negated else token.key, (0, ""))
            if is_negated and op not in _NEGATED:
                raise misplaced(self.peek(1), "IN, LIKE, ILIKE or BETWEEN after NOT")
            if strength <= weakest or (token.key == "GLOBAL" and self.peek(1).key not in ("IN", "NOT")):
                return left
            self.skip("NOT")
            if is_construct(self.next) and self.next.key not in self.profile.constructs:
                raise self.unexpected("an operator")
            left = self._infix(left, self.take().key, _NEGATED[op] if is_negated else op, strength)

    def inner(self, weakest: int = 0) -> Node:
        return self.nested(lambda: self.expression(weakest))

    def before_in(self) -> Node:
        return self.inner(_COMPARE)

    def argument(self) -> Node:
        """What may stand between brackets and commas: an expression, with an alias or as a lambda's body."""
        if parameters := self.profile.is_full and self._lambda_parameters():
            return Lambda(parameters, self.inner())
        node = self.inner()
        if self.profile.is_full and self.skip("AS"):
            self.inner_aliases.append(node := Aliased(node, self.name("a name after AS")))
        return node

    def at_query(self, ahead: int = 0) -> bool:
        """Outside full SQL, a column may be called `select` or `with`."""
        return self.peek(ahead).key in ("SELECT", "WITH") and (self.profile.is_full or self.starts_operand(ahead + 1))

    def bracketed_query(self) -> Query:
        """After the opening bracket."""
        if not self.profile.is_full:
            raise self.unexpected(_OPERAND)
        query = self.nested(self.query)
        self.expect(")")
        return query

    def _infix(self, left: Node, key: str, op: str, strength: int) -> Node:
        match key:
            case "IS":
                return self._is(left)
            case "GLOBAL":
                op = "notIn" if self.skip("NOT") else "in"
                self.expect("IN")
                return self._in(left, op)
            case "IN":
                return self._in(left, op)
            case "BETWEEN" | "?":
                middle = self.inner(strength)
                self.expect("AND" if key == "BETWEEN" else ":")
                return Operation(op, (left, middle, self.inner(strength if key == "BETWEEN" else 0)))
            case "::":
                return Cast(left, read_type(self))
            case "[":
                index = self.inner()
                self.expect("]")
                return Operation(op, (left, index))
            case ".":
                self.require_full("A subcolumn", "Write the column's name alone.")
                return Operation(op, (left, Value("text", self.name("a member's name"))))
        is_aggregate = self.next.text == "any" and not self.at_query(2) and self.peek(2).key != "["
        if (
            strength == _COMPARE
            and self.next.key in ("ANY", "SOME", "ALL")
            and self.peek(1).key == "("
            and not is_aggregate
        ):
            return self._quantified(left, op)
        operands = [left, self.expression(strength)]
        while op in _CHAINS and self.skip(key):
            operands.append(self.expression(strength))
        if key in ("LIKE", "ILIKE") and self.skip_construct("ESCAPE"):
            operands.append(self.expression(strength))
        return Operation(op, tuple(operands))

    def _is(self, left: Node) -> Node:
        is_negated = self.skip("NOT")
        if self.skip("NULL"):
            return Operation("isNotNull" if is_negated else "isNull", (left,))
        if not self.profile.is_full:
            raise refuse("IS takes only NULL or NOT NULL.", "Compare other values with = or !=.")
        if truth := self.skip_one_of("TRUE", "FALSE"):
            return Operation("isDistinctFrom" if is_negated else "isNotDistinctFrom", (left, _CONSTANTS[truth]))
        self.expect("DISTINCT", "FROM")
        return Operation("isNotDistinctFrom" if is_negated else "isDistinctFrom", (left, self.expression(_IS)))

    def _in(self, left: Node, op: str) -> Node:
        if self.profile.is_full:
            right = self.expression(_COMPARE)
            is_list = isinstance(right, Operation) and right.op in ("tuple", "array") and right.args
            return Operation(op, (left, *right.args) if is_list and isinstance(right, Operation) else (left, right))
        if not self.skip("(") or self.at(")"):
            remedy = "Write the values out, as in country IN ('DE', 'FR')."
            raise refuse("IN takes a list of one or more literals, in round brackets.", remedy)
        return Operation(op, (left, *self.bracketed(self.inner)))

    def _quantified(self, left: Node, op: str) -> Node:
        self.require_full("ANY or ALL", "Use IN over literals.")
        is_all = self.take().key == "ALL"
        if op == ("notEquals" if is_all else "equals"):
            return self._in(left, "notIn" if is_all else "in")
        if op[0] not in "lg" or "like" in op or not self.at_query(1):
            raise refuse("This use of ANY or ALL is not allowed.", "Use IN, or compare with min() or max().")
        self.expect("(")
        query = self.bracketed_query()
        holds = Operation(op, (left, Subquery(query, "max" if op.startswith("greater") == is_all else "min")))
        # What holds for all of no rows is true, and for any of them false.
        exists = Subquery(query, "EXISTS")
        return Operation("or", (Operation("not", (exists,)), holds)) if is_all else Operation("and", (exists, holds))

    def _lambda_parameters(self) -> tuple[str, ...]:
        is_bracketed = self.at("(")
        ahead = int(is_bracketed)
        while is_bracketed and self.peek(ahead + 1).key == "," and ahead < 20:
            ahead += 2
        if self.peek(ahead + 1 + is_bracketed).key != "->":
            return ()
        parameters = self.bracketed(lambda: self.name("a name")) if self.skip("(") else (self.name("a name"),)
        self.expect("->")
        return parameters

    def _operand(self) -> Node:
        token = self.next
        if token.kind == "text":
            return Value("text", self.take().text)
        if token.kind == "number":
            return _number(self.take().text)
        if token.kind == "symbol":
            return self._after_symbol()
        if token.key in _CONSTANTS:
            return _CONSTANTS[self.take().key]
        if self.skip("NOT"):
            return Operation("not", (self.inner(_NOT),))
        if token.kind == "end" or self.at("SELECT", "*") or self.at("SELECT", "(") or self.at("DISTINCT", "("):
            raise self.unexpected(_OPERAND)
        if form := token.kind == "word" and forms.keyword_form(self):
            return form
        return self._call() if token.kind == "word" and self.peek(1).key == "(" else self._name()

    def _after_symbol(self) -> Node:
        if self.next.key in ("-", "+") and self.peek(1).kind == "number":
            # To the engine a signed number is one literal, of another type than the negation of one.
            return _number(self.take().key.strip("+") + self.take().text)
        if self.skip("-"):
            return Operation("negate", (self.inner(_NEGATE),))
        if self.skip_construct("["):
            return Operation("array", self.bracketed(self.argument, "]"))
        if self.at("*"):
            raise refuse("* is allowed only alone in the select list, or in count(*).", "Name the column.")
        if not self.skip("("):
            raise self.unexpected(_OPERAND)
        if self.at_query() or (self.profile.is_full and self._at_set_of_queries()):
            return Subquery(self.bracketed_query())
        members = self.bracketed(self.argument)
        if len(members) != 1:
            self.require_full("A tuple", "Select or compare its members one by one.")
        return members[0] if len(members) == 1 else Operation("tuple", members)

    def _at_set_of_queries(self) -> bool:
        """Tells ((SELECT …) UNION …) from ((SELECT …) + 1)."""
        if not self.at("(") or not self.at_query(1):
            return False
        depth = 0
        for position in range(self.position, len(self.tokens) - 1):
            depth += {"(": 1, ")": -1}.get(self.tokens[position].key, 0)
            if not depth:
                return self.tokens[position + 1].key in ("UNION", "INTERSECT", "EXCEPT")
        return False

    def _name(self) -> Node:
        token = self.next
        # A keyword is a column's name wherever it can't be anything else, so `from` and `order` need no quotes.
        if (token.key in KEYWORDS or (is_construct(token) and self.peek(1).kind != "word")) and self.starts_operand(1):
            raise self.unexpected(_OPERAND)
        if token.kind == "word" and _OTHER_BASE.fullmatch(token.text):
            self.require_full(f"The number {shown(token.text)}", "Write it in decimal digits only.")
            return number(int(self.take().text, 0))
        parts = [self.take().text]
        while self.skip("."):
            token = self.next
            parts.append(self.name("a column's name"))
        return Name(tuple(parts), token.start, token.end)

    def _call(self) -> Node:
        function = require_function(self.take().text, self.profile)
        self.expect("(")
        distinct, args = self._arguments(function.name, function.aggregates)
        parameters: tuple[Node, ...] = ()
        if function.aggregates and function.level != "narrow" and self.skip("("):
            parameters, (distinct, args) = args, self._arguments(function.name, True)
        condition, respects_nulls, window = None, False, None
        if self.at("FILTER", "(") and function.aggregates and self.skip_construct("FILTER"):
            self.expect("(", "WHERE")
            condition = self.inner()
            self.expect(")")
        if self.profile.is_full and not self.skip("IGNORE", "NULLS"):
            respects_nulls = self.skip("RESPECT", "NULLS")
        if self.skip_construct("OVER"):
            window = self.window()
        return Call(function, args, parameters, distinct, condition, respects_nulls, window)

    def _arguments(self, function: str, aggregates: bool) -> tuple[bool, tuple[Node, ...]]:
        distinct = aggregates and self.skip("DISTINCT")
        if function == "count" and not distinct and self.skip("*", ")"):
            return False, ()
        return distinct, forms.keyword_arguments(self, function) or self.bracketed(self.argument)


def _number(text: str) -> Value:
    value = float(text)
    underflows = abs(value) < 2.3e-308 and text.lower().partition("e")[0].strip("-0.")
    if math.isinf(value) or underflows or len(text) > 100:
        raise refuse(f"The number {shown(text)} is out of range.", "Use one that fits a 64-bit float.")
    return Value("number", text)
