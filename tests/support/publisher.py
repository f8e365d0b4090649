"""A client's web site on loopback. While it is up, the fetch resolves no real name and dials nothing else."""

import secrets
import socket
import ssl
import threading
from contextlib import ExitStack
from functools import cache
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock

import httpx2
from pydantic_core import to_json
from werkzeug import Request, Response
from werkzeug.serving import make_server, make_ssl_devcert

from tablegate_functions.oauth import fetching

HOST = "client.example"
# It must pass for public. It is only ever handed to the stub.
PUBLIC = "93.184.216.34"


@cache
def _contexts():
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with TemporaryDirectory() as folder:
        certificate, key = make_ssl_devcert(f"{folder}/site", host=HOST)
        server.load_cert_chain(certificate, key)
        client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        client.load_verify_locations(certificate)
    return server, client


class Publisher:
    """`names` has each host's addresses, of which the `routed` lead here. `dialled` and `asked` keep a record."""

    def __init__(self):
        self.names, self.routed = {HOST: [PUBLIC]}, {PUBLIC}
        self.pages, self.dialled, self.asked = {}, [], []

    def publish(self, headers=None, **changes):
        """A change of None leaves a field out."""
        path = f"/{secrets.token_hex(4)}.json"
        usual = {"client_id": f"https://{HOST}{path}", "client_name": "Helper"}
        document = usual | {"redirect_uris": ["https://assistant.example/callback"]}
        given = {name: value for name, value in (document | changes).items() if value is not None}
        self.pages[path] = Response(to_json(given), headers=headers, mimetype="application/json")
        return document | given | {"client_id": usual["client_id"]}

    def __enter__(self):
        served, trusting = _contexts()
        server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True, ssl_context=served)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        connect = fetching.connect

        async def resolve(host, port):
            if host not in self.names:
                raise socket.gaierror
            return self.names[host]() if callable(self.names[host]) else self.names[host]

        async def connect_here(address, port):
            self.dialled.append(address)
            if address not in self.routed:
                raise fetching.httpcore2.ConnectTimeout
            return await connect("127.0.0.1", server.server_port)

        library = SimpleNamespace(URL=httpx2.URL, Headers=httpx2.Headers, create_ssl_context=lambda: trusting)
        self._exits = ExitStack()
        self._exits.enter_context(mock.patch.multiple(fetching, resolve=resolve, connect=connect_here, httpx2=library))
        self._exits.callback(server.server_close)
        self._exits.callback(server.shutdown)
        return self

    def __exit__(self, *exception):
        self._exits.close()

    def _answer(self, request):
        self.asked.append(request.path)
        return self.pages.get(request.path) or Response(status=404)
