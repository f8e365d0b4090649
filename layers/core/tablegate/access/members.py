"""The workspace's people. A removed member is kept, so that old rows and history still name them."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Literal, Protocol

from tablegate.config import EMAIL, GROUP, principal
from tablegate.errors import Refusal, did_you_mean, invalid, shown
from tablegate.stores.state import ABSENT, Check, Conflict, Key, Put, State

Role = Literal["admin", "member"]
MEMBERS = "members"
EVERYONE, OPERATOR_NAME = "everyone", "operator"
PROBE_PREFIX = "doctor-"
MOST_GROUPS = 50


@dataclass(frozen=True)
class Member:
    email: str
    role: Role
    active: bool = True
    # New with each joining. A credential holds the one it was made under, so rejoining revives no old token.
    membership: str = field(default_factory=lambda: secrets.token_hex(8))
    limits: dict[str, int] = field(default_factory=dict)
    # As they were typed, since a row filter compares them with data.
    groups: list[str] = field(default_factory=list)


class Person(Protocol):
    """A member, or a caller."""

    @property
    def email(self) -> str: ...
    @property
    def role(self) -> Role: ...
    @property
    def groups(self) -> Sequence[str]: ...


def names_of(person: Person) -> tuple[str, ...]:
    """Whatever a grant or a list of readers may call them."""
    return _names(person.email, *person.groups)


@lru_cache(maxsize=4096)
def _names(email: str, *groups: str) -> tuple[str, ...]:
    return email, *filter(None, (principal(GROUP + group) for group in groups)), EVERYONE


def member_id(email: str) -> str:
    return hashlib.sha256(email.strip().lower().encode(errors="replace")).hexdigest()[:16]


def member_key(identifier: str) -> Key:
    return Key(MEMBERS, identifier)


def is_probe(name: str) -> bool:
    """Whether it is the member that `doctor` makes for a minute. Nobody else sees it, or what it owns."""
    return name.startswith(PROBE_PREFIX) and "@" not in name


def all_members(state: State) -> list[Member]:
    """Current and former members, by email."""
    people = (Member(**item.data) for item in state.query(MEMBERS) if not is_probe(item.data["email"]))
    return sorted(people, key=lambda member: member.email)


def current_members(state: State) -> list[Member]:
    return [member for member in all_members(state) if member.active]


def find_member(state: State, email: str) -> Member | None:
    item = state.get(member_key(member_id(email)))
    return Member(**item.data) if item and item.data["active"] else None


def require_member(state: State, email: str) -> Member:
    return while_member(state, email)[0]


def while_member(state: State, email: str) -> tuple[Member, Check]:
    """With the check that keeps a batch from landing after their removal."""
    item = state.get(member_key(member_id(email)))
    if item and item.data["active"]:
        return Member(**item.data), Check(item.key, item.stamp)
    if is_group(email):
        raise invalid("email", f"{shown(email)} is a group, and this takes one person.", "Give a member's email.")
    remedy = "Check the address. An admin can add them as a member."
    raise Refusal("PERSON_NOT_FOUND", f"{shown(email)} is not a member.", remedy)


def is_group(who: str) -> bool:
    return who.strip().lower().startswith(GROUP)


def members_named(state: State, who: str) -> list[Member]:
    """One member, or those who are in a group now."""
    if not is_group(who):
        return [require_member(state, who)]
    members = current_members(state)
    if named := [member for member in members if principal(who.strip()) in names_of(member)]:
        return named
    hint = did_you_mean(who, (GROUP + group for member in members for group in member.groups))
    raise Refusal("PERSON_NOT_FOUND", f"Nobody is in {shown(who)}.{hint}", "The list of members shows the groups.")


def ever_named(state: State, who: str) -> list[str]:
    """For a search of the past. A typing mistake must not look like a member who did nothing."""
    if is_group(who):
        return [member.email for member in members_named(state, who)]
    email, everyone = who.strip().lower(), [each.email for each in all_members(state)]
    if email not in (*everyone, OPERATOR_NAME):
        message = f"{shown(email)} has never been a member.{did_you_mean(email, everyone)}"
        raise Refusal("PERSON_NOT_FOUND", message, "Leave the member out to see everyone.")
    return [email]


def checked_groups(words: Iterable[str]) -> list[str]:
    groups: dict[str, str] = {}
    for word in filter(None, map(str.strip, words)):
        name = word[len(GROUP) :].strip() if is_group(word) else word
        if not (key := principal(GROUP + name)):
            message = f"{shown(word)} can't be a group's name."
            raise invalid("groups", message, "Use 1 to 60 visible characters, with no comma or colon.")
        groups.setdefault(key, name)
    if len(groups) > MOST_GROUPS:
        raise invalid("groups", f"A member is in at most {MOST_GROUPS} groups.", "Give fewer.")
    return list(groups.values())


def add_member(state: State, email: str, role: Role = "member", groups: Iterable[str] = ()) -> Member:
    email = email.strip().lower()
    if not EMAIL.fullmatch(email) or is_group(email):
        raise invalid("email", f"{shown(email)} is not an email address.", "Give one such as jane@example.com.")
    key, member = member_key(member_id(email)), Member(email, role, groups=checked_groups(groups))
    while True:
        item = state.get(key)
        if item and item.data["active"]:
            raise invalid("email", f"{email} is already a member.", "Change their role or groups instead.")
        try:
            state.commit(Put(key, asdict(member), expect=item.stamp if item else ABSENT))
        except Conflict:
            continue
        return member


def change_member(
    state: State,
    email: str,
    *,
    role: Role | None = None,
    limit: tuple[str, int | None] | None = None,
    groups: Iterable[str] | None = None,
) -> Member:
    """A `limit` is a quota's name and its rows, or None for the dataset's usual limit."""
    checked = None if groups is None else checked_groups(groups)
    while True:
        member, unchanged = while_member(state, email)
        asked = {**member.limits, **dict([limit] if limit else [])}
        limits = {name: rows for name, rows in asked.items() if rows is not None}
        in_groups = member.groups if checked is None else checked
        changed = replace(member, role=role or member.role, limits=limits, groups=in_groups)
        try:
            state.commit(
                Put(unchanged.key, asdict(changed), unchanged.expect), *_leaving_an_admin(state, member, changed)
            )
        except Conflict:
            continue
        return changed


def make_admin(state: State, email: str) -> Member:
    """Whether or not they are a member yet."""
    return change_member(state, email, role="admin") if find_member(state, email) else add_member(state, email, "admin")


def set_active(state: State, email: str, active: bool) -> bool:
    """For anyone who was ever a member. Gives what they were before."""
    while True:
        item = state.get(member_key(member_id(email)))
        assert item
        before = Member(**item.data)
        after = replace(before, active=active)
        with suppress(Conflict):
            state.commit(Put(item.key, vars(after), item.stamp), *_leaving_an_admin(state, before, after))
            return before.active


def _leaving_an_admin(state: State, before: Member, after: Member) -> list[Check]:
    """What must land with a change of a member, so that two admins who go at once can't each count on the other."""
    if _is_admin(after) or not _is_admin(before):
        return []
    for item in state.query(MEMBERS):
        if item.data["email"] != before.email and _is_admin(Member(**item.data)):
            return [Check(item.key, item.stamp)]
    raise invalid("email", f"{before.email} is the last admin.", "Make another member an admin first.")


def _is_admin(member: Member) -> bool:
    return member.active and member.role == "admin"
