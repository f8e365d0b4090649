"""Spaces and tables changing hands: by a handover, a move to another space, or a member's removal."""

from contextlib import suppress
from dataclasses import replace

from tablegate.access.members import Member, member_id, member_key, set_active, while_member
from tablegate.errors import invalid, shown
from tablegate.stores.state import MOST_BATCH_ITEMS, Change, Conflict, Item, Put, State
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import open_space
from tablegate.tables.model.keys import SPACES, TABLES, entry_put, space_put, taking_table
from tablegate.tables.spaces.proposals import discard_open_proposals
from tablegate.tables.spaces.sharing import change_space
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.verbs import Written

# With room for the space and the checks.
_AT_ONCE = MOST_BATCH_ITEMS - 3


def hand_over(call: Call, space_id: str, email: str) -> Space:
    """With the tables in it that its owner owns. They go first, so that whoever began a handover can finish it."""

    def change(space: Space) -> tuple[Space, list[Change]]:
        heir, stays = while_member(call.state, email)
        theirs = [item for item in _tables_of(call.state, space.owner) if item.data["space_id"] == space_id]
        theirs = [] if heir.email == space.owner else theirs
        moves = [entry_put(item, owner=heir.email) for item in theirs[:_AT_ONCE]]
        return (space if theirs[_AT_ONCE:] else replace(space, owner=heir.email)), [*moves, stays]

    while True:
        before, after = change_space(call, space_id, change)
        if after.owner == email.strip().lower():
            break
    if before.owner != after.owner:
        call.note_access("owner", before.owner, after.owner, space=space_id)
    return after


def move_table(call: Call, table_id: str, space_id: str) -> Written:
    def prepare(turn: Turn) -> Write[Written]:
        table, (space, unchanged) = turn.table, open_space(turn.call, space_id, "write")
        if space.space_id == table.space_id:
            raise invalid("space", f"{shown(table.name)} is in {shown(space.name)} already.", "Choose another space.")
        moved = entry_put(table.entry, space_id=space.space_id, owner=table.owner)
        _, stays = while_member(turn.call.state, table.owner)
        left.append(table.space_id)
        changes: list[Change] = [moved, taking_table(space, unchanged, table.owner), stays]
        return Write({}, f"moved the table to {space.name}", changes=changes)

    left: list[str] = []
    answer = write_table(Intent(call, "move"), table_id, prepare, "full")
    call.note_access("space", table_id, space_id, table=table_id, space=left[-1])
    return answer


def remove_member(call: Call, email: str, transfer_to: str | None = None) -> int:
    """For an admin or the operator. Gives how many spaces and tables changed hands.

    The member goes first, since from then on nothing can become theirs. A removal that was cut short is run again.
    """
    state, email = call.state, email.strip().lower()
    heir = while_member(state, transfer_to)[0].email if transfer_to else None
    if heir == email:
        raise invalid("transfer_to", "The new owner is the member being removed.", "Name another member.")
    if not (owned := _count_owned(state, email)):
        while_member(state, email)
    if heir or not owned:
        was_active = set_active(state, email, False)
        if not heir and (owned := _count_owned(state, email)) and was_active:
            set_active(state, email, True)
    if owned and not heir:
        message = f"{email} owns {owned} of the spaces and tables."
        raise invalid("transfer_to", message, "Name their new owner with --transfer-to EMAIL.")
    call.note_access("role", email, "removed")
    discard_open_proposals(state, email)
    given = _pass_on(state, email, heir)
    if given and heir:
        call.note_access("owner", email, heir, sorted({f"space:{item.data['space_id']}" for item in given}))
    return len(given)


def _pass_on(state: State, email: str, heir: str | None) -> list[Item]:
    """Their grants go too, so that joining again brings nothing back."""
    given: list[Item] = []
    while some := [(item, owner) for item, owner in _held_by(state, email) if owner or heir][:_AT_ONCE]:
        puts = [_without(email, owner or str(heir), item) for item, owner in some]
        with suppress(Conflict):
            state.commit(*puts, *([while_member(state, heir)[1]] if heir else []))
            given += [item for item, owner in some if not owner]
    return given


def _held_by(state: State, email: str) -> list[tuple[Item, str | None]]:
    """The tables and then the spaces that name them, each with its owner if that is someone else.

    A table in a space that they can't read is already its space's owner's.
    """
    items, stored = state.query(SPACES), state.get(member_key(member_id(email)))
    spaces, held = {item.key.name: Space.load(item.data) for item in items}, list[tuple[Item, str | None]]()
    for item in _tables_of(state, email):
        space = spaces.get(item.data["space_id"])
        is_dormant = space and stored and not space.tier_of(Member(**stored.data))
        held.append((item, space.owner if space and is_dormant else None))
    named = ((item, spaces[item.key.name]) for item in items)
    return held + [
        (item, None if space.owner == email else space.owner)
        for item, space in named
        if email in (space.owner, *space.grants)
    ]


def _without(email: str, owner: str, item: Item) -> Put:
    if item.key.partition == TABLES:
        return entry_put(item, owner=owner)
    space = Space.load(item.data)
    grants = {name: tier for name, tier in space.grants.items() if name != email}
    return space_put(replace(space, owner=owner, grants=grants), item.stamp)


def _tables_of(state: State, email: str) -> list[Item]:
    return [item for item in state.query(TABLES) if item.data["owner"] == email]


def _count_owned(state: State, email: str) -> int:
    return sum(owner is None for _, owner in _held_by(state, email))
