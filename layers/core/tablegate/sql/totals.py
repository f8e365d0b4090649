"""The keys in the totals of ROLLUP, CUBE and GROUPING SETS. The engine's 0 or '' can't be told from a real group."""

from collections.abc import Iterator, Sequence

from tablegate.sql.printing import COMPARING
from tablegate.sql.terms import Term

_DEFAULTS = ("", 0, "1970-01-01", "1970-01-01 00:00:00")
_ASKS_FOR_NULL = ("isNull", "isNotNull", "coalesce", "ifNull")


class Totals:
    def __init__(self) -> None:
        # Their SQL, also as the SELECTs around them see them.
        self._keys: set[str] = set()
        self._must_be_null = self._are_unmarked = self._are_found_by_default = False

    @property
    def are_null(self) -> bool:
        """A query that tells its totals apart, by grouping(key) or by key = '', is right as the engine has it."""
        return self._must_be_null or (self._are_unmarked and not self._are_found_by_default)

    def add(self, keys: Sequence[Term], outputs: Sequence[Term]) -> None:
        self._keys.update(key.sql for key in keys)
        marked = {part.sql for term in self._uses(outputs) if term.op == "grouping" for part in term.parts}
        self._are_unmarked |= any(key.sql not in marked for key in keys)
        self._must_be_null |= any(key.value.exact for key in keys)

    def follow(self, output: Term, outside: str) -> None:
        if output.sql in self._keys:
            self._keys.add(outside)

    def look_for_tests(self, *results: Term) -> None:
        for term in self._uses(results) if self._keys else ():
            self._must_be_null |= term.op in _ASKS_FOR_NULL
            self._are_found_by_default |= _asks_for_default(term)

    def _uses(self, results: Sequence[Term]) -> Iterator[Term]:
        """The calls on a key. What is in a key or an aggregate is worked out before there are totals."""
        pending = list(results)
        while pending:
            term = pending.pop()
            if term.op not in ("aggregate", "subquery") and term.sql not in self._keys:
                pending += term.parts
                if any(part.sql in self._keys for part in term.parts):
                    yield term


def _asks_for_default(term: Term) -> bool:
    values = [part.value.literal for part in term.parts]
    has_default = any(value in _DEFAULTS or str(value) in _DEFAULTS for value in values)
    return term.op in ("empty", "notEmpty") or (has_default and (term.op in COMPARING or term.op == "nullIf"))
