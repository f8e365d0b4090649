"""How every function answers HTTP: Starlette's routes, behind the same checks and the same net for faults."""

import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any
from urllib.parse import quote, urlsplit

from mangum import Mangum
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tablegate.access.caller import NOBODY, SCOPES, Caller
from tablegate.access.clients import LOOPBACK_HOSTS
from tablegate.access.credentials import authenticate
from tablegate.access.quotas import read_with_tokens
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal, invalid
from tablegate.tools.call import Call, new_request_id
from tablegate_functions.environment import Handler
from tablegate_functions.starting import is_ahead

MOST_CALL_BYTES = 4 * 2**20
# Lambda accepts no more.
MOST_REQUEST_BYTES = 6 * 2**20


def admit_program(request: Request) -> Response | None:
    """Refuse a foreign Host or Origin, and let an allowed origin read the answer."""
    require_own_host(request)
    deployment, origin = request.state.deployment, request.headers.get("origin")
    own_origin = f"{urlsplit(deployment.public_url).scheme}://{request.headers['host']}"
    if origin is not None and origin.lower() != own_origin.lower():
        if origin not in deployment.config.allowed_origins:
            message = "Requests from this web origin are not allowed."
            raise Refusal("forbidden", message, "An admin can add it to allowed_origins in the configuration.")
        request.state.headers |= {
            "access-control-allow-origin": origin,
            "access-control-allow-methods": "POST",
            "access-control-allow-headers": request.headers.get("access-control-request-headers", "authorization"),
            "access-control-expose-headers": "www-authenticate, retry-after",
            "vary": "origin",
        }
    return Response(status_code=204) if request.method == "OPTIONS" else None


def refuse_as_json(request: Request, refusal: Refusal) -> Response:
    response = json_response(refusal.answer(request.state.request_id), refusal.http_status)
    if refusal.http_status == 401:
        metadata = f"{url_as_asked(request)}/.well-known/oauth-protected-resource/mcp"
        response.headers["www-authenticate"] = f'Bearer resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
    return response


class Application:
    """Starlette's router, without its own error pages: those raise a fault on to the server, which logs its text."""

    def __init__(
        self,
        deployment: Deployment,
        routes: Sequence[Route],
        admit: Callable[[Request], Response | None] = admit_program,
        refuse: Callable[[Request, Refusal], Response] = refuse_as_json,
        most_bytes: int = MOST_REQUEST_BYTES,
    ) -> None:
        """`admit` may answer in place of the route. A request's state holds its deployment, id and added headers."""
        self._deployment, self._admit, self._refuse = deployment, admit, refuse
        self._router = Router(routes, redirect_slashes=False, max_body_size=most_bytes)
        self._most_bytes = most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        added = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
        scope["state"] = {"deployment": self._deployment, "request_id": new_request_id(), "headers": added}
        scope["app"], scope["headers"] = self, [(name, value.strip()) for name, value in scope["headers"]]
        request = Request(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name.decode().lower() for name, _ in message["headers"]}
                more = [(name.encode(), value.encode()) for name, value in added.items() if name not in own]
                message["headers"] = [*message["headers"], *more]
            await send(message)

        try:
            early = self._admit(request)
            if int(request.headers.get("content-length", 0)) > self._most_bytes:
                raise too_large()
            await (early or self._router)(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = _as_refusal(request, error)
            if "retry_after" in refusal.details:
                added["retry-after"] = str(refusal.details["retry_after"])
            await self._refuse(request, refusal)(scope, receive, send_with_headers)


class Deferred:
    """The application that a module's `build` gives, imported at its first request, unless it starts ahead."""

    def __init__(self, module: str, deployment: Deployment) -> None:
        self._app: Once[ASGIApp] = Once(lambda: import_module(module).build(deployment))
        if is_ahead():
            self._app()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app() if self._app.made else await run_in_threadpool(self._app)
        await app(scope, receive, send)


def behind_api_gateway(app: ASGIApp) -> Handler:
    # Mangum's own type for an application is narrower than ASGI's.
    adapter: Handler = Mangum(app, lifespan="off")  # type: ignore[arg-type]

    def handler(event: dict[str, Any], context: Any) -> Any:
        # An HTTP API has decoded even rawPath, and Mangum decodes again: the file "a%20b" would be taken for "a b".
        event["requestContext"]["http"]["path"] = quote(event["rawPath"])
        return adapter(event, context)

    return handler


def host_of(request: Request) -> str:
    return re.sub(r":\d+$", "", request.headers.get("host", "").lower())


def require_own_host(request: Request) -> None:
    """Another name that resolves to us is how a web page reaches a server on its visitor's machine."""
    public_url = request.state.deployment.public_url
    own, asked = urlsplit(public_url).hostname, host_of(request)
    if asked != own and not {own, asked} <= LOOPBACK_HOSTS:
        raise Refusal("forbidden", "The Host header names another server.", f"Use {public_url}.")


def url_as_asked(request: Request) -> str:
    """The public address, by whichever name for loopback the request used. Clients compare it with what was typed."""
    public_url: str = request.state.deployment.public_url
    own, asked = urlsplit(public_url).hostname or "", host_of(request)
    return public_url.replace(own, asked, 1) if {own, asked} <= LOOPBACK_HOSTS else public_url


def bearer_caller(deployment: Deployment, headers: Mapping[str, str]) -> Caller:
    authorization, user_agent = headers.get("authorization", ""), headers.get("user-agent", "")
    return authenticate(
        deployment.state, authorization, deployment.mcp_url, user_agent, read_with_tokens(deployment.config)
    )


def with_body(request: Request, body: bytes) -> Request:
    """For handing on a request whose own body has been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return Request(request.scope, receive)


def too_large() -> Refusal:
    return invalid("arguments", "The call is over 4 MiB.", "Send less at once: fewer records, or a smaller file.")


def not_found() -> Refusal:
    """The same for what doesn't exist and for what is someone else's."""
    return Refusal("not_found", "There is no such page, or it isn't yours to see.", "Check the address.")


def json_response(value: Any, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def _as_refusal(request: Request, error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        request.state.headers |= error.headers or {}
        wrong_method = Refusal("method_not_allowed", f"This address doesn't take {request.method}.", "See Allow.")
        damaged = invalid("form", "The form arrived damaged.", "Go back and send it again.")
        return {404: not_found(), 405: wrong_method, 413: too_large()}.get(error.status_code, damaged)
    # Only our own faults are logged, because anyone on the internet can send a bad request.
    if isinstance(error, Refusal) and (error.http_status < 500 or error.logged_as == request.state.request_id):
        return error
    return Call(request.state.deployment, NOBODY, "request", request.state.request_id).failed(error)
