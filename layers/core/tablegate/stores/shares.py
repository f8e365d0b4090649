"""Who may use the engine now. A statement runs in a place, and each member has a few of the process's places.

Nothing tells a slow statement from a small one beforehand. So one that finds its member's long place taken is tried in
a quick place, under tight limits, and waits for the long place only if it outgrows them.
"""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from tablegate.stores.engine_errors import TIMED_OUT, EngineError, NoRoom

T = TypeVar("T")
# A bulk place is for a whole call that holds a file's worth of rows in this process's own memory.
Kind = Literal["long", "quick", "bulk"]

# With a statement's own 20 seconds, it fits in a call's 25.
WAIT_SECONDS = 4.0
OF_A_MEMBER: dict[Kind, int] = {"long": 1, "quick": 3, "bulk": 1}
OF_THE_PROCESS: dict[Kind, int] = {"long": 4, "quick": 16, "bulk": 3}
# How long a place that another process holds is left alone.
_ELSEWHERE_SECONDS: dict[Kind, float] = {"long": 0.25, "quick": 0.04, "bulk": 0.25}
_LOOK_AGAIN_SECONDS = 0.02


class Place(NamedTuple):
    member: str
    kind: Kind
    number: int

    @property
    def name(self) -> str:
        """A server runs one statement of an id at a time, so processes that know nothing of each other share it too."""
        return f"tablegate-{self.member}-{self.kind}-{self.number}"


@dataclass(eq=False)
class _Waiter:
    member: str
    kinds: Sequence[Kind]
    place: Place | None = None
    served: threading.Event = field(default_factory=threading.Event)


class Shares:
    """One process's places. Those who wait are served in order."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: set[Place] = set()
        self.in_use: Counter[Kind] = Counter()
        self._elsewhere_until: dict[Place, float] = {}
        self._waiters: list[_Waiter] = []

    def take(self, member: str, kinds: Sequence[Kind], until: float, *, goes_first: bool = False) -> Place | None:
        """A place of the first of these kinds that has one, or None if none is free by then."""
        with self._lock:
            if place := self._take_if_free(member, kinds):
                return place
            self._waiters.insert(0 if goes_first else len(self._waiters), waiter := _Waiter(member, kinds))
        while True:
            left = until - time.monotonic()
            # Nobody tells us when another process gives a place back.
            waiter.served.wait(min(left, _LOOK_AGAIN_SECONDS))
            with self._lock:
                self._serve()
                if waiter.place:
                    return waiter.place
                if time.monotonic() >= until:
                    self._waiters.remove(waiter)
                    return None

    def give_back(self, place: Place, *, is_held_elsewhere: bool = False) -> None:
        with self._lock:
            if place not in self._held:
                return
            self._held.remove(place)
            self.in_use[place.kind] -= 1
            if is_held_elsewhere:
                self._elsewhere_until[place] = time.monotonic() + _ELSEWHERE_SECONDS[place.kind]
            self._serve()

    def _serve(self) -> None:
        for waiter in self._waiters.copy():
            if place := self._take_if_free(waiter.member, waiter.kinds):
                self._waiters.remove(waiter)
                waiter.place = place
                waiter.served.set()

    def _take_if_free(self, member: str, kinds: Sequence[Kind]) -> Place | None:
        if self._elsewhere_until:
            now = time.monotonic()
            self._elsewhere_until = {place: until for place, until in self._elsewhere_until.items() if until > now}
        for kind in kinds:
            own = (Place(member, kind, number) for number in range(OF_A_MEMBER[kind]))
            free = [place for place in own if place not in self._held and place not in self._elsewhere_until]
            if free and self.in_use[kind] < OF_THE_PROCESS[kind]:
                # At random, or every process would try the same one first.
                self._held.add(place := random.choice(free))
                self.in_use[kind] += 1
                return place
        return None


@dataclass
class Share:
    """One call's use of its member's places."""

    shares: Shares
    member: str
    # By the monotonic clock: the last moment at which the call could still start a statement.
    last_start: float
    # Once something may have changed, a refusal would leave it half done or in doubt.
    must_finish: bool = False
    _kept: dict[Kind, Place] = field(default_factory=dict)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """For every statement that this thread runs meanwhile."""
        token = current_share.set(self)
        try:
            yield
        finally:
            current_share.reset(token)
            while self._kept:
                self.shares.give_back(self._kept.popitem()[1])

    def keep_bulk_place(self, until: float | None = None) -> Place:
        if "bulk" not in self._kept:
            self._kept["bulk"] = self._wait(["bulk"], until or time.monotonic() + WAIT_SECONDS, was_sent=False)
        return self._kept["bulk"]

    def run_in_bulk(self, statement: Callable[[Place], T]) -> T:
        """For a stream, which can't start again under other limits, and beside which the call runs other statements."""
        until = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                return statement(self.keep_bulk_place(until))
            except EngineError as error:
                if not error.has_taken_id:
                    raise
                self.shares.give_back(self._kept.pop("bulk"), is_held_elsewhere=True)

    def run(self, statement: Callable[[Place], T], *, writes: bool) -> T:
        """Perhaps more than once. That is safe for a write, which lands whole and once, or not at all."""
        until, has_outgrown, was_sent = time.monotonic() + WAIT_SECONDS, False, False
        try:
            while True:
                place = self._kept.pop("long", None) or self._place(until, has_outgrown, was_sent)
                is_held_elsewhere, was_sent = False, True
                try:
                    outcome = statement(place)
                    # The next step of a long write must not wait for whatever would slip in between.
                    if place.kind == "long" and (writes or self.must_finish):
                        self._kept["long"] = place
                    return outcome
                except EngineError as error:
                    if error.has_taken_id:
                        is_held_elsewhere = True
                    elif place.kind == "quick" and error.is_over_a_limit:
                        has_outgrown = True
                    elif error.is_over_the_engines_memory and self.shares.in_use["long"] > 1 and not self.must_finish:
                        raise NoRoom(was_sent=True) from error
                    else:
                        raise
                finally:
                    if "long" not in self._kept:
                        self.shares.give_back(place, is_held_elsewhere=is_held_elsewhere)
        finally:
            # After a refused write too: it has yet to be settled.
            self.must_finish |= writes

    def _place(self, until: float, has_outgrown: bool, was_sent: bool) -> Place:
        if self.must_finish and not has_outgrown:
            spare = Place(self.member, "quick", OF_A_MEMBER["quick"] + random.getrandbits(48))
            return self.shares.take(self.member, ["long"], until=0) or spare
        return self._wait(["long"] if has_outgrown else ["long", "quick"], until, was_sent=was_sent)

    def _wait(self, kinds: Sequence[Kind], until: float, *, was_sent: bool) -> Place:
        until = self.last_start if self.must_finish else until
        if place := self.shares.take(self.member, kinds, until, goes_first=self.must_finish):
            return place
        raise EngineError(TIMED_OUT, "No place became free in time.") if self.must_finish else NoRoom(was_sent=was_sent)


# None for the operator's commands and the server's own upkeep, which no share limits.
current_share: ContextVar[Share | None] = ContextVar("current_share", default=None)
