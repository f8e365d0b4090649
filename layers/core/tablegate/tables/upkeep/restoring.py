"""A restore brings back data, and never what was withdrawn since: access, or records that were erased.

It only narrows. Access that was given since is left out, because it was given to the data as it is now, which may lack
a column or a row that the backup has.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tablegate.access.caller import TIERS, Tier
from tablegate.access.members import EVERYONE, MEMBERS, find_member, member_id, member_key
from tablegate.access.withdrawing import Withdrawal, beside_later, end_credentials, narrow_members
from tablegate.stores.state import Key, Put, State
from tablegate.tables.model.entries import Space
from tablegate.tables.model.keys import HEADS, SPACES, TABLES, entry_put, space_put
from tablegate.tables.spaces.proposals import discard_open_proposals
from tablegate.tables.storage.journal import ACTIVITY, Head
from tablegate.tables.upkeep.erasing import erasure_words
from tablegate.tables.upkeep.scrubbing import whole_journal


def is_another_workspace(state: State, other: State) -> bool:
    """Each joining has a random mark."""
    ours, theirs = ({item.data["membership"] for item in each.query(MEMBERS)} for each in (state, other))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def narrow_access(state: State, later: State) -> Iterator[Withdrawal]:
    for withdrawal in narrow_members(state, later):
        if withdrawal.to == "removed":
            discard_open_proposals(state, withdrawal.whom)
        yield withdrawal
    yield from end_credentials(state, later)
    yield from _narrow_spaces(state, later)
    yield from _narrow_tables(state, later)


def carry_erasures(state: State, later: State) -> Iterator[tuple[str, list[int]]]:
    """Enter the later erasures in the feed, where `reconcile` finds them. Gives each one's table and records."""
    for entry in (each for each in whole_journal(later) if each.erased_ids and each.table_id):
        known, head = state.get_many([Key(ACTIVITY, entry.id), Key(HEADS, str(entry.table_id))])
        # Ids beyond the backup's will go to other records.
        if head and not known and (ids := [each for each in entry.erased_ids if each < Head.load(head).next_id]):
            summary, description = erasure_words(ids)
            carried = replace(entry, summary=summary, description=description, erased_ids=ids)
            state.commit(replace(carried, revision=0, structure_version=0, pending=False).put())
            yield head.key.name, ids


def _narrow_spaces(state: State, later: State) -> Iterator[Withdrawal]:
    for item, found in beside_later(state, later, SPACES):
        if not found:
            continue
        then, now = Space.load(item.data), Space.load(found.data)
        grants = _in_both(then.grants, now.grants)
        space = replace(then, owner=now.owner, grants=grants, archived=then.archived or now.archived)
        if space == then:
            continue
        state.commit(space_put(space, item.stamp), *_joining(state, later, space.owner))
        if space.owner != then.owner:
            yield Withdrawal("owner", then.owner, space.owner, space.space_id)
        if space.archived != then.archived:
            yield Withdrawal("space", space.space_id, "archived")
        for name in sorted({*then.grants, *grants}):
            if grants.get(name) != then.grants.get(name):
                yield Withdrawal("tier", name, grants.get(name, "none"), space.space_id)


def _narrow_tables(state: State, later: State) -> Iterator[Withdrawal]:
    for item, found in beside_later(state, later, TABLES):
        old = _space(state, item.data["space_id"])
        if not (found and old and (today := _space(later, found.data["space_id"]))):
            continue
        then, now, table_id, new = item.data, found.data, item.key.name, _space(state, today.space_id)
        changed = {"owner": now["owner"], "archived": then.get("archived") or now.get("archived")}
        beside, owners = list[Put](), {now["owner"]}
        is_narrower = _is_within(new or today, old)
        # After a move that only let more people in, it stays where it was.
        if is_narrower or not _is_within(old, today):
            changed |= {"space_id": today.space_id} | ({} if is_narrower else {"archived": True})
            beside += [] if new else [Put(Key(SPACES, today.space_id), today.stored())]
            owners.add(today.owner)
        if (put := entry_put(item, **changed)).data == then:
            continue
        state.commit(put, *beside, *(each for owner in owners for each in _joining(state, later, owner)))
        if put.data["space_id"] != then["space_id"]:
            yield Withdrawal("space", table_id, now["space_id"])
        if put.data["owner"] != then["owner"]:
            yield Withdrawal("owner", table_id, now["owner"])
        if put.data.get("archived") != then.get("archived"):
            yield Withdrawal("table", table_id, "archived")


def _space(state: State, space_id: str) -> Space | None:
    item = state.get(Key(SPACES, space_id))
    return Space.load(item.data) if item else None


def _joining(state: State, later: State, owner: str) -> list[Put]:
    """An owner who has joined since comes along, with no role or group that would open anything else."""
    item = None if find_member(state, owner) else later.get(member_key(member_id(owner)))
    return [Put(item.key, item.data | {"role": "member", "groups": []})] if item else []


def _rank(grants: Mapping[str, Tier], name: str) -> int:
    return max((TIERS.index(grants[each]) for each in (name, EVERYONE) if each in grants), default=-1)


def _in_both(then: Mapping[str, Tier], now: Mapping[str, Tier]) -> dict[str, Tier]:
    ranks = {name: min(_rank(then, name), _rank(now, name)) for name in (*then, *now)}
    beyond_everyone = {name: TIERS[rank] for name, rank in ranks.items() if rank > ranks.get(EVERYONE, -1)}
    in_both = {name: min(tier, now[name], key=TIERS.index) for name, tier in then.items() if name in now}
    return in_both | beyond_everyone


def _is_within(narrow: Space, wide: Space) -> bool:
    if wide.archived and not narrow.archived:
        return False
    reads = {**narrow.grants, narrow.owner: max(narrow.grants.values(), key=TIERS.index, default="read")}
    return all(name == wide.owner or TIERS.index(tier) <= _rank(wide.grants, name) for name, tier in reads.items())
