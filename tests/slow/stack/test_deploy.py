"""A real `sam deploy` to ministack, then the commands of docs/deploying.md, the official client and a person."""

import io
import json
import re
from types import SimpleNamespace

import httpx2
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from werkzeug import Response

from tablegate.stores.aws import aws_client
from tablegate_local.cli import main
from tablegate_local.stack import stack_outputs
from tests.slow.stack.sam_tools import TOOLS, free_port, running
from tests.stack.clickhouse_with_users import ClickHouseWithUsers
from tests.stack.moto_stack import listening
from tests.stack.template import ROOT
from tests.support.files import workbook
from tests.support.site import ADMIN, JANE, Assistant
from tests.support.tables import Sheet
from tests.web.crm import DEALS, PACKAGES
from tests.web.person import Person

QUERY = {"sql": "SELECT count() FROM contacts"}


def tablegate(*arguments):
    line = [*arguments, "--stack", "tablegate", "--config", str(ROOT / "events/local/tablegate.toml")]
    return CliRunner().invoke(main, line, catch_exceptions=False)


def physical_names():
    resources = aws_client("cloudformation", timeout=30).describe_stack_resources(StackName="tablegate")
    return {each["LogicalResourceId"]: each["PhysicalResourceId"] for each in resources["StackResources"]}


