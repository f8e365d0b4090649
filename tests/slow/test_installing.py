"""The README's commands, on a built wheel and on a git URL, each installed outside the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import httpx2
import pytest

from tests.slow.reader import Reader
from tests.support.browsing import pages_url
from tests.support.site import Assistant
from tests.web.person import Person

CHECKOUT = Path(__file__).parents[2]
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_readmes_commands_work_on_an_installed_copy(tmp_path, source):
    in_clone, ask_demo, install, serve_file = map(dedent, re.findall(r"```sh\n(.*?) *```", README, re.DOTALL))
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        subprocess.run(["uv", "--quiet", "build", "--wheel", "--out-dir", tmp_path, CHECKOUT], check=True)
        [requirement] = tmp_path.glob("*.whl")
    (tmp_path / "orders.csv").write_text("Ordered,Total\n2025-01-14,120.50\n2025-01-20,9.50\n")
    folders = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin"}
    variables = os.environ | {name: str(tmp_path / folder) for name, folder in folders.items()}
    variables |= {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}", "UV_PYTHON": sys.executable}
    variables.pop("PYTHONPATH", None)
    with Reader(tmp_path, variables) as reader:
        url = f"http://127.0.0.1:{reader.port}"
        reader.type(install.replace(" .", f" {requirement}"))
        # The default data folder is the developer's own.
        reader.type(in_clone.removeprefix("uv run ").partition(" #")[0] + " --data demo")
        assert len(json.loads(re.search(r"\{.*\}", reader.type(ask_demo))[0])["rows"]) == 3
        assert httpx2.get(f"{url}/.well-known/oauth-authorization-server").status_code == 200
        reader.stop_serving()

        printed = reader.type(serve_file)
        client = json.loads(re.search(r"^\{.*^\}", printed, re.DOTALL | re.MULTILINE)[0])["mcpServers"]["tablegate"]
        with Assistant(client["url"], client["headers"]["Authorization"].removeprefix("Bearer ")) as assistant:
            sql = "SELECT toStartOfMonth(ordered) AS month, sum(total) FROM orders GROUP BY month"
            assert assistant.call("show_query", sql=sql)["rows"] == [["2025-01-01", "130"]]
            assert assistant.call("search_tools", query="add a row")["tools"]
        person = Person(SimpleNamespace(pages_url=pages_url(url)))
        assert "orders" in person.sign_in(re.search(r"Sign in: (.*)", printed)[1]).text
        [for_desktop] = re.findall(r"`(tablegate stdio .*?)`", README)
        assert f'"command": "{tmp_path / "tools"}' in reader.type(f"! {for_desktop}")
