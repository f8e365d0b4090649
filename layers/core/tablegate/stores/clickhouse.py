"""ClickHouse through clickhouse-connect, embedded or over HTTP, with every query capped."""

import io
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import Error as DriverError
from clickhouse_connect.driver.httpclient import HttpClient
from pydantic_core import from_json
from urllib3.exceptions import HTTPError

from tablegate.stores.clickhouse_http import engine_error, server_client, with_data_apart
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.shares import Place, current_share

T = TypeVar("T")
Settings = dict[str, Any]
Connect = Callable[[Settings], Client]

TIME_LIMIT_SECONDS = 20
WAKING_SECONDS = 120
_GIB = 2**30
_PARSED_AT_ONCE_BYTES = 2**16
# Of the machine's memory, or of its container's, the rest is for this process's own rows and files.
_EMBEDDED = {"uncompressed_cache_size": 96 * 2**20, "max_server_memory_usage_to_ram_ratio": 0.6}

# A server's logs would keep a statement's values where an erasure can't reach them. Its text log ignores log_queries.
UNLOGGED: Settings = {"log_queries": 0, "log_queries_cut_to_length": 1}
_EVERY_CLIENT: Settings = {
    "session_timezone": "UTC",
    # On ClickHouse Cloud, a reader must see the write that another replica has just acknowledged.
    "select_sequential_consistency": 1,
    # For sent tables that stay inside the statement, and a loaded table's list of its files.
    "max_query_size": 256 * 2**20,
}
_OPERATOR: Settings = _EVERY_CLIENT | {"max_execution_time": 0, "async_insert": 0}
_COMMON: Settings = {
    **_EVERY_CLIENT,
    **UNLOGGED,
    "max_execution_time": TIME_LIMIT_SECONDS,
    "output_format_json_quote_64bit_integers": 0,
    "output_format_json_quote_denormals": 1,
    "output_format_json_quote_decimals": 1,
    "output_format_write_statistics": 0,
    # Otherwise a day before 1970 comes out as another day, and "1.1" may be read as its neighbour.
    "enable_extended_results_for_datetime_functions": 1,
    "date_time_overflow_behavior": "throw",
    "precise_float_parsing": 1,
}
_READER: Settings = _COMMON | {
    "max_memory_usage": 2 * _GIB,
    "max_result_bytes": 64 * 2**20,
    # Answers are a page of rows, which is quicker to print than to share out among threads.
    "output_format_parallel_formatting": 0,
    # Keeps small scans' decompressed blocks, where the engine has room set aside for that. It holds no answers.
    "use_uncompressed_cache": 1,
    # An outer join's missing side is NULL, not 0 or ''.
    "join_use_nulls": 1,
    "cast_keep_nullable": 1,
    # Ties are broken on every output, whatever its type.
    "allow_suspicious_types_in_order_by": 1,
    "function_range_max_elements_in_block": 10_000_000,
    # Last, because the settings of an embedded client are applied in order.
    "readonly": 2,
}
_STREAMER: Settings = {
    "max_bytes_before_external_sort": 32 * 2**20,
    "max_bytes_ratio_before_external_sort": 0,
    "max_block_size": 2048,
    "max_threads": 1,
    "output_format_json_named_tuples_as_objects": 0,
    **_READER,
    "max_result_bytes": 0,
    "use_uncompressed_cache": 0,
}
_WRITER: Settings = _COMMON | {
    "max_memory_usage": 4 * _GIB,
    # A write is atomic only while it is one block of one synchronous INSERT.
    "async_insert": 0,
    "max_block_size": 8192,
    "max_insert_threads": 1,
    "max_insert_block_size": 10_000_000,
    "min_insert_block_size_rows": 10_000_000,
    "min_insert_block_size_bytes": 4 * _GIB,
}
QUICK_READ: Settings = {"max_execution_time": 0.5, "max_memory_usage": 256 * 2**20}
# On object storage, even one row takes a while to commit.
QUICK_WRITE: Settings = QUICK_READ | {"max_execution_time": 2}


class Result(NamedTuple):
    names: list[str]
    types: list[str]
    rows: list[list[Any]]
    # Of WITH TOTALS.
    totals: list[Any] | None = None


