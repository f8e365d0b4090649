"""The command line under --stack."""

import json
import re

import pytest
from click.testing import CliRunner

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate_local.cli import main
from tests.support.site import ADMIN, JANE, Assistant
from tests.web.person import Person

ROWS = "tablegate.tablegate_rows"


def test_setup_prints_the_least_grants_and_no_password_and_lets_the_first_admin_in(make_stack):
    stack = make_stack(set_up=False)
    assert "--admin EMAIL" in stack.command("setup", as_administrator=True, fails=True).output
    assert "TABLEGATE_CLICKHOUSE_URL" in stack.command("setup", "--admin", ADMIN, fails=True).output
    result = stack.command("setup", "--admin", "Admin@Example.com", as_administrator=True)
    assert [line.replace('"', "") for line in result.stdout.splitlines() if line.startswith("GRANT")] == [
        "GRANT SELECT(full_name, company_name, country) ON tablegate.contacts, "
        "SELECT(trade_flow, shipper_name) ON tablegate.bol_shipments, "
        "SELECT(company_name, company_domain) ON tablegate.contacts "
        "TO tablegate_dataset_reader WITH REPLACE OPTION;",
        f"GRANT SELECT ON {ROWS}, CREATE TEMPORARY TABLE ON *.* TO tablegate_table_reader WITH REPLACE OPTION;",
        f"GRANT SELECT ON {ROWS}, INSERT ON {ROWS}, CREATE TEMPORARY TABLE ON *.* "
        "TO tablegate_table_writer WITH REPLACE OPTION;",
        f"GRANT SELECT(company_name, company_domain) ON tablegate.contacts, SELECT ON {ROWS} "
        "TO tablegate_query_reader WITH REPLACE OPTION;",
    ]
    secret = stack.client("secretsmanager").get_secret_value(SecretId=stack.template.outputs["TableWriterSecret"])
    assert json.loads(secret["SecretString"])["password"] not in result.output
    assert not stack.clickhouse.grants
    assert ADMIN in Person(stack).open(re.search(r"Sign in: (\S+)", result.stderr)[1]).html.get_text()
    assert stack.command("setup", "--create-users", as_administrator=True).stdout == result.stdout
    assert len(stack.clickhouse.grants) == 4


def test_members_tokens_and_quotas_need_no_clickhouse_credentials(stack):
    stack.command("member", "add", "ada@example.com")
    stack.command("quota", "set", "ada@example.com", "contacts_daily", 7)
    token = stack.command("token", "create", "ada@example.com").stdout.strip()
    with Assistant(f"{stack.url}/mcp", token) as assistant:
        assert assistant.call("dureach_contacts_query", sql="SELECT count() FROM contacts")["quota"]["remaining"] == 6
    assert stack.command("login-link", "ada@example.com").stdout.startswith(f"{stack.url}/login?link=")


def test_only_a_member_is_invited_and_a_password_that_they_chose_is_left_alone(stack):
    assert "not a member" in stack.command("invite", "nobody@example.com", fails=True).output
    for _ in range(2):
        assert f"emailing {JANE}" in stack.command("invite", JANE.upper()).output
    pool = stack.template.outputs["UserPoolId"]
    stack.client("cognito-idp").admin_set_user_password(
        UserPoolId=pool, Username=JANE, Password="A-long-password-1", Permanent=True
    )
    assert "already has a password" in stack.command("invite", JANE).output


def test_adding_a_dataset_makes_a_configuration_of_ones_own_and_leaves_the_packaged_one(stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    packaged, own = DEFAULT_CONFIG.read_bytes(), tmp_path / "tablegate.toml"
    stack.command("dataset", "list", config=False)
    assert not own.exists()
    for name in ("cities", "towns"):
        line = "dataset", "add", name, "--source", "tablegate.contacts", "--columns", "city"
        stack.command(*line, config=False, as_administrator=True)
    assert list(load_config(own).datasets) == ["contacts", "bol_shipments", "cities", "towns"]
    assert DEFAULT_CONFIG.read_bytes() == packaged


def test_what_an_operator_does_goes_to_the_stacks_log_and_not_to_the_terminal(stack, capfd, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.moto)
    stack.deployment.log({"tool": "command.erase"})
    events = stack.client("logs").filter_log_events(logGroupName=stack.name)["events"]
    [event] = [each for each in events if "command.erase" in each["message"]]
    assert json.loads(event["message"]).items() >= {"message": "call", "tool": "command.erase"}.items()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (["member", "list", "--stack", "absent"], "There is no stack 'absent' in us-east-1."),
        (["member", "list", "--stack", ""], "--stack: it is empty"),
        (["member", "list", "--stack", "{stack}", "--data", "{folder}"], "not both"),
        (["serve", "--stack", "{stack}"], "not on a stack"),
        (["setup", "--data", "{folder}"], "Add --stack NAME"),
    ],
)
def test_a_wrong_target_is_named(stack, line, said):
    line = [word.format(stack=stack.name, folder=stack.folder) for word in line]
    result = CliRunner().invoke(main, line, env={"AWS_ENDPOINT_URL": stack.moto}, catch_exceptions=False)
    assert result.exit_code and said in result.output


def test_a_file_is_loaded_through_the_operators_credentials(stack, engine, tmp_path):
    config, file = tmp_path / "own.toml", tmp_path / "ports.csv"
    config.write_text("")
    file.write_text("code,name\nDEHAM,Hamburg\n")
    line = "dataset", "add", "stack_ports", file, "--all-columns", "--config", config
    assert "TABLEGATE_CLICKHOUSE_URL" in stack.command(*line, config=False, fails=True).output
    assert "with 1 row" in stack.command(*line, config=False, as_administrator=True).output
    grants = stack.command("setup", "--config", config, config=False, as_administrator=True).stdout
    assert 'GRANT SELECT("code", "name") ON "tablegate"."stack_ports" TO' in grants
    engine.write("DROP TABLE tablegate.stack_ports SYNC")
