"""What the benchmarks share: one light MCP client, servers in processes of their own, and statistics."""

import compileall
import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

TABLEGATE = [sys.executable, "-m", "tablegate_local"]
ADMIN = "admin@example.com"
HANDSHAKE_REVISION, NEWEST_REVISION = "2025-11-25", "2026-07-28"
NO_AWS_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Refused(Exception):
    def __init__(self, text: str) -> None:
        super().__init__(text[:500])
        self.text = text


def mcp_request(token: str, revision: str, method: str, params: dict[str, Any]) -> tuple[dict[str, str], str]:
    headers = {
        "authorization": f"Bearer {token}",
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": revision,
    }
    if revision == NEWEST_REVISION:
        meta = {"protocolVersion": revision, "clientCapabilities": {}}
        params = params | {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
        headers |= {"mcp-method": method} | ({"mcp-name": params["name"]} if "name" in params else {})
    return headers, json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


class Client:
    """One kept-alive connection. The official client would add several times a server's own overhead to each call."""

    def __init__(self, port: int, token: str, revision: str = HANDSHAKE_REVISION) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.port, self._token, self._revision = port, token, revision
        self.last_bytes = 0

    def http(self, method: str, path: str, headers: Mapping[str, str], body: str | None = None) -> Any:
        try:
            self._connection.request(method, path, body and body.encode(), headers)
            response: Any = self._connection.getresponse()
            response.content = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise
        self.last_bytes = len(response.content)
        return response

    def request(self, method: str, **params: Any) -> dict[str, Any]:
        content = self.http("POST", "/mcp", *mcp_request(self._token, self._revision, method, params)).content
        answer = json.loads(content)
        if "result" not in answer:
            raise Refused(content.decode())
        result: dict[str, Any] = answer["result"]
        return result

    def text(self, tool: str, /, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise Refused(text)
        return text

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return json.loads(self.text(tool, **arguments))

    def plain(self, tool: str, /, **arguments: Any) -> Any:
        response = self.http(
            "POST", f"/tools/{tool}", {"authorization": f"Bearer {self._token}"}, json.dumps(arguments)
        )
        if response.status != 200:
            raise Refused(response.content.decode())
        return json.loads(response.content)

    def run(self, alias: str, /, **args: Any) -> Any:
        return self.call("nirvai_execute", alias=alias, args=args)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


def tablegate(data: Path, *arguments: object) -> str:
    command = [*TABLEGATE, *map(str, arguments), "--data", str(data)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def serve_command(data: Path, port: int, *options: str) -> list[str]:
    return [*TABLEGATE, "serve", "--data", str(data), "--port", str(port), *options]


@contextmanager
def running(command: Sequence[object], **environment: str) -> Iterator["subprocess.Popen[bytes]"]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.terminate()


def when_listening(action: Callable[[], Any]) -> Any:
    give_up_at = time.monotonic() + 60
    while True:
        try:
            return action()
        except ConnectionError:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.005)


def make_demo(data: Path, daily_rows: int = 10**9) -> str:
    """Fill a folder with the demo, and give its admin's token."""
    # An installed copy has its bytecode, as the peer has.
    for package in ("layers/core", "functions", "local"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    port = free_port()
    with running(serve_command(data, port, "--demo")):
        when_listening(lambda: Client(port, "").http("GET", "/health", {}))
    tablegate(data, "quota", "set", ADMIN, "contacts_daily", daily_rows)
    return tablegate(data, "token", "create", ADMIN, "--scopes", "read,write,create")


def signed_in(client: Client, data: Path) -> Callable[..., str]:
    """A function from a page's address, and perhaps a form to send there, to the answer's text. For the admin."""
    link = tablegate(data, "login-link", ADMIN).partition("?")[2]
    host = {"host": f"tablegate-{client.port}.localhost:{client.port}"}
    form = host | {"content-type": "application/x-www-form-urlencoded"}
    cookie = when_listening(lambda: client.http("POST", "/login", form, link)).headers["set-cookie"].partition(";")[0]

    def open_page(address: str, fields: Mapping[str, str] | None = None) -> str:
        response = client.http("POST" if fields else "GET", address, form | {"cookie": cookie}, urlencode(fields or {}))
        if response.status in (302, 303):
            return open_page(response.headers["location"])
        if response.status not in (200, 204):
            raise Refused(f"{address} answered {response.status}")
        return str(response.content.decode())

    return open_page


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def interleaved(
    actions: Mapping[str, Callable[[int], object]], rounds: int, warm_up: int = 1
) -> dict[str, list[float]]:
    """Each round gives its number to every action, starting with another one each time."""
    names = list(actions)
    times: dict[str, list[float]] = {name: [] for name in names}
    for number in range(warm_up + rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(milliseconds(lambda: actions[name](number)))  # noqa: B023
    return {name: each[warm_up:] for name, each in times.items()}


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def memory_mib(pid: int, kind: str = "VmRSS") -> int:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[kind].split()[0]) // 1024


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
