"""An OpenID Connect sign-in and its renewal. Authlib does discovery, PKCE, keys and the ID token's checks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client

from tablegate.access.identity import IdentityProvider
from tablegate.errors import Refusal, shown

# A sign-in makes up to five requests, within API Gateway's 30 seconds.
_TIMEOUT_SECONDS = 5
_GOOGLE = "https://accounts.google.com"


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


class SignedIn(NamedTuple):
    claims: Mapping[str, Any]
    # Empty if the provider gave none.
    refresh_token: str


class RelyingParty:
    def __init__(self, provider: IdentityProvider) -> None:
        self.provider = provider
        self._client = _Client(
            FrameworkIntegration("oidc"),
            client_id=provider.client_id,
            client_secret=provider.read_secret() or None,
            server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
                # Authlib makes an HTTP client for each request, and loading the trusted roots is the slow part.
                "verify": httpx2.create_ssl_context(),
            },
        )

    def sign_in_url(self, callback: str, state: str, nonce: str, verifier: str, *, ask_again: bool) -> str:
        with _as_refusals():
            asked = {"scope": "openid email"} | ({"prompt": "login"} if ask_again else {})
            # Cognito gives a refresh token unasked, and refuses a scope that it doesn't list.
            if "offline_access" in (self._metadata().get("scopes_supported") or ()):
                asked["scope"] += " offline_access"
            if self.provider.issuer.rstrip("/") == _GOOGLE:
                # Google has its own words for these, and gives a refresh token only along with its consent page.
                asked |= {"access_type": "offline", "prompt": "consent select_account" if ask_again else "consent"}
            made = self._client.create_authorization_url(
                callback, state=state, nonce=nonce, code_verifier=verifier, **asked
            )
        return str(made["url"])

    def finish(self, callback: str, code: str, nonce: str, verifier: str) -> SignedIn:
        with _as_refusals():
            metadata = self._metadata()
            token = self._client.fetch_access_token(callback, code=code, code_verifier=verifier)
            claims = self._client.parse_id_token(token, nonce)
            if claims is None:
                raise _not_accepted()
            has_email = "email" in claims and ("email_verified" in claims or "xms_edov" in claims)
            if not has_email and "userinfo_endpoint" in metadata:
                # A provider may keep these out of the ID token. Authlib checks that this is about the same person.
                claims = self._client.userinfo(token={**token, "userinfo": claims})
            return SignedIn(claims, token.get("refresh_token") or "")

    def renew(self, refresh_token: str) -> str | None:
        """The token for next time, or None if the provider has withdrawn it. Any other failure says nothing of it."""
        with _as_refusals():
            self._metadata()
            try:
                token = self._client.fetch_access_token(grant_type="refresh_token", refresh_token=refresh_token)
            except AuthlibBaseError as error:
                if error.error == "invalid_grant":
                    return None
                raise
            if not token.get("access_token"):
                raise _no_answer()
            return token.get("refresh_token") or refresh_token

    def _metadata(self) -> Mapping[str, Any]:
        metadata = self._client.load_server_metadata()
        methods = metadata.get("token_endpoint_auth_methods_supported")
        if self._client.client_secret and methods and "client_secret_basic" not in methods:
            self._client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        return metadata


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise refusal_for(error.error or "") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise _no_answer() from error


def refusal_for(code: str) -> Refusal:
    """For an error that the provider sent, in a redirect or an answer."""
    if code in ("server_error", "temporarily_unavailable"):
        return _no_answer()
    if code == "access_denied":
        return Refusal("forbidden", "The sign-in was cancelled, or the provider turned it down.", "Try again.")
    return _not_accepted(f": {shown(code, 40)}" if code else "")


def _no_answer() -> Refusal:
    remedy = "Try again shortly. If this goes on, an admin should check the issuer's address."
    return Refusal("unavailable", "The identity provider is down, or gave no usable answer.", remedy)


def _not_accepted(reason: str = "") -> Refusal:
    remedy = (
        "Sign in again. If this goes on, an admin should check the issuer, the client id, the secret and the scopes."
    )
    return Refusal("forbidden", f"The identity provider didn't confirm the sign-in{reason}.", remedy)
