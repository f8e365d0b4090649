"""Local clients, through `tablegate stdio`."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tablegate_local.folder import DataFolder
from tests.slow.beside import eventually
from tests.support.process import COMMAND, serving, tablegate

NODE = Path(__file__).parent / "node"


@pytest.fixture
def pasted(tmp_path):
    """The configuration that a first run prints."""
    printed = tablegate(tmp_path, "stdio").stdout
    yield json.loads(printed[printed.index("{") :])["mcpServers"]["tablegate"]
    if running := DataFolder(tmp_path).serving():
        os.kill(running.process_id, signal.SIGTERM)


def exchange(pasted, *lines, **variables):
    command, given = [pasted["command"], *pasted["args"]], "".join(f"{line}\n" for line in lines)
    done = subprocess.run(command, input=given, env=pasted["env"] | variables, capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_python_clients_start_one_serve_share_it_and_outlive_it(tmp_path, pasted, mode):
    async def use(name):
        async with Client(StdioServerParameters(**pasted), mode=mode) as client:
            assert "run_query" in [tool.name for tool in (await client.list_tools()).tools]
            made = await client.call_tool("nirvai_execute", {"alias": "db.create_database", "args": {"name": name}})
            assert not made.is_error
            return DataFolder(tmp_path).serving().process_id

    async def go_on_after_a_crash():
        async with Client(StdioServerParameters(**pasted), mode=mode) as client:
            os.kill(DataFolder(tmp_path).serving().process_id, signal.SIGKILL)
            eventually(lambda: not DataFolder(tmp_path).is_claimed)
            listed = await client.call_tool("nirvai_list_resources", {})
            return sorted(space["name"] for space in listed.structured_content["spaces"])

    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(lambda name: anyio.run(use, name), ["A", "B", "Zoë"]))) == 1
    assert anyio.run(go_on_after_a_crash) == ["A", "B", "Zoë"]


def test_a_client_is_never_handed_the_first_token(tmp_path):
    done = subprocess.run([*COMMAND, "stdio", "--data", tmp_path], input="{}\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout, "tg_" in done.stderr) == (1, "", False)


def test_a_serve_that_was_started_for_a_client_ends_after_it(tmp_path, pasted):
    [answer], _ = exchange(pasted, '{"jsonrpc": "2.0", "id": 1, "method": "ping"}')
    assert answer["result"] == {} and DataFolder(tmp_path).is_claimed
    eventually(lambda: not DataFolder(tmp_path).is_claimed)


def test_faults_are_answered_as_errors_through_a_serve_that_runs_already(tmp_path, pasted):
    ping, large = (
        '{"jsonrpc": "2.0", "id": "a", "method": "ping"}',
        json.dumps({"id": 2, "method": "x", "params": "x" * 2**23}),
    )
    with serving(tmp_path) as served:
        [answer], _ = exchange(pasted, ping, TABLEGATE_TOKEN="tg_wrong")
        assert (answer["id"], "revoked" in answer["error"]["message"]) == ("a", True)
        answers, _ = exchange(
            pasted, "not JSON", "", large, '{"jsonrpc": "2.0", "method": "notifications/initialized"}', ping
        )
        assert {each["id"]: "error" in each for each in answers} == {None: True, 2: True, "a": False}
        assert DataFolder(tmp_path).serving().process_id == served.process.pid
    answers, said = exchange(pasted, ping, TABLEGATE_TOKEN="")
    assert (answers, "TABLEGATE_TOKEN is not set" in said, '"mcpServers"' in said) == ([], True, True)


@pytest.mark.parametrize("package", ["sdk", "client"])
def test_the_typescript_clients_work(pasted, package):
    done = subprocess.run(
        ["node", NODE / "stdio.mjs", package, json.dumps(pasted)], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout) == {"has": True, "rows": [[2]]}
