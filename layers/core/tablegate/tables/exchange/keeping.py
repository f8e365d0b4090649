"""Files that are kept for a short while: finished exports, and uploads that wait to be imported or attached."""

import time
from collections.abc import Iterator
from itertools import islice, product
from typing import Literal

from tablegate.deployment import Deployment
from tablegate.stores.state import Delete, Item, Key, Put
from tablegate.tables.model.entries import new_id

# The file store can't be listed, so each file is noted in one of these partitions, under its key there.
Purpose = Literal["exports", "imports"]
KEPT_SECONDS: dict[Purpose, int] = {"exports": 15 * 60, "imports": 6 * 3600}
# In place of a table's id, for an upload that has none yet, and for a query's result.
NO_TABLE = "new"


def new_key(deployment: Deployment, purpose: Purpose, table_id: str, **facts: str) -> str:
    """Before anything is stored under it, so that an erasure which starts later finds the file."""
    # Each call adds one, so a few at a time keep up, and nobody waits for a backlog.
    for key in islice(_expired(deployment, purpose), 5):
        discard(deployment, key)
    key = f"{purpose}/{table_id}/{new_id('file')}"
    deployment.state.commit(Put(_note(key), {"at": time.time(), **facts}))
    return key


def facts_of(deployment: Deployment, key: str) -> dict[str, str] | None:
    """None once it has expired or been discarded."""
    item = deployment.state.get(_note(key))
    return item.data if item and not _is_expired(item) else None


def kept_for(deployment: Deployment, table_id: str) -> list[str]:
    """Whatever could hold the table's rows."""
    return [item.key.name for item in notes_for(deployment, table_id)]


def notes_for(deployment: Deployment, table_id: str) -> list[Item]:
    places = product(KEPT_SECONDS, (table_id, NO_TABLE))
    return [item for each, its in places for item in deployment.state.query(each, f"{each}/{its}/")]


def discard(deployment: Deployment, key: str) -> None:
    deployment.files.discard(key)
    deployment.state.commit(Delete(_note(key)))
    # A writer that was still running may have stored its file, and seen its note, between those two.
    deployment.files.discard(key)


def discard_expired(deployment: Deployment) -> None:
    for key in [key for purpose in KEPT_SECONDS for key in _expired(deployment, purpose)]:
        discard(deployment, key)


def _note(key: str) -> Key:
    return Key(key.partition("/")[0], key)


def _expired(deployment: Deployment, purpose: Purpose) -> Iterator[str]:
    return (item.key.name for item in deployment.state.query(purpose) if _is_expired(item))


def _is_expired(item: Item) -> bool:
    return bool(
        item.data["at"] < time.time() - KEPT_SECONDS["imports" if item.key.partition == "imports" else "exports"]
    )
