"""Every secret that stands for a member: tokens, sign-in links and browser sessions. Only hashes are stored."""

import re
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple

from tablegate.access.caller import Caller, checked_scopes
from tablegate.access.digests import digest
from tablegate.access.members import Member, all_members, find_member, member_id, member_key
from tablegate.access.quotas import count_in, counter_key, today
from tablegate.errors import Refusal
from tablegate.stores.state import Delete, Item, Key, Put, State

# "token" is made by a person for a script or an assistant; "access" and "refresh" come from an OAuth grant.
Kind = Literal["token", "access", "refresh", "link", "session", "vouching"]
# A refresh token or a link of a paused member is how their access comes back.
_PAUSABLE = ("token", "access", "session")

DAY = 86_400
TOKEN_DAYS, MOST_TOKEN_DAYS = 90, 3650
LINK_SECONDS = 15 * 60
CREDENTIALS = "credentials"
# A secret names its member, so that one round trip fetches both the credential and the member.
_SECRET = re.compile(r"tg_([0-9a-f]{16})_[A-Za-z0-9_-]{43}")


@dataclass(frozen=True)
class Credential:
    digest: str
    kind: Kind
    email: str
    membership: str
    scopes: list[str]
    created_at: int
    expires_at: int
    client: str = ""
    grant: str = ""
    # The server that an OAuth token was issued for, or the pages' own host that a session was started on.
    resource: str = ""
    # As a Caller has it.
    only: list[str] | None = None

    @property
    def id(self) -> str:
        return self.digest[:12]

    @property
    def key(self) -> Key:
        return _key(member_id(self.email), self.digest)

    def put(self) -> Put:
        return Put(self.key, asdict(self), expires_at=self.expires_at)


class Verified(NamedTuple):
    credential: Credential
    member: Member
    item: Item
    member_stamp: str
    # Only for a member who has signed in through the identity provider.
    vouching: Item | None
    counts: dict[str, int]

    @property
    def is_paused(self) -> bool:
        return self.credential.kind in _PAUSABLE and has_lapsed(self.vouching, self.member)

    def caller(self, client: str = "") -> Caller:
        credential, member = self.credential, self.member
        return Caller(
            member.email,
            member.role,
            credential.scopes,
            credential.id,
            credential.client or client,
            member.limits,
            "page" if credential.kind == "session" else "tool",
            member.groups,
            credential.only,
            self.item.key.name,
            self.member_stamp,
            self.counts,
        )


def mint(
    member: Member,
    kind: Kind,
    scopes: Sequence[str],
    seconds: float,
    *,
    client: str = "",
    grant: str = "",
    resource: str = "",
    only: list[str] | None = None,
    seed: str = "",
) -> tuple[str, Credential]:
    """A new secret and its credential, which works once its `put` is committed. A `seed` is its random part."""
    secret, now = f"tg_{member_id(member.email)}_{seed or secrets.token_urlsafe(32)}", int(time.time())
    owner = member.email, member.membership
    lifetime = now, now + int(seconds)
    origin = client, grant, resource
    return secret, Credential(digest(secret), kind, *owner, checked_scopes(scopes), *lifetime, *origin, only)


def with_seed(secret: str, seed: str) -> str:
    """What `mint` makes of a seed for the member whom another secret names."""
    return f"tg_{shape[1]}_{seed}" if (shape := _SECRET.fullmatch(secret)) else ""


def issue(state: State, member: Member, kind: Kind, scopes: Sequence[str], seconds: float, **origin: Any) -> str:
    secret, credential = mint(member, kind, scopes, seconds, **origin)
    state.commit(credential.put())
    return secret


def login_link(state: State, member: Member, public_url: str) -> str:
    address, link = mint_link(member, public_url)
    state.commit(link.put())
    return address


def mint_link(member: Member, public_url: str) -> tuple[str, Credential]:
    """As `mint`, with the address that holds the secret."""
    secret, link = mint(member, "link", ["read"], LINK_SECONDS)
    return f"{public_url}/login?link={secret}", link


def verify(state: State, secret: str, kinds: Collection[Kind]) -> Verified | None:
    found = look_up(state, secret, kinds)
    return None if found and found.is_paused else found


