"""A running Tablegate, and assistants that reach it through the official MCP client."""

import json
import threading
import time
from contextlib import ExitStack, asynccontextmanager
from functools import cache

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import TypeAdapter

from tablegate.access.caller import SCOPES, Caller
from tablegate.access.credentials import DAY, issue
from tablegate.access.members import add_member, find_member
from tablegate.tools.aliases import VERBS
from tablegate.tools.call import Call
from tablegate.tools.catalogue import BUILT_IN_TOOLS
from tablegate.tools.dataset import QueryPage
from tablegate_local.server import Functions, listen, local_server, take_address
from tests.support.browsing import pages_url

ADMIN, JANE, OMAR = "admin@example.com", "jane@example.com", "omar@example.com"


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.error = error
        self.code = error["code"]


_adapter = cache(TypeAdapter)


def assert_as_declared(answer, tool, arguments):
    declared = {each.name: each.answer for each in BUILT_IN_TOOLS}.get(tool, QueryPage)
    if tool == "nirvai_execute":
        declared = VERBS[arguments["alias"]].answer
    _adapter(declared).validate_python(answer, strict=True, extra="forbid")


class Assistant:
    """The official client behind blocking calls."""

    def __init__(self, url, token, mode="auto"):
        @asynccontextmanager
        async def connect():
            # Making a TLS context takes longer than most tests, and loopback needs none.
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, verify=False)
            async with http, Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                yield client

        self._exits = ExitStack()
        self._portal = self._exits.enter_context(start_blocking_portal())
        try:
            self.client = self._exits.enter_context(self._portal.wrap_async_context_manager(connect()))
        except BaseException:
            self.close()
            raise

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def resource(self, uri):
        return self._portal.call(self.client.read_resource, uri).contents

    def result(self, tool, /, **arguments):
        return self._portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        """The answer, having checked its shape. A refusal is raised as Refused."""
        result = self.result(tool, **arguments)
        value = json.loads(result.content[0].text)
        if result.is_error:
            assert result.structured_content is None
            assert {"code", "message", "remedy", "request_id"} <= value["error"].keys()
            raise Refused(value["error"])
        assert value == result.structured_content
        assert_as_declared(value, tool, arguments)
        return value

    def refusal(self, tool, /, **arguments):
        try:
            answer = self.call(tool, **arguments)
        except Refused as refused:
            return refused.error
        raise AssertionError(f"not refused: {answer}")

    def run(self, alias, /, **args):
        return self.call("nirvai_execute", alias=alias, args=args, description="A test's write")

    def close(self):
        self._exits.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class Site:
    """The real server on a loopback port, with an admin and two members. `log` holds its call log's lines."""

    def __init__(self, deployment):
        self.deployment = deployment
        self.log = []
        deployment.log = self.log.append
        for email, role in ((ADMIN, "admin"), (JANE, "member"), (OMAR, "member")):
            if not find_member(deployment.state, email):
                add_member(deployment.state, email, role)
        listener = listen(0)
        take_address(deployment, listener)
        self.url, self.pages_url = deployment.public_url, pages_url(deployment.public_url)
        self._server = local_server(Functions(deployment))
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()
        self._exits = ExitStack()
        self.http = self._exits.enter_context(httpx2.Client(base_url=self.url, timeout=60, verify=False))

    def token(self, email=JANE, scopes=SCOPES, days=1):
        state = self.deployment.state
        return issue(state, find_member(state, email), "token", scopes, days * DAY)

    def assistant(self, email=JANE, scopes=SCOPES, mode="auto"):
        return self._exits.enter_context(Assistant(f"{self.url}/mcp", self.token(email, scopes), mode))

    def post(self, tool, token, /, **arguments):
        return self.http.post(f"/tools/{tool}", json=arguments, headers={"Authorization": f"Bearer {token}"})

    def close(self):
        self._exits.close()
        self._server.should_exit = True
        # Only a request under way could reach the next test. The rest of uvicorn's shutdown sleeps for up to 0.2 s.
        while self._server.server_state.tasks:
            time.sleep(0.005)


def call_as(deployment, email=JANE, scopes=SCOPES, via="page"):
    """A Call for going straight to the shared layer, as a page does."""
    member = find_member(deployment.state, email)
    return Call(deployment, Caller(email, member.role, scopes, "test", "tests", member.limits, via), "test")
