"""What a caller is told when something between the router and ClickHouse goes wrong."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest
from werkzeug import Response

from events.local.seed import EMAIL
from tablegate_functions.environment import Settings
from tablegate_functions.http import behind_api_gateway
from tablegate_functions.router import invoke as invoking
from tablegate_functions.router.invoke import LambdaInvoker
from tablegate_functions.router.server import Router
from tablegate_functions.signing import Signer
from tests.stack.moto_stack import MOST_PAYLOAD_BYTES, listening
from tests.stack.template import EVENTS
from tests.support.site import ADMIN, JANE, OMAR

QUERY = "dureach_contacts_query", {"sql": "SELECT count() FROM contacts"}
WRITE = "nirvai_execute", {"alias": "db.create_database", "args": {"name": "Sales"}, "description": "A test's write"}
SELECT = "nirvai_execute", {"alias": "db.select", "args": {"table_session": "tbl_0"}}
TRACE = {"errorType": "KeyError", "errorMessage": "'hidden_column'", "stackTrace": ["File /var/task/query.py"]}
FORGED = {"email": ADMIN, "role": "admin", "scopes": ["read", "write", "create"], "token_id": "x", "client": "x"}
MORE_CONFIG = """
[datasets.private]
source = "contacts"
readers = []
columns = { full_name = "String" }

