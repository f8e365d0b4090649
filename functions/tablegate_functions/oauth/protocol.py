"""Rules that the authorization request and the token request share."""

import re
from collections.abc import Iterable

from tablegate.access.clients import LOOPBACK_ORIGIN
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown

# Many clients ask every server for these. They grant nothing here, and a refresh token is always given.
_OPENID_SCOPES = {"openid", "profile", "email", "offline_access"}


def require_own_resource(deployment: Deployment, resource: str | None) -> None:
    """A token is for this server whether or not the client names it. Some name it without the path."""
    if resource and _server(resource) != _server(deployment.mcp_url):
        raise Refusal("invalid_target", "The resource is another server.", f"Ask for {deployment.mcp_url}.")


def _server(url: str) -> str:
    return re.sub(f"{LOOPBACK_ORIGIN}(?=:|$)", "http://127.0.0.1", url.lower().rstrip("/").removesuffix("/mcp"))


def require_single_values(parameters: Iterable[tuple[str, str]]) -> None:
    seen: dict[str, str] = {}
    for name, value in parameters:
        if seen.setdefault(name, value) != value:
            raise Refusal("invalid_request", f"The parameter {shown(name)} has two values.", "Send it once.")


def asked_scopes(scope: str | None) -> list[str]:
    return [word for word in (scope or "").split() if word not in _OPENID_SCOPES]
