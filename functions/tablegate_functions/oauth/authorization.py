"""A client's authorization request. It is checked each time that it is shown or answered, and never stored."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import AnyUrl, ValidationError

from tablegate.access.clients import Client, find_client, names_a_document
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate_functions.oauth import protocol
from tablegate_functions.web.visit import Fields

_S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
_START_AGAIN = "Remove Tablegate from your assistant, then add it again."
_MEND_CLIENT = "The assistant's request is at fault: pass this message to its makers."


@dataclass(frozen=True)
class Authorization:
    deployment: Deployment
    client: Client
    redirect_uri: str
    query: Fields

    def checked_scopes(self) -> list[str]:
        """Check the rest of the request, and give what it asks for. A refusal's code is OAuth's own."""
        query = self.query
        if query["response_type"] != "code":
            raise Refusal("unsupported_response_type", "The response_type must be code.", _MEND_CLIENT)
        if query["code_challenge_method"] != "S256" or not _S256_CHALLENGE.fullmatch(query["code_challenge"]):
            raise Refusal("invalid_request", "The request needs a PKCE code_challenge, by S256.", _MEND_CLIENT)
        protocol.require_own_resource(self.deployment, query["resource"])
        asked = protocol.asked_scopes(query["scope"])
        for scope in asked:
            if scope not in self.client.scopes:
                raise Refusal("invalid_scope", f"This client can't have the scope {shown(scope, 30)}.", _START_AGAIN)
        return [scope for scope in self.client.scopes if scope in asked or not asked]

    def way_back(self, **answer: str) -> str:
        """`iss` lets a client that uses several servers tell which one answered (RFC 9207)."""
        state = {"state": self.query["state"]} if "state" in self.query else {}
        parameters = urlencode(answer | state | {"iss": self.deployment.public_url})
        return f"{self.redirect_uri}{'&' if '?' in self.redirect_uri else '?'}{parameters}"


def read_authorization(deployment: Deployment, query: Fields) -> Authorization:
    """Until the client and its redirect are known to belong together, there is nowhere to send an answer."""
    protocol.require_single_values((name, value) for name in query for value in query.every(name))
    client = _client(deployment, query["client_id"])
    if not client:
        raise Refusal("invalid_client", "This client isn't registered, or its registration has expired.", _START_AGAIN)
    only_one = client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""
    try:
        redirect_uri = str(AnyUrl(query["redirect_uri"] or only_one))
    except ValidationError:
        redirect_uri = ""
    if not client.returns_to(redirect_uri):
        raise Refusal("invalid_request", "The redirect_uri isn't one that this client registered.", _START_AGAIN)
    return Authorization(deployment, client, redirect_uri, query)


def _client(deployment: Deployment, client_id: str) -> Client | None:
    if not names_a_document(client_id):
        return find_client(deployment.state, client_id)
    from tablegate_functions.oauth.documents import described_client

    return described_client(deployment, client_id)