class _Pool:
    """Clients with their settings given once. One client runs one query at a time, and making one is slow."""

    def __init__(self, connect: Connect, settings: Settings, quick: Settings | None = None) -> None:
        """`quick` holds the limits of a quick place."""
        self._connect = connect
        self._settings, self._quick = settings, quick or {}
        # By whether they have those limits. To change an embedded client's takes statements of its own.
        self._idle: dict[bool, list[Client]] = {False: [], True: []}

    def run(self, statement: Callable[[Client], T], *, writes: bool) -> T:
        def in_place(place: Place | None) -> T:
            with self.client(place) as client:
                return statement(client)

        return share.run(in_place, writes=writes) if (share := current_share.get()) else in_place(None)

    @contextmanager
    def client(self, place: Place | None = None) -> Iterator[Client]:
        is_quick = place is not None and place.kind == "quick"
        client = self._idle_or_new(is_quick)
        try:
            if isinstance(client, HttpClient):
                client.set_client_setting("query_id", place.name if place else "")
            yield client
        except DriverError as error:
            raise engine_error(error) from error
        finally:
            self._idle[is_quick].append(client)

    def _idle_or_new(self, is_quick: bool) -> Client:
        with suppress(IndexError):
            return self._idle[is_quick].pop()
        try:
            try:
                client = self._idle[not is_quick].pop()
            except IndexError:
                client = self._connect(dict(self._settings))
                if not is_quick:
                    return client
            for name, limit in self._quick.items():
                client.set_client_setting(name, limit if is_quick else self._settings[name])
        except DriverError as error:
            raise engine_error(error, is_connecting=True) from error
        return client

    def close(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()


@contextmanager
def _own_client(connect: Connect, settings: Settings) -> Iterator[Client]:
    with closing(_Pool(connect, settings)) as pool, pool.client() as client:
        yield client


class Engine:
    """Every failure of the engine or of the way to it is raised as an EngineError."""

    def __init__(self, connect_reader: Connect, connect_writer: Connect) -> None:
        self._readers = _Pool(connect_reader, _READER, QUICK_READ)
        self._writers = _Pool(connect_writer, _WRITER, QUICK_WRITE)
        self._connect_reader, self._connect_writer = connect_reader, connect_writer
        self.is_server = False
        self._tell: Callable[[str], None] | None = None

    @classmethod
    def embedded(cls, folder: Path) -> "Engine":
        def connect(settings: Settings) -> Client:
            return clickhouse_connect.get_client(
                interface="chdb", path=str(folder), settings=settings, chdb_options=_EMBEDDED
            )

        return cls(connect, connect)

    @classmethod
    def over_http(
        cls, reader_url: Callable[[], str], writer_url: Callable[[], str], tell: Callable[[str], None] | None = None
    ) -> "Engine":
        """Each URL is asked for on first use: a function that only reads has no right to the writer's."""
        engine = cls(
            lambda settings: server_client(reader_url(), settings),
            lambda settings: server_client(writer_url(), settings),
        )
        engine.is_server, engine._tell = True, tell
        return engine

    def wake(self) -> None:
        """For commands: wait for a server that says nothing, as an idle ClickHouse Cloud service does at first."""
        give_up_at, tell = time.monotonic() + WAKING_SECONDS, self._tell
        while self.is_server:
            try:
                with self._writers.client() as client:
                    client.command("SELECT 1")
                return
            except EngineError as error:
                if not error.is_silent or time.monotonic() > give_up_at:
                    raise
            if tell:
                tell("ClickHouse doesn't answer yet. Waiting up to two minutes, in case it is waking from idle.")
                tell = None

    def connect(self) -> None:
        """Make a reader now, rather than during the first query."""
        with self._readers.client():
            pass

    def read(self, sql: str) -> Result:
        """Run a read-only query. Integers are exact; decimals, dates, UUIDs, inf and nan are strings."""
        try:
            answer = self._answer(sql)
        except EngineError as error:
            if not error.is_passing:
                raise
            answer = self._answer(sql)
        names, types = ([column[part] for column in answer["meta"]] for part in ("name", "type"))
        return Result(names, types, answer["data"], answer.get("totals"))

    def _answer(self, sql: str) -> Any:
        def read(client: Client) -> Any:
            return from_json(with_data_apart(client, sql, "JSONCompact") or client.raw_query(sql, fmt="JSONCompact"))

        return self._readers.run(read, writes=False)

    def stream(self, sql: str, seconds: float) -> Generator[Any, None, None]:
        """Each value of a read-only query's one column: one snapshot of any size, never all in memory."""

        def start(place: Place | None) -> Any:
            if place:
                client.set_client_setting("query_id", place.name)
            try:
                return client.raw_stream(sql, fmt="JSONEachRow")
            except DriverError as error:
                raise engine_error(error) from error

        # The embedded engine streams only formats that have no header, and only without settings given per query.
        with _own_client(self._connect_reader, _STREAMER | {"max_execution_time": max(int(seconds), 1)}) as client:
            stream = share.run_in_bulk(start) if (share := current_share.get()) else start(None)
            # urllib3 would close itself at the last byte, while the buffer above it still holds lines.
            stream.auto_close = False
            with io.BufferedReader(stream, 2**20) as lines:
                try:
                    while some := lines.readlines(_PARSED_AT_ONCE_BYTES):
                        for row in from_json(b"[%b]" % b",".join(some)):
                            yield from row.values()
                except HTTPError as error:
                    raise EngineError(None, str(error)) from error

    def write(self, sql: str) -> None:
        def write(client: Client) -> None:
            if with_data_apart(client, sql) is None:
                client.command(sql)

        self._writers.run(write, writes=True)

    def operator(self, **settings: Any) -> AbstractContextManager[Client]:
        """A client of its own, with no time limit, for loads and other long work from the command line."""
        self.wake()
        return _own_client(self._connect_writer, _OPERATOR | settings)

    def close(self) -> None:
        self._readers.close()
        self._writers.close()
