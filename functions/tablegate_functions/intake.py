"""How many of one member's requests a process takes in at once. The rest wait unread, with no thread."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from starlette.requests import Request

from tablegate.stores import shares

MOST_REQUESTS, MOST_LARGE_REQUESTS = 32, 4
LARGE_BYTES = 256 * 1024

# Each lasts while a request holds or awaits it.
_lines: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()


@asynccontextmanager
async def taking_in(request: Request, email: str) -> AsyncIterator[bool]:
    """Gives whether there was room, after a brief wait if need be."""
    is_large = int(request.headers.get("content-length", 0)) > LARGE_BYTES or "transfer-encoding" in request.headers
    key = asyncio.get_running_loop(), email, is_large
    if (line := _lines.get(key)) is None:
        line = _lines[key] = asyncio.Semaphore(MOST_LARGE_REQUESTS if is_large else MOST_REQUESTS)
    has_room = await (_in_time(line) if line.locked() else line.acquire())
    try:
        yield has_room
    finally:
        if has_room:
            line.release()


async def _in_time(line: asyncio.Semaphore) -> bool:
    try:
        async with asyncio.timeout(shares.WAIT_SECONDS):
            return await line.acquire()
    except TimeoutError:
        return False
