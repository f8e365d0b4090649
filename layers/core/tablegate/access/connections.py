"""A connected client as its member sees it: all of their grants to that client, taken as one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tablegate.access.caller import SCOPES
from tablegate.access.clients import document_host
from tablegate.access.credentials import Credential
from tablegate.access.digests import digest
from tablegate.access.grants import Code, Grant, end_grant, issue_code, list_grants
from tablegate.stores.state import Change, Conflict, Delete, Item, State


class Connection(NamedTuple):
    id: str
    newest: Grant
    scopes: list[str]
    only: list[str] | None
    created_at: int
    # Only a refresh is recorded, since checking a token writes nothing. 0 where it isn't known.
    used_at: int

    @property
    def publisher(self) -> str:
        return document_host(self.newest.client_id)


def connection_id(client_id: str) -> str:
    return digest(client_id)[:12]


def list_connections(state: State, email: str) -> list[Connection]:
    by_client: dict[str, list[Grant]] = {}
    for grant in list_grants(state, email):
        if grant.refresh_keys:
            by_client.setdefault(grant.client_id, []).append(grant)
    return list(map(_as_one, by_client.values()))


def connect(state: State, code: Code, secret: str) -> None:
    """The client's earlier grants keep working, for its other devices, within what this consent allows."""
    # Stored first, so that of two consents at once at least one sees the other.
    issue_code(state, code, secret)
    for grant in list_grants(state, code.grant.email):
        if grant.client_id == code.grant.client_id and grant.id != code.grant.id:
            _narrow(state, grant, code.grant)


def disconnect(state: State, email: str, identifier: str) -> Grant | None:
    """Gives the newest of the grants that it ended."""
    ending = [grant for grant in list_grants(state, email) if connection_id(grant.client_id) == identifier]
    for grant in ending:
        end_grant(state, grant)
    return ending[-1] if ending else None


def _as_one(grants: Sequence[Grant]) -> Connection:
    is_limited = all(grant.only is not None for grant in grants)
    return Connection(
        connection_id(grants[0].client_id),
        grants[-1],
        [scope for scope in SCOPES if any(scope in grant.scopes for grant in grants)],
        [name for grant in grants for name in grant.only or ()] if is_limited else None,
        grants[0].created_at,
        max(grant.used_at for grant in grants),
    )


def _narrow(state: State, earlier: Grant, consent: Grant) -> None:
    while item := state.get(earlier.key):
        grant = Grant.load(item.data)
        scopes, only = [each for each in grant.scopes if each in consent.scopes], _in_both(grant.only, consent.only)
        if (scopes, only) == (grant.scopes, grant.only):
            return None
        if not scopes or only == []:
            return end_grant(state, grant)
        withdrawn = grant.withdrawn + [each for each in grant.scopes if each not in scopes]
        narrowed = replace(grant, scopes=scopes, only=only, withdrawn=withdrawn)
        tokens = filter(None, state.get_many(grant.access_keys))
        with suppress(Conflict):
            return state.commit(narrowed.put(item.stamp), *(_within(narrowed, token) for token in tokens))
    return None


def _within(grant: Grant, item: Item) -> Change:
    token = Credential(**item.data)
    scopes = [each for each in token.scopes if each in grant.scopes]
    return replace(token, scopes=scopes, only=grant.only).put() if scopes else Delete(item.key)


def _in_both(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    if first is None or second is None:
        return second if first is None else first
    return [name for name in dict.fromkeys(first + second) if _covers(first, name) and _covers(second, name)]


def _covers(only: list[str], name: str) -> bool:
    kind, _, path = name.partition(":")
    return name in only or (kind == "container" and f"database:{path.partition('/')[0]}" in only)
