"""Removing a member, without leaving their spaces and tables ownerless."""

from dataclasses import replace

from tablegate.access.members import change_member, require_member
from tablegate.errors import invalid
from tablegate.stores.state import State
from tablegate.tables.model.gate import Space, TableEntry, list_spaces, list_tables


def owned_by(state: State, email: str) -> list[Space | TableEntry]:
    everything: list[Space | TableEntry] = [*list_spaces(state), *list_tables(state)]
    return [each for each in everything if each.owner == email]


def remove_member(state: State, email: str, transfer_to: str | None = None) -> int:
    """Gives how many spaces and tables changed hands."""
    email = require_member(state, email).email
    heir = require_member(state, transfer_to).email if transfer_to else None
    if heir == email:
        raise invalid("transfer_to", "The new owner is the member being removed.", "Name another member.")
    owned = owned_by(state, email)
    if owned and not heir:
        message = f"{email} owns {len(owned)} of the spaces and tables."
        raise invalid("transfer_to", message, "Name their new owner with --transfer-to EMAIL.")
    # The member goes last, so that a removal which is cut short can simply be run again.
    state.commit_in_batches([replace(each, owner=heir or email).put() for each in owned])
    change_member(state, email, active=False)
    return len(owned)
