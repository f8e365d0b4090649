"""How a function knows that an invoke is the stack's own. Many programs hold the right to invoke anything."""

import hmac
import json
import os
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from tablegate.access.caller import NOBODY
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.tools.call import Call
from tablegate_functions.environment import Event, Settings, read_key

# How `tablegate doctor` learns from the router what was deployed.
ASK_FOR_CONFIG = {"ask": "config"}
# Longer than the router waits for a tool to start, with room for clocks that differ.
SIGNATURE_SECONDS = 60
# In the answer to an invoke that was turned away, for which nothing was done.
TURNED_AWAY = "turned_away"


class Signer:
    """It keeps the key, and reads it again only when a signature suggests that it has been changed."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read, self._key, self._first_read = read, "", threading.Lock()

    def load(self) -> None:
        with self._first_read:
            self._key = self._key or self._read()

    def has_new_key(self) -> bool:
        old, self._key = self._key, self._read()
        return self._key != old

    def signed(self, message: Event) -> Event:
        dated = message | {"signed_at": int(time.time())}
        return dated | {"signature": self._signature(dated)}

    def verified(self, event: Any) -> Event | None:
        """All that was signed, if that was lately and with the stack's key."""
        dated = dict(event) if isinstance(event, dict) else {}
        signature, signed_at = dated.pop("signature", None), dated.get("signed_at")
        if not (isinstance(signature, str) and signature.isascii() and isinstance(signed_at, int)):
            return None

        def matches() -> bool:
            return hmac.compare_digest(signature, self._signature(dated))

        is_recent = abs(int(time.time()) - signed_at) <= SIGNATURE_SECONDS
        return dated if is_recent and (matches() or (self.has_new_key() and matches())) else None

    def _signature(self, dated: Event) -> str:
        self.load()
        # Lambda hands a function the parsed payload, so each side spells it out afresh.
        return hmac.new(self._key.encode(), json.dumps(dated, sort_keys=True).encode(), "sha256").hexdigest()


def own_signer() -> Signer:
    if secret := Settings.read(os.environ).signing_secret:
        return Signer(partial(read_key, secret, "SigningSecret"))
    # `sam local` has no Secrets Manager. The template always names the secret, and never sets SAM's variable.
    if os.environ.get("AWS_SAM_LOCAL") == "true":
        return Signer(lambda: "sam local")
    raise RuntimeError("TABLEGATE_SIGNING_SECRET names no secret, and only `sam local` can do without one.")


def if_signed(deployment: Deployment, signer: Signer, event: Any, answer: Callable[[Event], Event]) -> Event:
    try:
        if (message := signer.verified(event)) is None:
            # To a member it can happen only while the stack or its secret is being changed.
            text = "The call lacks the stack's signature, and nothing was done."
            raise Refusal("unavailable", text, "Try again shortly, through the stack's address.")
    except Refusal as refusal:
        call = Call(deployment, NOBODY, "invoke")
        return call.failed(refusal).answer(call.request_id) | {TURNED_AWAY: True}
    return answer(message)
