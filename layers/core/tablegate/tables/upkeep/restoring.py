"""A restore brings back data, and never what was withdrawn since: access, or records that were erased.

It only narrows. Access that was given since is left out, because it was given to the data as it is now, which may lack
a column or a row that the backup has.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tablegate.access.caller import TIERS, Tier
from tablegate.access.members import EVERYONE, MEMBERS, find_member, member_id, member_key
from tablegate.access.withdrawing import Withdrawal, beside_later, end_credentials, narrow_members
from tablegate.config import Config
from tablegate.stores.state import Key, Put, State
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import open_table
from tablegate.tables.model.keys import HEADS, SPACES, TABLES, entry_put, space_put
from tablegate.tables.spaces.proposals import discard_open_proposals
from tablegate.tables.storage.journal import ACTIVITY, Activity, Head
from tablegate.tables.storage.layout import PRESENTS
from tablegate.tables.storage.unfiltered import ROWS, records_of
from tablegate.tables.upkeep.erasing import erasure_words
from tablegate.tables.upkeep.scrubbing import whole_journal
from tablegate.tools.call import Call

Erasure = Activity


def is_another_workspace(state: State, other: State) -> bool:
    """Each joining has a random mark."""
    ours, theirs = ({item.data["membership"] for item in each.query(MEMBERS)} for each in (state, other))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def knows_all_of(later: State, state: State) -> bool:
    """One that went on from an earlier backup can't tell what became of the members and writes that it lacks."""
    theirs = {entry.id for entry in whole_journal(later)}
    has_writes = all(entry.pending or entry.id in theirs for entry in whole_journal(state))
    return has_writes and all(found for _, found in beside_later(state, later, MEMBERS))


def narrow_access(state: State, later: State, config: Config) -> Iterator[Withdrawal]:
    for withdrawal in narrow_members(state, later, config):
        if withdrawal.to == "removed":
            discard_open_proposals(state, withdrawal.whom)
        yield withdrawal
    yield from end_credentials(state, later)
    yield from _narrow_spaces(state, later)
    yield from _narrow_tables(state, later)


def later_erasures(state: State, later: State) -> Iterator[Erasure]:
    """Those that the restored state lacks. Ids beyond its own will go to other records, and are left out."""
    for entry in (each for each in whole_journal(later) if each.erased_ids and each.table_id):
        known, head = state.get_many([Key(ACTIVITY, entry.id), Key(HEADS, str(entry.table_id))])
        if head and not known:
            yield from _below(entry, Head.load(head).next_id)


def of_shared_records(call: Call, later: State, erasures: Sequence[Erasure]) -> Iterator[Erasure]:
    """A state that went on from an earlier backup has given the same ids to other records since that one."""
    theirs, parted = {entry.id for entry in whole_journal(later)}, dict[str | None, int]()
    for entry in whole_journal(call.state):
        if entry.rows and not entry.pending and entry.id not in theirs:
            parted[entry.table_id] = min(entry.revision, parted.get(entry.table_id, entry.revision))
    for entry in erasures:
        if entry.table_id not in parted:
            yield entry
            continue
        history = f"{ROWS} WHERE {records_of(open_table(call, str(entry.table_id)))} AND revision NOT IN {PRESENTS}"
        older = f"SELECT id FROM {history} GROUP BY id HAVING min(revision) < {parted[entry.table_id]}"
        yield from _below(entry, call.read(f"SELECT max(id) + 1 FROM ({older})")[0][0])


def enter_erasure(state: State, erasure: Erasure) -> None:
    """In the feed, where `reconcile` finds it."""
    state.commit(replace(erasure, revision=0, structure_version=0, pending=False).put())


def _below(erasure: Erasure, end: int) -> Iterator[Erasure]:
    if ids := [each for each in erasure.erased_ids if each < end]:
        summary, description = erasure_words(ids)
        yield replace(erasure, summary=summary, description=description, erased_ids=ids)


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
    ours, theirs = ({item.key.name: Space.load(item.data) for item in each.query(SPACES)} for each in (state, later))
    for item, found in beside_later(state, later, TABLES):
        old = ours.get(item.data["space_id"])
        if not (found and old and (today := theirs.get(found.data["space_id"]))):
            continue
        then, now, table_id, new = item.data, found.data, item.key.name, ours.get(today.space_id)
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
    reads = {**narrow.grants, narrow.owner: narrow.owners_tier}
    return all(name == wide.owner or TIERS.index(tier) <= _rank(wide.grants, name) for name, tier in reads.items())