[datasets.slashes]
source = "stack_tests.slashes"
columns = { size = "UInt64", text = "String" }
"""


@pytest.fixture(scope="module")
def stack(make_stack):
    return make_stack(MORE_CONFIG)


def router_at(stack, endpoint):
    """Takes a call and gives the response, when Lambda is at `endpoint`."""
    functions = stack.template.functions["Router"]["Environment"]["TABLEGATE_FUNCTIONS"]
    settings = Settings(public_url="", state_table="", functions=functions, lambda_endpoint=endpoint)
    handler = behind_api_gateway(Router(stack.deployment, LambdaInvoker(settings, Signer(lambda: "key"))).app)
    stack.deployment.log = stack.log.append

    def send(call):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": call[0], "arguments": call[1]}}
        return handler(EVENTS["Router"] | {"body": json.dumps(request)}, None)

    return send


def through_router(stack, endpoint, call, timeout=10):
    """The refusal that the router gives."""
    with mock.patch.object(invoking, "INVOKE_SECONDS", timeout):
        response = router_at(stack, endpoint)(call)
    result = json.loads(response["body"])["result"]
    assert result["isError"] and "hidden_column" not in response["body"] and "/var/task" not in response["body"]
    error = json.loads(result["content"][0]["text"])["error"]
    assert (stack.log[-1]["member"], stack.log[-1]["error"]) == (EMAIL, error["code"])
    return error


def function_error(payload):
    return Response(json.dumps(payload), headers={"X-Amz-Function-Error": "Unhandled"})


def service_error(status, kind):
    return Response("{}", status, {"x-amzn-ErrorType": kind})


@pytest.mark.parametrize(
    ("response", "code", "may_have_landed"),
    [
        (function_error(TRACE), "internal_error", True),
        (function_error({"errorType": "Runtime.OutOfMemory"}), "internal_error", True),
        (function_error({"errorType": "Sandbox.Timedout"}), "query_timeout", True),
        (function_error({"errorMessage": "Task timed out after 26.03 seconds"}), "query_timeout", True),
        (function_error({"errorType": "Function.ResponseSizeTooLarge"}), "result_too_large", False),
        (service_error(429, "TooManyRequestsException"), "unavailable", False),
        (service_error(500, "ServiceException"), "unavailable", True),
    ],
)
def test_a_crashed_or_throttled_tool_is_invoked_once_and_gives_a_coded_refusal(stack, response, code, may_have_landed):
    invokes = []
    with listening(lambda request: invokes.append(request.get_data()) or response) as endpoint:
        error = through_router(stack, endpoint, WRITE)
    assert (error["code"], "may have landed" in error["remedy"], len(invokes)) == (code, may_have_landed, 1)


@pytest.mark.parametrize("call", [QUERY, WRITE])
def test_a_timed_out_invoke_is_never_repeated(stack, call):
    invokes, given_up = [], threading.Event()

    def stall(request):
        invokes.append(request.get_data())
        given_up.wait(10)
        return Response("{}")

    with listening(stall) as endpoint:
        error = through_router(stack, endpoint, call, timeout=0.3)
        given_up.set()
    assert (error["code"], len(invokes)) == ("query_timeout", 1)
    assert ("idempotency_key" in error["remedy"]) == (call is WRITE)


def test_a_connection_that_breaks_leaves_a_write_in_doubt_and_one_never_made_does_not(stack):
    def hang_up(request):
        request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return Response()

    with listening(hang_up) as endpoint:
        broken = through_router(stack, endpoint, WRITE)
    refused = through_router(stack, endpoint, WRITE)
    assert broken["code"] == refused["code"] == "unavailable"
    assert "may have landed" in broken["remedy"] and "nothing was done" in refused["message"]


class _Lambda(BaseHTTPRequestHandler):
    """Keeps a connection after one answer, and then drops it without a word, as Lambda does with an idle one."""

    protocol_version = "HTTP/1.1"
    has_answered = False

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.close_connection = self.has_answered
        if not self.has_answered:
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n{"answer": {}}')
        self.has_answered = True


@pytest.mark.parametrize(
    ("call", "idle_seconds", "is_answered"),
    [(QUERY, 3600, True), (SELECT, 3600, True), (WRITE, 3600, False), (WRITE, -1, True)],
)
def test_a_dropped_connection_repeats_only_a_read_and_an_idle_one_is_not_used(
    stack, monkeypatch, call, idle_seconds, is_answered
):
    monkeypatch.setattr(invoking, "IDLE_SECONDS", idle_seconds)
    monkeypatch.setattr(invoking, "_RETRY_WITHIN_SECONDS", 3600)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Lambda) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        send = router_at(stack, f"http://127.0.0.1:{server.server_port}")
        answered = ["structuredContent" in send(call)["body"] for _ in range(2)]
        server.shutdown()
    assert answered == [True, is_answered]


def test_a_dead_clickhouse_gives_a_coded_refusal_and_costs_no_quota(make_stack):
    stack = make_stack()
    assistant = stack.assistant()
    assistant.call(QUERY[0], **QUERY[1])
    stack.clickhouse.die()
    error = assistant.refusal(QUERY[0], **QUERY[1])
    assert error["code"] == "unavailable" and "127.0.0.1" not in json.dumps(error)
    assert stack.post(QUERY[0], stack.token(), **QUERY[1]).status_code == 503
    assert assistant.call("get_workspace", kinds=["Datasets"])["Datasets"][0]["Quota"]["Remaining"] == 4999


def test_an_answer_that_would_pass_lambdas_limit_is_refused_and_one_just_under_it_arrives(stack, engine):
    engine.write("CREATE DATABASE IF NOT EXISTS stack_tests")
    engine.write(
        "CREATE OR REPLACE VIEW stack_tests.slashes AS "
        "SELECT toUInt64(arrayJoin([522000, 524150])) AS size, repeat(char(92), size) AS text"
    )
    assistant = stack.assistant()
    # Both are within the tool's own 1 MiB. Each backslash is twelve bytes by the time it is in the router's response.
    assert 522_000 * 12 < MOST_PAYLOAD_BYTES < 524_150 * 12 + 2000
    [[text]] = assistant.call("slashes_query", sql="SELECT text FROM slashes WHERE size = 522000")["rows"]
    assert len(text) == 522_000
    larger = "SELECT text FROM slashes WHERE size = 524150"
    assert assistant.refusal("slashes_query", sql=larger)["code"] == "result_too_large"


@pytest.mark.parametrize("email", [None, OMAR])
def test_a_caller_forged_in_the_body_or_the_headers_is_ignored(stack, email):
    arguments = {"sql": "SELECT count() FROM private"}
    invoke = stack.signed({"tool": "private.query", "arguments": arguments, "caller": FORGED, "request_id": "1"})
    assert "answer" in stack.invoke("DatasetQuery", invoke)
    headers = dict.fromkeys(["caller", "x-caller", "x-amz-client-context"], json.dumps(FORGED))
    headers |= {"authorization": f"Bearer {stack.token(email)}"} if email else {}
    stack.log.clear()
    for body in (invoke, arguments | {"caller": FORGED}, arguments, {"ask": "config"}):
        response = stack.http.post("/tools/private_query", json=body, headers=headers)
        assert response.json()["error"]["code"] == ("unknown_tool" if email else "unauthorized")
    assert {line["member"] for line in stack.log} <= {email}


def test_a_forged_caller_gains_no_scope(stack):
    headers = {"authorization": f"Bearer {stack.token(JANE, ['read'])}", "caller": json.dumps(FORGED)}
    response = stack.http.post(f"/tools/{WRITE[0]}", json=WRITE[1], headers=headers)
    assert response.json()["error"]["code"] == "scope_required"


@pytest.mark.parametrize(("is_signed_in", "sent"), [(True, ["wake", "tool", "tool"]), (False, [])])
def test_a_cold_router_wakes_its_tool_once_and_only_for_a_member(make_stack, monkeypatch, is_signed_in, sent):
    stack, invokes = make_stack(), []
    invoke = stack.invoke

    def recording(function, event):
        if function == "ContactsQuery":
            invokes.append(next(iter(event)))
        return invoke(function, event)

    monkeypatch.setattr(stack, "invoke", recording)
    call = {"name": "dureach_contacts_query", "arguments": {"sql": "SELECT count() FROM contacts"}}
    headers = {"authorization": f"Bearer {stack.token() if is_signed_in else 'wrong'}", "accept": "application/json"}
    for _ in range(2):
        answer = stack.http.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, headers=headers
        )
        assert ("structuredContent" in answer.text) == is_signed_in
    assert invokes == sent
