"""One consent of a member to an OAuth client, and the tokens that come of it.

A grant's item names all of its working tokens, and they change only in one batch with that item. So a refresh and an
ending can't both win, and no token outlives its grant.
"""

import random
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

from tablegate.access.credentials import DAY, Credential, look_up, mint, verify
from tablegate.access.digests import digest
from tablegate.access.members import Member, find_member, member_id
from tablegate.stores.state import ABSENT, Change, Conflict, Delete, Item, Key, Put, State, StateUnavailable

CODE_SECONDS = 5 * 60
ACCESS_SECONDS = 60 * 60
REFRESH_SECONDS = 30 * DAY
# Clients send one refresh token from several places at once.
GRACE_SECONDS = 2 * 60
# Of each kind. All of them and the grant fit in one batch.
MOST_TOKENS = 48
_CONTENDING_SECONDS = 5
GRANTS = "grants"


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
    # The keys of its credentials, oldest first. It has none until its code is redeemed.
    access_keys: list[Key] = field(default_factory=list)
    refresh_keys: list[Key] = field(default_factory=list)
    # As a Caller has it.
    only: list[str] | None = None
    # When it last gave tokens.
    used_at: int = 0
    # The scopes that a later consent took away. Its client doesn't know, and may go on asking for them.
    withdrawn: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        # A stored key comes back as a list.
        keys: dict[str, Any] = {name: [Key(*key) for key in data[name]] for name in ("access_keys", "refresh_keys")}
        return cls(**data | keys)

    @property
    def key(self) -> Key:
        return _grant_key(self.email, self.id)

    def put(self, expect: str) -> Put:
        seconds = REFRESH_SECONDS if self.refresh_keys else CODE_SECONDS
        return Put(self.key, asdict(self), expect, (self.used_at or time.time()) + seconds)


@dataclass(frozen=True)
class Code:
    """What a client exchanges for its grant's first tokens, once it proves that it is the one that asked."""

    grant: Grant
    challenge: str
    redirect_uri: str
    redirect_was_given: bool


class Tokens(NamedTuple):
    access: str
    refresh: str
    scopes: list[str]


def list_grants(state: State, email: str) -> list[Grant]:
    """Oldest first, with those whose code still waits."""
    member = find_member(state, email)
    stored = (Grant.load(item.data) for item in state.query(GRANTS, member_id(email)))
    current = (grant for grant in stored if member and grant.membership == member.membership)
    return sorted(current, key=lambda grant: grant.created_at)


def end_grant(state: State, grant: Grant) -> None:
    while item := state.get(grant.key):
        latest = Grant.load(item.data)
        with suppress(Conflict):
            return state.commit(Delete(item.key, item.stamp), *map(Delete, latest.access_keys + latest.refresh_keys))
    return None


def issue_code(state: State, code: Code, secret: str) -> None:
    """The grant is stored from now on, so that revoking or narrowing reaches a code that still waits."""
    state.commit(Put(_code_key(secret), asdict(code), expires_at=time.time() + CODE_SECONDS), code.grant.put(ABSENT))


def awaits_its_client(state: State, secret: str) -> bool:
    code, spent = state.get_many([_code_key(secret), _spent_key(secret)])
    return bool(code and not spent)


def find_code(state: State, secret: str) -> Code | None:
    """Also one that was already redeemed, so that its second use can end the grant."""
    item = state.get(_code_key(secret))
    return replace(Code(**item.data), grant=Grant.load(item.data["grant"])) if item else None


def redeem_code(state: State, secret: str, grant: Grant) -> Tokens | None:
    while True:
        item, spent = state.get_many([grant.key, _spent_key(secret)])
        if spent or not item or not (member := _member_of(state, grant)):
            end_grant(state, grant)
            return None
        with suppress(Conflict):
            return _give_tokens(state, member, item, grant.scopes, _spending(secret, grant, 0))


def find_grant(state: State, token: str) -> Grant | None:
    """The grant behind a working access token, or behind a refresh token, spent or not."""
    if verified := look_up(state, token, ("access", "refresh")):
        item = _grant_item(state, verified.credential)
    else:
        spent = state.get(_spent_key(token))
        item = state.get(Key(*spent.data["grant"])) if spent else None
    return Grant.load(item.data) if item else None


def refresh_grant(state: State, secret: str, grant: Grant, scopes: Sequence[str]) -> Tokens | None:
    """New tokens in place of a refresh token, and more of them for each use within the grace.

    A use after that means that someone has a copy, and ends the grant.
    """
    give_up_at = time.monotonic() + _CONTENDING_SECONDS
    while True:
        try:
            return _refresh(state, secret, grant, scopes)
        except (Conflict, StateUnavailable):
            # DynamoDB turns away batches that meet on one item. If one did land, the grace covers the next.
            if time.monotonic() > give_up_at:
                raise StateUnavailable from None
            time.sleep(random.uniform(0, 0.05))


def _refresh(state: State, secret: str, grant: Grant, scopes: Sequence[str]) -> Tokens | None:
    # In this order, since a token is deleted and marked as spent at once.
    unspent = verify(state, secret, ["refresh"])
    item, spent = state.get_many([grant.key, _spent_key(secret)])
    if not item:
        return None
    if spent:
        if time.time() > spent.data.get("grace_until", 0) or not (member := _member_of(state, grant)):
            end_grant(state, grant)
            return None
        return _give_tokens(state, member, item, scopes)
    if not unspent:
        return None
    spending = _spending(secret, grant, time.time() + GRACE_SECONDS)
    return _give_tokens(state, unspent.member, item, scopes, spending, replacing=unspent.item.key)


def _give_tokens(
    state: State, member: Member, item: Item, asked: Sequence[str], *beside: Change, replacing: Key | None = None
) -> Tokens | None:
    grant = Grant.load(item.data)
    if not (scopes := [scope for scope in asked if scope in grant.scopes]):
        return None
    origin: dict[str, Any] = {"client": grant.client_name, "grant": grant.id, "resource": grant.resource}
    origin["only"] = grant.only
    access_secret, access = mint(member, "access", scopes, ACCESS_SECONDS, **origin)
    refresh_secret, refresh = mint(member, "refresh", grant.scopes, REFRESH_SECONDS, **origin)
    renewed = replace(
        grant,
        access_keys=[*grant.access_keys, access.key][-MOST_TOKENS:],
        refresh_keys=[*(key for key in grant.refresh_keys if key != replacing), refresh.key][-MOST_TOKENS:],
        used_at=refresh.created_at,
    )
    dropped = {*grant.access_keys, *grant.refresh_keys}.difference(renewed.access_keys, renewed.refresh_keys)
    state.commit(renewed.put(item.stamp), access.put(), refresh.put(), *map(Delete, dropped), *beside)
    return Tokens(access_secret, refresh_secret, access.scopes)


def _spending(secret: str, grant: Grant, grace_until: float) -> Put:
    spent = {"grant": grant.key, "grace_until": grace_until}
    return Put(_spent_key(secret), spent, expect=ABSENT, expires_at=time.time() + REFRESH_SECONDS)


def _member_of(state: State, grant: Grant) -> Member | None:
    member = find_member(state, grant.email)
    return member if member and member.membership == grant.membership else None


def _grant_item(state: State, credential: Credential) -> Item | None:
    return state.get(_grant_key(credential.email, credential.grant))


def _grant_key(email: str, identifier: str) -> Key:
    return Key(GRANTS, f"{member_id(email)}#{identifier}")


def _code_key(secret: str) -> Key:
    return Key("oauth-codes", digest(secret))


def _spent_key(secret: str) -> Key:
    return Key("oauth-spent", digest(secret))
