"""A stack's first answer: the router and the SQL function, each in a new process, as Lambda would start them."""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.measuring import ADMIN, HANDSHAKE_REVISION, NO_AWS_ACCOUNT, mcp_request
from tablegate.access.credentials import DAY, issue
from tablegate.access.members import add_member
from tablegate.stores.aws import aws_client
from tablegate.stores.dynamodb import DynamoState
from tests.support.aws import create_state_table, running_moto

# Lambda's runtime, reduced to what it does for a function: import the handler, then feed it events.
RUNTIME = """
import importlib, json, os, sys
answers = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
module, _, name = sys.argv[1].rpartition(".")
handler = getattr(importlib.import_module(module), name)
for line in sys.stdin:
    print(json.dumps(handler(json.loads(line), None)), file=answers, flush=True)
"""


class Function:
    """Like Lambda, it starts another instance whenever an event finds none idle."""

    def __init__(self, module: str, environment: dict[str, str], flags: list[str], exits: ExitStack) -> None:
        self._command = [sys.executable, *flags, "-c", RUNTIME, f"tablegate_functions.{module}"]
        self._environment, self._exits = environment, exits
        self._idle: list[Any] = []

    def invoke(self, event: bytes) -> bytes:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": self._environment}
        instance = (
            self._idle.pop() if self._idle else self._exits.enter_context(subprocess.Popen(self._command, **pipes))
        )
        instance.stdin.write(event + b"\n")
        instance.stdin.flush()
        answer: bytes = instance.stdout.readline()
        self._idle.append(instance)
        return answer


class LambdaService(ThreadingHTTPServer):
    function: Function


class Invoke(BaseHTTPRequestHandler):
    server: LambdaService
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        answer = self.server.function.invoke(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def cold_stack(clickhouse_url: str, build: Path | None) -> Iterator[Callable[[str], float]]:
    """Gives a function from a query to the milliseconds until its answer."""
    os.environ.update(NO_AWS_ACCOUNT)
    with running_moto() as moto, LambdaService(("127.0.0.1", 0), Invoke) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        client = aws_client("dynamodb", timeout=10, endpoint=moto)
        table = create_state_table(client)
        state = DynamoState(client, table)
        token = issue(state, add_member(state, ADMIN), "token", ["read"], DAY)
        vault, key = aws_client("secretsmanager", timeout=10, endpoint=moto), json.dumps({"key": secrets.token_hex()})
        environment = NO_AWS_ACCOUNT | {
            "AWS_ENDPOINT_URL": moto,
            "TABLEGATE_SIGNING_SECRET": vault.create_secret(Name=table, SecretString=key)["ARN"],
            "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
            "TABLEGATE_PUBLIC_URL": "http://127.0.0.1",
            "TABLEGATE_STATE_TABLE": table,
            "TABLEGATE_FUNCTIONS": json.dumps({"dataset_query": "query"}),
            "TABLEGATE_CLICKHOUSE_URL": clickhouse_url,
            "TABLEGATE_DYNAMODB_ENDPOINT": moto,
            "TABLEGATE_LAMBDA_ENDPOINT": f"http://127.0.0.1:{service.server_port}",
        }
        if build:
            [layer] = build.glob("*/python")
            environment["PYTHONPATH"] = f"{next(build.glob('*/tablegate_functions')).parent}:{layer}"
        flags = ["-S", "-P"] if build else []

        def first_answer(sql: str) -> float:
            call = {"name": "dureach_contacts_query", "arguments": {"sql": sql}}
            headers, body = mcp_request(token, HANDSHAKE_REVISION, "tools/call", call)
            event = {
                "rawPath": "/mcp",
                "version": "2.0",
                "requestContext": {"http": {"method": "POST", "path": "/mcp", "sourceIp": "127.0.0.1"}},
                "body": body,
            }
            with ExitStack() as exits:
                service.function = Function("tools.dataset_query", environment, flags, exits)
                router = Function("router.handler.handler", environment, flags, exits)
                started = time.perf_counter()
                response = router.invoke(json.dumps(event | {"headers": headers | {"host": "127.0.0.1"}}).encode())
                taken = time.perf_counter() - started
            if "structuredContent" not in json.loads(json.loads(response)["body"])["result"]:
                raise RuntimeError(response)
            return taken * 1000

        yield first_answer
        service.shutdown()
