"""What a member has allowed an OAuth client to do, and the tokens that come of it.

A grant's item names all of its working tokens, and they change only in one batch with that item. So a refresh and an
ending can't both win, and no token outlives its grant.
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from tablegate.access.credentials import DAY, Credential, mint, verify
from tablegate.access.digests import digest
from tablegate.access.members import Member, find_member, member_id
from tablegate.stores.state import ABSENT, Change, Conflict, Delete, Item, Key, Put, State

CODE_SECONDS = 5 * 60
ACCESS_SECONDS = 60 * 60
REFRESH_SECONDS = 30 * DAY


@dataclass(frozen=True)
class Grant:
    email: str
    membership: str
    client_id: str
    client_name: str
    redirect_host: str
    scopes: list[str]
    resource: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created_at: int = field(default_factory=lambda: int(time.time()))
    # The keys of its credentials. The access token before the newest is kept, for calls that are under way.
    access_keys: list[Key] = field(default_factory=list)
    refresh_keys: list[Key] = field(default_factory=list)
    # As a Caller has it.
    only: list[str] | None = None

    @property
    def key(self) -> Key:
        return _grant_key(self.email, self.id)


@dataclass(frozen=True)
class Code:
    """A member's consent, which becomes a grant when the client proves that it is the one that asked."""

    grant: Grant
    challenge: str
    redirect_uri: str
    redirect_was_given: bool


class Tokens(NamedTuple):
    access: str
    refresh: str
    scopes: list[str]


def list_grants(state: State, email: str) -> list[Grant]:
    """A member's connected clients, oldest first."""
    member = find_member(state, email)
    stored = (Grant(**item.data) for item in state.query("grants", member_id(email)))
    current = (grant for grant in stored if member and grant.membership == member.membership)
    return sorted(current, key=lambda grant: grant.created_at)


def end_grant(state: State, grant: Grant) -> None:
    while item := state.get(grant.key):
        latest = Grant(**item.data)
        try:
            return state.commit(Delete(item.key, item.stamp), *_deletes(latest.access_keys + latest.refresh_keys))
        except Conflict:
            continue
    return None


def issue_code(state: State, code: Code, secret: str) -> None:
    state.commit(Put(_code_key(secret), asdict(code), expires_at=time.time() + CODE_SECONDS))


def awaits_its_client(state: State, secret: str) -> bool:
    code, spent = state.get_many([_code_key(secret), _spent_key(secret)])
    return bool(code and not spent)


def find_code(state: State, secret: str) -> Code | None:
    """Also one that was already redeemed, so that its second use can end the grant."""
    item = state.get(_code_key(secret))
    return replace(Code(**item.data), grant=Grant(**item.data["grant"])) if item else None


def redeem_code(state: State, secret: str, grant: Grant) -> Tokens | None:
    member = find_member(state, grant.email)
    if not member or member.membership != grant.membership:
        return None
    return _spend(state, secret, member, grant, grant.scopes, ABSENT)


def find_grant(state: State, token: str) -> Grant | None:
    """The grant behind a working access token, or behind a refresh token, spent or not."""
    if verified := verify(state, token, ("access", "refresh")):
        item = _grant_item(state, verified.credential)
    else:
        spent = state.get(_spent_key(token))
        item = state.get(Key(*spent.data["grant"])) if spent else None
    return Grant(**item.data) if item else None


def refresh_grant(state: State, secret: str, grant: Grant, scopes: Sequence[str]) -> Tokens | None:
    """New tokens in place of a refresh token. Its second use means that someone has a copy, and ends the grant."""
    verified = verify(state, secret, ["refresh"])
    if verified and (item := _grant_item(state, verified.credential)):
        return _spend(state, secret, verified.member, Grant(**item.data), scopes, item.stamp)
    if state.get(_spent_key(secret)):
        end_grant(state, grant)
    return None


def _spend(state: State, secret: str, member: Member, grant: Grant, scopes: Sequence[str], stamp: str) -> Tokens | None:
    origin: dict[str, Any] = {"client": grant.client_name, "grant": grant.id, "resource": grant.resource}
    origin["only"] = grant.only
    access_secret, access = mint(member, "access", scopes, ACCESS_SECONDS, **origin)
    refresh_secret, refresh = mint(member, "refresh", grant.scopes, REFRESH_SECONDS, **origin)
    renewed = replace(grant, access_keys=[*grant.access_keys[-1:], access.key], refresh_keys=[refresh.key])
    try:
        state.commit(
            Put(_spent_key(secret), {"grant": grant.key}, expect=ABSENT, expires_at=refresh.expires_at),
            Put(grant.key, asdict(renewed), expect=stamp, expires_at=refresh.expires_at),
            access.put(),
            refresh.put(),
            *_deletes(grant.access_keys[:-1] + grant.refresh_keys),
        )
    except Conflict:
        # The secret was spent before, or the grant has just ended.
        end_grant(state, grant)
        return None
    return Tokens(access_secret, refresh_secret, access.scopes)


def _deletes(keys: Sequence[Key]) -> list[Change]:
    # A stored key comes back as a list.
    return [Delete(Key(*key)) for key in keys]


def _grant_item(state: State, credential: Credential) -> Item | None:
    return state.get(_grant_key(credential.email, credential.grant))


def _grant_key(email: str, identifier: str) -> Key:
    return Key("grants", f"{member_id(email)}#{identifier}")


def _code_key(secret: str) -> Key:
    return Key("oauth-codes", digest(secret))


def _spent_key(secret: str) -> Key:
    return Key("oauth-spent", digest(secret))
