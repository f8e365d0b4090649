"""Signing people in through the identity provider. Nothing is stored until a member is let in."""

import base64
import hmac
import secrets
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from pydantic import TypeAdapter

from tablegate.access.caller import NOBODY
from tablegate.access.identity import admitted_member
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.tools.call import Call
from tablegate_functions.web import sessions
from tablegate_functions.web.visit import Page, Visit, redirect, with_cookies

if TYPE_CHECKING:
    from tablegate_functions.oauth.relying_party import RelyingParty

CALLBACK_PATH = "/oauth/callback"
_COOKIE = "tablegate_attempts"
_ATTEMPT_SECONDS = 30 * 60
# Browsers drop a cookie of over 4,096 bytes.
_MOST_COOKIE_BYTES = 3900
_MOST_ATTEMPTS = 3


class _Attempt(NamedTuple):
    """Kept in a cookie, so that only the browser that began a sign-in can finish it. Each tab has its own."""

    state: str
    nonce: str
    verifier: str
    wanted: str


_ATTEMPTS = TypeAdapter(list[_Attempt])


class SignIn:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._party = Once(self._open_party)

    def begin(self, visit: Visit) -> Page:
        party, wanted = self._party(), sessions.safe_return(visit.query["next"])
        attempt = _Attempt(secrets.token_urlsafe(16), secrets.token_urlsafe(16), secrets.token_urlsafe(32), wanted)
        if len(_encoded([attempt])) > _MOST_COOKIE_BYTES:
            message = "The address that you were going to is too long to keep while you sign in."
            refusal = Refusal("invalid_request", message, "Sign in first, then start again from your assistant.")
            return visit.page("stopped.html", refusal=refusal, onward="/oauth/login", label="Sign in")
        url = party.sign_in_url(attempt.state, attempt.nonce, attempt.verifier, ask_again=bool(visit.query["again"]))
        return redirect(url, self._cookie([attempt, *self._attempts(visit)]))

    def finish(self, visit: Visit) -> Page:
        attempts, state = self._attempts(visit), visit.query["state"].encode()
        attempt = next((each for each in attempts if hmac.compare_digest(each.state.encode(), state)), None)
        if attempt is None:
            message = "This sign-in didn't start in this browser, or it took too long."
            refusal = Refusal("forbidden", message, "Start again from your assistant, or sign in here.")
            return visit.page("stopped.html", refusal=refusal, onward="/login", label="Sign in")
        others, wanted = self._cookie([each for each in attempts if each != attempt]), attempt.wanted
        try:
            if not visit.query["code"]:
                raise Refusal("forbidden", "The sign-in was cancelled, or the provider turned it down.", "Try again.")
            claims = self._party().claims(visit.query["code"], attempt.nonce, attempt.verifier)
            member = admitted_member(self._deployment.state, claims)
        except Refusal as refusal:
            Call(self._deployment, NOBODY, "oauth", visit.request_id).failed(refusal)
            # Without `again`, the provider would remember the same account and send it straight back.
            onward = f"/oauth/login?{urlencode({'next': wanted, 'again': 1})}"
            page = visit.page("stopped.html", refusal=refusal, onward=onward, label="Sign in again")
            return with_cookies(page, others)
        return redirect(sessions.safe_return(wanted), sessions.start_session(self._deployment, member), others)

    def _open_party(self) -> "RelyingParty":
        provider = self._deployment.identity_provider
        if provider is None:
            remedy = "Use a link from `tablegate login-link`."
            raise Refusal("invalid_request", "This Tablegate has no identity provider.", remedy)
        from tablegate_functions.oauth.relying_party import RelyingParty

        return RelyingParty(provider, self._deployment.public_url + CALLBACK_PATH)

    def _attempts(self, visit: Visit) -> list[_Attempt]:
        try:
            value = sessions.read_cookie(self._deployment, visit.request.cookies, _COOKIE)
            return [each for each in _ATTEMPTS.validate_json(base64.urlsafe_b64decode(value)) if all(each)]
        except ValueError:
            return []

    def _cookie(self, newest_first: list[_Attempt]) -> str:
        kept = newest_first[:_MOST_ATTEMPTS]
        while len(_encoded(kept)) > _MOST_COOKIE_BYTES:
            kept.pop()
        return sessions.set_cookie(self._deployment, _COOKIE, _encoded(kept), _ATTEMPT_SECONDS if kept else 0)


def _encoded(attempts: list[_Attempt]) -> str:
    return base64.urlsafe_b64encode(_ATTEMPTS.dump_json(attempts)).decode()
