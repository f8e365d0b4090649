"""The one way that anything is written. Writers of a table take turns, and readers never wait."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

from tablegate.access.caller import Tier
from tablegate.access.credentials import as_now, standing_keys
from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import Change, Check, Conflict, Key, Put, StateUnavailable
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.model.keys import HEADS, structure_puts
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.journal import Activity, Answer, Head, Intent, outcome_unknown
from tablegate.tables.storage.patches import Patches
from tablegate.tables.storage.settling import completion, has_landed, settle, withdrawal
from tablegate.tables.storage.waiting import Line, Patience
from tablegate.tables.storage.whole_rows import Finished
from tablegate.tools.budget import budget_left, count_written, require_budget
from tablegate.tools.call import Call

LEASE_SECONDS = 25
# A write whose access was checked longer ago checks it again before it goes out. A small one is spared that round trip.
FRESH_SECONDS = 0.5
_ENTRY_BYTES = 1024

Outcome = TypeVar("Outcome")


@dataclass
class Write(Generic[Answer]):
    """What a turn is to do: append patches, or replace the structure, or neither. Never both."""

    answer: Answer
    summary: str
    rows: int = 0
    columns: list[str] = field(default_factory=list)
    patches: Patches | Finished | None = None
    structure: Structure | None = None
    # More fields for its Activity.
    facts: dict[str, Any] = field(default_factory=dict)
    # In bytes, of the rows that the engine copies for it.
    size: int = 0
    # What else must land with it, if it has no patches.
    changes: list[Change] = field(default_factory=list)


class Turn:
    """A writer's view of one table. What it reads stays true, or its commit fails with Conflict and it starts again."""

    def __init__(
        self, intent: Intent, table: Table, job: str | None = None, leaving: list[Change] | None = None
    ) -> None:
        """It goes on with the write in steps that is under way, if that is this `job`."""
        self.call = intent.call
        self.table = table
        self.intent, self.job, head = intent, job, Head.load(table.head)
        goes_on = head.steps and head.steps["job"] == job
        self.head = head if goes_on else replace(head, revision=head.revision + 1, steps=None)
        self._deployment = intent.call.deployment
        self._stamp = table.head.stamp
        self._holds_lease = False
        # A Line's, for its first commit.
        self._leaving = leaving or []
        # A write that is pending on a guess: what was said of it, and its entry.
        self._foretold: tuple[object, Activity] | None = None

    def take_ids(self, count: int) -> range:
        first = self.head.next_id
        self.head = replace(self.head, next_id=first + count)
        return range(first, first + count)

    def take_slots_up_to(self, next_slot: int) -> None:
        self.head = replace(self.head, next_slot=next_slot)

    def hold(self) -> None:
        """Take or renew the lease, which also reserves the revision and what was taken so far."""
        if not self.intent.is_dry_run:
            self._commit(replace(self.head, lease_until=time.time() + LEASE_SECONDS))

    def foretelling(self, likely: Write[Answer], prepare: Callable[[], Write[Answer]]) -> Write[Answer]:
        """Saves a round trip, by storing the `likely` write as pending while the real one is worked out."""
        if self.intent.is_dry_run or self._holds_lease:
            return prepare()
        told, (activity, remembered) = self._told_of(likely), self._signed(likely)

        def foretell() -> None:
            self._open(activity, remembered)
            self._foretold = told, activity

        steps: list[Any] = self._deployment.state.together(prepare, foretell)
        write: Write[Answer] = steps[0]
        if not write.patches or self._told_of(write) != told:
            self._withdraw()
        return write

    def is_current(self) -> bool:
        item = self._deployment.state.get(Key(HEADS, self.table.id))
        return item is not None and item.stamp == self._stamp

    def release(self) -> None:
        """Best effort: a lease that stays behind runs out by itself."""
        with suppress(Refusal, Conflict):
            self._withdraw()
        with suppress(Refusal, EngineError):
            item = self._deployment.state.get(Key(HEADS, self.table.id)) if self._holds_lease else None
            if item and item.data["revision"] == self.head.revision and item.data["lease_until"] is not None:
                settle(self._deployment, item)
            self._holds_lease = False

    def activity(self, summary: str, **facts: Any) -> Activity:
        where: dict[str, Any] = {
            "table_id": self.table.id,
            "table_name": self.table.name,
            "revision": self.head.revision,
        }
        return replace(self.intent.activity(summary), **where | facts)

    def finish(self, write: Write[Answer]) -> Answer:
        table, answer = self.table, write.answer
        if self._foretold:
            activity, remembered = self._foretold[1], list[Change]()
            self.intent.sign(answer, activity)
        else:
            activity, remembered = self._signed(write)
        self.call.note(columns=write.columns, rows=write.rows, wrote=True)
        if write.patches:
            if not self._foretold:
                self._open(activity, remembered)
            self._foretold = None
            self._append(statement := write.patches.statement(activity, table.structure.copy), activity)
            count_written(self.call, _ENTRY_BYTES + len(statement) + write.size)
            return answer
        changes = [*completion(self._deployment.state, activity), *remembered, *write.changes]
        if write.structure:
            self.head = replace(self.head, structure_version=write.structure.version)
            changes += structure_puts(table.entry, write.structure)
        try:
            self._commit(self.head, *changes)
        except StateUnavailable as error:
            raise outcome_unknown() from error
        count_written(self.call, _size_of(changes) + write.size)
        return answer

    def _signed(self, write: Write[Answer]) -> tuple[Activity, list[Change]]:
        version = (write.structure or self.table.structure).version
        activity = self.activity(write.summary, rows=write.rows, structure_version=version, **write.facts)
        if activity.restores:
            self.head = replace(self.head, restores=[*self.head.restores, [activity.revision, *activity.restores]])
        self.intent.sign(write.answer, activity)
        return activity, [*self.intent.remember(write.answer, activity)]

    def _told_of(self, write: Write[Answer]) -> object:
        return {**write.answer}, write.summary, write.rows, write.facts, self.call.has_read

    def _open(self, activity: Activity, remembered: list[Change]) -> None:
        opened = replace(self.head, lease_until=time.time() + LEASE_SECONDS, pending=activity.id)
        self._commit(opened, replace(activity, pending=True).put(), *remembered)

    def _withdraw(self) -> None:
        """Its INSERT was never sent, so it takes no marker."""
        foretold, self._foretold = self._foretold, None
        if foretold:
            self._commit(Head.load(self.table.head), *withdrawal(foretold[1]))

    def _append(self, statement: str, activity: Activity) -> None:
        try:
            self._deployment.engine.write(statement)
            self._commit(self.head, *completion(self._deployment.state, activity))
        except (EngineError, StateUnavailable, Conflict) as failure:
            if isinstance(failure, EngineError) and not failure.was_sent:
                raise
            try:
                landed = has_landed(self._deployment, self.table.id, self.head.revision)
            except EngineError as error:
                raise outcome_unknown() from error
            if not landed:
                # A Conflict means that someone took us for dead, and the write is tried again.
                raise failure from None

    def _commit(self, head: Head, *changes: Change) -> None:
        put = head.put(self.table.id, self._stamp)
        held_before = self._holds_lease
        # Set first: a commit that gets no answer may have taken the lease all the same.
        self._holds_lease = held_before or head.lease_until is not None
        try:
            self._deployment.state.commit(put, *changes, *self._leaving)
        except Conflict:
            self._holds_lease = held_before
            raise
        self._leaving.clear()
        self._stamp, self._holds_lease = put.stamp, head.lease_until is not None


