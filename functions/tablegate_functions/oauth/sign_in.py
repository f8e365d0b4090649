"""Signing people in through the identity provider. Nothing is stored until a member is let in."""

import base64
import hmac
import secrets
from typing import NamedTuple
from urllib.parse import urlencode

from pydantic import TypeAdapter

from tablegate.access.caller import NOBODY
from tablegate.access.identity import admitted_member
from tablegate.access.vouching import by_provider
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.tools.call import Call
from tablegate_functions.http import url_as_asked
from tablegate_functions.oauth.confirming import party_of
from tablegate_functions.web import sessions
from tablegate_functions.web.signing_in import has_signed_out, note_signing_out, remember, remembered, ways_in
from tablegate_functions.web.visit import Page, Visit, redirect, with_cookies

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
        self._party = party_of(deployment)
        self._callback = deployment.public_url + CALLBACK_PATH

    def begin(self, visit: Visit) -> Page:
        deployment, wanted = self._deployment, sessions.safe_return(visit.query["next"])
        if not deployment.pages_host and url_as_asked(visit.request) != deployment.public_url:
            # The provider returns to the public address, which wouldn't be sent a cookie that was set here.
            return redirect(deployment.public_url + visit.address)
        attempt = _Attempt(secrets.token_urlsafe(16), secrets.token_urlsafe(16), secrets.token_urlsafe(32), wanted)
        if len(_encoded([attempt])) > _MOST_COOKIE_BYTES:
            message = "The address that you were going to is too long to keep while you sign in."
            refusal = Refusal("invalid_request", message, "Sign in first, then start again from your assistant.")
            return visit.page("stopped.html", refusal=refusal, onward="/oauth/login", label="Sign in")
        ask_again = bool(visit.query["again"]) or has_signed_out(visit)
        try:
            url = self._party().sign_in_url(
                self._callback, attempt.state, attempt.nonce, attempt.verifier, ask_again=ask_again
            )
        except Refusal as refusal:
            return self._stopped(visit, refusal, wanted, ask_again=ask_again)
        return redirect(url, self._cookie([attempt, *self._attempts(visit)]))

    def finish(self, visit: Visit) -> Page:
        attempts, state = self._attempts(visit), visit.query["state"].encode()
        attempt = next((each for each in attempts if hmac.compare_digest(each.state.encode(), state)), None)
        if attempt is None:
            message = "This sign-in didn't start in this browser, or it took too long."
            refusal = Refusal("forbidden", message, "Start again from your assistant, or sign in here.")
            onward = sessions.sign_in_address(sessions.safe_return(remembered(visit)))
            return visit.page("stopped.html", refusal=refusal, onward=onward, label="Sign in")
        others, wanted = (
            self._cookie([each for each in attempts if each != attempt]),
            sessions.safe_return(attempt.wanted),
        )
        try:
            session = self._admit(visit, attempt)
        except Refusal as refusal:
            # Unless it asks again, the provider remembers an account that was refused, and sends it straight back.
            return with_cookies(self._stopped(visit, refusal, wanted, ask_again=refusal.code == "forbidden"), others)
        return redirect(wanted, session, others, remember(visit, "/"), note_signing_out(visit, False))

    def _admit(self, visit: Visit, attempt: _Attempt) -> str:
        from tablegate_functions.oauth.relying_party import refusal_for

        if not visit.query["code"]:
            raise refusal_for(visit.query["error"])
        party = self._party()
        claims, refresh_token = party.finish(self._callback, visit.query["code"], attempt.nonce, attempt.verifier)
        member = admitted_member(self._deployment.state, claims)
        vouched = by_provider(member, party.provider, self._deployment.cipher, refresh_token)
        return sessions.start_session(self._deployment, member, *vouched)

    def _stopped(self, visit: Visit, refusal: Refusal, wanted: str, *, ask_again: bool) -> Page:
        """With both ways on to where they were going: the provider again, or a link."""
        if self._deployment.identity_provider is None:
            return ways_in(visit, wanted, refusal)
        Call(self._deployment, NOBODY, "oauth", visit.request_id).failed(refusal)
        onward = f"/oauth/login?{urlencode({'next': wanted} | ({'again': '1'} if ask_again else {}))}"
        by_link = sessions.sign_in_address(wanted)
        page = visit.page("stopped.html", refusal=refusal, onward=onward, label="Sign in again", by_link=by_link)
        return with_cookies(page, remember(visit, wanted))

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