def look_up(state: State, secret: str, kinds: Collection[Kind], quotas: Sequence[str] = ()) -> Verified | None:
    """Also one whose member is paused, which must open nothing but can be revoked."""
    shape = _SECRET.fullmatch(secret)
    if not shape:
        return None
    keys = _key(shape[1], digest(secret)), member_key(shape[1]), vouching_key(shape[1])
    counters = [counter_key(shape[1], today(), name) for name in quotas]
    item, member_item, vouching, *counted = state.get_many([*keys, *counters])
    if not item or not member_item:
        return None
    credential, member = Credential(**item.data), Member(**member_item.data)
    is_good = credential.kind in kinds and _stands(credential, member)
    vouching = vouching if vouching and vouching.data["membership"] == member.membership else None
    counts = {key.name: count_in(each) for key, each in zip(counters, counted, strict=True)}
    return Verified(credential, member, item, member_item.stamp, vouching, counts) if is_good else None


def vouching_key(member: str) -> Key:
    """Among the credentials, which every function may read. No secret has its digest, so it opens nothing."""
    return _key(member, "vouching")


def vouching_put(member: Member, seconds: int) -> Put:
    """The item outlasts its time, since having none means that the member needs nobody's word."""
    now = int(time.time())
    word = Credential("vouching", "vouching", member.email, member.membership, [], now, now + seconds)
    return Put(word.key, asdict(word))


def has_lapsed(vouching: Item | None, member: Member) -> bool:
    word = vouching and Credential(**vouching.data)
    return bool(word and _stands(word, member) and word.expires_at <= time.time())


def standing_keys(caller: Caller) -> list[Key]:
    """What `as_now` needs, to be fetched beside something else."""
    return [member_key(member_id(caller.email)), Key(CREDENTIALS, caller.credential)]


def as_now(caller: Caller, member_item: Item | None, item: Item | None) -> Caller:
    """For a call that has waited: its caller may have been removed, revoked or regrouped meanwhile."""
    if caller.via == "command":
        return caller
    member = member_item and Member(**member_item.data)
    is_good = member and (item and _stands(Credential(**item.data), member) if caller.credential else member.active)
    if not (is_good and member and member_item):
        raise Refusal("unauthorized", "Your access ended during this call, and nothing was written.", "Ask an admin.")
    return replace(caller, role=member.role, groups=member.groups, stamp=member_item.stamp)


def authenticate(
    state: State, authorization: str, resource: str, user_agent: str, quotas: Sequence[str] = ()
) -> Caller:
    """The caller behind an Authorization header, on the server whose MCP address is `resource`."""
    scheme, _, secret = authorization.strip().partition(" ")
    verified = look_up(state, secret.strip(), ("token", "access"), quotas) if scheme.lower() == "bearer" else None
    if not verified or verified.credential.resource not in ("", resource):
        message = "The bearer token is missing, wrong, expired or revoked."
        raise Refusal("unauthorized", message, "Sign in again, or make a token with `tablegate token create`.")
    if verified.is_paused:
        message = f"The identity provider no longer vouches for {verified.member.email}, or hasn't for a day."
        raise Refusal("unauthorized", message, "Sign in on Tablegate's pages, and this token works again.")
    return verified.caller(user_agent.partition(" ")[0][:60])


def list_credentials(state: State, kinds: Collection[Kind], email: str | None = None) -> list[Credential]:
    """Those that still work, oldest first."""
    members = {each.email: each for each in ([find_member(state, email)] if email else all_members(state)) if each}
    stored = (Credential(**item.data) for item in state.query(CREDENTIALS, member_id(email) if email else ""))
    wanted = (each for each in stored if each.kind in kinds and each.email in members)
    working = (each for each in wanted if _stands(each, members[each.email]))
    return sorted(working, key=lambda credential: credential.created_at)


def stored_keys(state: State, email: str) -> list[Key]:
    """Of all their credentials, working or not."""
    return [item.key for item in state.query(CREDENTIALS, member_id(email))]


def revoke(state: State, credentials: Sequence[Credential]) -> None:
    state.commit_in_batches([Delete(credential.key) for credential in credentials])


def _stands(credential: Credential, member: Member) -> bool:
    return member.active and member.membership == credential.membership


def _key(member: str, secret_digest: str) -> Key:
    return Key(CREDENTIALS, f"{member}#{secret_digest}")
