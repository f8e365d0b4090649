"""The keys in the totals of ROLLUP, CUBE and GROUPING SETS. The engine's 0 or '' can't be told from a real group."""

from collections.abc import Iterator, Sequence

from tablegate.sql.faults import refuse
from tablegate.sql.terms import Term

_DEFAULTS = ("", 0, "1970-01-01", "1970-01-01 00:00:00")
_ASKS_FOR_NULL = ("isNull", "isNotNull", "coalesce", "ifNull")
_NEVER_NULL = ("Array", "Map")


class Totals:
    def __init__(self) -> None:
        # Their SQL, also as the SELECTs around them see them.
        self._keys: set[str] = set()
        self._must_be_null = self._are_unmarked = False

    @property
    def are_null(self) -> bool:
        """A query that selects grouping(key) for each key is right as the engine has it."""
        return self._must_be_null or self._are_unmarked

    def add(self, keys: Sequence[Term], outputs: Sequence[Term]) -> None:
        self._keys.update(key.sql for key in keys)
        marked = {part.sql for term in self._uses(outputs) if term.op == "grouping" for part in term.parts}
        unmarked = [key.value for key in keys if key.sql not in marked]
        if any(key.kind == "list" or (key.field and key.field.type_name.startswith(_NEVER_NULL)) for key in unmarked):
            message = "An array or a map can't be NULL, so the totals would look like the group of empty ones."
            raise refuse(message, "Also select grouping(key), which is 1 in the totals.")
        self._are_unmarked |= bool(unmarked)
        self._must_be_null |= any(key.value.exact for key in keys)

    def follow(self, output: Term, outside: str) -> None:
        if output.sql in self._keys:
            self._keys.add(outside)

    def look_for_tests(self, *results: Term) -> None:
        tests = list(self._uses(results)) if self._keys else []
        self._must_be_null |= any(term.op in _ASKS_FOR_NULL for term in tests)
        is_aware = self._must_be_null or not self._are_unmarked or any(term.op == "grouping" for term in tests)
        if not is_aware and any(map(_asks_for_default, tests)):
            message = "Testing a key for 0 or '' could mean the totals, or a real group with that value."
            raise refuse(message, "For the totals write key IS NULL. For the group, add AND key IS NOT NULL.")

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
    # Any other test, such as key != '', treats a NULL as it would have treated the engine's totals.
    return term.op == "empty" or (has_default and term.op in ("equals", "in", "lessOrEquals"))
