"""Closing a write: by its own caller when all went well, and otherwise by whoever finds it left open."""

import time
from contextlib import suppress
from dataclasses import replace

from tablegate.deployment import Deployment
from tablegate.stores.state import Change, Conflict, Delete, Item, Key, State
from tablegate.tables.model.keys import HEADS
from tablegate.tables.storage.journal import ACTIVITY, ANSWERS, Activity, Head, load_activity, outcome_unknown
from tablegate.tables.storage.layout import MARKER_SHEET
from tablegate.tables.storage.patches import marker_statement
from tablegate.tables.storage.unfiltered import ROWS

# Long enough for a marker and a look. If the engine is down, the next caller soon gets to try again.
_SETTLING_SECONDS = 2
_LOOKS = 5
# Within one transaction. Past it, an undo's marks may be out of date, but never what it does.
_MOST_LEVELS = 60


def completion(state: State, activity: Activity) -> list[Change]:
    return [replace(activity, pending=False).put(), *activity.index(), *undo_marks(state, activity)]


def withdrawal(activity: Activity) -> list[Change]:
    """Of a pending write that can no longer land."""
    answer = [Delete(Key(ANSWERS, activity.answer_name))] if activity.answer_name else []
    return [Delete(Key(ACTIVITY, activity.id)), *answer]


def undo_marks(state: State, activity: Activity, *, takes_back: bool = False) -> list[Change]:
    """Undoing an undo puts its write back in force, and if that was an undo too, takes the next one back again."""
    puts: list[Change] = []
    undo, is_whole = activity, True
    while undo.undoes and len(puts) < _MOST_LEVELS:
        write, is_whole = load_activity(state, undo.undoes), is_whole and not undo.left_some
        is_undone = is_whole and len(puts) % 2 == takes_back
        at = undo.revision if takes_back else activity.revision
        is_partly = not is_whole and not takes_back
        marks = {"undone_by": undo.id, "undone_at": at} if is_undone else {"undone_by": None, "undone_at": 0}
        puts.append(replace(write, **marks, is_partly_undone=is_partly).put())
        undo = write
    return puts


def settle(deployment: Deployment, item: Item) -> None:
    """Free the lease that a head item holds, deciding its pending write for good. Safe at any time, for anyone."""
    state, table_id, head = deployment.state, item.key.name, Head.load(item)
    with suppress(Conflict):
        if head.pending is None:
            return state.commit(head.freed().put(table_id, item.stamp))
        # First, so that the writer can't mark itself done after our marker has silently shut its INSERT out.
        taken = replace(head, lease_until=time.time() + _SETTLING_SECONDS).put(table_id, item.stamp)
        state.commit(taken)
        entry = state.get(Key(ACTIVITY, head.pending))
        if entry is None:
            return None
        activity = Activity.load(entry)
        if has_landed(deployment, table_id, head.revision):
            changes = completion(state, activity)
        else:
            head, changes = head.without_revision(head.revision), withdrawal(activity)
        state.commit(head.freed().put(table_id, taken.stamp), *changes)
    return None


def has_landed(deployment: Deployment, table_id: str, revision: int) -> bool:
    """The marker shares the write's deduplication token, so once either is in, the other can never land."""
    deployment.engine.write(marker_statement(table_id, revision))
    where = f"table_id = '{table_id}' AND sheet <= {MARKER_SHEET} AND revision = {revision}"
    for look in range(_LOOKS):
        if sheets := deployment.engine.read(f"SELECT DISTINCT sheet FROM {ROWS} WHERE {where}").rows:
            return sheets != [[MARKER_SHEET]]
        time.sleep(0.02 * 2**look)
    raise outcome_unknown()


def settle_if_abandoned(deployment: Deployment, table_id: str) -> Item | None:
    """The table's head, after settling a write whose lease has run out."""
    key = Key(HEADS, table_id)
    item = deployment.state.get(key)
    if item and Head.load(item).is_abandoned:
        settle(deployment, item)
        return deployment.state.get(key)
    return item


def settle_all(deployment: Deployment) -> None:
    """For a start or a backup: don't wait for leases to run out."""
    for item in deployment.state.query(HEADS):
        if item.data["lease_until"] is not None:
            settle(deployment, item)
