"""Client ID metadata documents: a client whose id is the address of its own description."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import unquote, urlsplit

import httpx2
from anyio import from_thread
from pydantic import AnyUrl, BaseModel, Field, ValidationError

from tablegate.access import clients
from tablegate.access.credentials import DAY
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate_functions.oauth import fetching

_MOST_URL_CHARACTERS = 500
_URL = re.compile(r"https://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?/[!\"$-\[\]-~]+")
_USUAL_SECONDS = 5 * 60
_TELL_MAKERS = "Try again. If this goes on, pass this message to the assistant's makers."


class _Document(BaseModel):
    """Grants and methods that this server lacks are passed over, since one document is for every server."""

    client_id: str
    client_name: str
    redirect_uris: list[str] = Field(min_length=1)
    scope: str | None = None
    token_endpoint_auth_method: str | None = None
    client_secret: object = None


def described_client(deployment: Deployment, url: str) -> clients.Client:
    """For a route's thread."""
    if not deployment.config.client_documents:
        message = "This Tablegate doesn't take client ID metadata documents."
        raise Refusal("invalid_client", message, "Remove Tablegate from your assistant, then add it again.")
    _require_well_formed(url)
    if client := clients.find_client(deployment.state, url):
        return client
    try:
        fetched = from_thread.run(fetching.fetch, url)
        client = _client_in(fetched.content, url)
    except fetching.Unreachable as reason:
        clients.stop_offering_documents(deployment.state)
        remedy = "Try again, or remove Tablegate from your assistant and add it again: it will then register itself."
        raise Refusal("unavailable", f"{_naming(url)} can't be fetched, because {reason}.", remedy) from None
    except fetching.Unusable as reason:
        raise Refusal("invalid_client", f"{_naming(url)} can't be used, because {reason}.", _TELL_MAKERS) from None
    if (seconds := min(_fresh_for(fetched.headers), DAY)) > 0:
        clients.store_client(deployment.state, client, seconds)
    return client


def _require_well_formed(url: str) -> None:
    if len(url) <= _MOST_URL_CHARACTERS and _URL.fullmatch(url):
        with suppress(ValueError, httpx2.InvalidURL):
            parts, _ = urlsplit(url), httpx2.URL(url).host.encode("idna")
            if parts.port != 0 and parts.path != "/" and not {".", ".."} & set(unquote(parts.path).split("/")):
                return
    rule = f"an https URL of up to {_MOST_URL_CHARACTERS} characters, with a path, and no user, fragment or dot segment"
    raise Refusal("invalid_client", f"The client_id {shown(url)} must be {rule}.", _TELL_MAKERS)


def _naming(url: str) -> str:
    return f"The client's description at {shown(url, 100)}"


def _client_in(content: bytes, url: str) -> clients.Client:
    try:
        document = _Document.model_validate_json(content)
    except ValidationError as error:
        where = error.errors()[0]["loc"]
        reason = f"its {where[0]} is missing or malformed" if where else "it is not a JSON object"
        raise fetching.Unusable(reason) from None
    if document.client_id != url:
        raise fetching.Unusable("its client_id is not its own address")
    if document.client_secret or (document.token_endpoint_auth_method or "").startswith("client_secret"):
        raise fetching.Unusable("it relies on a secret, which a public document can't keep")
    redirect_uris: list[str] = []
    for uri in document.redirect_uris:
        with suppress(ValueError):
            redirect_uris += filter(clients.is_safe_redirect, [str(AnyUrl(uri))])
    if not redirect_uris:
        raise fetching.Unusable("none of its redirect_uris is https, on loopback, or of an application's own scheme")
    name, scopes = clients.display_name(document.client_name), clients.claimed_scopes(document.scope)
    return clients.Client(url, name, redirect_uris, scopes, secret_digest="")


def _fresh_for(headers: httpx2.Headers) -> float:
    """In seconds, by RFC 9111, where a value that can't be read means stale."""
    rules = dict(each.lower().partition("=")[::2] for each in headers.get_list("cache-control", split_commas=True))
    if rules.keys() & {"no-store", "no-cache"}:
        return 0
    try:
        if "max-age" in rules:
            return int(rules["max-age"].strip('"')) - int(headers.get("age", 0))
        return (
            parsedate_to_datetime(headers["expires"]).timestamp() - time.time()
            if "expires" in headers
            else _USUAL_SECONDS
        )
    except (ValueError, OverflowError):
        return 0
