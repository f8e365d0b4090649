"""Exports and uploads that have expired go each hour, as in a stack a bucket's rule removes them."""

import time
from contextlib import suppress
from threading import Thread

from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.tables.exchange.keeping import discard_expired


def keep_clearing_up(deployment: Deployment) -> None:
    def clear_up() -> None:
        while True:
            with suppress(Refusal, OSError):
                discard_expired(deployment)
            time.sleep(3600)

    Thread(target=clear_up, daemon=True).start()
