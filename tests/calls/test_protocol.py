"""MCP and plain HTTP: who gets in, what is listed, and the shape of every answer."""

import json
import re

import pytest
from mcp.shared.exceptions import MCPError
from mcp_types.version import SUPPORTED_PROTOCOL_VERSIONS
from pydantic_core import to_json

from tablegate.access.credentials import issue, list_credentials, revoke
from tablegate.access.members import add_member, find_member, set_active
from tablegate.config import DEFAULT_CONFIG
from tablegate.tools.catalogue import BUILT_IN_TOOLS
from tests.support.site import ADMIN, JANE, OMAR

COUNT = "SELECT count() AS n FROM contacts"
DEFAULT = DEFAULT_CONFIG.read_text()
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def rpc(site, token, message=LIST, **headers):
    headers = {"authorization": f"Bearer {token}", "accept": "application/json, text/event-stream"} | headers
    return site.http.post("/mcp", json=message, headers=headers)


@pytest.mark.parametrize("mode", ["legacy", SUPPORTED_PROTOCOL_VERSIONS[-1]])
def test_the_oldest_and_newest_client_list_both_datasets_and_query_them(site, mode):
    assistant = site.assistant(scopes=["read"], mode=mode)
    assert {"dureach_contacts_query", "dureach_trade_query"} <= assistant.tools().keys()
    for name in ("dureach_contacts_query", "dureach.contacts.query"):
        assert assistant.call(name, sql=COUNT)["rows"] == [[240]]
    text = assistant.result("dureach_contacts_query", sql="SELECT DISTINCT city FROM contacts WHERE city = 'Köln'")
    assert text.content[0].text.startswith('{"columns":[{"name":"city","type":"Nullable(String)"}],"rows":[["Köln"]]')


