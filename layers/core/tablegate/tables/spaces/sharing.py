"""Who has which tier in a space. Its owner, an admin or the operator decides, and no assistant can."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from tablegate.access.caller import Tier
from tablegate.access.members import EVERYONE, Member, is_group, while_member
from tablegate.config import principal
from tablegate.errors import Refusal, invalid, shown
from tablegate.stores.state import Change
from tablegate.tables.model.entries import Reason, Space
from tablegate.tables.model.gate import open_space
from tablegate.tables.model.keys import space_put
from tablegate.tables.storage.turns import commit_as_caller
from tablegate.tools.call import Call
from tablegate.tools.shapes import checked_name

NONE = "none"
GRANTED: dict[str, Tier] = {"read": "read", "rows": "rows", "write": "write"}
MOST_GRANTS = 200


class Standing(NamedTuple):
    member: Member
    tier: Tier
    reasons: list[Reason]


def may_manage(call: Call, space: Space) -> bool:
    return call.caller.via != "tool" and (call.caller.role == "admin" or call.caller.email == space.owner)


def standings_in(space: Space, members: Iterable[Member]) -> list[Standing]:
    return [Standing(member, tier, space.reasons(member)) for member in members if (tier := space.tier_of(member))]


def share(call: Call, space_id: str, who: str, tier: str) -> Space:
    name = grantee(who)
    if tier != NONE and tier not in GRANTED:
        raise invalid("tier", f"{shown(tier)} is not a tier.", f"Choose from {NONE}, {', '.join(GRANTED)}.")

    def change(space: Space) -> tuple[Space, list[Change]]:
        is_person = name != EVERYONE and not is_group(name)
        # A mistyped email must not look like a grant that was removed.
        checks: list[Change] = [while_member(call.state, name)[1]] if is_person and name not in space.grants else []
        grants = {each: held for each, held in space.grants.items() if each != name}
        grants |= {name: GRANTED[tier]} if tier != NONE else {}
        if len(grants) > MOST_GRANTS:
            raise invalid(
                "who", f"A space has at most {MOST_GRANTS} grants.", "Put people in a group, and share with that."
            )
        return replace(space, grants=grants), checks

    before, after = change_space(call, space_id, change)
    if before.grants != after.grants:
        call.note_access("tier", name, tier, space=space_id)
    return after


def grantee(who: str) -> str:
    if name := EVERYONE if who.strip().lower() == EVERYONE else principal(who.strip()):
        return name
    raise invalid("who", f"{shown(who)} names nobody.", f"Give a member's email, group:NAME or {EVERYONE}.")


def rename_space(call: Call, space_id: str, name: str) -> Space:
    tidy = checked_name(name, "space")
    return change_space(call, space_id, lambda space: (replace(space, name=tidy), []))[1]


def change_space(
    call: Call, space_id: str, change: Callable[[Space], tuple[Space, list[Change]]]
) -> tuple[Space, Space]:
    """The space before and after. `change` also gives whatever must land with it."""

    def prepare() -> tuple[tuple[Space, Space], list[Change]]:
        space, unchanged = open_space(call, space_id)
        _require_manager(call, space)
        changed, beside = change(space)
        return (space, changed), [space_put(changed, unchanged.expect), *beside]

    return commit_as_caller(call, prepare)


def _require_manager(call: Call, space: Space) -> None:
    if not may_manage(call, space):
        message = f"Only its owner or an admin changes the space {shown(space.name)}."
        raise Refusal("PERMISSION_DENIED", message, f"Ask {space.owner}.")
