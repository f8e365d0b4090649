import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from urllib3 import connection

from tablegate.errors import Refusal
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError

TLS_HANDSHAKE = b"\x16\x03"


def connect(url):
    with pytest.raises(EngineError):
        Engine.over_http(lambda: url, lambda: url).connect()


@pytest.mark.parametrize(("scheme", "opening"), [("https", TLS_HANDSHAKE), ("HTTPS", TLS_HANDSHAKE), ("http", b"PO")])
def test_the_scheme_decides_on_tls_whatever_the_port(scheme, opening):
    def first_bytes():
        with listener, listener.accept()[0] as client:
            return client.recv(2)

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"{scheme}://me:secret@127.0.0.1:{listener.getsockname()[1]}"
    with ThreadPoolExecutor(1) as thread:
        received = thread.submit(first_bytes)
        connect(url)
    assert received.result() == opening


def test_https_without_a_port_means_8443(monkeypatch):
    dialled = set()

    def refuse(self):
        dialled.add((isinstance(self, connection.HTTPSConnection), self.port))
        raise ConnectionRefusedError

    monkeypatch.setattr(connection.HTTPConnection, "_new_conn", refuse)
    connect("https://me:secret@127.0.0.1")
    assert dialled == {(True, 8443)}


def test_an_address_that_leaves_tls_open_is_refused():
    with pytest.raises(Refusal, match="must start with https://"):
        Engine.over_http(lambda: "clickhouse://me:secret@127.0.0.1", lambda: "").connect()