def write_table(
    intent: Intent, table_id: str, prepare: Callable[[Turn], Write[Answer]], need: Tier = "rows", job: str | None = None
) -> Answer:
    """Run `prepare`, perhaps more than once, and apply the Write that it gives, whole or not at all."""
    if intent.is_dry_run:
        intent.call.require_read("A dry run tells what cells hold, so it")
        return prepare(Turn(intent, open_table(intent.call, table_id, need))).answer
    call, beside = intent.call, [intent.answer_key] if intent.answer_key else []
    with closing(Line(call.deployment, table_id)) as line:
        opened: list[Any] = call.state.together(
            partial(open_table, call, table_id, beside=beside), line.ahead, partial(budget_left, call)
        )
        (table, ahead, left), was_overtaken, checked_at = opened, False, call.started
        while True:
            head, remembered = Head.load(table.head), next(iter(table.beside), None)
            answer: Answer | None = remembered and intent.first_answer(remembered)
            if answer:
                return answer
            table.require(need)
            if not remembered:
                require_budget(call, left, puts_right=job is not None or need not in ("rows", "write"))
            if (
                head.is_free_for(job)
                and head.structure_version == table.structure.version
                and not (remembered or ahead)
            ):
                with suppress(Conflict):
                    return _take_turn(Turn(intent, table, job, line.leaving), prepare, was_overtaken, checked_at)
                was_overtaken = True
            line.wait(job, remembered.data["activity"] if remembered else None)
            checked_at = time.monotonic()
            table, ahead = open_table(call, table_id, beside=beside, has_waited=True), []


