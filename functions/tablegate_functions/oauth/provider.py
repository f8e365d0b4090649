"""Tablegate's clients and grants, in the shape that the MCP SDK's handlers ask for."""

import base64
import math
from typing import Any
from urllib.parse import unquote

from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import DEFAULT_GRANT_TYPES, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl, SkipValidation
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from tablegate.access import clients, grants, vouching
from tablegate.access.digests import digest
from tablegate.access.members import find_member
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.stores.state import StateUnavailable
from tablegate_functions.oauth.confirming import confirm, party_of


class _Code(AuthorizationCode):
    grant: SkipValidation[grants.Grant]


class _Token(AccessToken, RefreshToken):
    grant: SkipValidation[grants.Grant]


class Provider(OAuthAuthorizationServerProvider[_Code, _Token, _Token]):
    def __init__(self, deployment: Deployment) -> None:
        self.state = deployment.state
        self._deployment, self._party = deployment, party_of(deployment)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        # The handler answers with client_info, so the client learns what was put in place of its wishes.
        scopes = clients.claimed_scopes(client_info.scope)
        client_info.scope, client_info.grant_types = " ".join(scopes), DEFAULT_GRANT_TYPES
        client = clients.Client(
            id=client_info.client_id,
            name=clients.display_name(client_info.client_name),
            redirect_uris=[str(AnyUrl(str(uri))) for uri in client_info.redirect_uris or []],
            scopes=scopes,
            secret_digest=digest(client_info.client_secret) if client_info.client_secret else "",
        )
        try:
            clients.register_client(self.state, client)
        except StateUnavailable:
            raise
        except Refusal as refusal:
            raise RegistrationError("invalid_redirect_uri", f"{refusal.message} {refusal.remedy}") from None

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        raise NotImplementedError("the SDK would compare a secret with its hash: Authenticator finds clients instead")

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        raise NotImplementedError("/authorize is the consent page")

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> _Code | None:
        code = grants.find_code(self.state, authorization_code)
        if code is None:
            return None
        return _Code(
            code=authorization_code,
            grant=code.grant,
            client_id=code.grant.client_id,
            scopes=code.grant.scopes,
            # The store doesn't return one that has expired.
            expires_at=math.inf,
            code_challenge=code.challenge,
            redirect_uri=AnyUrl(code.redirect_uri),
            redirect_uri_provided_explicitly=code.redirect_was_given,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: _Code
    ) -> OAuthToken:
        return _answer(grants.redeem_code(self.state, authorization_code.code, authorization_code.grant), "code")

    async def load_access_token(self, token: str) -> _Token | None:
        grant = grants.find_grant(self.state, token)
        # After a change of address, refreshing would give tokens that the router refuses, over and over.
        if grant is None or grant.resource != self._deployment.mcp_url:
            return None
        return _Token(token=token, grant=grant, client_id=grant.client_id, scopes=grant.scopes + grant.withdrawn)

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> _Token | None:
        return await self.load_access_token(refresh_token)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: _Token, scopes: list[str]
    ) -> OAuthToken:
        await run_in_threadpool(self._require_vouching, refresh_token.grant.email)
        clients.keep_client(self.state, client.client_id)
        # It may wait for the others of a burst.
        tokens = await run_in_threadpool(
            grants.refresh_grant, self.state, refresh_token.token, refresh_token.grant, scopes
        )
        return _answer(tokens, "refresh token")

    async def revoke_token(self, token: _Token) -> None:
        grants.end_grant(self.state, token.grant)

    def _require_vouching(self, email: str) -> None:
        """Before the token is spent, so that it still works once the provider is back."""
        if not self._is_paused(email):
            return
        confirm(self._deployment, self._party, email)
        if not self._is_paused(email):
            return
        if self._deployment.identity_provider and vouching.can_ask_about(self.state, self._deployment.cipher, email):
            message = "The identity provider hasn't confirmed this account for a day, and gives no usable answer."
            raise Refusal("unavailable", message, "Try again later: this refresh token stays good.")
        raise TokenError("invalid_grant", "The identity provider no longer vouches for this account. Sign in again.")

    def _is_paused(self, email: str) -> bool:
        member = find_member(self.state, email)
        return bool(member and vouching.paused(self.state, [member]))


class Authenticator(ClientAuthenticator):
    """Checks a client's secret against its hash, whether it comes in the form or in a Basic header."""

    provider: Provider

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        form: Any = await request.form()
        basic_id, basic_secret = _basic_credentials(request.headers.get("authorization", ""))
        client_id = basic_id or form.get("client_id", "")
        # Such a client is public, and its code or token says whose it is. So no refresh waits for its document.
        if clients.names_a_document(client_id):
            return OAuthClientInformationFull(client_id=client_id)
        client = clients.find_client(self.provider.state, client_id)
        if not client or not client.accepts(basic_secret or form.get("client_secret", "")):
            raise AuthenticationError("The client is unknown or has expired, or its secret is wrong. Register again.")
        return OAuthClientInformationFull(client_id=client.id)


def _basic_credentials(authorization: str) -> tuple[str, str]:
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() != "basic":
        return "", ""
    try:
        name, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        raise AuthenticationError("The Authorization header is not base64 of id:secret.") from None
    return unquote(name), unquote(secret)


def _answer(tokens: grants.Tokens | None, presented: str) -> OAuthToken:
    if tokens is None:
        raise TokenError("invalid_grant", f"The {presented} was already used, or no longer stands. Sign in again.")
    return OAuthToken(
        access_token=tokens.access,
        refresh_token=tokens.refresh,
        expires_in=grants.ACCESS_SECONDS,
        scope=" ".join(tokens.scopes),
    )
