"""A position in the tokens of one text, for the parser."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from tablegate.errors import Refusal
from tablegate.sql.faults import refuse
from tablegate.sql.profiles import KEYWORDS, Profile, misplaced, not_allowed, unexpected
from tablegate.sql.tokens import Token, scan

T = TypeVar("T")

# Each level takes up to 12 of the interpreter's 1,000 frames while it is parsed.
MOST_NESTING = 48
_FOLLOW_OPERANDS = KEYWORDS - {"NULL", "TRUE", "FALSE", "CASE", "INTERVAL"} | {"WHEN", "THEN", "ELSE", "END"}


class Cursor:
    def __init__(self, sql: str, profile: Profile) -> None:
        self.sql, self.profile = sql, profile
        self.tokens = scan(sql)
        self.position = 0
        self.next = self.tokens[0]
        self._nesting = 0

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.next
        if token.kind != "end":
            self.position += 1
            self.next = self.tokens[self.position]
        return token

    def at(self, *keys: str) -> bool:
        if self.next.key != keys[0]:
            return False
        return len(keys) == 1 or all(self.peek(ahead).key == key for ahead, key in enumerate(keys))

    def skip(self, *keys: str) -> bool:
        """Takes all of the keys, or none."""
        if self.next.key != keys[0] or not self.at(*keys):
            return False
        for _ in keys:
            self.take()
        return True

    def skip_construct(self, *keys: str) -> bool:
        """The same, for what only some profiles have."""
        if self.next.key != keys[0] or not self.at(*keys):
            return False
        if keys[0] not in self.profile.constructs:
            raise self.unexpected("something else")
        return self.skip(*keys)

    def skip_one_of(self, *keys: str) -> str:
        return self.take().key if self.next.key in keys else ""

    def expect(self, *keys: str) -> None:
        for key in keys:
            if not self.skip(key):
                raise self.unexpected(key if key.isalpha() else f"'{key}'")

    def name(self, what: str) -> str:
        if self.next.kind not in ("word", "quoted") or not self.next.text:
            raise misplaced(self.next, what)
        return self.take().text

    def several(self, parse: Callable[[], T]) -> tuple[T, ...]:
        parsed = [parse()]
        while self.skip(","):
            parsed.append(parse())
        return tuple(parsed)

    def bracketed(self, parse: Callable[[], T], closing: str = ")") -> tuple[T, ...]:
        """Any number, after the opening bracket."""
        parsed = () if self.next.key == closing else self.several(parse)
        self.expect(closing)
        return parsed

    def nested(self, parse: Callable[[], T]) -> T:
        self._nesting += 1
        if self._nesting > MOST_NESTING:
            raise refuse(f"The SQL nests more than {MOST_NESTING} levels deep.", "Use fewer brackets.")
        parsed = parse()
        self._nesting -= 1
        return parsed

    def starts_operand(self, ahead: int) -> bool:
        token = self.peek(ahead)
        return token.kind not in ("symbol", "end") and token.key not in _FOLLOW_OPERANDS

    def spelling(self, start: int) -> str:
        """The tokens since `start` as the caller wrote them, with one space for each gap or comment."""
        tokens, sql = self.tokens[start : self.position], self.sql
        rest = (" " * (last.end < token.start) + sql[token.start : token.end] for last, token in pairwise(tokens))
        return sql[tokens[0].start : tokens[0].end] + "".join(rest)

    def require_full(self, construct: str, remedy: str) -> None:
        if not self.profile.is_full:
            raise not_allowed(construct, remedy, self.profile)

    def unexpected(self, expected: str) -> Refusal:
        return unexpected(self.next, expected, self.profile)
