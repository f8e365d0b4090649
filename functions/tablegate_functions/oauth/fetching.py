"""Fetching a small file from an address that a stranger chose, without becoming their way into our own network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, NamedTuple

import anyio
import httpcore2
import httpx2

MOST_BYTES = 16 * 1024
_SECONDS = 8
# So that one dead address leaves time for the next.
_CONNECT_SECONDS = 3
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


class Unreachable(Exception):
    """No connection was made. Its text completes "…, because"."""


class Unusable(Exception):
    """The server answered, though not with the file. Its text completes "…, because"."""


class Fetched(NamedTuple):
    content: bytes
    headers: httpx2.Headers


async def fetch(url: str) -> Fetched:
    """With no redirect, proxy or compression, and one limit on the time of it all."""
    network = _PublicNetwork()
    try:
        with anyio.fail_after(_SECONDS):
            return await _get(httpx2.URL(url), network)
    except (
        TimeoutError,
        httpcore2.TimeoutException,
        httpcore2.NetworkError,
        httpcore2.ProtocolError,
        OSError,
    ) as error:
        if not network.has_connected:
            raise Unreachable("its host couldn't be reached") from error
        if isinstance(error, httpcore2.ConnectError):
            raise Unusable("its host has no valid certificate") from error
        raise Unusable("its host didn't finish answering") from error


async def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


async def connect(address: str, port: int) -> httpcore2.AsyncNetworkStream:
    return await httpcore2.AnyIOBackend().connect_tcp(address, port, _CONNECT_SECONDS)


class _PublicNetwork(httpcore2.AsyncNetworkBackend):
    """It connects to the very addresses that it checked: a name could resolve to another the second time."""

    has_connected = False

    async def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.AsyncNetworkStream:
        addresses = await resolve(host, port)
        if not all(_is_public(ip_address(address)) for address in addresses):
            raise Unreachable("its host has a private address")
        for address in addresses:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                stream = await connect(address, port)
                self.has_connected = True
                return stream
        raise httpcore2.ConnectError


async def _get(url: httpx2.URL, network: _PublicNetwork) -> Fetched:
    target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
    headers = [(b"host", url.netloc), (b"accept", b"application/json"), (b"user-agent", b"Tablegate")]
    async with (
        httpcore2.AsyncConnectionPool(httpx2.create_ssl_context(), network_backend=network) as pool,
        pool.stream("GET", target, headers=[*headers, (b"accept-encoding", b"identity")]) as response,
    ):
        if response.status != 200:
            raise Unusable(f"its address answered with status {response.status}")
        content = b""
        async for chunk in response.aiter_stream():
            content += chunk
            if len(content) > MOST_BYTES:
                raise Unusable("it is over 16 KiB")
        return Fetched(content, httpx2.Headers(response.headers))


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    if address.ipv4_mapped or address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    return address in _GLOBAL_UNICAST and address.is_global and not (address.sixtofour or address.teredo)
