"""The Activity Feed, and the marks that tell an open page whether anything has changed."""

import hashlib
from collections.abc import Sequence

from tablegate.deployment import Deployment
from tablegate.stores.state import Key, State
from tablegate.tables.storage.journal import ACTIVITY, Activity
from tablegate.tables.storage.settling import settle_if_abandoned

_MARKED_WRITES = 10


def recent_activity(
    deployment: Deployment, before: str | None = None, limit: int = 30
) -> tuple[list[Activity], str | None]:
    """Finished writes, newest first, and the `before` of the next page if there is one."""
    items = deployment.state.query(ACTIVITY, after=before, descending=True, limit=limit + 1)
    entries = [Activity(**item.data) for item in items[:limit]]
    for table_id in {entry.table_id for entry in entries if entry.pending and entry.table_id}:
        # The page that shows this list is told of the outcome by its next poll.
        settle_if_abandoned(deployment, table_id)
    return [entry for entry in entries if not entry.pending], entries[-1].id if len(items) > limit else None


def activities_by_id(state: State, activity_ids: Sequence[str]) -> dict[str, Activity]:
    items = state.get_many([Key(ACTIVITY, each) for each in activity_ids])
    return {item.key.name: Activity(**item.data) for item in items if item}


def feed_mark(state: State) -> str:
    """Covers several writes, because an earlier one can finish after a later one."""
    stamps = "".join(item.stamp for item in state.query(ACTIVITY, descending=True, limit=_MARKED_WRITES))
    return hashlib.sha256(stamps.encode()).hexdigest()[:16]


def table_mark(deployment: Deployment, table_id: str) -> str:
    """One read of the state store, and none of ClickHouse unless a write was abandoned. Take it before the rows."""
    head = settle_if_abandoned(deployment, table_id)
    return head.stamp if head else ""
