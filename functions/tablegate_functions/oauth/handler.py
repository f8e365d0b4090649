"""The function behind discovery, registration, tokens, consent and sign-in through the identity provider."""

from starlette.routing import Route, Router
from starlette.types import ASGIApp

from tablegate.deployment import Deployment
from tablegate_functions.environment import lambda_handler
from tablegate_functions.http import Deferred, behind_api_gateway
from tablegate_functions.paths import OAUTH_PAGE_PATHS


def build(deployment: Deployment) -> ASGIApp:
    # Programs need the MCP SDK and people need templates, so neither waits for the other's imports.
    pages, endpoints = (Deferred(f"tablegate_functions.oauth.{part}", deployment) for part in ("pages", "endpoints"))
    return Router([Route(path, pages) for path in OAUTH_PAGE_PATHS], redirect_slashes=False, default=endpoints)


handler = lambda_handler(lambda deployment: behind_api_gateway(build(deployment)))
