"""The one way that anything is written. Writers of a table take turns, and readers never wait."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from tablegate.access.caller import Tier
from tablegate.access.credentials import as_now, standing_keys
from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import Change, Check, Conflict, Key, StateUnavailable
from tablegate.tables.model.gate import Table, open_table
from tablegate.tables.model.keys import HEADS, structure_puts
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.journal import Activity, Answer, Head, Intent, outcome_unknown
from tablegate.tables.storage.patches import Patches, write_statement
from tablegate.tables.storage.settling import completion, has_landed, settle, settle_if_abandoned
from tablegate.tools.call import Call

LEASE_SECONDS = 25
WAIT_SECONDS = 12
FIRST_TRY_SECONDS = 3

Outcome = TypeVar("Outcome")


@dataclass
class Write(Generic[Answer]):
    """What a turn is to do: append patches, or replace the structure, or neither. Never both."""

    answer: Answer
    summary: str
    rows: int = 0
    columns: list[str] = field(default_factory=list)
    patches: Patches | None = None
    structure: Structure | None = None
    # More fields for its Activity.
    facts: dict[str, Any] = field(default_factory=dict)
    # What else must land with it, if it has no patches.
    changes: list[Change] = field(default_factory=list)


class Turn:
    """A writer's view of one table. What it reads stays true, or its commit fails with Conflict and it starts again."""

    def __init__(self, intent: Intent, table: Table, job: str | None = None) -> None:
        """It goes on with the write in steps that is under way, if that is this `job`."""
        self.call = intent.call
        self.table = table
        self.intent, self.job, head = intent, job, Head.load(table.head)
        goes_on = head.steps and head.steps["job"] == job
        self.head = head if goes_on else replace(head, revision=head.revision + 1, steps=None)
        self._deployment = intent.call.deployment
        self._stamp = table.head.stamp
        self._holds_lease = False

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

    def is_current(self) -> bool:
        item = self._deployment.state.get(Key(HEADS, self.table.id))
        return item is not None and item.stamp == self._stamp

    def release(self) -> None:
        """Best effort: a lease that stays behind runs out by itself."""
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
        table, intent, answer = self.table, self.intent, write.answer
        version = (write.structure or table.structure).version
        activity = self.activity(write.summary, rows=write.rows, structure_version=version, **write.facts)
        if activity.restores:
            self.head = replace(self.head, restores=[*self.head.restores, [activity.revision, *activity.restores]])
        intent.sign(answer, activity)
        remembered = intent.remember(answer, activity)
        self.call.note(columns=write.columns, rows=write.rows, wrote=True)
        if write.patches:
            opened = replace(self.head, lease_until=time.time() + LEASE_SECONDS, pending=activity.id)
            self._commit(opened, replace(activity, pending=True).put(), *remembered)
            self._append(write.patches, activity)
            return answer
        changes = [*completion(self._deployment.state, activity), *remembered, *write.changes]
        if write.structure:
            self.head = replace(self.head, structure_version=write.structure.version)
            changes += structure_puts(table.entry, write.structure)
        try:
            self._commit(self.head, *changes)
        except StateUnavailable as error:
            raise outcome_unknown() from error
        return answer

    def _append(self, patches: Patches, activity: Activity) -> None:
        try:
            self._deployment.engine.write(write_statement(patches, activity, self.table.structure.copy))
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
            self._deployment.state.commit(put, *changes)
        except Conflict:
            self._holds_lease = held_before
            raise
        self._stamp, self._holds_lease = put.stamp, head.lease_until is not None


def write_table(
    intent: Intent, table_id: str, prepare: Callable[[Turn], Write[Answer]], need: Tier = "rows", job: str | None = None
) -> Answer:
    """Run `prepare`, perhaps more than once, and apply the Write that it gives, whole or not at all."""
    if intent.is_dry_run:
        intent.call.require_read("A dry run tells what cells hold, so it")
        return prepare(Turn(intent, open_table(intent.call, table_id, need))).answer
    waiting = _Waiting(intent.call)
    while True:
        beside = [intent.answer_key] if intent.answer_key else []
        table = open_table(intent.call, table_id, beside=beside, has_waited=waiting.rounds > 0)
        head, remembered = Head.load(table.head), next(iter(table.beside), None)
        answer: Answer | None = remembered and intent.first_answer(remembered)
        if answer:
            return answer
        table.require(need)
        if head.is_free_for(job) and head.structure_version == table.structure.version and not remembered:
            turn = Turn(intent, table, job)
            try:
                # The first try saves a round trip by preparing without the lease. Later ones can't be overtaken.
                if waiting.rounds:
                    turn.hold()
                try:
                    write = prepare(turn)
                except Refusal:
                    if not turn.is_current():
                        raise Conflict from None
                    raise
                return turn.finish(write)
            except Conflict:
                pass
            finally:
                turn.release()
        waiting.until_free(table.id, remembered.data["activity"] if remembered else None)


def write_directory(
    intent: Intent, prepare: Callable[[], tuple[Answer, Activity, list[Change]]], reopen: Callable[[Answer], object]
) -> Answer:
    """A write that touches no existing table. `reopen` refuses a first answer whose subject is now out of sight."""
    call = intent.call

    def changes() -> tuple[Answer, list[Change]]:
        remembered = call.state.get(intent.answer_key) if intent.answer_key else None
        answer: Answer | None = remembered and intent.first_answer(remembered)
        if answer:
            reopen(answer)
            return answer, []
        answer, activity, made = prepare()
        intent.sign(answer, activity)
        call.note(table=activity.table_id, wrote=True)
        return answer, [*made, activity.put(), *activity.index(), *intent.remember(answer, activity)]

    return commit_as_caller(call, changes)


def commit_as_caller(call: Call, prepare: Callable[[], tuple[Outcome, list[Change]]]) -> Outcome:
    """Run `prepare`, perhaps more than once, and commit its changes while the caller is still who they were."""
    waiting = _Waiting(call)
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
            waiting.pause()
        except StateUnavailable as error:
            raise outcome_unknown() from error
        else:
            return outcome


class _Waiting:
    def __init__(self, call: Call) -> None:
        self.rounds = 0
        self._deployment = call.deployment
        self._give_up_at = time.monotonic() + WAIT_SECONDS

    def pause(self) -> None:
        if time.monotonic() > self._give_up_at:
            raise Refusal("TABLE_BUSY", "Another write has the table, and nothing was written.", "Try again shortly.")
        self.rounds += 1
        time.sleep(random.uniform(0, min(0.004 * 1.5 ** min(self.rounds, 10), 0.08)))

    def until_free(self, table_id: str, first_try: str | None) -> None:
        """`first_try` is the write that this call repeats. Its caller has given up on it, so it gets little grace."""
        impatient_at = time.monotonic() + FIRST_TRY_SECONDS
        while True:
            try:
                self.pause()
            except Refusal:
                if first_try:
                    raise outcome_unknown() from None
                raise
            head = settle_if_abandoned(self._deployment, table_id)
            if not head or head.data["lease_until"] is None:
                return
            if first_try and head.data["pending"] == first_try and time.monotonic() > impatient_at:
                settle(self._deployment, head)
