"""A built wheel and a git URL, each installed outside the checkout, serve the demo."""

import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.process import serving
from tests.support.site import Assistant
from tests.web.person import Person

CHECKOUT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_the_demo(tmp_path, source):
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, CHECKOUT)
        [requirement] = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", requirement)
    with serving(tmp_path / "data", "--demo", command=[tmp_path / "venv/bin/tablegate"], cwd=tmp_path) as server:
        with Assistant(f"{server.url}/mcp", server.token) as assistant:
            assert assistant.call("dureach_trade_query", sql="SELECT count() FROM bol_shipments")["rows"] == [[100_000]]
            assert assistant.call("search_tools", query="add a row")
        assert Person(server).open(f"{server.url}/login").status == 200
        assert httpx2.get(f"{server.url}/.well-known/oauth-authorization-server").status_code == 200
