"""The official clients, from a bare URL through a real browser's sign-in and consent to a tool call."""

import json
import queue
from urllib.parse import urlsplit

import anyio
import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tablegate_local.gateway import gateway
from tests.slow.node_tools import finish, start_node
from tests.support.oidc_provider import OidcProvider
from tests.support.publisher import Publisher
from tests.support.site import JANE

TOOL, ARGUMENTS = "dureach_trade_query", {"sql": "SELECT count(*) AS shipments FROM bol_shipments"}
ROWS = [[240]]
REDIRECTS = ["http://127.0.0.1/callback", "http://127.0.0.1/cimd/callback"]


def without_challenge(*arguments):
    """As behind an API Gateway that renames the header."""
    app = gateway(*arguments)

    async def answer(scope, receive, send):
        async def send_without(message):
            kept = [header for header in message.get("headers", []) if header[0] != b"www-authenticate"]
            await send(message | {"headers": kept})

        await app(scope, receive, send_without)

    return answer


@pytest.fixture(params=["with WWW-Authenticate", "without WWW-Authenticate"])
def site(request, make_site, monkeypatch):
    removed = request.param.startswith("without")
    if removed:
        monkeypatch.setattr("tablegate_local.server.gateway", without_challenge)
    with OidcProvider() as provider:
        site = make_site(identity_provider=provider.settings)
        assert ("www-authenticate" not in site.http.post("/mcp").headers) == removed
        yield site


@pytest.fixture(params=["registering", "by a metadata document"])
def document_for(request, site):
    """Gives the address of a client's document, or None for a client that is to register."""
    published = []

    def publish(name):
        if request.param != "registering":
            published.append(publisher.publish(client_name=name, redirect_uris=REDIRECTS)["client_id"])
        return next(iter(published), None)

    with Publisher() as publisher:
        yield publish
    assert [item.key.name for item in site.deployment.state.query("oauth-clients", "https:")] == published
    assert len(site.deployment.state.query("oauth-clients")) == 1


def sign_in(tab, address):
    tab.goto(address)
    tab.get_by_role("link", name="Continue with").click()
    tab.get_by_label("Email").fill(JANE)
    tab.get_by_role("button", name="Sign in").click()


def sign_in_and_allow(tab, address, client_name):
    assert urlsplit(address).hostname in ("127.0.0.1", "localhost"), address
    sign_in(tab, address)
    tab.get_by_role("heading", name=f"Connect {client_name}?").wait_for()
    tab.get_by_label("Create").uncheck()
    tab.get_by_role("button", name="Allow").click()


def test_the_python_client_connects_and_is_cut_off_in_settings(site, open_browser, document_for):
    opened, answers, revoked = queue.Queue(), queue.Queue(), queue.Queue()

    async def open_url(address):
        opened.put(address)

    async def assistant():
        document = document_for("Python client")
        auth = BrowserAuth("Python client", open_url=open_url, client_metadata_url=document)
        http = httpx2.AsyncClient(auth=auth, timeout=60)
        async with http, Client(streamable_http_client(f"{site.url}/mcp", http_client=http)) as client:
            answers.put((await client.call_tool(TOOL, ARGUMENTS)).structured_content)
            await anyio.to_thread.run_sync(lambda: revoked.get(timeout=30))
            answers.put(await client.call_tool(TOOL, ARGUMENTS))

    tab = open_browser(site)
    with start_blocking_portal() as portal:
        running = portal.start_task_soon(assistant)
        sign_in_and_allow(tab, opened.get(timeout=30), "Python client")
        assert answers.get(timeout=30)["rows"] == ROWS
        assert (site.log[-1]["member"], site.log[-1]["client"]) == (JANE, "Python client")

        # Consenting to a client on this machine has left the person signed in.
        tab.goto("/settings")
        row = tab.get_by_role("listitem").filter(has_text="Python client")
        assert "write" in row.inner_text()
        assert "create" not in row.inner_text()
        row.get_by_role("button").click()
        tab.get_by_text("Revoked the client").wait_for()
        revoked.put(True)
        assert opened.get(timeout=30), "the client asks its user to sign in again"
        assert answers.empty()
        running.cancel()


@pytest.mark.parametrize("major", ["1", "2"])
def test_the_typescript_client_connects_and_refreshes(site, open_browser, tmp_path, document_for, major):
    tab = open_browser(site)
    arguments = [f"{site.url}/mcp", TOOL, json.dumps(ARGUMENTS), *filter(None, [document_for("TypeScript client")])]
    with start_node("client.mjs", major, *arguments, home=tmp_path) as client:
        try:
            sign_in_and_allow(tab, client.stdout.readline().strip() or finish(client)[1], "TypeScript client")
            tab.get_by_text("You can close this tab.").wait_for()
            printed, _ = finish(client)
        finally:
            client.kill()
    assert [answer["rows"] for answer in json.loads(printed)] == [ROWS, ROWS]
    calls = [line for line in site.log if line.get("dataset")]
    assert [(line["member"], line["client"]) for line in calls] == [(JANE, "TypeScript client")] * 2
    assert calls[0]["token_id"] != calls[1]["token_id"]
