"""What is known and counted across the whole of one query while it is bound."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from tablegate.errors import Refusal
from tablegate.sql import dates
from tablegate.sql.faults import too_complex
from tablegate.sql.fields import Field, Source
from tablegate.sql.links import Links
from tablegate.sql.profiles import Profile
from tablegate.sql.totals import Totals
from tablegate.sql.typed import Typed

if TYPE_CHECKING:
    from tablegate.sql.scopes import Scope
    from tablegate.sql.terms import Term
    from tablegate.sql.tree import Name

# Gives the source with this name in FROM, or raises the Refusal.
FindSource = Callable[[tuple[str, ...]], Source]

_MOST_STEPS = 30_000
# Each takes up to three of the interpreter's 1,000 frames.
_MOST_LEVELS = 250


class Context:
    def __init__(
        self, profile: Profile, find_source: FindSource, me: str, *, is_saved: bool = False, is_paged: bool = True
    ) -> None:
        self.profile, self.find_source, self.me = profile, find_source, me
        # A saved view gets its likeliest meaning where the same text would now be refused as a likely mistake.
        self.is_saved = is_saved
        # Whether rows that tie must come in the same order each time.
        self.is_paged = is_paged
        # One moment, since an update runs its condition twice.
        self.now = dates.now()
        self.read: dict[Source, dict[str, Field]] = {}
        self.links = Links()
        # The filtered datasets that are read with FINAL.
        self.read_final: set[Source] = set()
        self.has_outer_join = False
        # Whether its values, or its choice of rows, can change with the order in which threads finish.
        self.follows_reading_order = False
        self.totals = Totals()
        # For explaining a failure: each function as the engine knows it, and what looked wrong beforehand.
        self.calls: list[tuple[str, list[Typed]]] = []
        self.doubts: list[Refusal] = []
        # The sort keys that choose rows, because a LIMIT or an OFFSET follows them.
        self.ranking: list[Typed] = []
        self._numbers = count(1)
        self._steps = self._levels = 0

    def resolve(self, scope: "Scope", name: "Name", per_row: bool) -> "Term":
        """Every name passes through here, so that a saved query's can be followed through renames."""
        return (name.is_column and scope.relations.find(name.parts[0])) or scope.name(name.parts, per_row)

    def new_name(self, letter: str) -> str:
        return f"_{letter}{next(self._numbers)}"

    def enter(self, levels: int = 1) -> None:
        self._steps, self._levels = self._steps + 1, self._levels + levels
        if self._levels > _MOST_LEVELS:
            raise too_complex(f"{_MOST_LEVELS} levels of terms, aliases and subqueries")
        if self._steps > _MOST_STEPS:
            raise too_complex(f"{_MOST_STEPS:,} terms")

    def leave(self, levels: int = 1) -> None:
        self._levels -= levels
