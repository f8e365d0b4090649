"""Removing a member, without leaving their spaces and tables ownerless."""

from dataclasses import replace

from tablegate.access.members import change_member, require_member
from tablegate.errors import invalid
from tablegate.stores.state import ANY
from tablegate.tables.model.entries import Space, TableEntry
from tablegate.tables.model.gate import visible_spaces, visible_tables
from tablegate.tables.model.keys import entry_put
from tablegate.tools.call import Call


def remove_member(call: Call, email: str, transfer_to: str | None = None) -> int:
    """For an admin or the operator, who see everything. Gives how many spaces and tables changed hands."""
    email = require_member(call.state, email).email
    heir = require_member(call.state, transfer_to).email if transfer_to else None
    if heir == email:
        raise invalid("transfer_to", "The new owner is the member being removed.", "Name another member.")
    everything: list[Space | TableEntry] = [*visible_spaces(call), *visible_tables(call)]
    owned = [each for each in everything if each.owner == email]
    if owned and not heir:
        message = f"{email} owns {len(owned)} of the spaces and tables."
        raise invalid("transfer_to", message, "Name their new owner with --transfer-to EMAIL.")
    # The member goes last, so that a removal which is cut short can simply be run again.
    call.state.commit_in_batches([entry_put(replace(each, owner=heir or email), ANY) for each in owned])
    change_member(call.state, email, active=False)
    return len(owned)
