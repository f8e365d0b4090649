"""Taking from a restored state the members' rights and the credentials that a later state no longer has."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import NamedTuple

from tablegate.access.connections import connection_id
from tablegate.access.credentials import CREDENTIALS, Credential
from tablegate.access.grants import GRANTS, Grant, end_grant
from tablegate.access.members import MEMBERS, Member, names_of
from tablegate.access.quotas import usual_limits
from tablegate.access.vouching import ACCOUNTS
from tablegate.config import GROUP, Config, principal
from tablegate.stores.state import Delete, Item, Put, State


class Withdrawal(NamedTuple):
    """In the words of the audit."""

    change: str
    whom: str
    to: str
    space: str | None = None


def narrow_members(state: State, later: State, config: Config) -> Iterator[Withdrawal]:
    for item, found in beside_later(state, later, MEMBERS):
        # A removed member is kept, so one that is missing is damage.
        if not found or not (then := Member(**item.data)).active:
            continue
        now = Member(**found.data)
        member = replace(
            then,
            active=now.active,
            role="member" if now.role == "member" else then.role,
            groups=[each for each in then.groups if principal(GROUP + each) in names_of(now)],
            limits=_lower_limits(then, now, config),
        )
        if member != then:
            state.commit(Put(item.key, asdict(member)))
            yield from _differences(then, member)


def end_credentials(state: State, later: State) -> Iterator[Withdrawal]:
    """Only what the later state has unchanged goes on working. A client that has refreshed holds newer tokens."""
    memberships = {item.data["membership"] for item in later.query(MEMBERS) if item.data["active"]}

    def has_ended(item: Item, found: Item | None) -> bool:
        return not found or found.data != item.data or item.data["membership"] not in memberships

    for item, found in beside_later(state, later, GRANTS):
        if has_ended(item, found):
            end_grant(state, grant := Grant.load(item.data))
            yield Withdrawal(f"client {connection_id(grant.client_id)}", grant.email, "disconnected")
    for item, found in beside_later(state, later, CREDENTIALS):
        if (credential := Credential(**item.data)).kind != "vouching" and has_ended(item, found):
            state.commit(Delete(item.key))
            if credential.kind == "token":
                yield Withdrawal(f"token {credential.id}", credential.email, "revoked")
    # To have none is to need nobody's word, so these go the other way. A provider refuses a token that it has replaced.
    words = [item for item in later.query(CREDENTIALS) if item.data["kind"] == "vouching"] + later.query(ACCOUNTS)
    held = state.get_many([word.key for word in words])
    state.commit_in_batches([Put(word.key, word.data) for word, own in zip(words, held, strict=True) if own != word])


def beside_later(state: State, later: State, partition: str) -> list[tuple[Item, Item | None]]:
    # In this order, so that an item which expires meanwhile is not taken for one that was removed.
    found = {item.key: item for item in later.query(partition)}
    return [(item, found.get(item.key)) for item in state.query(partition)]


def _lower_limits(then: Member, now: Member, config: Config) -> dict[str, int]:
    usual = {name: rows for name, rows in usual_limits(config).items() if rows is not None}
    before, after = usual | then.limits, usual | now.limits
    lowered = {name for name, rows in after.items() if rows < before.get(name, math.inf)}
    kept = {name: rows for name, rows in then.limits.items() if name not in lowered}
    return kept | {name: rows for name, rows in now.limits.items() if name in lowered}


def _differences(then: Member, now: Member) -> Iterator[Withdrawal]:
    if not now.active:
        yield Withdrawal("role", now.email, "removed")
        return
    if now.role != then.role:
        yield Withdrawal("role", now.email, now.role)
    if now.groups != then.groups:
        yield Withdrawal("groups", now.email, ", ".join(now.groups) or "none")
    for name in sorted({*then.limits, *now.limits}):
        if (rows := now.limits.get(name)) != then.limits.get(name):
            yield Withdrawal(f"quota {name}", now.email, "the usual limit" if rows is None else f"{rows:,} a day")
