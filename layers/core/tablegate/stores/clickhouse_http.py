"""What a ClickHouse server needs that the embedded engine doesn't: an address, timeouts, and data sent apart."""

from typing import Any

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.external import ExternalData
from clickhouse_connect.driver.httpclient import HttpClient
from urllib3 import exceptions as http

from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.sent_tables import FORMAT, taken_out

CONNECT_SECONDS = 3
# Beyond a query's own limit, so that the engine's refusal arrives first.
SPARE_SECONDS = 2
# The driver needs a number.
_UNLIMITED_SECONDS = 7 * 86_400
# The server's default http_max_field_value_size.
_MOST_FIELD_BYTES = 128 * 1024


def server_client(url: str, settings: dict[str, Any]) -> Client:
    """The driver ignores a URL's scheme: left to itself, it sends the password in clear to most https ports."""
    scheme = url.partition("://")[0].lower()
    if scheme not in ("http", "https"):
        remedy = "Write it as https://USER:PASSWORD@HOST:8443."
        raise Refusal("unavailable", "ClickHouse's address must start with https:// or http://.", remedy)
    return clickhouse_connect.get_client(
        dsn=url,
        interface=scheme,
        # Without this, a failure after the first block would arrive inside a 200 answer.
        settings=settings | {"wait_end_of_query": 1},
        autogenerate_session_id=False,
        connect_timeout=CONNECT_SECONDS,
        send_receive_timeout=(settings["max_execution_time"] or _UNLIMITED_SECONDS) + SPARE_SECONDS,
        query_retries=0,
    )


def with_data_apart(client: Client, sql: str, fmt: str | None = None) -> bytes | None:
    """Run a statement with its sent tables as the request's external data. None if it has to go as it is."""
    if not isinstance(client, HttpClient):
        return None
    bare, tables = taken_out(sql)
    if not tables or len(bare.encode()) > _MOST_FIELD_BYTES - 100:
        return None
    external = ExternalData()
    for table in tables:
        external.add_file(file_name=table.name, data=table.data, fmt=FORMAT, structure=table.structure)
    # Otherwise the statement would go in the URL, which servers and proxies log whole.
    client.form_encode_query_params = True
    try:
        return client.raw_query(bare, fmt=fmt, external_data=external)
    finally:
        client.form_encode_query_params = False


def engine_error(error: Exception, *, is_connecting: bool = False) -> EngineError:
    cause = error.__cause__
    cause = cause.reason if isinstance(cause, http.MaxRetryError) else cause
    # To urllib3, a refused connection and an unknown host are connection timeouts too.
    is_silent = isinstance(cause, http.TimeoutError) and not isinstance(cause, http.NewConnectionError)
    was_sent = not (is_connecting or isinstance(cause, http.ConnectTimeoutError))
    return EngineError(getattr(error, "code", None), str(error), is_silent=is_silent, was_sent=was_sent)
