"""The loopback HTTP server behind `tablegate serve`."""

import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import uvicorn
from anyio import to_thread
from starlette.types import Receive, Scope, Send

from tablegate.config import Config
from tablegate.deployment import Deployment
from tablegate.errors import invalid
from tablegate_functions.intake import MOST_LARGE_REQUESTS, MOST_REQUESTS
from tablegate_local.gateway import gateway

# Calls wait in these for a table or a place, and one member's take an eighth at most. Each starts when first needed.
_THREADS = 8 * (MOST_REQUESTS + MOST_LARGE_REQUESTS)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise invalid(
            "port", f"Can't listen on port {port}: it is taken or not allowed.", "Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def take_address(deployment: Deployment, listener: socket.socket) -> None:
    port = listener.getsockname()[1]
    deployment.public_url = f"http://127.0.0.1:{port}"
    # Browsers take any name under localhost to mean this machine, and keep each one's cookies apart.
    deployment.pages_host = f"tablegate-{port}.localhost"


class Functions:
    """As in a stack, a new configuration means new functions, and a call that is under way keeps the old ones."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment, self._threads = deployment, ThreadPoolExecutor(_THREADS, "function")
        self._app, self._has_started = gateway(deployment, self._threads), False

    def configure(self, config: Config) -> None:
        self._app = gateway(replace(self._deployment, config=config, without_prewhere=set()), self._threads)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._has_started:
            # Pages and plain HTTP run in Starlette's threads, which belong to the running loop.
            to_thread.current_default_thread_limiter().total_tokens, self._has_started = _THREADS, True
        await self._app(scope, receive, send)


def local_server(functions: Functions) -> uvicorn.Server:
    config = uvicorn.Config(
        functions,
        interface="asgi3",
        lifespan="off",
        ws="none",
        # An access log would hold sign-in links and filters' text.
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
    )
    return uvicorn.Server(config)
