"""What is remembered of each form that was sent: that its work has begun, and then where its result can be seen."""

import time
from contextlib import suppress
from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.stores.state import ABSENT, ANY, Conflict, Delete, Item, Key, Put, State, StateUnavailable

SENDINGS = "sendings"
_KEPT_SECONDS = 24 * 3600
# A function is stopped after 30 s, and the second sending must still be able to answer.
WAIT_SECONDS = 26


class Sending(NamedTuple):
    """Whoever holds one does the form's work. One that is never closed leaves the outcome unknown."""

    state: State
    key: Key

    def finish(self, result: str) -> None:
        with suppress(StateUnavailable):
            self.state.commit(_put(self.key, result))

    def give_up(self) -> None:
        with suppress(StateUnavailable):
            self.state.commit(_put(self.key, None))

    def withdraw(self) -> None:
        """Nothing was done, so the same form may try again."""
        with suppress(StateUnavailable):
            self.state.commit(Delete(self.key))


def begin(state: State, digest: str) -> Sending | str:
    """For a form that was sent before, the address of its result."""
    key = Key(SENDINGS, digest)
    while True:
        with suppress(Conflict):
            state.commit(_put(key, None, time.time() + WAIT_SECONDS, ABSENT))
            return Sending(state, key)
        while item := state.get(key):
            if item.data["result"]:
                return str(item.data["result"])
            if time.time() > item.data["awaited_until"]:
                message = "This form was sent before, and it isn't known what came of it. It was not sent again."
                raise Refusal("OUTCOME_UNKNOWN", message, "Look under Activity before you send it anew.")
            time.sleep(0.1)


def without_query(item: Item) -> Put | None:
    """For an erasure: a table's address may hold what someone searched for."""
    path, _, query = (item.data["result"] or "").partition("?")
    return _put(item.key, path) if path.startswith("/tables/") and query else None


def _put(key: Key, result: str | None, awaited_until: float = 0, expect: str = ANY) -> Put:
    return Put(key, {"result": result, "awaited_until": awaited_until}, expect, time.time() + _KEPT_SECONDS)