@pytest.fixture(scope="module")
def stack(sam, built, engine, engine_folder, tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("ministack")
    url = f"http://127.0.0.1:{port}"
    variables = sam.variables | {"AWS_ENDPOINT_URL": url, "GATEWAY_PORT": str(port), "TMPDIR": str(folder)}
    variables |= {"BIND_HOST": "127.0.0.1", "SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0"}
    api = SimpleNamespace(prefix="")

    def forward(request):
        """ministack gives each API a path of its own, where AWS gives it a host. This stands for a custom domain."""
        headers = {name: value for name, value in request.headers if name.lower() != "accept-encoding"}
        address = url + api.prefix + request.environ["RAW_URI"]
        answer = httpx2.request(request.method, address, headers=headers, content=request.get_data(), timeout=60)
        own = [pair for pair in answer.headers.multi_items() if pair[0] not in ("content-encoding", "content-length")]
        return Response(answer.content, answer.status_code, own)

    with (
        listening(forward) as public_url,
        ClickHouseWithUsers(engine_folder) as clickhouse,
        running([TOOLS / "bin/ministack"], port, folder / "ministack.log", cwd=folder, env=variables),
        pytest.MonkeyPatch.context() as patch,
    ):
        parameters = ["--parameter-overrides", f"ClickHouseUrl={clickhouse.address}", f"PublicUrl={public_url}"]
        # ministack has no AWS::Cognito::ManagedLoginBranding.
        parameters.append("CognitoPages=classic")
        files = ["--template-file", built / "template.yaml", "--config-file", ROOT / "samconfig.toml"]
        sam.run("deploy", *files, "--no-confirm-changeset", *parameters, AWS_ENDPOINT_URL=url)
        patch.setenv("AWS_ENDPOINT_URL", url)
        patch.setenv("TABLEGATE_CLICKHOUSE_URL", clickhouse.url)
        result = tablegate("setup", "--admin", ADMIN, "--create-users")
        assert result.exit_code == 0, result.output
        patch.delenv("TABLEGATE_CLICKHOUSE_URL")
        tablegate("member", "add", JANE)
        api.prefix = f"/_aws/execute-api/{stack_outputs('tablegate')['ApiId']}/$default"
        token = tablegate("token", "create", JANE, "--scopes", "read,write,create").stdout.strip()
        yield SimpleNamespace(url=public_url, pages_url=public_url, token=token, clickhouse=clickhouse)


@pytest.fixture
def assistant(stack):
    with Assistant(f"{stack.url}/mcp", stack.token) as assistant:
        yield assistant


@pytest.fixture
def jane(stack):
    person = Person(stack)
    assert person.sign_in(tablegate("login-link", JANE).stdout.strip()).path == "/"
    return person


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_lists_the_tools_and_runs_a_metered_query(stack, mode):
    with Assistant(f"{stack.url}/mcp", stack.token, mode) as assistant:
        assert {"dureach_contacts_query", "companies_query", "nirvai_execute"} <= assistant.tools().keys()
        first, second = (assistant.call("dureach_contacts_query", **QUERY) for _ in range(2))
    assert first["rows"] == [[240]] and second["quota"]["remaining"] == first["quota"]["remaining"] - 1
    assert stack.clickhouse.statements[-1][0] == "tablegate_dataset_reader"


def test_a_table_is_written_and_read_back(assistant, jane):
    space = assistant.run("db.create_database", name="Sales")["space_id"]
    table = assistant.run("db.create_table", space_id=space, name="Deals", columns=DEALS)["table_session"]
    assistant.run("db.insert", table_session=table, records=[{"Name": "Alpha", "Stage": "Open"}])
    assistant.run("db.update", table_session=table, condition="WHERE id = 1", values={"Stage": "Won"})
    rows = assistant.run("db.select", table_session=table, columns=["Name", "Stage"])["rows"]
    assert rows == [{"Name": "Alpha", "Stage": "Won"}]
    assert "Alpha" in jane.open(f"/tables/{table}").text


def test_a_person_creates_a_proposed_package(assistant, jane):
    proposal = assistant.run("db.propose", packages=PACKAGES)
    assert "Created ✓" in jane.open(proposal["url"]).press("Create", nth=1).text
    [table] = assistant.call("nirvai_list_resources", kind="databases", search="Hiring")["tables"]
    assert (table["name"], table["tier"]) == ("Candidates", "full")


def test_the_built_layer_reads_every_format_and_writes_a_workbook(assistant, jane):
    sheet, parquet = Sheet.create(assistant, [{"name": "Name", "type": "text"}]), io.BytesIO()
    pq.write_table(pa.table({"Name": ["d"]}), parquet)
    for content in (b"Name\na\n", b'{"Name": "b"}', workbook(Data=[["Name"], [(0.5, "0%")]]), parquet.getvalue()):
        form = jane.open(f"/tables/{sheet.id}/import")
        form.press("Preview", {"A file of up to 50 MB": ("file", content)}).press("Import")
    assert sheet.values("Name") == ["a", "b", "50%", "d"]
    assert jane.http.get(f"/tables/{sheet.id}/export.xlsx", follow_redirects=False).status_code == 303


def test_a_tools_own_route_and_oauth_discovery_are_served(stack, jane):
    route, bearer = "/tools/companies_query", {"authorization": f"Bearer {stack.token}"}
    arguments = {"sql": "SELECT count() FROM companies"}
    assert jane.http.post(route, json=arguments).status_code == 401
    assert jane.http.post(route, json=arguments, headers=bearer).json()["rows"] == [[240]]
    assert jane.http.get("/.well-known/oauth-protected-resource/mcp").json()["resource"] == f"{stack.url}/mcp"


def test_doctor_passes(stack, monkeypatch):
    monkeypatch.setenv("TABLEGATE_CLICKHOUSE_URL", stack.clickhouse.url)
    dynamodb, state = aws_client("dynamodb", timeout=30), {"TableName": stack_outputs("tablegate")["StateTable"]}
    # ministack's CloudFormation leaves out these two settings of the template's.
    dynamodb.update_time_to_live(**state, TimeToLiveSpecification={"Enabled": True, "AttributeName": "expires_at"})
    dynamodb.update_continuous_backups(**state, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True})
    # The container that the events' configuration declares.
    dynamodb.create_table(
        TableName="tablegate",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
    )
    tablegate("invite", JANE)
    result = tablegate("doctor")
    assert result.exit_code == 0 and result.output.endswith("Found no faults.\n"), result.output
    assert len(re.findall("^ok +Round trip", result.output, re.MULTILINE)) == 4


def test_a_direct_invoke_can_name_no_caller_and_learns_no_configuration(stack):
    caller = {"email": ADMIN, "role": "admin", "scopes": ["read"], "token_id": "x", "client": "x"}
    call = {"tool": "dureach.contacts.query", "arguments": QUERY, "caller": caller, "request_id": "1"}
    for function, event in (("ContactsQuery", call), ("Router", {"ask": "config"})):
        name = f"{physical_names()[function]}:live"
        answer = aws_client("lambda", timeout=30).invoke(FunctionName=name, Payload=json.dumps(event))
        assert json.load(answer["Payload"]).keys() == {"error", "turned_away"}


def test_a_function_that_crashes_gives_a_coded_refusal(stack, assistant):
    names = physical_names()
    functions = aws_client("lambda", timeout=30)
    functions.update_function_configuration(FunctionName=names["TradeQuery"], Handler="missing.handler")
    version = functions.publish_version(FunctionName=names["TradeQuery"])["Version"]
    functions.update_alias(FunctionName=names["TradeQuery"], Name="live", FunctionVersion=version)
    error = assistant.refusal("dureach_trade_query", sql="SELECT count() FROM bol_shipments")
    assert error["code"] == "internal_error" and "missing" not in str(error)
