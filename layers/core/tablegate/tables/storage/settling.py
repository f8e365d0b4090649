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


def completion(state: State, activity: Activity) -> list[Change]:
    changes: list[Change] = [replace(activity, pending=False).put()]
    # An undo that restored nothing can be tried again, once what was in its way has been undone.
    if activity.undoes and (activity.rows or activity.edit):
        changes.append(replace(load_activity(state, activity.undoes), undone_by=activity.id).put())
    return changes


def settle(deployment: Deployment, item: Item) -> None:
    """Free the lease that a head item holds, deciding its pending write for good. Safe at any time, for anyone."""
    state, table_id, head = deployment.state, item.key.name, Head(**item.data)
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
            changes = [
                Delete(entry.key),
                *([Delete(Key(ANSWERS, activity.answer_name))] if activity.answer_name else []),
            ]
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
    if item and Head(**item.data).is_abandoned:
        settle(deployment, item)
        return deployment.state.get(key)
    return item


def settle_all(deployment: Deployment) -> None:
    """For a start or a backup: don't wait for leases to run out."""
    for item in deployment.state.query(HEADS):
        if item.data["lease_until"] is not None:
            settle(deployment, item)