def _take_turn(turn: Turn, prepare: Callable[[Turn], Write[Answer]], was_overtaken: bool, checked_at: float) -> Answer:
    try:
        # The first try saves a round trip by preparing without the lease. Later ones can't be overtaken.
        if was_overtaken:
            turn.hold()
        try:
            write = prepare(turn)
        except Refusal:
            if not turn.is_current():
                raise Conflict from None
            raise
        is_stale = time.monotonic() - checked_at > FRESH_SECONDS
        if is_stale and open_table(turn.call, turn.table.id, has_waited=True).tier != turn.table.tier:
            # Only `prepare` knows all that the write needs.
            raise Conflict
        return turn.finish(write)
    finally:
        turn.release()


def write_directory(
    intent: Intent, prepare: Callable[[], tuple[Answer, Activity, list[Change]]], reopen: Callable[[Answer], object]
) -> Answer:
    """A write that touches no existing table. `reopen` refuses a first answer whose subject is now out of sight."""
    call, made = intent.call, list[Change]()

    def changes() -> tuple[Answer, list[Change]]:
        remembered = call.state.get(intent.answer_key) if intent.answer_key else None
        answer: Answer | None = remembered and intent.first_answer(remembered)
        if answer:
            reopen(answer)
            return answer, []
        require_budget(call)
        answer, activity, made[:] = prepare()
        intent.sign(answer, activity)
        call.note(table=activity.table_id, wrote=True)
        return answer, [*made, activity.put(), *activity.index(), *intent.remember(answer, activity)]

    answer = commit_as_caller(call, changes)
    count_written(call, _ENTRY_BYTES + _size_of(made) if made else 0)
    return answer


def _size_of(changes: list[Change]) -> int:
    return sum(len(each.encoded) for each in changes if isinstance(each, Put))


def commit_as_caller(call: Call, prepare: Callable[[], tuple[Outcome, list[Change]]]) -> Outcome:
    """Run `prepare`, perhaps more than once, and commit its changes while the caller is still who they were."""
    waiting = Patience()
    while True:
        is_member = call.caller.via != "command"
        if is_member and (waiting.rounds or not call.caller.stamp):
            call.caller = as_now(call.caller, *call.state.get_many(standing_keys(call.caller)))
        outcome, changes = prepare()
        standing = Check(standing_keys(call.caller)[0], call.caller.stamp)
        try:
            # A transaction may name an item only once.
            others = [each for each in changes if each.key != standing.key]
            call.state.commit(*others, *[standing] * bool(is_member and changes))
        except Conflict:
            waiting.back_off()
        except StateUnavailable as error:
            raise outcome_unknown() from error
        else:
            return outcome
