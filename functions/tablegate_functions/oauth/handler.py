"""The function behind discovery, registration, tokens, consent and sign-in through the identity provider."""

from typing import Any

from starlette.routing import Route, Router
from starlette.types import ASGIApp

from tablegate.deployment import Deployment
from tablegate_functions.environment import Event, Handler, as_handler
from tablegate_functions.http import Deferred, behind_api_gateway
from tablegate_functions.oauth.confirming import ASK_THE_PROVIDER, confirm_those_due
from tablegate_functions.paths import OAUTH_PAGE_PATHS


def build(deployment: Deployment) -> ASGIApp:
    # Programs need the MCP SDK and people need templates, so neither waits for the other's imports.
    pages, endpoints = (Deferred(f"tablegate_functions.oauth.{part}", deployment) for part in ("pages", "endpoints"))
    return Router([Route(path, pages) for path in OAUTH_PAGE_PATHS], redirect_slashes=False, default=endpoints)


def _for_lambda(deployment: Deployment) -> Handler:
    answer_request = behind_api_gateway(build(deployment))

    def answer(event: Event, context: Any) -> Event:
        if event != ASK_THE_PROVIDER:
            return answer_request(event, context)
        confirm_those_due(deployment)
        return {}

    return answer


__getattr__ = as_handler(_for_lambda)
