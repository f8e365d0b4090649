"""How a command reaches the running `serve`, which has the embedded ClickHouse to itself.

The command does its own work in its own process, and only its engine's clients are lent by `serve`. The socket lies in
a folder that only the data's owner can enter.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from tablegate.config import Config
from tablegate.errors import Refusal

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

_SOCKET = "serve.sock"


class Serving(NamedTuple):
    process_id: int
    address: str
    config_path: Path
    # The last good one, and why that isn't the file as it is now.
    config: Config
    config_fault: str
    is_embedded: bool
    # Whether it ends when nothing is attached any more.
    is_temporary: bool


class Channel:
    """`serve`'s end. `about` also takes up a changed configuration."""

    def __init__(self, folder: Path, engine: "Engine", about: Callable[[], Serving]) -> None:
        self._engine, self._about = engine, about
        self._open: set[Connection] = set()
        self._used_at = time.monotonic()
        self._path = folder / _SOCKET
        self.close()
        with _short_path(folder) as address:
            self._listener = Listener(address, "AF_UNIX", backlog=64)
            # Its own clean-up would look for the socket by the short path, which is gone by then.
            self._listener._listener._unlink.cancel()  # type: ignore[attr-defined]
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def seconds_unused(self) -> float:
        return 0 if self._open else time.monotonic() - self._used_at

    def close(self) -> None:
        self._path.unlink(missing_ok=True)

    def _accept(self) -> None:
        while True:
            with suppress(OSError):
                self._open.add(connection := self._listener.accept())
                threading.Thread(target=self._attend, args=[connection], daemon=True).start()

    def _attend(self, connection: Connection) -> None:
        with connection, suppress(EOFError, OSError):
            try:
                if (settings := connection.recv()) is None:
                    connection.send(self._about())
                    connection.recv()
                else:
                    self._lend(connection, settings)
            finally:
                self._used_at = time.monotonic()
                self._open.discard(connection)

    def _lend(self, connection: Connection, settings: dict[str, Any]) -> None:
        with self._engine.operator(**settings) as client:
            connection.send(client.uri)
            while True:
                method, arguments, options = connection.recv()
                try:
                    outcome = getattr(client, method)(*arguments, **options)
                    # A query's own result holds on to its stream.
                    outcome = SimpleNamespace(result_rows=outcome.result_rows) if method == "query" else outcome
                except Exception as error:
                    outcome = error
                connection.send(outcome)


class LentClient:
    """Stands for a client of ClickHouse's driver."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        if not (connection := _connect(folder)):
            raise _stopped()
        self._connection, self.close = connection, connection.close
        self.uri = self._ask(settings)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments, **options: self._ask((method, arguments, options))

    def _ask(self, request: object) -> Any:
        try:
            self._connection.send(request)
            outcome = self._connection.recv()
        except (EOFError, OSError):
            raise _stopped() from None
        except KeyboardInterrupt:
            # Its answer would be taken for that of the next request.
            self._connection.close()
            raise
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def lent_engine(folder: Path) -> "Engine":
    from tablegate.stores.clickhouse import Engine

    connect: Any = partial(LentClient, folder)
    return Engine(connect, connect)


def attach(folder: Path) -> tuple[Serving, Connection] | None:
    """None if no `serve` runs. The connection becomes readable when that one ends, and counts as a use until closed."""
    if connection := _connect(folder):
        with suppress(EOFError, OSError):
            connection.send(None)
            return connection.recv(), connection
        connection.close()
    return None


def _connect(folder: Path) -> Connection | None:
    if not (folder / _SOCKET).exists():
        return None
    with suppress(ConnectionRefusedError, FileNotFoundError), _short_path(folder) as address:
        return Client(address, "AF_UNIX")
    return None


@contextmanager
def _short_path(folder: Path) -> Iterator[str]:
    """A socket's address holds about a hundred bytes, and a data folder's path may be longer."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "to").symlink_to(folder.resolve())
        yield f"{scratch}/to/{_SOCKET}"


def _stopped() -> Refusal:
    return Refusal("unavailable", "`tablegate serve` stopped during this command.", "Run the command again.")