@pytest.mark.parametrize("version", SUPPORTED_PROTOCOL_VERSIONS[:-1])
def test_every_handshake_revision_is_spoken(site, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    token = site.token()
    answer = rpc(site, token, LIST | {"method": "initialize", "params": hello})
    assert answer.json()["result"]["protocolVersion"] == version
    assert "mcp-session-id" not in answer.headers
    call = LIST | {"method": "tools/call", "params": {"name": "dureach_contacts_query", "arguments": {"sql": COUNT}}}
    result = rpc(site, token, call, **{"mcp-protocol-version": version}).json()["result"]
    assert json.loads(result["content"][0]["text"])["rows"] == [[240]]


def test_no_client_has_a_reason_to_drop_a_tool(make_site):
    site = make_site(DEFAULT + "[databases.any]")
    listing = rpc(site, site.token())
    tools = listing.json()["result"]["tools"]
    datasets = ["dureach_contacts_query", "dureach_trade_query"]
    assert [tool["name"] for tool in tools] == datasets + [tool.name for tool in BUILT_IN_TOOLS]
    assert len(listing.content) < 21_000

    def walk(schema):
        assert not {"$ref", "$defs"} & schema.keys()
        assert schema.get("type") != "array" or "items" in schema
        for part in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]:
            part and walk(part)

    for tool in tools:
        assert re.fullmatch(r"\w{1,64}", tool["name"], re.ASCII)
        assert {"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} <= tool["annotations"].keys()
        assert tool["inputSchema"]["type"] == "object"
        assert tool["inputSchema"]["additionalProperties"] is False
        assert not {"anyOf", "oneOf", "allOf"} & tool["inputSchema"].keys()
        walk(tool["inputSchema"])
        if "outputSchema" in tool:
            assert tool["outputSchema"]["type"] == "object"
            assert not {"anyOf", "oneOf", "allOf"} & tool["outputSchema"].keys()
            walk(tool["outputSchema"])


def test_a_token_that_does_not_stand_gets_401_on_both_routes(make_site, state):
    site = make_site(state=state)
    jane = find_member(state, JANE)
    good, revoked, removed = site.token(ADMIN), site.token(), site.token(OMAR)
    revoke(state, list_credentials(state, ["token"], JANE))
    set_active(state, OMAR, False)
    add_member(state, OMAR)
    expired, session = issue(state, jane, "token", ["read"], -1), issue(state, jane, "session", ["read"], 60)
    wrong = good[:-1] + ("A" if good[-1] != "A" else "B")
    for token in ("x", wrong, revoked, removed, expired, session):
        for answer in (rpc(site, token), site.post("dureach_contacts_query", token, sql=COUNT)):
            assert answer.status_code == 401
            assert answer.headers["www-authenticate"].startswith("Bearer ")
    assert site.http.post("/mcp", json=LIST).status_code == 401
    assert rpc(site, good).status_code == 200


def test_a_token_is_stored_only_as_a_hash(site):
    secret = site.token()[-20:]
    assert secret.encode() not in to_json(
        [item.data | {"name": item.key.name} for item in site.deployment.state.query("credentials")]
    )


def test_plain_http_gives_the_same_answers_with_their_status(site):
    token = site.token(scopes=["read"])
    assert site.post("dureach.contacts.query", token, sql=COUNT).json()["rows"] == [[240]]
    refusals = [
        (site.post("dureach_contacts_query", token, sql=COUNT, pgae=2), 400, "validation_error"),
        (site.post("dureach_contacts_query", site.token(scopes=["write"]), sql=COUNT), 403, "scope_required"),
        (site.post("nirvai_execute", token, alias="db.delete"), 403, "DELETE_WITHHELD"),
        (site.post("nothing", token), 404, "unknown_tool"),
    ]
    for body in (b"{", b"[]", b'{"sql": NaN}', b"\xff", b"[" * 100_000):
        answer = site.http.post(
            "/tools/dureach_contacts_query", content=body, headers={"authorization": f"Bearer {token}"}
        )
        refusals.append((answer, 400, "validation_error"))
    for answer, status, code in refusals:
        assert (answer.status_code, answer.json()["error"]["code"]) == (status, code)
    assert refusals[0][0].json()["error"]["field"] == "pgae"
    assert "Did you mean 'page'?" in refusals[0][0].text


def test_a_dataset_is_listed_and_callable_by_one_rule(make_site):
    site = make_site(
        f'[datasets.people]\nsource = "contacts"\nreaders = ["{JANE.upper()}"]\ncolumns = {{city = "String"}}'
    )
    for email in (JANE, ADMIN):
        assert site.assistant(email).call("people.query", sql="SELECT count() FROM people")["rows"] == [[240]]
    omar = site.assistant(OMAR)
    assert "people_query" not in omar.tools()
    with pytest.raises(MCPError, match=r"There is no tool 'people_query'\.(?!.*people)"):
        omar.result("people_query", sql="SELECT count() FROM people")
    assert site.post("people_query", site.token(OMAR), sql="SELECT 1").status_code == 404
    assert list(site.assistant(scopes=["write"]).tools()) == ["nirvai_execute"]


def test_only_our_own_host_and_allowed_origins_get_in(make_site):
    site = make_site('allowed_origins = ["https://app.example.com"]')
    token = site.token()
    assert rpc(site, token, host="other.example.com").status_code == 403
    assert rpc(site, token, origin="https://other.example.com").status_code == 403
    assert rpc(site, token, origin=site.url).status_code == 200
    for path in ("/mcp", "/tools/nirvai_describe"):
        preflight = site.http.options(path, headers={"origin": "https://app.example.com"})
        assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (
            204,
            "https://app.example.com",
        )
    assert rpc(site, token, origin="https://app.example.com").headers["access-control-allow-origin"]


def test_a_crash_is_a_coded_refusal_and_its_text_goes_nowhere(make_site):
    def broken_engine():
        raise RuntimeError("SECRET")

    site = make_site(open_engine=broken_engine)
    error = site.assistant().refusal("dureach_contacts_query", sql=COUNT)
    [line] = site.log
    assert (error["code"], line["cause"], line["request_id"]) == ("internal_error", "RuntimeError", error["request_id"])
    assert "SECRET" not in json.dumps([error, line])


def test_every_call_logs_one_line_of_who_read_what(site):
    site.assistant().call("dureach_contacts_query", sql="SELECT city FROM contacts WHERE country = 'DE'", limit=3)
    [line] = site.log
    assert all(line.pop(name) for name in ("request_id", "token_id", "client", "ms"))
    line["columns"].sort()
    assert line == {
        "member": JANE,
        "tool": "dureach.contacts.query",
        "dataset": "contacts",
        "columns": ["city", "country"],
        "rows": 3,
    }


@pytest.mark.parametrize(
    "params", [{}, {"name": 7}, {"name": "nirvai_describe", "arguments": []}, {"name": "x", "_meta": 1}]
)
def test_a_malformed_call_gets_a_protocol_error_and_runs_nothing(site, params):
    answer = rpc(site, site.token(), LIST | {"method": "tools/call", "params": params})
    assert (answer.json()["error"]["code"], site.log) == (-32602, [])


def test_execute_is_marked_read_only_for_a_token_that_only_reads(site):
    tools = (site.assistant(scopes=scopes).tools()["nirvai_execute"] for scopes in (["read"], ["read", "write"]))
    assert [(each.annotations.read_only_hint, each.annotations.destructive_hint) for each in tools] == [
        (True, False),
        (False, True),
    ]


def test_the_descriptions_and_schemas_stay_under_13_kb(make_site):
    tools = make_site(f"{DEFAULT_CONFIG.read_text()}\n[databases.lines]").assistant(ADMIN).tools().values()
    assert sum(len(each.description.encode()) + len(to_json(each.input_schema)) for each in tools) < 12_500
