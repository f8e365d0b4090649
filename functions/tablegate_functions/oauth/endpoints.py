"""What a client calls for itself: the metadata, /register, /token and /revoke, on the MCP SDK's handlers."""

import time
from typing import Any
from urllib.parse import parse_qsl, urlencode

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.routes import build_metadata
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tablegate.access.caller import SCOPES
from tablegate.access.clients import HOUR, may_register, reaches_documents
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate_functions.http import Application, json_response, url_as_asked, with_body
from tablegate_functions.oauth import protocol
from tablegate_functions.oauth.provider import Authenticator, Provider

_MOST_BODY_BYTES = 16 * 1024
_MOST_FIELDS = 50
_FORM = "application/x-www-form-urlencoded"
_REGISTRATION = ClientRegistrationOptions(enabled=True)
_OAUTH_CODES = {405: "invalid_request", 413: "invalid_request", 500: "server_error", 503: "temporarily_unavailable"}


def build(deployment: Deployment) -> Application:
    provider = Provider(deployment)

    async def register(request: Request) -> Response:
        await _body(request)
        if not may_register(deployment.state, request.client.host if request.client else ""):
            request.state.headers["retry-after"] = str(HOUR - int(time.time()) % HOUR)
            raise Refusal("too_many_requests", "Too many clients registered this hour.", "Try again later.")
        return await RegistrationHandler(provider, _REGISTRATION).handle(request)

    async def token(request: Request) -> Any:
        form = await _form(request)
        protocol.require_own_resource(deployment, form.get("resource"))
        form["scope"] = " ".join(protocol.asked_scopes(form.get("scope")))
        return await TokenHandler(provider, Authenticator(provider)).handle(_with_form(request, form))

    async def revoke(request: Request) -> Response:
        checked = _with_form(request, await _form(request))
        return await RevocationHandler(provider, Authenticator(provider)).handle(checked)

    routes = [
        Route("/.well-known/oauth-protected-resource", _resource_metadata),
        Route("/.well-known/oauth-protected-resource/mcp", _resource_metadata),
        Route("/.well-known/oauth-authorization-server", _server_metadata),
        Route("/register", register, methods=["POST"]),
        Route("/token", token, methods=["POST"]),
        Route("/revoke", revoke, methods=["POST"]),
    ]
    return Application(deployment, routes, refuse=_refuse)


async def _resource_metadata(request: Request) -> Response:
    metadata = {
        "resource": f"{url_as_asked(request)}/mcp",
        "resource_name": "Tablegate",
        "authorization_servers": [request.state.deployment.public_url],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    }
    return json_response(metadata)


async def _server_metadata(request: Request) -> Response:
    # Only through these settings does the issuer stay without a last slash, as `iss` has it.
    deployment = request.state.deployment
    issuer = {"issuer_url": deployment.public_url, "resource_server_url": None}
    settings = AuthSettings.model_validate(issuer)
    metadata = build_metadata(settings.issuer_url, None, _REGISTRATION, RevocationOptions(enabled=True))
    metadata.scopes_supported = list(SCOPES)
    metadata.authorization_response_iss_parameter_supported = True
    metadata.client_id_metadata_document_supported = deployment.config.client_documents and reaches_documents(
        deployment.state
    )
    return json_response(metadata.model_dump(mode="json", exclude_none=True))


async def _body(request: Request) -> bytes:
    if len(body := await request.body()) > _MOST_BODY_BYTES:
        raise Refusal("result_too_large", "The request is over 16 KiB.", "Send less.")
    return body


async def _form(request: Request) -> dict[str, str]:
    pairs = parse_qsl((await _body(request)).decode(errors="replace"))
    if not request.headers.get("content-type", "").startswith(_FORM):
        raise Refusal("invalid_request", "The body is not a form.", f"Send it as {_FORM}.")
    if len(pairs) > _MOST_FIELDS:
        raise Refusal("invalid_request", f"The form has over {_MOST_FIELDS} fields.", "Send only those needed.")
    protocol.require_single_values(pairs)
    return dict(pairs)


def _with_form(request: Request, form: dict[str, str]) -> Request:
    """So that the SDK acts on exactly what was checked."""
    return with_body(request, urlencode(form).encode())


def _refuse(request: Request, refusal: Refusal) -> Response:
    code, description = _OAUTH_CODES.get(refusal.http_status, refusal.code), f"{refusal.message} {refusal.remedy}"
    error = {"error": code, "error_description": description, "request_id": request.state.request_id}
    return json_response(error, refusal.http_status)
