"""Writers who find a table taken wait in a line, and go in the order in which they came."""

import random
import secrets
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from tablegate.access.digests import digest
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.stores.state import Change, Delete, Key, Put
from tablegate.tables.storage.journal import Head, outcome_unknown
from tablegate.tables.storage.settling import settle, settle_if_abandoned

WAIT_SECONDS = 12
FIRST_TRY_SECONDS = 3
# Those ahead who leave a free table alone for so long are taken for dead.
STALL_SECONDS = 0.5
_LONGEST_PAUSE = 0.2
# Beside a write's own items, in one transaction.
_MOST_PASSED_OVER = 20


class Patience:
    def __init__(self) -> None:
        self.rounds = 0
        self._give_up_at = time.monotonic() + WAIT_SECONDS
        # Ends a pause early.
        self._bell = threading.Event()

    def pause(self, seconds: float) -> None:
        if time.monotonic() > self._give_up_at:
            raise Refusal("TABLE_BUSY", "Another write has the table, and nothing was written.", "Try again shortly.")
        self.rounds += 1
        self._bell.wait(seconds)
        self._bell.clear()

    def back_off(self) -> None:
        self.pause(random.uniform(0, min(0.004 * 1.5 ** min(self.rounds, 10), 0.08)))


class Line(Patience):
    """It decides only who tries next. That two never write at once is the head's doing."""

    def __init__(self, deployment: Deployment, table_id: str) -> None:
        super().__init__()
        self._deployment, self._state, self._table_id = deployment, deployment.state, table_id
        # The id is still as the caller gave it, of any length.
        self._key = Key(f"waiting#{digest(table_id)}", f"{time.time_ns():020d}{secrets.token_hex(3)}")
        # What takes this writer, and any dead ones before it, out of the line. Whoever commits it empties it.
        self.leaving: list[Change] = []

    def ahead(self) -> list[Key]:
        items = self._state.query(self._key.partition, after=self._key.name, descending=True)
        return [item.key for item in items]

    def wait(self, job: str | None, first_try: str | None) -> None:
        """`first_try` is the write that this call repeats. Its caller has given up on it, so it gets little grace."""
        if not self.leaving:
            self.leaving.append(Delete(self._key))
            self._deployment.bells[self._key] = self._bell
            self._state.commit(Put(self._key, {}, expires_at=time.time() + WAIT_SECONDS + 1))
        began = changed_at = time.monotonic()
        look, stamp, most_ahead = partial(settle_if_abandoned, self._deployment, self._table_id), "", 0
        ahead: list[Key] | None = None
        delay = min(0.001 * self.rounds, 0.02)
        while True:
            try:
                self.pause(delay)
            except Refusal:
                if first_try:
                    raise outcome_unknown() from None
                raise
            reads: list[Any] = self._state.together(look, *[self.ahead] * (ahead != []))
            item, ahead, now = reads[0], reads[1] if reads[1:] else [], time.monotonic()
            if not item:
                return
            if item.stamp != stamp:
                stamp, changed_at = item.stamp, now
            head = Head.load(item)
            if head.is_free_for(job) and (not ahead or now > changed_at + STALL_SECONDS):
                self.leaving[1:] = map(Delete, ahead[:_MOST_PASSED_OVER])
                return
            if first_try and head.pending == first_try and now > began + FIRST_TRY_SECONDS:
                settle(self._deployment, item)
            # Look again when half of those ahead should have gone. The table idles for the first, who looks often.
            most_ahead = max(most_ahead, len(ahead))
            seconds_a_turn = (now - began) / (most_ahead - len(ahead) + 1)
            delay = min(0.001 + (seconds_a_turn * len(ahead) / 2 if ahead else (now - changed_at) / 10), _LONGEST_PAUSE)
            if ahead and ahead[0] in self._deployment.bells:
                delay = _LONGEST_PAUSE

    def close(self) -> None:
        """Best effort: those behind soon pass over a place that stays."""
        with suppress(Refusal):
            self._state.commit(*self.leaving)
        self._deployment.bells.pop(self._key, None)
        others = {
            key: bell for key, bell in self._deployment.bells.copy().items() if key.partition == self._key.partition
        }
        if others:
            others[min(others)].set()
