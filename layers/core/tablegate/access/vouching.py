"""Once a member has signed in through the identity provider, their access lasts only a day beyond its last word.

The provider is asked by way of the refresh token that it gave at the sign-in. Silence pauses the member until it
answers again. A refusal also ends their sign-ins and connected clients.

The token is stored encrypted. One that can't be decrypted counts as none, but is kept, in case its key comes back.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from tablegate.access.credentials import DAY, Verified, has_lapsed, list_credentials, revoke, vouching_key, vouching_put
from tablegate.access.encryption import Cipher
from tablegate.access.grants import end_grant, list_grants
from tablegate.access.identity import IdentityProvider
from tablegate.access.members import Member, find_member, member_id
from tablegate.stores.state import Change, Conflict, Delete, Item, Key, Put, State

ASK_SECONDS = 60 * 60
RETRY_SECONDS = 2 * 60
_ASKING_SECONDS = 15
ACCOUNTS = "oauth-accounts"


@dataclass(frozen=True)
class _Account:
    email: str
    membership: str
    issuer: str
    client_id: str
    # Encrypted.
    refresh_token: str
    ask_at: float
    # A provider may replace the token with each use, and take a second use for theft. So one asks at a time.
    asking_until: float = 0

    def put(self) -> Put:
        return Put(_account_key(self.email), asdict(self))


def by_provider(member: Member, provider: IdentityProvider, cipher: Cipher, refresh_token: str) -> list[Change]:
    """What lands with a sign-in there. Some providers give a refresh token only the first time."""
    if not refresh_token:
        return [vouching_put(member, DAY)]
    source, token = (provider.issuer, provider.client_id), cipher.encrypt(refresh_token)
    account = _Account(member.email, member.membership, *source, token, time.time() + ASK_SECONDS)
    return [vouching_put(member, DAY), account.put()]


def by_link(link: Verified, provider: IdentityProvider | None) -> list[Change]:
    """A link is the operator's word: for a day, or for good where there is no provider any more."""
    if not link.vouching:
        return []
    return [vouching_put(link.member, DAY) if provider else Delete(link.vouching.key)]


def paused(state: State, members: Sequence[Member]) -> set[str]:
    items = state.get_many([vouching_key(member_id(member.email)) for member in members])
    return {member.email for member, item in zip(members, items, strict=True) if has_lapsed(item, member)}


def can_ask_about(state: State, cipher: Cipher, email: str) -> bool:
    item = state.get(_account_key(email))
    return bool(item and cipher.decrypt(_Account(**item.data).refresh_token))


def due(state: State) -> list[str]:
    """Whom to ask about, the longest overdue first."""
    accounts = sorted((_Account(**item.data) for item in state.query(ACCOUNTS)), key=lambda account: account.ask_at)
    return [account.email for account in accounts if account.ask_at <= time.time()]


def ask_about(
    state: State, provider: IdentityProvider, cipher: Cipher, email: str, renew: Callable[[str], str | None]
) -> bool:
    """Ask, if that is due, and give whether the member was cut off. `renew` gives the next token, or None for a no."""
    # Whoever wins a conflict knows better: they are asking, or have just signed the member in.
    with suppress(Conflict):
        item = _when_free(state, email)
        if not item or (account := _Account(**item.data)).ask_at > time.time():
            return False
        member = find_member(state, email)
        is_current = (account.issuer, account.client_id) == (provider.issuer, provider.client_id)
        if not (is_current and member and member.membership == account.membership):
            state.commit(Delete(item.key, item.stamp))
            return False
        if not (refresh_token := cipher.decrypt(account.refresh_token)):
            return False
        account = replace(account, ask_at=time.time() + RETRY_SECONDS, asking_until=0)
        stamp = _replace(state, item.stamp, replace(account, asking_until=time.time() + _ASKING_SECONDS))
        try:
            token = renew(refresh_token)
        except Exception:
            _replace(state, stamp, account)
            raise
        if token:
            renewed = replace(account, refresh_token=cipher.encrypt(token), ask_at=time.time() + ASK_SECONDS)
            _replace(state, stamp, renewed, vouching_put(member, DAY))
            return False
        # The account goes last, so that an ending which is cut short is done again.
        stamp = _replace(state, stamp, account, vouching_put(member, 0))
        revoke(state, list_credentials(state, ["session", "link"], email))
        for grant in list_grants(state, email):
            end_grant(state, grant)
        with suppress(Conflict):
            state.commit(Delete(item.key, stamp))
        return True
    # The caller goes by the answer that they are getting.
    _when_free(state, email)
    return False


def _when_free(state: State, email: str) -> Item | None:
    while (item := state.get(_account_key(email))) and item.data["asking_until"] > time.time():
        time.sleep(0.05)
    return item


def _replace(state: State, stamp: str, account: _Account, *beside: Change) -> str:
    put = replace(account.put(), expect=stamp)
    state.commit(put, *beside)
    return put.stamp


def _account_key(email: str) -> Key:
    return Key(ACCOUNTS, member_id(email))
