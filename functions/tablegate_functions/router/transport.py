"""Streamable HTTP, stateless and with JSON answers.

For each request the SDK's transport sets up streams, tasks and a dispatcher, which takes longer than the rest of our
work on a query. So a well-formed tools/call goes straight to the SDK's request kernel. Every other message, and every
malformed one, goes to the SDK's transport, which therefore words all protocol errors.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types import DEFAULT_NEGOTIATED_VERSION, JSONRPCRequest, RequestId
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tablegate_functions.http import MOST_REQUEST_BYTES, json_response, with_body

_ONE_WAY = TransportContext(kind="streamable-http", can_send_request=False)


@dataclass
class _Exchange:
    """The SDK's DispatchContext for a request whose one answer is all that can be sent."""

    request_id: RequestId | None
    message_metadata: ServerMessageMetadata
    transport: TransportContext = _ONE_WAY
    can_send_request: bool = False
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(self, method: str, params: Any, opts: Any = None) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Any, opts: Any = None) -> None:
        pass

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        pass


async def respond(server: Server[Any], request: Request, body: bytes) -> ASGIApp:
    async def through_the_sdk(scope: Scope, receive: Receive, send: Send) -> None:
        # A manager runs only once. Host and Origin have been checked, by the code that every route has.
        manager = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, max_request_body_size=MOST_REQUEST_BYTES
        )
        async with manager.run():
            await manager.handle_request(scope, with_body(request, body).receive, send)

    return await call_directly(server, request, body) or through_the_sdk


async def call_directly(server: Server[Any], request: Request, body: bytes) -> Response | None:
    """None when the request is left to the SDK's transport, in which case no handler has run."""
    headers = dict(request.headers.items())
    if not (
        request.method == "POST"
        and len(headers) == len(request.headers)
        and headers.get("content-type", "").partition(";")[0] == "application/json"
        and "application/json" in map(str.strip, headers.get("accept", "").split(","))
    ):
        return None
    try:
        message = from_json(body)
        call = JSONRPCRequest.model_validate(message)
        if call.method != "tools/call" or not (connection := _connection(message, headers)):
            return None
        exchange = _Exchange(call.id, ServerMessageMetadata(request_context=request))
        outcome = {"result": await ServerRunner(server, connection, {}).on_request(exchange, call.method, call.params)}
    except ValueError:
        return None
    except MCPError as error:
        outcome = {"error": error.error.model_dump(exclude_none=True)}
    return json_response({"jsonrpc": "2.0", "id": call.id} | outcome)


def _connection(message: dict[str, Any], headers: Mapping[str, str]) -> Connection | None:
    revision = headers.get("mcp-protocol-version", DEFAULT_NEGOTIATED_VERSION)
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        return Connection.from_envelope(revision, None, None)
    route = classify_inbound_request(message, headers=headers)
    if isinstance(route, InboundModernRoute):
        return Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)
    return None
