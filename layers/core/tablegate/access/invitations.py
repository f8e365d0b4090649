"""Sign-in links that an admin makes on a page, for someone who has never been in.

Whoever holds a link can act as its member. So an invitation has one link at a time, and both end for good when the
member first signs in or gets a token.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from tablegate.access.credentials import Credential, mint_link
from tablegate.access.members import Member
from tablegate.errors import Refusal
from tablegate.stores.state import ABSENT, Conflict, Delete, Item, Key, State


def invite(state: State, member: Member, public_url: str) -> str:
    """Only for someone who has just been added."""
    while True:
        with suppress(Conflict):
            return _new_link(state, member, state.get(_invitation(member).key), public_url)


def invite_again(state: State, member: Member, public_url: str) -> str:
    while _stands(item := state.get(_invitation(member).key), member):
        with suppress(Conflict):
            return _new_link(state, member, item, public_url)
    message = f"{member.email} has signed in before, has had a token, or wasn't added on this page."
    raise Refusal("forbidden", message, "A link would let you act as them, so only whoever runs Tablegate makes one.")


def invited(state: State, members: Sequence[Member]) -> set[str]:
    items = state.get_many([_invitation(member).key for member in members])
    return {member.email for member, item in zip(members, items, strict=True) if _stands(item, member)}


def end_invitation(state: State, member: Member, being_spent: Collection[Key] = ()) -> None:
    """Called before they get in, so that no failure leaves a way in after them. A link `being_spent` is spared."""
    while item := state.get(_invitation(member).key):
        link = _ending_its_link(item)
        with suppress(Conflict):
            state.commit(Delete(item.key, item.stamp), *([] if link.key in being_spent else [link]))
            return


def _invitation(member: Member, link_digest: str = "") -> Credential:
    """It lies among the credentials, the one place that every function which signs people in may write to.

    No secret has its digest, so it opens nothing.
    """
    return Credential("invitation", "link", member.email, member.membership, [], 0, 0, grant=link_digest)


def _stands(item: Item | None, member: Member) -> bool:
    return item is not None and item.data["membership"] == member.membership


def _ending_its_link(item: Item) -> Delete:
    invitation = Credential(**item.data)
    return Delete(replace(invitation, digest=invitation.grant).key)


def _new_link(state: State, member: Member, earlier: Item | None, public_url: str) -> str:
    address, link = mint_link(member, public_url)
    lasting = replace(_invitation(member, link.digest).put(), expires_at=None)
    if earlier:
        state.commit(replace(lasting, expect=earlier.stamp), link.put(), _ending_its_link(earlier))
    else:
        state.commit(replace(lasting, expect=ABSENT), link.put())
    return address
