"""Asking the identity provider whether its members still have their accounts."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import TYPE_CHECKING

from tablegate.access import vouching
from tablegate.access.caller import NOBODY
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.tools.call import Call

if TYPE_CHECKING:
    from tablegate_functions.oauth.relying_party import RelyingParty

# What a stack's schedule sends. No request can pass for it: API Gateway makes an event's top level.
ASK_THE_PROVIDER = {"ask": "provider"}
# With time left for the last answer. Those who aren't reached are first in the next round.
_ROUND_SECONDS = 12
_THREADS = 8


def party_of(deployment: Deployment) -> Once["RelyingParty"]:
    def open_party() -> "RelyingParty":
        if deployment.identity_provider is None:
            remedy = "Use a link from `tablegate login-link`."
            raise Refusal("invalid_request", "This Tablegate has no identity provider.", remedy)
        from tablegate_functions.oauth.relying_party import RelyingParty

        return RelyingParty(deployment.identity_provider)

    return Once(open_party)


def confirm(deployment: Deployment, party: Once["RelyingParty"], email: str) -> None:
    if not (provider := deployment.identity_provider):
        return
    call = Call(deployment, replace(NOBODY, email="identity provider"), "oauth.confirm")
    try:
        is_cut_off = vouching.ask_about(
            deployment.state, provider, deployment.cipher, email, lambda token: party().renew(token)
        )
    except Exception as error:
        call.failed(error)
        return
    if is_cut_off:
        with call.logged():
            call.note_access("sign-ins and clients", email, "ended")


def confirm_those_due(deployment: Deployment) -> None:
    party, stop_at = party_of(deployment), time.monotonic() + _ROUND_SECONDS

    def in_time(email: str) -> None:
        if time.monotonic() < stop_at:
            confirm(deployment, party, email)

    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(in_time, vouching.due(deployment.state)))


def keep_confirming(deployment: Deployment) -> None:
    """For `serve`. The first round is waited for, since everyone is paused after a day without one."""

    def keep_on() -> None:
        while True:
            time.sleep(60)
            with suppress(Refusal, OSError):
                confirm_those_due(deployment)

    if deployment.identity_provider:
        confirm_those_due(deployment)
        Thread(target=keep_on, daemon=True).start()
