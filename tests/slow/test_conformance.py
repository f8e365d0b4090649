"""The MCP project's conformance scenarios, and its inspector's check of every tool's schema."""

import json

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate_local.gateway import gateway
from tests.slow.node_tools import FOLDER, finish, start_node
from tests.support.site import ADMIN

STATELESS, WITH_HANDSHAKE = "2026-07-28", "2025-11-25"
SCENARIOS = [
    ("server-stateless", STATELESS),
    ("http-header-validation", STATELESS),
    ("caching", STATELESS),
    ("tools-list", STATELESS),
    ("tools-list", WITH_HANDSHAKE),
    ("resources-list", STATELESS),
    ("resources-list", WITH_HANDSHAKE),
    ("prompts-list", STATELESS),
    ("prompts-list", WITH_HANDSHAKE),
    ("dns-rebinding-protection", STATELESS),
    ("dns-rebinding-protection", WITH_HANDSHAKE),
    ("server-initialize", WITH_HANDSHAKE),
    ("ping", WITH_HANDSHAKE),
]
CONFIG = DEFAULT_CONFIG.read_text() + '\n[databases.line-data]\nname = "Line data"\n'


@pytest.fixture
def open_site(make_site, monkeypatch):
    """The suite can't send a token, so this server adds one to each request and changes nothing else."""

    def with_token(*arguments):
        app = gateway(*arguments)
        return lambda scope, receive, send: app(scope | {"headers": [*scope["headers"], bearer]}, receive, send)

    monkeypatch.setattr("tablegate_local.server.gateway", with_token)
    site = make_site(CONFIG)
    bearer = (b"authorization", f"Bearer {site.token(ADMIN)}".encode())
    return site


@pytest.mark.parametrize(("scenario", "revision"), SCENARIOS)
def test_the_scenario_passes_but_for_the_checks_that_need_the_suites_own_tools(open_site, tmp_path, scenario, revision):
    options = ["--url", f"{open_site.url}/mcp", "--scenario", scenario, "--spec-version", revision]
    options += ["--expected-failures", FOLDER / "expected-failures.yml", "--output-dir", tmp_path]
    finish(start_node("node_modules/.bin/conformance", "server", *options, home=tmp_path))
    # A scenario that doesn't apply is skipped, and the suite calls that a success too.
    (results,) = tmp_path.glob("*/checks.json")
    assert "SUCCESS" in [check["status"] for check in json.loads(results.read_text())]


def test_the_inspector_finds_no_fault_in_any_tools_schema(make_site, tmp_path):
    site = make_site(CONFIG)
    options = ["--method", "tools/list", "--strict", "--header", f"Authorization: Bearer {site.token(ADMIN)}"]
    inspector = start_node("node_modules/.bin/mcp-inspector", "--cli", f"{site.url}/mcp", *options, home=tmp_path)
    printed, complaints = finish(inspector)
    listed = {tool["name"] for tool in json.loads(printed)["tools"]}
    assert complaints == ""
    assert listed == site.assistant(ADMIN).tools().keys()
    assert {"dureach_contacts_query", "database_read_containers", "search_tools"} <= listed
