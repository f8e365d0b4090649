"""How many of one member's requests a process takes in at once. The rest wait unread, with no thread."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary, WeakValueDictionary

from starlette.requests import Request

from tablegate.stores import shares

MOST_REQUESTS, MOST_LARGE_REQUESTS = 32, 4
LARGE_BYTES = 256 * 1024
# Python runs one thread at a time, so a member's threads that compute slow everyone's. A young request is likely to be
# computing, and an older one to be waiting for the engine or a table.
MOST_YOUNG_REQUESTS, YOUNG_SECONDS = 1, 0.1
_PRESENT_SECONDS = 600

# Each lasts while a request holds or awaits it.
_lines: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()
# By server: the two members who were seen last, and when.
_seen: WeakKeyDictionary[object, list[tuple[str, float]]] = WeakKeyDictionary()


@asynccontextmanager
async def taking_in(request: Request, email: str) -> AsyncIterator[bool]:
    """Gives whether there was room, after a brief wait if need be."""
    is_large = int(request.headers.get("content-length", 0)) > LARGE_BYTES or "transfer-encoding" in request.headers
    line = _line(email, "large", MOST_LARGE_REQUESTS) if is_large else _line(email, "small", MOST_REQUESTS)
    has_company = _has_company(email)
    if not await (_in_time(line) if line.locked() else line.acquire()):
        yield False
        return
    try:
        grow_up = await _be_young(email) if has_company else None
        try:
            yield True
        finally:
            if grow_up:
                grow_up()
    finally:
        line.release()


def _line(email: str, name: str, places: int) -> asyncio.Semaphore:
    key = asyncio.get_running_loop(), email, name
    if (line := _lines.get(key)) is None:
        line = _lines[key] = asyncio.Semaphore(places)
    return line


async def _in_time(line: asyncio.Semaphore) -> bool:
    try:
        async with asyncio.timeout(shares.WAIT_SECONDS):
            return await line.acquire()
    except TimeoutError:
        return False


def _has_company(email: str) -> bool:
    """A member who has the server to themselves may use all of it."""
    server, now = asyncio.get_running_loop(), time.monotonic()
    others = [(each, at) for each, at in _seen.get(server, ()) if each != email and now - at < _PRESENT_SECONDS]
    _seen[server] = [*others[-1:], (email, now)]
    return bool(others)


async def _be_young(email: str) -> Callable[[], None]:
    """Gives what ends it early. Nobody is refused for this wait, which the number of a member's requests bounds."""
    line = _line(email, "young", MOST_YOUNG_REQUESTS)
    await line.acquire()

    def grow_up() -> None:
        if not timer.cancelled():
            timer.cancel()
            line.release()

    timer = asyncio.get_running_loop().call_later(YOUNG_SECONDS, grow_up)
    return grow_up
