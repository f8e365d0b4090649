"""MCP's stdio transport in front of its HTTP one. Messages pass as they are, several at once."""

import http.client
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import IO, Any
from urllib.parse import urlsplit

from mcp.shared.inbound import NAME_BEARING_METHODS, encode_header_value
from mcp_types import CLIENT_INFO_META_KEY, INTERNAL_ERROR, PARSE_ERROR, PROTOCOL_VERSION_META_KEY
from pydantic_core import from_json, to_json

from tablegate.errors import Refusal

_AT_ONCE = 16
_ANSWER_SECONDS = 120
_BROKE_OFF = "`tablegate serve` gave no answer. If this was a write, look whether it landed before you repeat it."


class Relay:
    def __init__(self, address: Callable[[], str], token: str, output: IO[bytes]) -> None:
        self._address, self._token, self._output = address, token, output
        self._writing = threading.Lock()
        # From the handshake, for a client that has one.
        self._revision, self._client = "", dict[str, Any]()

    def run(self, lines: Iterable[bytes]) -> None:
        """Until the input ends and all of it has been answered."""
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for line in filter(bytes.strip, lines):
                pool.submit(self._answer, line)

    def _answer(self, line: bytes) -> None:
        try:
            message = from_json(line)
        except ValueError:
            message = None
        if not isinstance(message, dict):
            return self._write(_failure(None, "A line must hold one JSON-RPC message.", PARSE_ERROR))
        try:
            answer = self._exchange(message, line)
        except Refusal as refusal:
            answer = _failure(message.get("id"), f"{refusal.message} {refusal.remedy}".strip())
        except Exception:
            answer = _failure(message.get("id"), _BROKE_OFF)
        if "id" in message and "method" in message:
            self._write(answer | {"id": message["id"]})
        return None

    def _exchange(self, message: dict[str, Any], line: bytes) -> dict[str, Any]:
        with closing(http.client.HTTPConnection(urlsplit(self._address()).netloc, timeout=_ANSWER_SECONDS)) as server:
            # It answers a message that is too large, and hangs up, without reading all of it.
            with suppress(BrokenPipeError, ConnectionResetError):
                server.request("POST", "/mcp", line, self._headers(message))
            answer: dict[str, Any] = from_json(server.getresponse().read() or b"{}")
        if answer and "jsonrpc" not in answer:
            raise Refusal(answer["error"]["code"], answer["error"]["message"], answer["error"]["remedy"])
        if message.get("method") == "initialize" and "result" in answer:
            self._revision, self._client = answer["result"]["protocolVersion"], message["params"]["clientInfo"]
        return answer

    def _headers(self, message: dict[str, Any]) -> dict[str, str]:
        method, params = str(message.get("method")), _object(message.get("params"))
        meta = _object(params.get("_meta"))
        revision, client = meta.get(PROTOCOL_VERSION_META_KEY), _object(meta.get(CLIENT_INFO_META_KEY)) or self._client
        told = {
            "authorization": f"Bearer {self._token}",
            "user-agent": re.sub(r"[^!-~]+", "-", str(client.get("name", "stdio"))),
            "mcp-protocol-version": revision or self._revision,
            "mcp-method": method,
            "mcp-name": params.get(NAME_BEARING_METHODS.get(method, "")),
        }
        kinds = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        return kinds | {name: encode_header_value(str(value)) for name, value in told.items() if value}

    def _write(self, message: dict[str, Any]) -> None:
        with self._writing:
            self._output.write(to_json(message) + b"\n")
            self._output.flush()


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _failure(request_id: Any, text: str, code: int = INTERNAL_ERROR) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}
