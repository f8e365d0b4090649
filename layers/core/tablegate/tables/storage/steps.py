"""A write that is too large for one block, or that changes rows and columns together.

It builds the table's other copy of the present rows, a range of ids at a time. Nothing reads that copy, or the history
of the write, until one transaction switches to it. So it can stop anywhere, and go on in a later call.
"""

import time
from dataclasses import replace
from typing import Any

from tablegate.errors import Refusal
from tablegate.tables.storage.patches import Patches, copy_statement, marker_statement, write_statement
from tablegate.tables.storage.turns import Turn
from tablegate.tables.storage.unfiltered import ROWS, records_of

KEPT_SECONDS = 20
SECONDS_FOR_A_STEP = 8


class Steps:
    def __init__(self, turn: Turn, weight: int) -> None:
        self._turn, self._other = turn, 1 - turn.table.structure.copy
        self._has_stepped = False
        if turn.head.steps is None:
            # The rows are copied under the revision before the write's own, so that its patches always win.
            revision = turn.head.revision + 1
            turn.head = replace(turn.head, revision=revision, void=[*turn.head.void, revision])
            begun = turn.activity("")
            self._note(job=turn.job, id=begun.id, at=begun.at, done_to=0, tally={})
        assert turn.head.steps
        self.done_to: int = turn.head.steps["done_to"]
        # Whatever the caller has counted so far.
        self.tally: dict[str, Any] = turn.head.steps["tally"]
        self._activity = turn.activity("", id=turn.head.steps["id"], at=turn.head.steps["at"], weight=weight)

    def require_time(self) -> None:
        if self._has_stepped and self._turn.call.seconds_left < SECONDS_FOR_A_STEP:
            percent = 100 * self.done_to // self._turn.head.next_id
            message = f"This is large, and {percent}% of it is prepared. Nothing shows until all of it is."
            raise Refusal("UNFINISHED", message, "Do the same again to go on.", percent=percent)

    def take(self, last_id: int, patches: Patches | None, tally: dict[str, Any]) -> None:
        """The rows after `done_to`, up to `last_id`."""
        turn, among = self._turn, f"id BETWEEN {self.done_to + 1} AND {last_id}"
        turn.call.deployment.require_room(0)
        engine, revision = turn.call.deployment.engine, turn.head.revision
        engine.write(copy_statement(turn.table, among, self._other, revision - 1))
        # An earlier call may have died just after this step, too long ago for the engine to know its token.
        landed = f"SELECT 1 FROM {ROWS} WHERE {records_of(turn.table)} AND revision = {revision} AND {among} LIMIT 1"
        if patches and (self._has_stepped or not turn.call.read(landed)):
            engine.write(write_statement(patches, self._activity, self._other, f":{last_id}"))
        self.done_to, self.tally, self._has_stepped = last_id, tally, True
        self._note(done_to=last_id, tally=tally)

    def end(self) -> dict[str, Any]:
        """The facts of the Write, which must also carry a structure with the other copy."""
        turn = self._turn
        # By this, `reconcile` tells a backup that has all of the steps from one that has some.
        turn.call.deployment.engine.write(marker_statement(turn.table.id, turn.head.revision))
        void = [each for each in turn.head.void if each != turn.head.revision]
        turn.head = replace(turn.head, steps=None, void=void)
        return {"id": self._activity.id, "at": self._activity.at, "switched": True}

    def give_up(self) -> None:
        """Other writers needn't wait for it to go on. What it has written stays void."""
        self._turn.head = replace(self._turn.head, steps=None)
        self._turn.hold()

    def _note(self, **progress: Any) -> None:
        turn = self._turn
        turn.head = replace(turn.head, steps=(turn.head.steps or {}) | progress | {"until": time.time() + KEPT_SECONDS})
        turn.hold()
