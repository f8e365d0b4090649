"""Undoing many writes, newest first and across tables. Each is undone whole, and what time doesn't allow remains."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from tablegate.errors import Refusal
from tablegate.tables.activity.entries import Entry, activities_by_id
from tablegate.tables.storage.journal import Intent, activity_not_found
from tablegate.tables.undo.undoing import Forecast, foresee_undo, require_undoable, undo
from tablegate.tools.call import Call
from tablegate.tools.verbs import UndoArgs, Undone, UndoneWrite

SECONDS_FOR_ONE = 10
# With these, the write can be undone later.
_NOT_NOW = ("UNFINISHED", "TABLE_BUSY", "rate_limited")


class Outcome(NamedTuple):
    entry: Entry
    answer: UndoneWrite


@dataclass
class Batch:
    outcomes: list[Outcome] = field(default_factory=list)
    # The first write that wasn't reached, and why.
    stopped_at: Entry | None = None
    reason: Refusal | None = None


def undo_each(call: Call, entries: Iterable[Entry], intent: Intent | None = None) -> Batch:
    batch = Batch()
    for place, entry in enumerate(_in_time(call, entries, batch)):
        args = intent.args if intent else None
        if args and args.idempotency_key and place:
            args = args.model_copy(update={"idempotency_key": f"{args.idempotency_key}\n{place}"})
        try:
            answer = undo(call, entry.write.id, intent.description if intent else "", args)
        except Refusal as refusal:
            # What has been undone so far must still be told.
            if refusal.code in _NOT_NOW or (refusal.http_status >= 500 and batch.outcomes):
                batch.stopped_at, batch.reason = entry, refusal
                break
            if refusal.http_status >= 500 or refusal.code in ("unauthorized", "IDEMPOTENCY_CONFLICT"):
                raise
            answer = _refused(entry, refusal)
        if intent and "activity_id" not in answer:
            replace(intent, args=args).remember_unwritten(answer, entry.write)
        batch.outcomes.append(Outcome(entry, answer))
        call.see_through()
    return batch


def foresee_each(call: Call, entries: Iterable[Entry]) -> Batch:
    batch, forecasts = Batch(), dict[str, Forecast]()
    for entry in _in_time(call, entries, batch):
        assert entry.table
        forecast = forecasts.setdefault(entry.table.id, Forecast(entry.table.structure))
        try:
            require_undoable(call, entry.without(forecast.gone))
            answer = foresee_undo(call, entry, forecast)
        except Refusal as refusal:
            if refusal.http_status >= 500:
                raise
            answer = _refused(entry, refusal)
        batch.outcomes.append(Outcome(entry, answer))
    return batch


def undo_for_assistant(intent: Intent, args: UndoArgs) -> Undone:
    call = intent.call
    if args.dry_run:
        call.require_read("A dry run tells what cells hold, so it")
    entries = named_entries(call, args.activity_ids)
    for entry in entries:
        if not entry.is_theirs:
            require_undoable(call, entry)
    batch = foresee_each(call, entries) if args.dry_run else undo_each(call, entries, intent)
    writes = [answer for _, answer in batch.outcomes]
    if not call.tells_of_cells():
        # Whether a write changed anything would tell whether its guess at a cell was right.
        writes = [
            cast(UndoneWrite, {key: each.get(key) for key in each.keys() & {"undoes", "undo_url"}}) for each in writes
        ]
    answer = Undone(writes=writes, applied=not args.dry_run)
    if not call.tells_of_cells():
        answer["next"] = "What was changed since has stayed. Only a token that can read is told whether any was."
    for last in [each for each in writes if "activity_id" in each][-1:]:
        answer |= {"activity_id": last["activity_id"], "activity_url": last["activity_url"]}
    if for_a_person := [each for each in writes if "undo_url" in each]:
        listed = "&".join(f"id={each['undoes']}" for each in for_a_person)
        several = f"{call.deployment.public_url}/activity/undo?{listed}"
        answer["undo_url"] = several if for_a_person[1:] else for_a_person[0]["undo_url"]
    if remaining := [entry.write.id for entry in entries[len(writes) :]]:
        why = batch.reason.message if batch.reason else "Time ran out."
        answer |= {"remaining": remaining, "next": f"{why} Call again with the remaining ids, and a new key if any."}
    return answer


def named_entries(call: Call, activity_ids: Sequence[str]) -> list[Entry]:
    found = activities_by_id(call, activity_ids)
    for each in activity_ids:
        if each not in found or found[each].write.pending:
            raise activity_not_found(each)
    return [found[each] for each in sorted(found, reverse=True)]


def _in_time(call: Call, entries: Iterable[Entry], batch: Batch) -> Iterator[Entry]:
    for entry in entries:
        if batch.outcomes and call.seconds_left < SECONDS_FOR_ONE:
            batch.stopped_at = entry
            return
        yield entry


def _refused(entry: Entry, refusal: Refusal) -> UndoneWrite:
    return UndoneWrite(
        undoes=entry.write.id, restored_count=0, skipped_count=0, code=refusal.code, skipped=[refusal.message]
    )
