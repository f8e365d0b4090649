"""Taking over what later erasures did to typed texts.

Repeating an erasure isn't enough: a record may have been given a value after the backup, while a view had it before.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tablegate.access.members import all_members
from tablegate.stores.state import Item, Key, Put, State
from tablegate.tables.model.edits import Edit, before_edit
from tablegate.tables.model.keys import STRUCTURES, TABLES, structure_puts
from tablegate.tables.model.structure import Structure
from tablegate.tables.spaces.proposals import proposals_of
from tablegate.tables.spaces.saved_queries import QUERIES, VERSIONS
from tablegate.tables.storage.journal import ACTIVITY
from tablegate.tables.upkeep.scrubbing import PAGE_ITEMS, whole_journal

_MARK = re.compile(r"\[erased|erased_\d")


def take_redactions(state: State, later: State) -> list[Put]:
    """Gives the feed entries, proposals, versions of queries and tables that lost a value."""
    changes = [*_structures(state, later)]
    for ours, theirs in _written_once(state, later):
        if (clean := _redacted(ours.data, theirs.data)) != ours.data:
            changes.append([Put(ours.key, clean, ours.stamp)])
    for puts in changes:
        state.commit(*puts)
    return [put for puts in changes for put in puts]


def _written_once(state: State, later: State) -> Iterator[tuple[Item, Item]]:
    """Items whose texts only an erasure changes, each with its later self."""
    proposals = [item for member in all_members(later) for item in proposals_of(later, member.email)]
    for items in (later.scan(ACTIVITY, PAGE_ITEMS), proposals):
        marked = (item for item in items if _MARK.search(str(item.data)))
        yield from ((ours, theirs) for theirs in marked if (ours := state.get(theirs.key)))
    # A version moves when the next is saved. Its time tells it from one of the same number in another history.
    versions = {_saving(item): item for item in _versions(later) if _MARK.search(str(item.data))}
    yield from ((ours, versions[_saving(ours)]) for ours in _versions(state) if _saving(ours) in versions)


def _versions(state: State) -> Iterator[Item]:
    return (item for partition in (QUERIES, VERSIONS) for item in state.scan(partition, PAGE_ITEMS))


def _saving(version: Item) -> tuple[str, int, float]:
    return version.data["id"], version.data["version"], version.data["at"]


def _structures(state: State, later: State) -> Iterator[list[Put]]:
    """The later one, taken back by its edits, differs from ours only by erasures, which are no edits."""
    our_edits, their_edits = _edits(state), _edits(later)
    for listed in state.query(TABLES):
        table_id = listed.key.name
        keys = [Key(STRUCTURES, table_id), listed.key]
        (stored, _), (found, entry) = state.get_many(keys), later.get_many(keys)
        if not (stored and found and entry and our_edits[table_id].keys() <= their_edits[table_id].keys()):
            continue
        ours, theirs = Structure.load(stored.data, listed.data), Structure.load(found.data, entry.data)
        for write, edit in reversed(their_edits[table_id].items()):
            theirs = theirs if write in our_edits[table_id] else before_edit(theirs, edit)
        clean = Structure.load(_redacted(ours.stored(), theirs.stored()), _redacted(ours.heading, theirs.heading))
        if clean != ours:
            yield structure_puts(listed, clean)


def _edits(state: State) -> defaultdict[str | None, dict[str, Edit]]:
    """By table, then by write in their order."""
    edits = defaultdict[str | None, dict[str, Edit]](dict)
    made = (entry for entry in whole_journal(state) if entry.edit and not entry.pending)
    for entry in sorted(made, key=lambda entry: entry.revision):
        edits[entry.table_id][entry.id] = entry.edit or {}
    return edits


def _redacted(ours: Any, theirs: Any) -> Any:
    match ours, theirs:
        case str(), str() if len(_MARK.findall(theirs)) > len(_MARK.findall(ours)):
            return theirs
        case dict(), dict():
            return {key: _redacted(value, theirs.get(key)) for key, value in ours.items()}
        case list(), list() if len(ours) == len(theirs):
            return list(map(_redacted, ours, theirs))
    return ours
