"""Browser sign-ins: the session cookie, its CSRF token, and the address to return to afterwards."""

import hmac
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from tablegate.access import vouching
from tablegate.access.caller import SCOPES, Caller
from tablegate.access.credentials import DAY, LINK_SECONDS, Verified, mint, revoke, verify, with_seed
from tablegate.access.invitations import end_invitation
from tablegate.access.members import Member
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.stores.state import Change, Conflict, Delete

SESSION_SECONDS = 14 * DAY
CSRF_FIELD = "csrf"
CLIENT = "Browser"
_SESSION_COOKIE = "tablegate_session"
# Browsers drop tabs and line breaks and read "\" as "/", so each of them could hide a "//other.example".
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]*")


@dataclass(frozen=True)
class Session:
    verified: Verified
    # Derived from the cookie's secret, which no other site can read.
    csrf_token: str

    @property
    def member(self) -> Member:
        return self.verified.member

    @property
    def caller(self) -> Caller:
        return self.verified.caller(CLIENT)

    def require_csrf(self, token: str) -> None:
        if not hmac.compare_digest(token.encode(errors="replace"), self.csrf_token.encode()):
            message = "This form came from another site, or from an earlier sign-in."
            raise Refusal("forbidden", message, "Go back, reload the page and try again.")


def set_cookie(deployment: Deployment, name: str, value: str, seconds: int) -> str:
    """A Set-Cookie value. Lax, because an assistant's sign-in arrives by a link from another site."""
    secure = "; Secure" if _is_https(deployment) else ""
    return f"{_cookie_name(deployment, name)}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"


def read_cookie(deployment: Deployment, cookies: Mapping[str, str], name: str) -> str:
    return cookies.get(_cookie_name(deployment, name), "")


def start_session(deployment: Deployment, member: Member, *beside: Change, seed: str = "") -> str:
    """Sign the member in, and give the Set-Cookie value that carries the session."""
    secret, session = mint(member, "session", SCOPES, SESSION_SECONDS, resource=deployment.pages_host, seed=seed)
    end_invitation(deployment.state, member, [each.key for each in beside])
    deployment.state.commit(session.put(), *beside)
    return set_cookie(deployment, _SESSION_COOKIE, secret, SESSION_SECONDS)


def read_session(deployment: Deployment, cookies: Mapping[str, str]) -> Session | None:
    secret = read_cookie(deployment, cookies, _SESSION_COOKIE)
    verified = verify(deployment.state, secret, ["session"])
    # One that was started on a shared host may have been sent to that host's other servers.
    if not verified or verified.credential.resource != deployment.pages_host:
        return None
    return Session(verified, hmac.new(secret.encode(), b"csrf", "sha256").hexdigest())


def end_session(deployment: Deployment, session: Session) -> str:
    """Sign out, and give the Set-Cookie value that clears the cookie."""
    revoke(deployment.state, [session.verified.credential])
    return set_cookie(deployment, _SESSION_COOKIE, "", 0)


def spend_link(deployment: Deployment, link: str, seed: str) -> str | None:
    """The Set-Cookie value of its session. Of any number of uses, only those with the first one's `seed` get it."""
    if verified := verify(deployment.state, link, ["link"]):
        spending, word = (
            Delete(verified.item.key, verified.item.stamp),
            vouching.by_link(verified, deployment.identity_provider),
        )
        with suppress(Conflict):
            return start_session(deployment, verified.member, spending, *word, seed=seed)
    secret = with_seed(link, seed)
    first = verify(deployment.state, secret, ["session"])
    is_recent = first and first.credential.created_at > time.time() - LINK_SECONDS
    return set_cookie(deployment, _SESSION_COOKIE, secret, SESSION_SECONDS) if is_recent else None


def safe_return(address: str) -> str:
    """The address, if it is a path on this site."""
    return address if _OWN_PATH.fullmatch(address) else "/"


def sign_in_address(wanted: str) -> str:
    return "/login" if wanted == "/" else f"/login?next={quote(wanted, safe='/')}"


def _is_https(deployment: Deployment) -> bool:
    return deployment.public_url.startswith("https:")


def _cookie_name(deployment: Deployment, name: str) -> str:
    # The prefix stops a neighbouring host from planting the cookie. Browsers take it only over HTTPS.
    return f"__Host-{name}" if _is_https(deployment) else name
