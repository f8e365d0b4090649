"""The member, token and quota commands, and `serve` as a process."""

import json
import re
from pathlib import Path

import httpx2
import pytest
from click.testing import CliRunner
from mcp_types.version import SUPPORTED_PROTOCOL_VERSIONS

from tablegate_local.cli import main
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, Assistant

README = (Path(__file__).parents[1] / "README.md").read_text()


@pytest.fixture
def run(tmp_path):
    return lambda line: CliRunner().invoke(main, [*line.split(), "--data", str(tmp_path)])


def test_members_tokens_and_quotas_are_managed_in_any_letter_case(run):
    assert run("member add Jane@Example.com").exit_code == 0
    token = run("token create JANE@example.com --scopes write,read").stdout
    assert re.fullmatch(r"tg_\S+\n", token)
    token_id, email, scopes = run("token list").stdout.splitlines()[1].split()[:3]
    assert (email, scopes) == ("jane@example.com", "read,write")
    run("quota set jane@example.com contacts_daily 7")
    assert run("quota show").stdout.splitlines()[1].split() == ["jane@example.com", "contacts_daily", "0", "7", "7"]
    run(f"token revoke {token_id}")
    run("token create jane@example.com")
    assert [line.split()[2] for line in run("token list").stdout.splitlines()[1:]] == ["read"]
    run("member remove jane@example.com")
    assert "jane" not in run("token list").stdout + run("member list").stdout


@pytest.mark.parametrize(
    "line, named",
    [
        ("token create jane@example.com --scopes read,wirte", "'wirte'"),
        ("token create jane@example.com --scopes destructive", "'destructive'"),
        ("token create nobody@example.com", "not a member"),
        ("token revoke abc", "No working token"),
        ("member add jane@example.com", "already"),
        ("member add jane", "not an email"),
        ("quota set jane@example.com contact_daily 5", "Did you mean 'contacts_daily'"),
        ("member list --config missing.toml", "missing.toml"),
    ],
)
def test_a_mistake_is_named_in_one_line(run, line, named):
    run("member add jane@example.com")
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert named in result.stderr


def test_the_demo_answers_the_readmes_query_and_a_kill_forgets_neither_tokens_nor_use(tmp_path):
    arguments = json.loads(re.search(r"-d '(\{.*?\})'\n", README, re.DOTALL)[1].replace("'\\''", "'"))
    with serving(tmp_path, "--demo") as first:
        assert httpx2.get(f"{first.url}/health").status_code == 200
        pasted = json.loads(first.printed[first.printed.index("{") : first.printed.rindex("}") + 1])
        assert pasted["mcpServers"]["tablegate"]["headers"] == {"Authorization": f"Bearer {first.token}"}
        token = tablegate(tmp_path, "token", "create", ADMIN).stdout.strip()
        assert tablegate(tmp_path, "login-link", ADMIN).stdout.startswith(f"{first.url}/login?")
        second_server = tablegate(tmp_path, "serve", "--port", "0")
        assert (second_server.returncode, second_server.stderr.count("\n")) == (1, 1)
        with Assistant(f"{first.url}/mcp", token, "legacy") as assistant:
            answer = assistant.call("dureach_contacts_query", **arguments)
            tables = assistant.call("nirvai_list_resources")["tables"]
        first.process.kill()
    assert answer["rows"]
    assert [table["name"] for table in tables] == ["Companies", "Deals", "Salaries"]

    with serving(tmp_path, "--demo") as again, Assistant(f"{again.url}/mcp", token) as assistant:
        assert again.token is None
        counted = assistant.call("dureach_contacts_query", sql="SELECT count() FROM contacts")
        assert assistant.call("nirvai_list_resources")["tables"] == tables
        assert assistant.client.protocol_version == SUPPORTED_PROTOCOL_VERSIONS[-1]
        assert assistant.call("dureach_contacts_query", **arguments)["rows"] == answer["rows"]
    assert (counted["rows"], counted["quota"]["remaining"]) == ([[100_000]], answer["quota"]["remaining"] - 1)
    logged = [json.loads(line) for line in (tmp_path / "logs" / "calls.jsonl").read_text().splitlines()]
    logged = [line for line in logged if "access" not in line]
    assert (len(logged), logged[0]["member"], logged[0]["dataset"]) == (5, ADMIN, "contacts")


def test_a_report_on_a_mistyped_folder_is_refused_and_makes_nothing(tmp_path):
    for command in (["audit", "--since", "2025-01-01"], ["doctor"]):
        assert "holds no workspace" in CliRunner().invoke(main, [*command, "--data", str(tmp_path / "typo")]).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_first_serve_makes_an_admin_beside_earlier_members_and_keeps_its_data_private(run, tmp_path):
    tmp_path.chmod(0o755)
    run("member add jane@example.com")
    with serving(tmp_path, "--admin", "jane@example.com") as server:
        assert server.token
    assert run("member list").stdout.split()[3:] == ["jane@example.com", "admin"]
    assert [(tmp_path / name).stat().st_mode & 0o077 for name in ("state.sqlite", "clickhouse")] == [0, 0]
