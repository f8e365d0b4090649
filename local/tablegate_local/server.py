"""The loopback HTTP server behind `tablegate serve`."""

import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from tablegate.deployment import Deployment
from tablegate.errors import invalid
from tablegate_local.gateway import gateway

# Writers of one table wait for each other in these threads, so there are many more than there are cores.
_THREADS = 64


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


def local_server(deployment: Deployment) -> uvicorn.Server:
    config = uvicorn.Config(
        gateway(deployment, ThreadPoolExecutor(_THREADS, "function")),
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
